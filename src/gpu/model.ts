/** The types of contract.ts, which the files of this folder share. All of them are used from the main thread. */

import type { EventEmitter } from 'node:events';
import type { AddressSpace } from '../common/address-space.js';
import type { DeviceAddress, OffsetRange } from '../common/addresses.js';
import type { AddressRange } from '../common/ranges.js';
import type { Exception } from '../isa/exceptions.js';
import type { Target, WaveSize } from '../isa/targets.js';

export type Vector3 = readonly [number, number, number];

export interface DeviceOptions {
  readonly target: Target;
  /** How many GPUs the process sees: 1 if not given. They have one memory, and each has its own queues. */
  readonly gpus?: number;
  /** The bytes of device memory. If not given, it is what the machine can back. */
  readonly memory?: number;
  /** This says whether it competes for wave slots with the other devices that do. */
  readonly sharesSlots?: boolean;
  /** Picks the wave schedule. Without one, waves and work-groups run in their natural order. */
  readonly seed?: number;
  /** Threads that execute waves. */
  readonly jobs: number;
  /** Note where each lane is switched off. It costs a little speed. */
  readonly tracksLanes: boolean;
  readonly instrument?: InstrumentChoice;
  /** Allocations get red zones, and the addresses of freed ones are kept out of use for as long as there is room. */
  readonly guardsMemory?: boolean;
}

/** This names the instrument that each worker is to load. See instrument.ts. */
export interface InstrumentChoice {
  /** The URL of an `InstrumentModule`. */
  readonly module: string;
  readonly options: unknown;
  /** How many rows each wave needs from `FIRST_SPARE_ROW` on. They start out undefined. */
  readonly spareRows?: number;
}

export interface DeviceEvents {
  /** The device is paused, and stays so until `resume`, which a listener may call at once. */
  stop: [stop: DeviceStop];
  /** A wave has done something that hardware lets pass but is probably a bug. It comes once for each instruction. */
  warning: [warning: DeviceWarning];
  /** One of the program's own dispatches has begun or ended. This needs `tracksLanes`. */
  dispatch: [event: DispatchEvent];
  /** The last of these come while the device closes. */
  instrumentMessage: [message: unknown];
  /** A worker has died, from a bug of ours or for lack of memory, and the device is unusable. */
  error: [error: Error];
}

export interface Device extends EventEmitter<DeviceEvents> {
  readonly target: Target;
  readonly computeUnits: number;
  readonly memory: GlobalMemory;
  readonly gpus: number;
  /** The agent id of the first GPU. It is 1, unless it is set before any queue is added. */
  firstAgentId: number;

  /** It arrives before any packet that is written afterwards is read. */
  tellInstrument(message: unknown): void;
  /** The host has seen a signal that the instrument marked. */
  noteHostSaw(mark: number): void;

  /** Makes a range of global memory executable. Its bytes must not change until `removeCode`. */
  addCode(range: AddressRange, runtimeKernels?: readonly RuntimeKernel[]): void;
  removeCode(range: AddressRange): void;
  /** Starts serving the AQL ring of the `amd_queue_t` at this global address. Returns the queue's id, from 1. */
  addQueue(address: DeviceAddress, gpu?: number): number;
  removeQueue(id: number): void;
  /** Makes the device look at its queues, as the stand-in's doorbell does. */
  ringDoorbell(): void;

  readonly paused: boolean;
  /**
   * Returns once no wave runs and no packet is read. A stop that came in the meantime is kept, and is delivered after
   * the next `resume` before anything runs.
   */
  pause(): void;
  /** Runs every wave that is not held. With `onlyWave`, runs just that one, and starts no new wave. */
  resume(onlyWave?: Wave): void;
  /** Pauses if need be, and leaves the device as it found it. */
  whilePaused<T>(action: () => T): T;

  /** It needs a paused device. Fills the free wave slots first, as hardware would have; that changes no schedule. */
  waves(): Wave[];
  /**
   * It needs a paused device. Gives each wave a turn now, which ends short of any breakpoint, watched access or memory
   * fault: the wave stops for that when its own turn comes. With a seed or an instrument it does nothing, as those runs
   * are to repeat what happened without a debugger.
   */
  runAhead(waves: readonly Wave[]): void;
  /** It needs a paused device. */
  dispatches(): Dispatch[];
  /** It needs no pause, but is exact only in one. A device with no scheduler lacks it. */
  progress?(): DispatchProgress[];
  queues(): Queue[];
  statistics(): DeviceStatistics;

