/** HSA's memory pools, which all draw on the one arena, and host memory that is locked for the device. */

import { GRANULE_BYTES } from '../common/addresses.js';
import type { Grain } from '../common/grain.js';
import { readProcess } from '../common/libc.js';
import { contains } from '../common/ranges.js';
import type { GlobalMemory } from '../gpu/contract.js';
import { MAX_GPUS } from '../gpu/contract.js';
import type { Target } from '../isa/targets.js';
import { GPU_AGENT, isGpu } from './agents.js';
import { PointerType, PoolAccessInfo, PoolFlag, PoolInfo, Status } from './hsa.js';
import { type Answers, answerFor, CPU_AGENT, refuse, u8, u32, u64 } from './protocol.js';

const Segment = { global: 0, group: 3 } as const;
const Access = { never: 0, byDefault: 1, onRequest: 2 } as const;
export const PAGE_BYTES = 4096;
/** A kernel's `free` finds the slab of a block by rounding its address down to this. */
const SLAB_BYTES = 1 << 21;
const FIRST_POOL = 0x300;
const PCIE_LINK = 2;

interface Pool {
  readonly handle: number;
  readonly agent: number;
  readonly segment: number;
  readonly flags: number;
}

const POOLS: readonly Pool[] = [
  ...Array.from({ length: MAX_GPUS }, (_, gpu) => GPU_AGENT + gpu).flatMap((agent) => [
    { agent, segment: Segment.global, flags: PoolFlag.COARSE_GRAINED },
    { agent, segment: Segment.global, flags: PoolFlag.FINE_GRAINED },
    { agent, segment: Segment.group, flags: 0 },
  ]),
  { agent: CPU_AGENT, segment: Segment.global, flags: PoolFlag.FINE_GRAINED },
  { agent: CPU_AGENT, segment: Segment.global, flags: PoolFlag.FINE_GRAINED | PoolFlag.KERNARG_INIT },
  { agent: CPU_AGENT, segment: Segment.global, flags: PoolFlag.COARSE_GRAINED },
].map((pool, index) => ({ ...pool, handle: FIRST_POOL + index }));

/** Latencies and bandwidths, then 32- and 64-bit atomics, without which HIP 6 launches no kernel that can print. */
const LINK = Buffer.concat([u32(0, 0, 0, 0), u8(1, 1, 0, 0), u32(PCIE_LINK, 20)]);

function poolOf(handle: number): Pool {
  return POOLS[handle - FIRST_POOL] ?? refuse(Status.INVALID_MEMORY_POOL);
}

function isFineGrained({ flags }: Pool): boolean {
  return (flags & PoolFlag.FINE_GRAINED) !== 0;
}

/** Refuses a pool that nothing can be allocated from. */
export function kindOf(handle: number): 'device' | 'host' {
  const { agent, segment } = poolOf(handle);
  if (segment !== Segment.global) refuse(Status.INVALID_ALLOCATION);
  return isGpu(agent) ? 'device' : 'host';
}

export function listPools(agent: number): number[] {
  return POOLS.filter((pool) => pool.agent === (isGpu(agent) ? agent : CPU_AGENT)).map((pool) => pool.handle);
}

/** Unlike pools, the regions of a GPU include the host's. */
export function listRegions(agent: number): number[] {
  return isGpu(agent) ? [...listPools(agent), ...listPools(CPU_AGENT)] : listPools(agent);
}

export function poolAccessInfo(agent: number, handle: number, attribute: number): Uint8Array {
  const isOwn = agent === poolOf(handle).agent;
  // If the CPU could reach device memory, HIP would make small copies itself, out of our sight.
  const access = isOwn ? Access.byDefault : isGpu(agent) ? Access.onRequest : Access.never;
  const hops = access === Access.onRequest ? 1 : 0;
  return answerFor(
    PoolAccessInfo,
    { ACCESS: u32(access), NUM_LINK_HOPS: u32(hops), LINK_INFO: hops ? LINK : u8() },
    attribute,
  );
}

interface Lock {
  readonly start: number;
  readonly end: number;
  readonly alias: number;
  readonly isFineGrained: boolean;
}

export class Pools {
  private readonly owners = new Map<number, Pool>();
  private readonly codeOwners = new Map<number, Pool>();
  /** The virtual memory API and IPC make these allocations, and free them too. */
  private readonly mapped = new Map<number, { readonly pool: Pool; readonly type: number }>();
  private readonly locks: Lock[] = [];

  constructor(
    private readonly memory: GlobalMemory,
    private readonly target: Target,
    private readonly pid: number,
  ) {}

  info(handle: number, attribute: number): Uint8Array {
    const { agent, segment, flags } = poolOf(handle);
    const isGlobal = segment === Segment.global;
    // HIP gives this as the granularity of the virtual memory API.
    const granule = u64(isGlobal ? GRANULE_BYTES : 0);
    const answers: Answers<typeof PoolInfo> = {
      SEGMENT: u32(segment),
      GLOBAL_FLAGS: u32(flags),
      SIZE: u64(isGlobal ? this.capacityOf(agent) : this.target.localBytes),
      RUNTIME_ALLOC_ALLOWED: u8(Number(isGlobal)),
      RUNTIME_ALLOC_GRANULE: granule,
      RUNTIME_ALLOC_ALIGNMENT: u64(isGlobal ? PAGE_BYTES : 0),
      ALLOC_MAX_PRIVATE_WORKGROUP_SIZE: u32(0),
      ACCESSIBLE_BY_ALL: u8(Number(!isGpu(agent))),
      ALLOC_MAX_SIZE: u64(isGlobal ? this.capacityOf(agent) : 0),
      LOCATION: u32(Number(isGpu(agent))),
      RUNTIME_ALLOC_REC_GRANULE: granule,
      HOST_ACCESSIBLE: u8(Number(!isGpu(agent))),
      BASE: u64(0),
      BUS_WIDTH: u32(0),
      MAX_CLOCK_FREQUENCY: u32(0),
    };
    return answerFor(PoolInfo, answers, attribute);
  }

