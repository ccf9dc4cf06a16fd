/** The one list of host threads and waves, and the focus. A wave gets its number when it is first seen. */
import { cached } from '../common/collections.js';
import type { Fault, Wave } from '../gpu/contract.js';
import { activeLanes, lanesOf } from '../source/lanes.js';
import { errors } from './errors.js';
import type { Inferior } from './inferior.js';
import type { Session } from './session.js';
import type { Focus, HostThread, ThreadState, WaveThread } from './threads.js';

export class WaveEntry implements WaveThread {
  readonly kind = 'wave';
  lane = 0;
  /** The lane that the user last selected in this wave. */
  selectedLane?: number;
  /** Inlined calls that start at the pc, and that the user has not stepped into yet. */
  hiddenFrames = 0;
  /** The last step followed the wave and not the lane, so the frames are the wave's until a lane is chosen. */
  showsWave = false;
  /** Stopped by itself while others run. */
  stoppedAlone = false;
  /** The fault that resuming will deliver. */
  fault?: Fault;
  name?: string;

  constructor(
    readonly number: number,
    readonly localNumber: number,
    readonly wave: Wave,
    readonly inferior: Inferior,
    private readonly session: Session,
  ) {}

  /** The user's choice, which later stops keep whenever they can. */
  selectLane(lane: number): void {
    if (lane < 0 || lane >= this.wave.size) throw errors.unknownLane(lane);
    this.lane = lane;
    this.selectedLane = lane;
    this.showsWave = false;
    this.session.threads.lastSelectedLane = lane;
  }

  /** The lanes that the user would rather see at a stop, best first. */
  get preferredLanes(): number[] {
    return [this.selectedLane, this.session.threads.lastSelectedLane].filter((lane) => lane !== undefined);
  }

  get state(): ThreadState {
    const { inferior, session } = this;
    return inferior.within(() => {
      const { device, control, threads } = session;
      if (!device || threads.known(this.wave) !== this) return 'exited';
      if (this.stoppedAlone) return 'stopped';
      if (!device.whilePaused(() => this.wave.alive)) return 'exited';
      return control.isRunning(inferior) ? 'running' : 'stopped';
    });
  }
}

export type ListedThread = HostThread | WaveEntry;

export interface ListFocus extends Focus {
  readonly thread: ListedThread;
}

interface HostFocus {
  readonly thread: HostThread;
  readonly frameLevel: number;
}

/** What the list keeps for each inferior. */
interface Part {
  focus?: ListFocus;
  lastHostFocus?: HostFocus;
  readonly waves: Map<number, WaveEntry>;
  /** Waves that are not resident at the moment that is shown. A recording can bring them back, numbers and all. */
  readonly absent: Map<number, WaveEntry>;
  nextNumber: number;
}

/** The focus and the waves are the current inferior's. `hostThreads`, `all` and `byNumber` cover every inferior. */
export class ThreadList {
  /** The lane that the user last selected in any wave of this run. */
  lastSelectedLane?: number;
  private readonly hosts = new Map<number, HostThread>();
  private readonly parts = new Map<Inferior, Part>();
  private nextNumber = 1;

  constructor(private readonly session: Session) {}

  get focus(): ListFocus | undefined {
    return this.partOf().focus;
  }

  get hostThreads(): HostThread[] {
    return [...this.hosts.values()];
  }

  hostThreadsOf(...inferiors: readonly Inferior[]): HostThread[] {
    return this.hostThreads.filter((thread) => inferiors.includes(thread.inferior));
  }

  /** The host thread that has the focus, or had it last. */
  get hostFocus(): HostFocus | undefined {
    const { lastHostFocus } = this.partOf();
    if (lastHostFocus && lastHostFocus.thread.state !== 'exited') return lastHostFocus;
    const [thread] = this.hostThreadsOf(this.session.inferior);
    return thread && { thread, frameLevel: 0 };
  }

  /** The waves that have a number. Some may have ended. */
  get numberedWaves(): WaveEntry[] {
    return [...this.partOf().waves.values()];
  }

  /** `N`, or `INF.N` if there are several inferiors. */
  idOf({ inferior, localNumber }: ListedThread): string {
    return this.session.inferiors.areSeveral ? `${inferior.number}.${localNumber}` : String(localNumber);
  }

  /** It selects the thread's inferior too. */
  setFocus(thread: ListedThread, frameLevel = 0): void {
    const part = this.partOf(thread.inferior);
    part.focus = { thread, frameLevel };
    if (thread.kind === 'host') part.lastHostFocus = { thread, frameLevel };
    this.session.inferiors.select(thread.inferior);
  }

  /** Frame levels mean nothing once the program has moved. */
  resetFrames(): void {
    const part = this.partOf();
    part.lastHostFocus &&= { ...part.lastHostFocus, frameLevel: 0 };
    part.focus &&= { ...part.focus, frameLevel: 0 };
  }