  /** Replaces the set. A wave stops before it executes such an instruction, and goes past it when resumed. */
  setBreakpoints(addresses: readonly DeviceAddress[]): void;
  /** Replaces them all. A wave goes past the breakpoint at an address if one of its filters lets no lane through. */
  setFilters(filters: ReadonlyMap<DeviceAddress, readonly LaneFilter[]>): void;
  /** Replaces the set. A wave stops just after an instruction that touches such a range. */
  setWatches(watches: readonly Watch[]): void;
  setReporting(reporting: Reporting): void;

  close(): Promise<void>;
}

/** What a debugger can ask to hear of. All are off at first. */
export interface Reporting {
  /** `s_trap 3` stops the wave. */
  readonly debugTraps?: boolean;
  /** A read just outside the work-group's LDS is a fault, and not a warning. */
  readonly strayLocalReads?: boolean;
  /** The waves of later dispatches keep their exception flags, even if the kernel has no use for them. */
  readonly exceptionFlags?: boolean;
}

/** One of the HIP runtime's own kernels. The device may do its work with no waves, while no watch is set. */
export interface RuntimeKernel {
  /** It lacks the prefix that they all have. */
  readonly name: string;
  readonly descriptorAddress: DeviceAddress;
  /** The hidden ones are left out. */
  readonly args: readonly { readonly offset: number; readonly size: number }[];
}

export type AllocationKind =
  /** It comes from the GPU's own pool. */
  | 'device'
  /** It comes from the host's pools, as pinned, managed and kernarg memory do. */
  | 'host'
  /** A loaded code object. */
  | 'code'
  /** Queues and signals. */
  | 'system';

export interface Allocation {
  readonly address: DeviceAddress;
  /** This is the size that was asked for. Access is allowed to the end of the last page, and an unmapped one follows. */
  readonly size: number;
  readonly kind: AllocationKind;
}

/** These pages show the start of a file, in the place of the arena's own. See overlays.ts. */
export interface Overlay extends OffsetRange {
  readonly fd: number;
  /** Overlays with one inode show the same memory. */
  readonly inode: number;
}

export interface MemoryInventory {
  readonly allocations: readonly Allocation[];
  /** The latest of them, oldest first. */
  readonly freed: readonly Allocation[];
  /** What `mapHost` and `mapProcess` have mapped, at the host's addresses. */
  readonly mapped: readonly AddressRange[];
}

/** Addresses are the program's own 64-bit ones, which fit a number. */
export interface GlobalMemory {
  /** The memfd. The program maps `HOST_VISIBLE` and `FAR_VISIBLE` of it, at `ARENA_ADDRESS` plus the same offset. */
  readonly fd: number;
  /** These count the allocations of the kind `device`. */
  readonly capacity: number;
  readonly available: number;
  /** The limit on allocations of the kind `host`. */
  readonly hostCapacity: number;

  /** Page-aligned and zeroed. It returns undefined when memory has run out. */
  allocate(size: number, kind: AllocationKind, alignment?: number): Allocation | undefined;
  /** Returns false if no allocation starts there. */
  free(address: DeviceAddress): boolean;
  /** Keeps addresses with nothing at them, from a multiple of `GRANULE_BYTES` on. It costs no memory. */
  reserve(size: number, alignment?: number): DeviceAddress | undefined;
  /** Returns false if no reservation starts there, or a part of it is still allocated. */
  unreserve(address: DeviceAddress): boolean;
  /**
   * Makes a part of a reservation accessible and zeroed, until `free`. The address must be a multiple of `GRANULE_BYTES`,
   * and the part not in use. An access may cross from one part to the next. Nothing is charged for it.
   */
  allocateAt(address: DeviceAddress, size: number, kind: AllocationKind): Allocation | undefined;
  /** Counts bytes against a capacity, as `allocate` does, or returns false. A negative number gives them back. */
  charge(kind: AllocationKind, bytes: number): boolean;
  /** Waves fault if they write to a read-only allocation. Copies and the debugger do not. */
  setReadOnly(allocation: Allocation, isReadOnly: boolean): void;
  /** The program has to map these too. */
  readonly overlays: readonly Overlay[];
  /** Moves what an allocation holds into a file, which it then shows until `free`. It does nothing a second time. */
  overlay(allocation: Allocation, fd: number): void;
  /** Copies what an allocation holds into a file that is empty there, unless it is an overlay. */
  saveTo(allocation: Allocation, fd: number): void;
  /** Moves the start of a file into a new allocation. */
  takeFrom(allocation: Allocation, fd: number): void;
  /** Returns the other addresses at which this process has any of these bytes. */
  aliasesOf(range: AddressRange): AddressRange[];
  allocationAt(address: DeviceAddress): Allocation | undefined;
  /** The program's live allocation closest to an address, and whether the address lies in one that was freed. */
  surroundings(address: DeviceAddress): { readonly nearest?: Allocation; readonly freed?: Allocation };
  inventory(): MemoryInventory;
  /** The parts of an allocation's pages that may hold anything but zeros. Reading the others would use memory up. */
  touchedParts(pages: AddressRange): AddressRange[];
  /** The parts of a range that a fill with this pattern has to write. */
  partsToFill(range: AddressRange, pattern: Uint8Array): AddressRange[];