  allocate(handle: number, size: number, leastAlignment = 0): number {
    const pool = poolOf(handle);
    if (size === 0) refuse(Status.INVALID_ARGUMENT);
    const kind = kindOf(handle);
    if (size > this.capacityOf(pool.agent)) refuse(Status.INVALID_ALLOCATION);
    const alignment = Math.max(kind === 'device' && size % SLAB_BYTES === 0 ? SLAB_BYTES : PAGE_BYTES, leastAlignment);
    const { address } = this.memory.allocate(size, kind, alignment) ?? refuse(Status.OUT_OF_RESOURCES);
    this.owners.set(address, pool);
    return address;
  }

  /** The variables of a code object belong to the GPU that it was loaded for. */
  noteCode(address: number, agent: number): void {
    this.codeOwners.set(address, poolOf(listPools(agent)[0]));
  }

  noteMapped(address: number, pool: number, type: number): void {
    this.mapped.set(address, { pool: poolOf(pool), type });
  }

  forgetMapped(address: number): void {
    this.mapped.delete(address);
  }

  /** Returns the pool whose `allocate` has given this address. */
  ownerOf(address: number): number | undefined {
    return this.owners.get(address)?.handle;
  }

  free(address: number): void {
    if (!this.owners.delete(address)) refuse(Status.INVALID_ALLOCATION);
    this.memory.free(address);
  }

  /** Returns whether it lies in memory that was allocated here, or locked. */
  knows(address: number): boolean {
    return Boolean(this.memory.allocationAt(address) ?? this.lockAt(address));
  }

  lock(start: number, size: number, pool: number): number {
    if (pool !== 0 && isGpu(poolOf(pool).agent)) refuse(Status.INVALID_MEMORY_POOL);
    if (start === 0 || size === 0) refuse(Status.INVALID_ARGUMENT);
    const end = start + size;
    const probe = new Uint8Array(1);
    if (!Number.isSafeInteger(end) || ![start, end - 1].every((at) => readProcess(this.pid, at, probe))) {
      refuse(Status.OUT_OF_RESOURCES);
    }
    const alias = this.memory.mapHost(this.pid, { start, end });
    this.locks.push({ start, end, alias, isFineGrained: pool !== 0 && isFineGrained(poolOf(pool)) });
    return alias;
  }

  unlock(start: number): void {
    const index = this.locks.findLastIndex((lock) => lock.start === start);
    // AMD's own runtime lets the unlocking of what is not locked pass, too.
    if (index < 0) return;
    this.locks.splice(index, 1);
    this.memory.unmapHost(start);
  }

  /** Returns undefined for memory that is neither allocated here nor locked. */
  grainAt(address: number): Grain | undefined {
    const allocation = this.memory.allocationAt(address);
    if (allocation) {
      const { address: start, size } = allocation;
      const pool = this.mapped.get(start)?.pool ?? this.owners.get(start);
      const fineMemory = pool && isFineGrained(pool) ? (isGpu(pool.agent) ? 'device' : 'pinned') : undefined;
      return { start, end: Math.max(start + size, address + 1), fineMemory, isFixed: this.owners.has(start) };
    }
    const lock = this.lockAt(address);
    if (!lock) return undefined;
    const shift = address - this.memory.hostAddressOf(address);
    const fineMemory = lock.isFineGrained ? 'registered' : undefined;
    return { start: lock.start + shift, end: lock.end + shift, fineMemory, isFixed: false };
  }

  /** As `hsa_amd_pointer_info_t` has it. */
  pointerInfo(address: number): Uint8Array {
    const describe = (type: number, places: number[], owner: number, flags: number): Uint8Array =>
      Buffer.concat([u32(0, type), u64(...places, 0, owner), u32(flags, Number(type === PointerType.LOCKED))]);

    const allocation = this.memory.allocationAt(address);
    if (allocation) {
      const owners = allocation.kind === 'code' ? this.codeOwners : this.owners;
      const { address: start, size } = allocation;
      const { pool, type } = this.mapped.get(start) ?? { pool: owners.get(start) ?? POOLS[0], type: PointerType.HSA };
      return describe(type, [start, start, size], pool.agent, pool.flags);
    }
    const lock = this.lockAt(address);
    if (!lock) return describe(PointerType.UNKNOWN, [0, 0, 0], 0, 0);
    return describe(
      PointerType.LOCKED,
      [lock.alias, lock.start, lock.end - lock.start],
      CPU_AGENT,
      PoolFlag.FINE_GRAINED,
    );
  }

  private capacityOf(agent: number): number {
    return isGpu(agent) ? this.memory.capacity : this.memory.hostCapacity;
  }

  private lockAt(address: number): Lock | undefined {
    const hostAddress = this.memory.hostAddressOf(address);
    return this.locks.findLast((range) => contains(range, hostAddress));
  }
}