  addHost(gdbId: number, inferior: Inferior): void {
    const part = this.partOf(inferior);
    const numbers = { number: this.nextNumber++, localNumber: part.nextNumber++ };
    const thread: HostThread = { kind: 'host', ...numbers, inferior, gdbId, state: 'running' };
    this.hosts.set(gdbId, thread);
    part.focus ??= { thread, frameLevel: 0 };
  }

  removeHost(gdbId: number): void {
    const thread = this.hosts.get(gdbId);
    if (thread) thread.state = 'exited';
    this.hosts.delete(gdbId);
  }

  hostByGdbId(gdbId: number): HostThread | undefined {
    return this.hosts.get(gdbId);
  }

  known(wave: Wave): WaveEntry | undefined {
    const { waves, absent } = this.partOf();
    return waves.get(wave.id) ?? absent.get(wave.id);
  }

  /** Needs a paused device. The waves that started earlier get their numbers first. */
  entryOf(wave: Wave): WaveEntry {
    if (!this.partOf().waves.has(wave.id)) this.residentWaves();
    return this.known(wave) ?? this.add(wave);
  }

  /** The runtime's own waves are left out, unless one has stopped for a fault. */
  residentWaves(): WaveEntry[] {
    const { device, code, timeTravel } = this.session;
    const { waves: known, absent } = this.partOf();
    const list = (waves: Wave[]): WaveEntry[] => {
      for (const [id, entry] of known) {
        if (entry.wave.alive) continue;
        known.delete(id);
        if (timeTravel.recording) absent.set(id, entry);
      }
      for (const { id } of waves) {
        const entry = absent.get(id);
        if (entry) known.set(id, entry);
      }
      const fresh = waves.filter((wave) => !known.has(wave.id) && !code.isInternal(wave.dispatch.entryAddress));
      for (const wave of fresh.sort((a, b) => a.id - b.id)) this.add(wave);
      return this.numberedWaves;
    };
    return device?.whilePaused(() => list(device.waves())) ?? [];
  }

  /** By inferior, and then by number. */
  all(): ListedThread[] {
    return this.session.inferiors.all.flatMap((inferior) => this.allOf(inferior));
  }

  allOf(inferior: Inferior): ListedThread[] {
    const waves = inferior.within(() => this.residentWaves());
    return [...this.hostThreadsOf(inferior), ...waves].sort((a, b) => a.number - b.number);
  }

  byNumber(number: number): ListedThread {
    const thread = this.all().find((each) => each.number === number);
    if (!thread) throw errors.unknownThread(number);
    return thread;
  }

  /** `INF.N`, or `N` in the current inferior. */
  byId(localNumber: number, inferiorNumber?: number): ListedThread {
    const { inferiors } = this.session;
    const inferior = inferiorNumber === undefined ? inferiors.current : inferiors.find(inferiorNumber);
    const thread = inferior && this.allOf(inferior).find((each) => each.localNumber === localNumber);
    const prefix = inferiorNumber ?? (inferiors.areSeveral ? inferior?.number : undefined);
    if (!thread) throw errors.unknownThread(prefix === undefined ? localNumber : `${prefix}.${localNumber}`);
    return thread;
  }

  forgetWaves(): void {
    this.partOf().waves.clear();
    this.partOf().absent.clear();
  }

  clear(inferior: Inferior): void {
    for (const { gdbId } of this.hostThreadsOf(inferior)) this.removeHost(gdbId);
    this.parts.delete(inferior);
    if (this.session.inferiors.live.length > 0) return;
    this.nextNumber = 1;
    this.lastSelectedLane = undefined;
  }

  private partOf(inferior = this.session.inferior): Part {
    return cached(this.parts, inferior, () => ({ waves: new Map(), absent: new Map(), nextNumber: 1 }));
  }

  private add(wave: Wave): WaveEntry {
    const { session } = this;
    const part = this.partOf();
    const entry = new WaveEntry(this.nextNumber++, part.nextNumber++, wave, session.inferior, session);
    part.waves.set(wave.id, entry);
    return entry;
  }
}

/**
 * Moves a wave's lane to one of `lanes`. The lane that is being stepped comes first, then one that the user has
 * selected, then the present lane, and then the first. A breakpoint forgets the present lane.
 */
export function chooseLane(
  thread: WaveEntry,
  lanes = activeLanes(thread.wave),
  { isStepping = false, atBreakpoint = false } = {},
): void {
  const candidates = lanesOf(lanes);
  const wishes = [
    ...(isStepping ? [thread.lane] : []),
    ...thread.preferredLanes,
    ...(atBreakpoint ? [] : [thread.lane]),
  ];
  thread.showsWave = !activeLanes(thread.wave);
  thread.lane = wishes.find((lane) => candidates.includes(lane)) ?? candidates[0] ?? thread.lane;
}