  /**
   * Lets the device reach memory of process `pid` that lies outside the arena, on a slow path. Both the host's address
   * and the returned alias resolve.
   */
  mapHost(pid: number, range: AddressRange): DeviceAddress;
  /** Lets the device reach, in the same way, whatever the process has mapped outside the arena. */
  mapProcess(pid: number): void;
  /** The process that `mapProcess` was called for. */
  readonly pageableOwner?: number;
  /** Corrects the size of an allocation that was made in whole pages. It does nothing if that would take other pages. */
  trim?(address: DeviceAddress, size: number): void;
  /** Undoes the latest `mapHost` that started at this host address. It returns false if there is none. */
  unmapHost(address: DeviceAddress): boolean;
  /** The host's address for an alias, and any other address unchanged. */
  hostAddressOf(address: DeviceAddress): DeviceAddress;

  /** Returns whether the whole range lies in allocated pages. */
  holds(address: DeviceAddress, length: number): boolean;
  /** The arena's own bytes, not a copy. It returns undefined unless it `holds` them, and for more than 4 GiB. */
  view(address: DeviceAddress, length: number): Uint8Array | undefined;
  /** A copy, from the arena or from mapped host memory. It returns undefined if any of it is unmapped. */
  read(address: DeviceAddress, length: number): Uint8Array | undefined;
  write(address: DeviceAddress, bytes: Uint8Array): boolean;
  /** Whoever changes memory that is in use through a `view` does so within this, so that a recording has it. */
  copying?(copy: Copying, action: () => void): void;
}

/** A packet, by its queue and its index there. */
export interface PacketRef {
  readonly queueId: number;
  readonly packetId: number;
}

export interface Copying {
  readonly kind: 'copy';
  /** One range for each row. A fill reads none. */
  readonly written: readonly AddressRange[];
  readonly read: readonly AddressRange[];
  /** If this is given, the rest of what is written holds its value already. */
  readonly changed?: readonly AddressRange[];
  /** The return addresses of the host thread that asked for it, or else the packet that did. */
  readonly callers?: readonly number[];
  readonly packet?: PacketRef;
}

/** The host's own stores are noticed only afterwards, and become part of the next `start` or `host`. */
export type Change =
  | Copying
  | { readonly kind: 'debugger'; readonly written: readonly AddressRange[] }
  | { readonly kind: 'allocation' | 'free'; readonly allocation: Allocation }
  | { readonly kind: 'start' | 'end'; readonly dispatchId: number; readonly kernel: DeviceAddress }
  /** With `isLate`, waves may have read these stores before they were noticed, so no earlier run can be replayed. */
  | { readonly kind: 'host'; readonly isLate?: boolean }
  | { readonly kind: 'queue' };

export interface Queue {
  readonly id: number;
  readonly agentId: number;
  readonly ringAddress: DeviceAddress;
  readonly ringBytes: number;
  readonly readIndex: number;
  readonly writeIndex: number;
}

export interface Dispatch {
  /** Counts from 1 over all queues. Those of internal code are counted apart, as their waves are. */
  readonly id: number;
  readonly agentId: number;
  readonly queueId: number;
  /** The packet's index in its queue. */
  readonly packetId: number;
  /** The AQL header, which holds the barrier bit and the fence scopes. */
  readonly header: number;
  readonly dimensions: number;
  /** The sizes count work-items. */
  readonly gridSize: Vector3;
  readonly groupSize: Vector3;
  readonly localBytes: number;
  /** A Triton kernel that keeps its values for the debugger has this much more LDS, after `localBytes`. */
  readonly spareBytes?: number;
  readonly privateBytes: number;
  /** How far calls may take a stack that the compiler could not bound. Going past `privateBytes` is warned of. */
  readonly stackBytes: number;
  readonly descriptorAddress: DeviceAddress;
  readonly entryAddress: DeviceAddress;
  readonly packetAddress: DeviceAddress;
  readonly queueAddress: DeviceAddress;
  readonly kernargAddress: DeviceAddress;
  readonly completionSignal: DeviceAddress;
}

