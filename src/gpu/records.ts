/**
 * The scheduler's state. All of it lies in the arena, so that any thread can take up any work-group, and a copy of the
 * memory is a copy of the device. Fields are word indices from a record's start.
 * Only the scheduler does arithmetic with them. Other code goes through record-reader.ts.
 */
import { asOffset, type OffsetRange, offsetRange, plus, toWord, type WordIndex } from '../common/addresses.js';
import { WatchBounds, WaveField } from '../jit/layout.js';
import { HOST_VISIBLE } from './host-interface.js';

export const COMPUTE_UNITS = 16;
export const MAX_WORKERS = 64;
export const MAX_QUEUES = 256;

/** It is a power of two, and no target has more wave slots. */
export const MAX_RESIDENT_GROUPS = 1024;

const CONTROL = 0x1000 >> 2;

/** Ids of the runtime's own dispatches and waves count from here, so that they leave no gaps in the program's. */
export const INTERNAL_IDS = 2 ** 30;

/** Word indices in the arena. */
export const Control = {
  /** The main thread sets this, or a worker that stops. Workers park while it is set. */
  pause: CONTROL,
  /** Counts the changes of settings sent to the workers. */
  messages: CONTROL + 1,
  /** Counts the stops sent to the main thread. */
  stops: CONTROL + 2,
  /** The one wave that may run, or 0. */
  onlyWave: CONTROL + 3,
  /** A wave that was told to step, and so runs before the others, or 0. */
  firstWave: CONTROL + 4,
  /** Queue records from this one up were never used. */
  queueCount: CONTROL + 5,
  dispatchesStarted: CONTROL + 6,
  /** Bumped when there is work for the workers that do not read the queues. */
  work: CONTROL + 7,
  /** The rows that each wave has for an instrument. */
  spareRows: CONTROL + 8,
  wavesStarted: CONTROL + 16,
  /** The runtime's own are counted apart. */
  internalDispatches: CONTROL + 17,
  internalWaves: CONTROL + 18,
  /** Held by the worker that makes an access to memory outside the arena. */
  hostAccess: CONTROL + 48,
  /** 64 bits each. */
  instructions: CONTROL + 32,
  cycles: CONTROL + 34,
  busyNanoseconds: CONTROL + 36,
  /** When the device last went from idle to busy, or 0 while it is idle. */
  busySince: CONTROL + 38,
  /** One word for each GPU: this process's part of `SHARED_SLOTS`. */
  slotsHeld: CONTROL + 256,
  /** The account of `SHARED_SLOTS` that this part is added to. */
  slotAccount: CONTROL + 272,
  /** One word for each worker: its thread's id while it may touch the device, and otherwise 0. */
  working: CONTROL + 64,
} as const;

/** A page that the arenas of all processes share. It counts the wave slots that are in use. */
export const SHARED_SLOTS = asOffset(0x8000);

/** The value of `Control.pause` that tells a worker to send its last messages and end. */
export const CLOSING = 2;

/** A queue, with the one dispatch that it is running. */
export const QueueRecord = {
  /** It is 0 for a free record. */
  id: 0,
  /** The arena offset of the `amd_queue_t`. */
  address: 1,
  state: 2,
  /** 0 between dispatches. */
  dispatchId: 3,
  lock: 4,
  /** Dispatches so far, which seeds each one's schedule. */
  dispatchCount: 5,
  /** The storage of the dispatch's work-groups. */
  poolStart: 6,
  poolEnd: 7,
  /** It grows up to `slotsWanted` as other processes leave room. */
  slotCount: 8,
  /** Slots from this one up were never used. */
  slotsTouched: 9,
  /** The last slot freed, which links to the one before. Reusing it first keeps it in the CPU's cache. */
  freeSlot: 10,
  /** Work-groups that are taking turns, those on a worker included. */
  admitted: 11,
  ringHead: 12,
  ringLength: 13,
  turnsLeftInRound: 14,
  /** Work-groups that were set up for the debugger to see, and wait to be admitted. */
  firstStaged: 15,
  lastStaged: 16,
  /** The next work-group's x, y and z. */
  nextGroup: 17,
  random: 20,
  gridBarrierArrived: 21,
  gridBarrierGeneration: 22,
  /** With a seed, how many of the dispatch's short first turns are over. */
  shortTurns: 23,
  /** 64 bits each. */
  packetId: 24,
  startTime: 26,
  /** The slots that the storage has room for. */
  slotsWanted: 28,
  /** It is 1 if the dispatch's waves keep their exception flags. */
  keepsFlags: 29,
  /** From here on, nothing is cleared when a dispatch starts. The queue's GPU, from 0, and its agent's id. */
  gpu: 30,
  agentId: 31,
  /** A copy of the AQL packet. */
  packet: 32,
  /** A copy of the kernel descriptor. */
  descriptor: 48,
  /** The work-groups that wait for a turn. */
  ring: 64,
} as const;

