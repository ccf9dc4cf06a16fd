/** What the device and the HSA stand-in agree on. The stand-in gets these numbers through runtime/native-header.ts. */
import { ARENA_BYTES, GRANULE_BYTES, type OffsetRange, offsetRange, plus } from '../common/addresses.js';

/** The near offsets that the program maps. Registers, LDS and scratch lie below, where no global address reaches. */
export const HOST_VISIBLE: OffsetRange = offsetRange(0x3000_0000, 0xffff_0000);

/** The far offsets that it maps. An unsigned index of -1 into near memory leads below them, and so faults. */
export const FAR_VISIBLE: OffsetRange = offsetRange(2 ** 37, ARENA_BYTES - GRANULE_BYTES);

/**
 * Arena offsets of the 32-bit futex words, in the first host-visible page. To wake the other side, add one to its
 * epoch, then `FUTEX_WAKE` all waiters on the epoch if its count of sleepers is not zero.
 */
export const Wakeup = {
  /** Bumped by the host after it rings a doorbell or changes a signal. */
  deviceEpoch: HOST_VISIBLE.start,
  deviceSleepers: plus(HOST_VISIBLE.start, 4),
  /** Bumped by the device after it completes a packet, and on `s_sendmsg`. */
  hostEpoch: plus(HOST_VISIBLE.start, 64),
  hostSleepers: plus(HOST_VISIBLE.start, 68),
} as const;

/** A device with no packet to work on adds this to its sleepers, and only a doorbell needs to wake it. */
export const IDLE_SLEEPER = 1 << 16;

/** Arena offsets of 64-bit words. While a recording is on, the host says who asked for each copy and fill. */
export const RecordingField = {
  isOn: plus(HOST_VISIBLE.start, 256),
  /** Addresses that enclose all of the runtime's own kernels. */
  runtimeCodeStart: plus(HOST_VISIBLE.start, 264),
  runtimeCodeEnd: plus(HOST_VISIBLE.start, 272),
} as const;

/** The arena offset of 64 bits: the largest stack limit that HIP may have accepted, or 0 in a program without one. */
export const STACK_LIMIT = plus(HOST_VISIBLE.start, 320);

/** The arena offset of a byte that is 1 while nothing observes copies, so the host may finish small jobs itself. */
export const COPIES_UNOBSERVED = plus(HOST_VISIBLE.start, 328);

const PROXY_MAILBOX = plus(HOST_VISIBLE.start, 1984);

/** Arena offsets of the words of `proxy_mailbox_t`, and of its list of accesses, which has room for a wave's. */
export const ProxyField = {
  /** It is 0 while there is no proxy. */
  pid: PROXY_MAILBOX,
  /** A futex word, which the worker sets and the proxy clears. */
  isAsked: plus(PROXY_MAILBOX, 4),
  proxySleeps: plus(PROXY_MAILBOX, 8),
  workerSleeps: plus(PROXY_MAILBOX, 12),
  operation: plus(PROXY_MAILBOX, 16),
  count: plus(PROXY_MAILBOX, 20),
  /** How many accesses come before the first that would fault. None changes memory unless that is all of them. */
  reached: plus(PROXY_MAILBOX, 24),
  accesses: plus(PROXY_MAILBOX, 64),
} as const;

export const ProxyAccess = { address: 0, bytes: 8, data: 16 } as const;
export const PROXY_ACCESS_BYTES = 32;
export const ProxyOperation = {
  load: 0,
  store: 1,
  add: 2,
  sub: 3,
  and: 4,
  or: 5,
  xor: 6,
  swap: 7,
  compareSwap: 8,
} as const;

/**
 * Offsets in `amd_queue_t`. The device advances `readIndex` and invalidates each header that it has read. The last
 * two follow the struct, and are our own.
 */
export const QueueField = {
  type: 0,
  ring: 8,
  doorbell: 16,
  packetCount: 24,
  id: 32,
  writeIndex: 56,
  apertures: 64,
  readIndex: 128,
  readIndexOffset: 136,
  gridInfo: 256,
  reader: 320,
} as const;

/** Who is working on a queue's next packet. The host takes only a barrier that has nothing to wait for. */
export const QueueReader = { nobody: 0, device: 1, host: 2 } as const;

/**
 * Offsets in `amd_signal_t`, whose address is the signal's handle. Times are `CLOCK_MONOTONIC` nanoseconds.
 * The host reports a `mark` other than 0 when it has seen the signal complete, and clears it.
 */
export const SignalField = { value: 8, startTime: 32, endTime: 40, mark: 52 } as const;
export const SIGNAL_BYTES = 64;

/** Offsets in an AQL kernel dispatch packet. */
export const PacketField = {
  setup: 2,
  groupSize: 4,
  gridSize: 12,
  privateBytes: 24,
  localBytes: 28,
  descriptor: 32,
  kernarg: 40,
  completionSignal: 56,
} as const;

export const PACKET_BYTES = 64;

export const PacketType = { vendor: 0, invalid: 1, dispatch: 2, barrierAnd: 3, barrierOr: 5 } as const;

/** Offsets in the device libraries' `mg_info`. For a single grid, all but its count of work-groups starts as zero. */
export const GridInfo = { groupCount: 40, bytes: 48 } as const;

/** Offsets in the descriptor of an image, which native/image.c writes. It is no chip's, since no instruction reads it. */
export const ImageField = { data: 0, rowPitch: 8, slicePitch: 16, elementBytes: 24, end: 64 } as const;

export const MAX_IMAGE_SIDE = 16384;
export const MAX_IMAGE_SLICES = 8192;

/** The rate of the virtual clock that `s_memtime` reads. */
export const SHADER_CLOCK_MHZ = 1000;

/** The rate of the virtual clock that `s_memrealtime` reads. */
export const WALL_CLOCK_MHZ = 100;

/** `s_trap` with this number is a breakpoint in the source, and the only trap that the pc moves past. */
export const DEBUG_TRAP = 3;
export const TRAP_BYTES = 4;

export const MAX_GPUS = 16;
export const MAX_GROUP_SIZE = 1024;