export interface DispatchEvent {
  readonly dispatch: Dispatch;
  readonly hasEnded: boolean;
  /** All that the device has run so far. */
  readonly instructions: number;
}

export interface DispatchProgress {
  readonly dispatch: Dispatch;
  readonly groups: number;
  /** Work-groups get their slots in order. */
  readonly started: number;
  /** Those of them whose waves have all ended. */
  readonly done: number;
}

/** A call that has not returned, with the caller's registers as they were at the call. */
export interface CallRecord {
  readonly returnAddress: DeviceAddress;
  readonly stackPointer: number;
  readonly framePointer: number;
  /** `v[0:1]` of the first lane that was on. It tells where a result that goes through memory is wanted. */
  readonly firstArgument: bigint;
  readonly exec: bigint;
}

export interface RegisterName {
  readonly bank: RegisterBank;
  readonly index: number;
}

/** Where a wave stops stepping: at the first instruction, after at least one, that none of these fields excuses. */
export interface StepPlan {
  /** Keep going while the pc is in one of these, unless the function that the step began in has returned. */
  readonly ranges: readonly AddressRange[];
  /** Keep going, at full speed, while more calls than this are open. */
  readonly maxDepth: number;
  /** Keep going while this lane is off. */
  readonly lane?: number;
  /** If the step is under way already, this many calls were open when it began. */
  readonly beganAtDepth?: number;
  /** Whatever the rest says, stop once one of these has changed. With `all`, that is after any instruction. */
  readonly watches?: readonly RegisterName[] | 'all';
}

export type RegisterBank = 'scalar' | 'vector';

/** A view of a resident wave. Use it only while the device is paused or the wave is held. */
export interface Wave {
  /** Counts from 1 in launch order. */
  readonly id: number;
  /** It is false once the wave has ended; then only `id`, `dispatch`, `groupId` and `indexInGroup` hold. */
  readonly alive: boolean;
  readonly dispatch: Dispatch;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  readonly size: WaveSize;
  /** Lanes from 0 up to this one hold a work-item. */
  readonly usedLanes: number;
  /** How many of each the kernel's descriptor asks for. */
  readonly registerCounts: { readonly scalar: number; readonly vector: number; readonly accumulator: number };
  /** A wave at a barrier has its pc after the `s_barrier`. */
  readonly atBarrier: boolean;

  pc: DeviceAddress;
  readonly exec: bigint;
  /** A held wave does not run. */
  held: boolean;

  workItemId(lane: number): Vector3;
  /** Registers are numbered as in `isa/registers.ts`. Values are unsigned. */
  scalar(index: number): number;
  setScalar(index: number, value: number): void;
  vector(index: number, lane: number): number;
  setVector(index: number, lane: number, value: number): void;
  /** Returns whether a register may hold an old value, as the wave ran before the debugger came. */
  isStale?(bank: RegisterBank, index: number): boolean;

  /** Returns undefined if any byte is out of reach. `lane` matters for `private_lane` and `generic`. */
  read(space: AddressSpace, address: number, length: number, lane: number): Uint8Array | undefined;
  write(space: AddressSpace, address: number, bytes: Uint8Array, lane: number): boolean;

  /** How many calls are open. */
  readonly depth: number;
  /** The shadow call stack, outermost first. */
  calls(): CallRecord[];
  /**
   * The instruction that switched a lane off, and how many calls were open then. Undefined for a lane that is on, or
   * only masked for a moment by spill code. Needs `tracksLanes`.
   */
  switchedOffAt(lane: number): { readonly pc: DeviceAddress; readonly depth: number } | undefined;

  /** Takes effect at the next `resume`, and lasts until a `stepped` or `exited` stop, or until it is replaced. */
  step(plan: StepPlan | undefined): void;
  /** Goes on at `pc`, with `depth` of its calls still open. A breakpoint there is yet to be hit. */
  jump(pc: DeviceAddress, depth: number): void;
  /** A recording takes the writes to the wave that `action` makes as one change. */
  inOneChange(action: () => void): void;
  /**
   * Opens a call that returns to the present pc, gives the wave a deep stack, and jumps to `entry`. The caller passes the
   * arguments. The result puts all back as it was, but for memory. One wave at a time may be in such a call.
   */
  enterFunction(entry: DeviceAddress): () => void;
}

