/** What the system, its two agents and the GPU's instruction set say about themselves. */

import { availableParallelism } from 'node:os';
import type { Device } from '../gpu/contract.js';
import {
  MAX_GROUP_SIZE,
  MAX_IMAGE_SIDE,
  MAX_IMAGE_SLICES,
  MAX_QUEUES,
  MAX_SCRATCH_BYTES,
  SHADER_CLOCK_MHZ,
  WALL_CLOCK_MHZ,
} from '../gpu/contract.js';
import type { Target } from '../isa/targets.js';
import { AgentInfo, Extension, IsaInfo, Status, SystemInfo } from './hsa.js';
import { type Answers, answerFor, CPU_AGENT, chars, refuse, u8, u16, u32, u64 } from './protocol.js';
import { MAX_QUEUE_PACKETS, MIN_QUEUE_PACKETS } from './queues.js';

/** This is the first GPU's handle, and the others follow it. */
export const GPU_AGENT = CPU_AGENT + 1;
export const GPU_ISA = 0x200;

type AgentAnswers = Answers<typeof AgentInfo>;

const NO = u8(0);
const YES = u8(1);
const MAX_GRID = 0xffff_ffff;
const ROUND_TO_NEAREST = 2;
const IMAGE_EXTENSION = chars(String.fromCharCode(1 << Extension.IMAGES), 128);

const SYSTEM: Answers<typeof SystemInfo> = {
  VERSION_MAJOR: u16(1),
  VERSION_MINOR: u16(1),
  TIMESTAMP_FREQUENCY: u64(1e9), // timestamps count nanoseconds
  SIGNAL_MAX_WAIT: u64(2n ** 64n - 1n),
  ENDIANNESS: u32(0), // little-endian
  MACHINE_MODEL: u32(1), // 64 bits
  EXTENSIONS: IMAGE_EXTENSION,
  SVM_SUPPORTED: YES,
  MWAITX_ENABLED: NO,
  DMABUF_SUPPORTED: NO,
  VIRTUAL_MEM_API_SUPPORTED: YES,
  EXT_VERSION_MAJOR: u16(1),
  EXT_VERSION_MINOR: u16(6),
};

const EVERY_AGENT: AgentAnswers = {
  MACHINE_MODEL: u32(1), // 64 bits
  DEFAULT_FLOAT_ROUNDING_MODE: u32(ROUND_TO_NEAREST),
  QUEUE_TYPE: u32(0), // queues take several producers
  VERSION_MAJOR: u16(1),
  VERSION_MINOR: u16(1),
  BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: u32(1 << ROUND_TO_NEAREST),
  CHIP_ID: u32(0),
  CACHELINE_SIZE: u32(64),
  BDFID: u32(0),
  DOMAIN: u32(0),
  ASIC_REVISION: u32(0),
  SVM_DIRECT_HOST_ACCESS: NO,
  MEMORY_PROPERTIES: u64(0), // not an APU
};

/** HIP checks pitched allocations against these too. */
const IMAGE_LIMITS: AgentAnswers = {
  IMAGE_1D_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE),
  IMAGE_1DA_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE),
  IMAGE_1DB_MAX_ELEMENTS: u32(MAX_GRID),
  IMAGE_2D_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE),
  IMAGE_2DA_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE),
  IMAGE_2DDEPTH_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE),
  IMAGE_2DADEPTH_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE),
  IMAGE_3D_MAX_ELEMENTS: u32(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE, MAX_IMAGE_SLICES),
  IMAGE_ARRAY_MAX_LAYERS: u32(MAX_IMAGE_SLICES),
  MAX_IMAGE_RD_HANDLES: u32(128),
  MAX_IMAGE_RORW_HANDLES: u32(64),
  MAX_SAMPLER_HANDLERS: u32(16),
  IMAGE_LINEAR_ROW_PITCH_ALIGNMENT: u32(256),
};

/** What only a GPU has is not an error to ask of the CPU. */
function cpuAttributes(gpu: AgentAnswers): AgentAnswers {
  return {
    ...Object.fromEntries(Object.entries(gpu).map(([key, { length }]) => [key, new Uint8Array(length)])),
    ...EVERY_AGENT,
    NAME: chars('CPU', 64),
    VENDOR_NAME: chars('CPU', 64),
    PROFILE: u32(1), // full profile
    COMPUTE_UNIT_COUNT: u32(availableParallelism()),
    PRODUCT_NAME: chars('CPU', 64),
    UUID: chars('CPU-XX', 21),
  };
}

