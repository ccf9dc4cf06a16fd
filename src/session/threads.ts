/** The two kinds of thread, and the focus, which says where something is to be done. */

import type { Fault, Wave } from '../gpu/contract.js';
import { framesOf } from '../source/frames/index.js';
import type { Frame } from '../source/frames/model.js';
import { activeLanes, lanesOf } from '../source/lanes.js';
import { type TritonCode, tritonCodeOf } from '../source/triton/code.js';
import { errors } from './errors.js';
import type { Inferior } from './inferior.js';

export type ThreadState = 'stopped' | 'running' | 'exited';

/** One of the program's CPU threads. gdb owns it. */
export interface HostThread {
  readonly kind: 'host';
  /** Its number in the one list that holds the host threads and waves of all inferiors. */
  readonly number: number;
  /** The N of `INF.N`. It is the same while there is one inferior. */
  readonly localNumber: number;
  readonly inferior: Inferior;
  /** gdb's own number for it. */
  readonly gdbId: number;
  state: ThreadState;
}

/** What a wave needs of the list that it is in. */
interface WaveList {
  lastSelectedLane?: number;
  known(inferior: Inferior, wave: Wave): WaveThread | undefined;
}

export class WaveThread {
  readonly kind = 'wave';
  /** Each wave remembers the lane that last had the focus. */
  lane = 0;
  /** The lane that the user last selected in this wave. */
  selectedLane?: number;
  /** Inlined calls that start at the pc, and that the user has not stepped into yet. */
  hiddenFrames = 0;
  /** The last step followed the wave and not the lane, so the frames are the wave's until a lane is chosen. */
  showsWave = false;
  /** The wave is stopped while others run. */
  stoppedAlone = false;
  /** The fault that resuming will deliver. */
  fault?: Fault;
  name?: string;

  constructor(
    readonly number: number,
    readonly localNumber: number,
    readonly wave: Wave,
    readonly inferior: Inferior,
    private readonly list: WaveList,
  ) {}

  /** Records the user's choice, which later stops keep whenever they can. */
  selectLane(lane: number): void {
    if (lane < 0 || lane >= this.wave.size) throw errors.unknownLane(lane);
    this.lane = lane;
    this.selectedLane = lane;
    this.showsWave = false;
    this.list.lastSelectedLane = lane;
  }

  /** The lanes that the user would rather see at a stop, best first. */
  get preferredLanes(): number[] {
    return [this.selectedLane, this.list.lastSelectedLane].filter((lane) => lane !== undefined);
  }

  get state(): ThreadState {
    const { inferior } = this;
    const { device } = inferior;
    if (!device || this.list.known(inferior, this.wave) !== this) return 'exited';
    if (this.stoppedAlone) return 'stopped';
    if (!device.whilePaused(() => this.wave.alive)) return 'exited';
    return inferior.isRunning ? 'running' : 'stopped';
  }

  /** Undefined unless it runs a Triton kernel. */
  get tritonCode(): TritonCode | undefined {
    return tritonCodeOf(this.inferior.code.loaded, this.wave);
  }

  /** The frames of the stopped wave as a lane sees them, innermost first. By default that is the remembered lane. */
  frames(lane?: number, followWave = lane === undefined && this.showsWave): Frame[] {
    const frames = framesOf(this.inferior.code.loaded, this.wave, lane ?? this.lane, { followWave });
    const hidden = frames[0].parked ? 0 : Math.min(this.hiddenFrames, frames.length - 1);
    if (hidden === 0) return frames;
    const renumbered = (frame: Frame, level: number): Frame =>
      Object.create(frame, { level: { value: level }, atLineStart: { value: level === 0 || frame.atLineStart } });
    return frames.slice(hidden).map(renumbered);
  }

  /**
   * Moves to one of `lanes`. The lane that is being stepped comes first, then one that the user has selected, then the
   * present lane, and then the first. A breakpoint forgets the present lane.
   */
  chooseLane(lanes = activeLanes(this.wave), { isStepping = false, atBreakpoint = false } = {}): void {
    const candidates = lanesOf(lanes);
    const wanted = [...(isStepping ? [this.lane] : []), ...this.preferredLanes, ...(atBreakpoint ? [] : [this.lane])];
    this.showsWave = !activeLanes(this.wave);
    this.lane = wanted.find((lane) => candidates.includes(lane)) ?? candidates[0] ?? this.lane;
  }
}

export function inOneGroup(a: Wave, b: Wave): boolean {
  return a.dispatch.id === b.dispatch.id && a.id - a.indexInGroup === b.id - b.indexInGroup;
}

export type Thread = HostThread | WaveThread;

/** Where something is to be done. A focus never changes, and to use one selects nothing. */
export interface Focus {
  readonly inferior: Inferior;
  /** Undefined while the inferior has no thread. */
  readonly thread?: Thread;
  /** Undefined for the lane that the wave remembers. */
  readonly lane?: number;
  /** The frame's level. 0 is the innermost. */
  readonly frame: number;
}

export function focusOn<T extends Thread>(thread: T, frame = 0, lane?: number): Focus & { readonly thread: T } {
  return { inferior: thread.inferior, thread, lane, frame };
}