/** 32 bits of a lane. `value` is the bits, a register, an aligned address in `private_lane`, or an axis. */
export type FilterTerm =
  | {
      readonly kind: 'constant' | 'scalar' | 'vector' | 'private' | 'lane' | 'threadIdx' | 'blockIdx' | 'blockDim';
      readonly value: number;
    }
  | {
      readonly kind: '+' | '-' | '*' | '&' | '|' | '^' | '/' | '%';
      readonly operands: readonly [FilterTerm, FilterTerm];
      readonly signed: boolean;
    }
  /** A word of an array in global memory. The pointer to the array lies at this address in `private_lane`. */
  | { readonly kind: 'element'; readonly pointerAt: number; readonly index: FilterTerm };

export type FilterTest = FilterComparison | { readonly anyOf: readonly (readonly FilterTest[])[] };

export interface FilterComparison {
  readonly left: FilterTerm;
  readonly operator: '==' | '!=' | '<' | '<=' | '>' | '>=';
  readonly right: FilterTerm;
  readonly as: 'signed' | 'unsigned' | 'float';
}

/** Tests that a lane must all pass for a breakpoint's condition to stand a chance. */
export interface LaneFilter {
  /** It applies only to waves of the kernel at this address, whose scalar registers hold these values. */
  readonly kernel: DeviceAddress;
  readonly scalars: readonly (readonly [index: number, value: number])[];
  readonly tests: readonly FilterTest[];
}

export interface Watch extends AddressRange {
  readonly id: number;
  readonly space: 'global' | 'local' | 'private_lane';
  readonly on: 'read' | 'write' | 'access';
  /** This is any wave of the work-group for `local`, and the wave itself for `private_lane`. */
  readonly waveId?: number;
  /** Only `private_lane` has one. */
  readonly lane?: number;
}

export interface WatchHit {
  readonly id: number;
  readonly lanes: bigint;
  readonly wrote: boolean;
}

export interface BadAccess {
  readonly space: AddressSpace;
  readonly address: bigint;
  readonly bytes: number;
  readonly operation: 'read' | 'write' | 'atomic';
  /** The first lane at fault. It is undefined for a scalar access, which the whole wave makes. */
  readonly lane?: number;
  readonly cause: 'unmapped' | 'out_of_range' | 'misaligned';
}

/** Unless a kind says otherwise, the pc stays on the instruction, which has had no effect, and a resumed wave tries it again. */
export type Fault =
  /** `accesses` has one for each lane at fault. */
  | ({ readonly kind: 'memory'; readonly accesses?: readonly BadAccess[] } & BadAccess)
  /** The pc is outside all loaded code. */
  | { readonly kind: 'bad_jump' }
  | { readonly kind: 'illegal_instruction' }
  /**
   * The instruction at `pc` has raised exceptions that are enabled. It is done, and the wave is on the next one. `lane` is
   * the first that raised any, and is undefined for a scalar instruction.
   */
  | {
      readonly kind: 'arithmetic';
      readonly pc: number;
      readonly exceptions: readonly Exception[];
      readonly lane?: number;
    }
  | { readonly kind: 'unimplemented'; readonly instruction: string }
  /** `s_trap`. Only after the debug trap, number 3, does the pc move on. */
  | { readonly kind: 'trap'; readonly number: number };

/** The wave is on the instruction that it was about to execute. */
export interface InstrumentStop {
  readonly kind: 'instrument';
  readonly wave: Wave;
  readonly message: unknown;
}

/** While there are watches, each copy to or from an array stops the device, since no wave makes it. */
export interface CopyStop {
  readonly kind: 'copy';
  readonly written: readonly AddressRange[];
  readonly read: readonly AddressRange[];
}

export type DeviceStop =
  | CopyStop
  | InstrumentStop
  | { readonly kind: 'breakpoint' | 'stepped'; readonly wave: Wave }
  /** A wave with a step plan, or the only wave allowed to run, has ended. */
  | { readonly kind: 'exited'; readonly wave: Wave }
  | { readonly kind: 'watch'; readonly wave: Wave; readonly hits: readonly WatchHit[] }
  | { readonly kind: 'fault'; readonly wave: Wave; readonly fault: Fault }
  /** A packet that cannot be carried out. The queue reads no more. */
  | { readonly kind: 'queue_error'; readonly queueId: number; readonly message: string };

export interface DeviceWarning {
  readonly pc: DeviceAddress;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  readonly access: BadAccess;
  /** Set if its stack has outgrown its private memory, which is reported once for each kernel. */
  readonly overflowed?: Dispatch;
}

export interface DeviceStatistics {
  readonly dispatches: number;
  readonly waves: number;
  /** Wave instructions, not lane operations. */
  readonly instructions: number;
  /** Wall time during which a dispatch was running, compilation included. */
  readonly busySeconds: number;
}