function gpuAttributes({ target, computeUnits }: Device, gpu: number): AgentAnswers {
  const [l1, l2] = target.cacheKilobytes;
  return {
    ...EVERY_AGENT,
    ...IMAGE_LIMITS,
    NAME: chars(target.name, 64),
    VENDOR_NAME: chars('AMD', 64),
    FEATURE: u32(1), // takes kernel dispatches
    PROFILE: u32(0), // base profile
    WAVEFRONT_SIZE: u32(target.defaultWaveSize),
    WORKGROUP_MAX_DIM: u16(MAX_GROUP_SIZE, MAX_GROUP_SIZE, MAX_GROUP_SIZE),
    WORKGROUP_MAX_SIZE: u32(MAX_GROUP_SIZE),
    GRID_MAX_DIM: u32(MAX_GRID, MAX_GRID, MAX_GRID),
    GRID_MAX_SIZE: u32(MAX_GRID),
    FBARRIER_MAX_SIZE: u32(32),
    QUEUES_MAX: u32(MAX_QUEUES),
    QUEUE_MIN_SIZE: u32(MIN_QUEUE_PACKETS),
    QUEUE_MAX_SIZE: u32(MAX_QUEUE_PACKETS),
    NODE: u32(1 + gpu),
    DEVICE: u32(1), // a GPU
    CACHE_SIZE: u32(l1 * 1024, l2 * 1024, 0, 0),
    ISA: u64(GPU_ISA),
    EXTENSIONS: IMAGE_EXTENSION,
    FAST_F16_OPERATION: YES,
    COMPUTE_UNIT_COUNT: u32(computeUnits),
    MAX_CLOCK_FREQUENCY: u32(SHADER_CLOCK_MHZ),
    DRIVER_NODE_ID: u32(1 + gpu),
    MAX_ADDRESS_WATCH_POINTS: u32(4),
    BDFID: u32(gpu << 8), // Each GPU has a bus of its own.
    MEMORY_WIDTH: u32(256),
    MEMORY_MAX_FREQUENCY: u32(SHADER_CLOCK_MHZ),
    PRODUCT_NAME: chars(`wavebreak ${target.name}`, 64),
    MAX_WAVES_PER_CU: u32(target.wavesPerComputeUnit),
    NUM_SIMDS_PER_CU: u32(target.simdsPerComputeUnit),
    NUM_SHADER_ENGINES: u32(1),
    NUM_SHADER_ARRAYS_PER_SE: u32(1),
    HDP_FLUSH: u64(0, 0), // no HDP flush registers
    COOPERATIVE_QUEUES: YES,
    UUID: chars(`GPU-${gpu.toString(16).padStart(8, '0')}${target.name.slice(3).padStart(8, '0')}`, 21),
    COOPERATIVE_COMPUTE_UNIT_COUNT: u32(computeUnits),
    TIMESTAMP_FREQUENCY: u64(WALL_CLOCK_MHZ * 1e6),
    ASIC_FAMILY_ID: u32(0),
    UCODE_VERSION: u32(0),
    SDMA_UCODE_VERSION: u32(0),
    NUM_SDMA_ENG: u32(1),
    NUM_SDMA_XGMI_ENG: u32(0),
    IOMMU_SUPPORT: u32(0),
    NUM_XCC: u32(1),
    DRIVER_UID: u32(1 + gpu),
    NEAREST_CPU: u64(CPU_AGENT),
    AQL_EXTENSIONS: u64(0),
    SCRATCH_LIMIT_MAX: u64(MAX_SCRATCH_BYTES),
    SCRATCH_LIMIT_CURRENT: u64(MAX_SCRATCH_BYTES),
    PM4_EMULATION: NO,
    HAS_EXPERT_SCHED_MODE: NO,
  };
}

function isaAttributes(target: Target): Answers<typeof IsaInfo> {
  const name = `amdgcn-amd-amdhsa--${target.name}${target.idSuffix}\0`;
  return {
    NAME_LENGTH: u32(name.length),
    NAME: Buffer.from(name),
    CALL_CONVENTION_COUNT: u32(1),
    CALL_CONVENTION_INFO_WAVEFRONT_SIZE: u32(target.defaultWaveSize),
    CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT: u32(target.wavesPerComputeUnit),
    MACHINE_MODELS: u8(0, 1),
    PROFILES: u8(1, 0),
    DEFAULT_FLOAT_ROUNDING_MODES: u8(0, 0, 1),
    BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: u8(0, 0, 1),
    FAST_F16_OPERATION: YES,
    WORKGROUP_MAX_DIM: u16(MAX_GROUP_SIZE, MAX_GROUP_SIZE, MAX_GROUP_SIZE),
    WORKGROUP_MAX_SIZE: u32(MAX_GROUP_SIZE),
    GRID_MAX_DIM: u32(MAX_GRID, MAX_GRID, MAX_GRID),
    GRID_MAX_SIZE: u64(2n ** 64n - 1n),
    FBARRIER_MAX_SIZE: u32(32),
  };
}

/** The stand-in lets only the handles of `listAgents` through. */
export function isGpu(agent: number): boolean {
  return agent !== CPU_AGENT;
}

export function listAgents({ gpus }: Device): number[] {
  return Array.from({ length: 1 + gpus }, (_, index) => CPU_AGENT + index);
}

export function systemInfo({ memory }: Device, attribute: number): Uint8Array {
  const xnack = memory.pageableOwner === undefined ? NO : YES;
  return answerFor(SystemInfo, { ...SYSTEM, SVM_ACCESSIBLE_BY_DEFAULT: xnack, XNACK_ENABLED: xnack }, attribute);
}

const described = new WeakMap<Device, AgentAnswers[]>();

export function agentInfo(device: Device, agent: number, attribute: number): Uint8Array {
  if (isGpu(agent) && attribute === AgentInfo.MEMORY_AVAIL) return u64(device.memory.available);
  const gpus = described.get(device) ?? Array.from({ length: device.gpus }, (_, gpu) => gpuAttributes(device, gpu));
  described.set(device, gpus);
  return answerFor(AgentInfo, isGpu(agent) ? gpus[agent - GPU_AGENT] : cpuAttributes(gpus[0]), attribute);
}

export function isaInfo(target: Target, isa: number, attribute: number): Uint8Array {
  return isa === GPU_ISA ? answerFor(IsaInfo, isaAttributes(target), attribute) : refuse(Status.INVALID_ISA);
}
