/** What the system, its two agents and the GPU's instruction set say about themselves. Keys are HSA's attributes. */

import { availableParallelism } from 'node:os';
import type { Device } from '../gpu/contract.js';
import { MAX_GROUP_SIZE, MAX_QUEUES, MAX_SCRATCH_BYTES, SHADER_CLOCK_MHZ, WALL_CLOCK_MHZ } from '../gpu/contract.js';
import type { Target } from '../isa/targets.js';
import { chars, refuse, Status, u8, u16, u32, u64 } from './protocol.js';
import { MAX_QUEUE_PACKETS, MIN_QUEUE_PACKETS } from './queues.js';

export const CPU_AGENT = 0x100;
/** The first GPU's. The others follow. */
export const GPU_AGENT = 0x101;
export const GPU_ISA = 0x200;

export type Attributes = Readonly<Record<number, Uint8Array>>;

const NO = u8(0);
const YES = u8(1);
const MAX_GRID = 0xffff_ffff;
const ROUND_TO_NEAREST = 2;
const IMAGE_EXTENSION = chars('\x02', 128);

const SYSTEM: Attributes = {
  0: u16(1), // version, major
  1: u16(1), // and minor
  3: u64(1e9), // timestamps count nanoseconds
  4: u64(2n ** 64n - 1n), // longest wait
  5: u32(0), // little-endian
  6: u32(1), // 64-bit machine model
  7: IMAGE_EXTENSION,
  // With no SVM, HIP takes managed memory from a pool, and so from the arena.
  513: NO, // SVM
  514: NO, // all memory accessible
  515: NO, // MWAITX
  516: NO, // dma-buf
  517: NO, // virtual memory API
  518: NO, // XNACK
  519: u16(1), // AMD extension version, major
  520: u16(6), // and minor
};

const EVERY_AGENT: Attributes = {
  3: u32(1), // 64-bit machine model
  5: u32(ROUND_TO_NEAREST),
  15: u32(0), // queues take several producers
  21: u16(1), // version, major
  22: u16(1), // and minor
  23: u32(1 << ROUND_TO_NEAREST),
  40960: u32(0), // chip id
  40961: u32(64), // cache line
  40966: u32(0), // PCI address
  40975: u32(0), // PCI domain
  40978: u32(0), // revision
  40979: NO, // the host reaches SVM directly
  41236: u64(0), // memory properties: not an APU
};

/** There are no images, but HIP reads these limits, and checks pitched allocations against them. */
const IMAGE_LIMITS: Attributes = {
  12288: u32(16384),
  12289: u32(16384),
  12290: u32(MAX_GRID),
  12291: u32(16384, 16384),
  12292: u32(16384, 16384),
  12293: u32(16384, 16384),
  12294: u32(16384, 16384),
  12295: u32(16384, 16384, 8192),
  12296: u32(8192),
  12297: u32(128),
  12298: u32(64),
  12299: u32(16),
  12300: u32(256),
};

/** What only a GPU has is not an error to ask of the CPU. */
function cpuAttributes(gpu: Attributes): Attributes {
  return {
    ...Object.fromEntries(Object.entries(gpu).map(([key, { length }]) => [key, new Uint8Array(length)])),
    ...EVERY_AGENT,
    0: chars('CPU', 64),
    1: chars('CPU', 64), // vendor
    4: u32(1), // full profile
    40962: u32(availableParallelism()),
    40969: chars('CPU', 64),
    40977: chars('CPU-XX', 21),
  };
}

