/** The one list of host threads and waves, and the focus. A wave gets its number when it is first seen. */
import type { Fault, Wave } from '../gpu/contract.js';
import { errors } from './errors.js';
import { activeLanes, lanesOf } from './lanes.js';
import type { Session } from './session.js';
import type { Focus, HostThread, ThreadState, WaveThread } from './threads.js';

export class WaveEntry implements WaveThread {
  readonly kind = 'wave';
  lane = 0;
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
    readonly wave: Wave,
    private readonly session: Session,
  ) {}

  get state(): ThreadState {
    const { device, control } = this.session;
    if (!device || this.session.threads.known(this.wave) !== this) return 'exited';
    if (this.stoppedAlone) return 'stopped';
    if (!device.whilePaused(() => this.wave.alive)) return 'exited';
    return control.running ? 'running' : 'stopped';
  }
}

export type ListedThread = HostThread | WaveEntry;

export interface ListFocus extends Focus {
  readonly thread: ListedThread;
}

export class ThreadList {
  focus?: ListFocus;
  private lastHostFocus?: { thread: HostThread; frameLevel: number };
  private readonly hosts = new Map<number, HostThread>();
  private readonly waves = new Map<number, WaveEntry>();
  private nextNumber = 1;

  constructor(private readonly session: Session) {}

  get hostThreads(): HostThread[] {
    return [...this.hosts.values()];
  }

  /** The host thread that has the focus, or had it last. */
  get hostFocus(): { readonly thread: HostThread; readonly frameLevel: number } | undefined {
    if (this.lastHostFocus && this.lastHostFocus.thread.state !== 'exited') return this.lastHostFocus;
    const [thread] = this.hosts.values();
    return thread && { thread, frameLevel: 0 };
  }

  /** The waves that have a number. Some may have ended. */
  get numberedWaves(): WaveEntry[] {
    return [...this.waves.values()];
  }

  setFocus(thread: ListedThread, frameLevel = 0): void {
    this.focus = { thread, frameLevel };
    if (thread.kind === 'host') this.lastHostFocus = { thread, frameLevel };
  }

  /** Frame levels mean nothing once the program has moved. */
  resetFrames(): void {
    if (this.lastHostFocus) this.lastHostFocus = { ...this.lastHostFocus, frameLevel: 0 };
    if (this.focus) this.setFocus(this.focus.thread);
  }

  addHost(gdbId: number): void {
    const thread: HostThread = { kind: 'host', number: this.nextNumber++, gdbId, state: 'running' };
    this.hosts.set(gdbId, thread);
    if (!this.focus) this.setFocus(thread);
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
    return this.waves.get(wave.id);
  }

  /** Needs a paused device. The waves that started earlier get their numbers first. */
  entryOf(wave: Wave): WaveEntry {
    if (!this.waves.has(wave.id)) this.residentWaves();
    return this.known(wave) ?? this.add(wave);
  }

  /** The runtime's own waves are left out, unless one has stopped for a fault. */
  residentWaves(): WaveEntry[] {
    const { device, code } = this.session;
    const list = (waves: Wave[]): WaveEntry[] => {
      for (const [id, entry] of this.waves) if (!entry.wave.alive) this.waves.delete(id);
      const fresh = waves.filter((wave) => !this.waves.has(wave.id) && !code.isInternal(wave.dispatch.entryAddress));
      for (const wave of fresh.sort((a, b) => a.id - b.id)) this.add(wave);
      return this.numberedWaves;
    };
    return device?.whilePaused(() => list(device.waves())) ?? [];
  }

  all(): ListedThread[] {
    return [...this.hostThreads, ...this.residentWaves()].sort((a, b) => a.number - b.number);
  }

  byNumber(number: number): ListedThread {
    const thread = this.all().find((each) => each.number === number);
    if (!thread) throw errors.unknownThread(number);
    return thread;
  }

  forgetWaves(): void {
    this.waves.clear();
  }

  clear(): void {
    for (const gdbId of [...this.hosts.keys()]) this.removeHost(gdbId);
    this.waves.clear();
    this.focus = undefined;
    this.lastHostFocus = undefined;
    this.nextNumber = 1;
  }

  private add(wave: Wave): WaveEntry {
    const entry = new WaveEntry(this.nextNumber++, wave, this.session);
    this.waves.set(wave.id, entry);
    return entry;
  }
}

/** Moves a wave's lane to the first of `lanes`. With `keep`, it stays if it is one of them. */
export function chooseLane(thread: WaveEntry, lanes = activeLanes(thread.wave), keep = true): void {
  const candidates = lanesOf(lanes);
  thread.showsWave = !activeLanes(thread.wave);
  if (!(keep && candidates.includes(thread.lane))) thread.lane = candidates[0] ?? thread.lane;
}