export const QueueState = { serving: 0, failed: 1, removed: 2 } as const;

const QUEUE_RECORD_WORDS = QueueRecord.ring + MAX_RESIDENT_GROUPS;
const FIRST_QUEUE = toWord(asOffset(0x1_0000));

export function queueRecord(index: number): WordIndex {
  return plus(FIRST_QUEUE, index * QUEUE_RECORD_WORDS);
}

/** The start of a slot. The work-group's LDS and waves follow. */
export const GroupRecord = {
  /** The word index of its queue's record. */
  queue: 0,
  /** This links the list of free slots, or that of staged work-groups. */
  next: 1,
  id: 2,
  waveCount: 5,
  /** 0 in a free slot. */
  liveWaves: 6,
  barrierArrived: 7,
  barrierGeneration: 8,
  /** The id that its first wave will have, until its waves are set up. Then 0. */
  pendingWaveId: 9,
  /** Instructions that its waves have run, and that the worker has not counted yet. */
  spentInRound: 10,
  /** How many of the next groups in x are to run in this slot too, and the first wave id of the last of them. */
  followers: 11,
  lastFollowerWaveId: 12,
  /** Once generated code has started a follower, and until the worker has seen it: 1 more than `spentInRound` then was. */
  spentBeforeFollower: 13,
} as const;

export const GROUP_RECORD_BYTES = 64;

const SCHEDULING = WaveField.scheduling >> 2;

/** The rest of a wave's record is in `jit/layout.ts`. */
export const WaveRecord = {
  /** It is 0 once the wave has ended. */
  id: SCHEDULING,
  group: SCHEDULING + 1,
  indexInGroup: SCHEDULING + 2,
  size: SCHEDULING + 3,
  held: SCHEDULING + 4,
  /** The word index of the barrier generation that the wave waits on, or 0. */
  waitsOn: SCHEDULING + 5,
  /** The generation in which it arrived. */
  arrivedIn: SCHEDULING + 6,
  /** The low word of the pc where it last stopped, until it moves. A breakpoint there is behind it. */
  stoppedAt: SCHEDULING + 7,
  stepState: SCHEDULING + 8,
  /** Times that it has slept with nothing else in between. */
  sleeps: SCHEDULING + 9,
  sleepChecksum: SCHEDULING + 10,
  /** Its state was the same the last two times that it was looked at. */
  dormant: SCHEDULING + 11,
  /** Why the generated round handed it over. */
  pendingExit: SCHEDULING + 12,
} as const;

export const StepState = { none: 0, planned: 1, moved: 2 } as const;

/** One for each worker, then one for the main thread, and one for that of a debugger that has attached. */
export const WAVE_TEMPLATES = asOffset(0x20_0000);
export const WAVE_TEMPLATE_BYTES = 0x4000;

/** Each worker's cache from pc to generated code, and its constants. */
export const ENTRY_CACHES = asOffset(0x80_0000);

/** Each worker has room here for copies of memory that generated code cannot reach in place. */
export const BOUNCE_BUFFERS = asOffset(0x180_0000);
export const BOUNCE_BYTES = 0x2000;

/** A wave's scratch moves here while it runs a function for the debugger, as its own has no room to spare. */
export const DEBUGGER_STACK: OffsetRange = offsetRange(0x190_0000, 0x200_0000);

/** Registers, LDS and scratch. */
export const GROUP_STORAGE: OffsetRange = offsetRange(0x200_0000, HOST_VISIBLE.start);
export const MAX_SCRATCH_BYTES = GROUP_STORAGE.end - GROUP_STORAGE.start;

/** Two wavebreaks can share a device only if they agree on these. */
export const ARENA_LAYOUT = JSON.stringify([Control, QueueRecord, GroupRecord, WaveRecord, WaveField, WatchBounds]);