function gpuAttributes({ target, computeUnits }: Device, gpu: number): Attributes {
  const [l1, l2] = target.cacheKilobytes;
  return {
    ...EVERY_AGENT,
    ...IMAGE_LIMITS,
    0: chars(target.name, 64),
    1: chars('AMD', 64), // vendor
    2: u32(1), // takes kernel dispatches
    4: u32(0), // base profile
    6: u32(target.defaultWaveSize),
    7: u16(MAX_GROUP_SIZE, MAX_GROUP_SIZE, MAX_GROUP_SIZE),
    8: u32(MAX_GROUP_SIZE),
    9: u32(MAX_GRID, MAX_GRID, MAX_GRID),
    10: u32(MAX_GRID),
    11: u32(32), // fbarriers
    12: u32(MAX_QUEUES),
    13: u32(MIN_QUEUE_PACKETS),
    14: u32(MAX_QUEUE_PACKETS),
    16: u32(1 + gpu), // node
    17: u32(1), // a GPU
    18: u32(l1 * 1024, l2 * 1024, 0, 0),
    19: u64(GPU_ISA),
    20: IMAGE_EXTENSION,
    24: YES, // fast f16
    40962: u32(computeUnits),
    40963: u32(SHADER_CLOCK_MHZ),
    40964: u32(1 + gpu), // node
    40965: u32(4), // watch registers
    40966: u32(gpu << 8), // PCI address: a bus each
    40967: u32(256), // memory bus width
    40968: u32(SHADER_CLOCK_MHZ), // memory clock
    40969: chars(`wavebreak ${target.name}`, 64),
    40970: u32(target.wavesPerComputeUnit),
    40971: u32(target.simdsPerComputeUnit),
    40972: u32(1), // shader engines
    40973: u32(1), // shader arrays in each
    40974: u64(0, 0), // no HDP flush registers
    40976: YES, // cooperative queues
    40977: chars(`GPU-${gpu.toString(16).padStart(8, '0')}${target.name.slice(3).padStart(8, '0')}`, 21),
    40980: u32(computeUnits), // for cooperative launches
    40982: u64(WALL_CLOCK_MHZ * 1e6),
    41223: u32(0), // family
    41224: u32(0), // firmware
    41225: u32(0), // copy engine firmware
    41226: u32(1), // copy engines
    41227: u32(0), // XGMI copy engines
    41232: u32(0), // no IOMMU
    41233: u32(1), // XCCs
    41234: u32(1 + gpu), // driver id
    41235: u64(CPU_AGENT), // nearest CPU
    41237: u64(0), // AQL extensions
    41238: u64(MAX_SCRATCH_BYTES), // most scratch
    41239: u64(MAX_SCRATCH_BYTES), // and the present limit
    41241: NO, // PM4 emulation
    41243: NO, // expert scheduling
  };
}

function isaAttributes(target: Target): Attributes {
  const name = `amdgcn-amd-amdhsa--${target.name}${target.idSuffix}\0`;
  return {
    0: u32(name.length),
    1: Buffer.from(name),
    2: u32(1), // calling conventions
    3: u32(target.defaultWaveSize),
    4: u32(target.wavesPerComputeUnit),
    5: u8(0, 1), // machine models
    6: u8(1, 0), // profiles
    7: u8(0, 0, 1), // rounding modes
    8: u8(0, 0, 1),
    9: YES, // fast f16
    12: u16(MAX_GROUP_SIZE, MAX_GROUP_SIZE, MAX_GROUP_SIZE),
    13: u32(MAX_GROUP_SIZE),
    14: u32(MAX_GRID, MAX_GRID, MAX_GRID),
    16: u64(2n ** 64n - 1n),
    17: u32(32), // fbarriers
  };
}

export function attributeOf(attributes: Attributes, attribute: number): Uint8Array {
  return attributes[attribute] ?? refuse(Status.invalidArgument);
}

/** The stand-in lets only the handles of `listAgents` through. */
export function isGpu(agent: number): boolean {
  return agent !== CPU_AGENT;
}

export function listAgents({ gpus }: Device): number[] {
  return Array.from({ length: 1 + gpus }, (_, index) => CPU_AGENT + index);
}

export function systemInfo(attribute: number): Uint8Array {
  return attributeOf(SYSTEM, attribute);
}

/** The one attribute that changes. */
const AVAILABLE_MEMORY = 40981;
const described = new WeakMap<Device, Attributes[]>();

export function agentInfo(device: Device, agent: number, attribute: number): Uint8Array {
  if (isGpu(agent) && attribute === AVAILABLE_MEMORY) return u64(device.memory.available);
  const gpus = described.get(device) ?? Array.from({ length: device.gpus }, (_, gpu) => gpuAttributes(device, gpu));
  described.set(device, gpus);
  return attributeOf(isGpu(agent) ? gpus[agent - GPU_AGENT] : cpuAttributes(gpus[0]), attribute);
}

export function isaInfo(target: Target, isa: number, attribute: number): Uint8Array {
  return isa === GPU_ISA ? attributeOf(isaAttributes(target), attribute) : refuse(Status.invalidIsa);
}
