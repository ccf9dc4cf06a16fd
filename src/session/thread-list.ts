/** The one list of host threads and waves, and the user's selection. A wave gets its number when it is first seen. */

import { cached } from '../common/collections.js';
import type { Wave } from '../gpu/contract.js';
import { errors } from './errors.js';
import type { Inferior } from './inferior.js';
import type { InferiorList } from './inferior-list.js';
import type { Settings } from './settings.js';
import type { Thread } from './threads.js';
import { type Focus, focusOn, type HostThread, WaveThread } from './threads.js';

type HostFocus = Focus & { readonly thread: HostThread };

/** What the list keeps for each inferior. */
interface InferiorThreads {
  focus?: Focus;
  lastHostFocus?: HostFocus;
  readonly waves: Map<number, WaveThread>;
  /** Waves that are not resident at the moment that is shown. A recording can bring them back, numbers and all. */
  readonly absent: Map<number, WaveThread>;
  nextNumber: number;
}

export class ThreadList {
  /** The lane that the user last selected in any wave of this run. */
  lastSelectedLane?: number;
  private readonly hosts = new Map<number, HostThread>();
  private readonly byInferior = new Map<Inferior, InferiorThreads>();
  private nextNumber = 1;

  constructor(
    private readonly inferiors: InferiorList,
    private readonly settings: Pick<Settings, 'recording'>,
  ) {}

  /** What the user has selected. Only run control, which moves it at a stop, and the service read this. */
  get selection(): Focus {
    return this.focusIn(this.inferiors.selected);
  }

  /** What was last selected in an inferior. */
  focusIn(inferior: Inferior): Focus {
    return this.of(inferior).focus ?? { inferior, frame: 0 };
  }

  /** The host thread that was last selected in an inferior, or else its first. */
  hostFocusIn(inferior: Inferior): HostFocus | undefined {
    const { lastHostFocus } = this.of(inferior);
    if (lastHostFocus && lastHostFocus.thread.state !== 'exited') return lastHostFocus;
    const [thread] = this.hostThreadsOf(inferior);
    return thread && focusOn(thread);
  }

  /** This selects the thread's inferior too. */
  select(thread: Thread, frame = 0): void {
    const own = this.of(thread.inferior);
    own.focus = focusOn(thread, frame);
    if (thread.kind === 'host') own.lastHostFocus = focusOn(thread, frame);
    this.inferiors.select(thread.inferior);
  }

  /**
   * Selects something for as long as `action` takes, as GDB's `thread apply` does, and then puts the selection back.
   */
  async whileSelected<T>({ inferior, thread, lane, frame }: Focus, action: () => Promise<T>): Promise<T> {
    const { selected } = this.inferiors;
    const earlier = [this.hostFocusIn(inferior), this.focusIn(inferior)] as const;
    const wave = thread?.kind === 'wave' && lane !== undefined ? thread : undefined;
    const remembered = { lane: wave?.lane, showsWave: wave?.showsWave };
    this.inferiors.select(inferior);
    if (thread) this.select(thread, frame);
    if (wave) Object.assign(wave, { lane, showsWave: false });
    try {
      return await action();
    } finally {
      const [onHost, focus] = earlier;
      if (wave) Object.assign(wave, remembered);
      if (onHost && onHost.thread.state !== 'exited') this.select(onHost.thread, onHost.frame);
      if (focus.thread && (inferior.live || inferior.inPast)) this.select(focus.thread, focus.frame);
      this.inferiors.select(selected);
    }
  }

  /** Frame levels mean nothing once the program has moved. */
  resetFrames(inferior: Inferior): void {
    const own = this.of(inferior);
    own.lastHostFocus &&= { ...own.lastHostFocus, frame: 0 };
    own.focus &&= { ...own.focus, frame: 0 };
  }

  get hostThreads(): HostThread[] {
    return [...this.hosts.values()];
  }

  hostThreadsOf(...inferiors: readonly Inferior[]): HostThread[] {
    return this.hostThreads.filter((thread) => inferiors.includes(thread.inferior));
  }

  /** The waves that have a number. Some may have ended. */
  numberedWaves(inferior: Inferior): WaveThread[] {
    return [...this.of(inferior).waves.values()];
  }

  /** `N`, or `INF.N` if there are several inferiors. */
  idOf({ inferior, localNumber }: Thread): string {
    return this.inferiors.areSeveral ? `${inferior.number}.${localNumber}` : String(localNumber);
  }

  addHost(gdbId: number, inferior: Inferior): void {
    const own = this.of(inferior);
    const numbers = { number: this.nextNumber++, localNumber: own.nextNumber++ };
    const thread: HostThread = { kind: 'host', ...numbers, inferior, gdbId, state: 'running' };
    this.hosts.set(gdbId, thread);
    own.focus ??= focusOn(thread);
  }

  removeHost(gdbId: number): void {
    const thread = this.hosts.get(gdbId);
    if (thread) thread.state = 'exited';
    this.hosts.delete(gdbId);
  }

  hostByGdbId(gdbId: number): HostThread | undefined {
    return this.hosts.get(gdbId);
  }

  known(inferior: Inferior, wave: Wave): WaveThread | undefined {
    const { waves, absent } = this.of(inferior);
    return waves.get(wave.id) ?? absent.get(wave.id);
  }

  /** This needs a paused device. The waves that started earlier get their numbers first. */
  threadOf(inferior: Inferior, wave: Wave): WaveThread {
    if (!this.of(inferior).waves.has(wave.id)) this.residentWaves(inferior);
    return this.known(inferior, wave) ?? this.add(inferior, wave);
  }

  /** The runtime's own waves are left out, unless one has stopped for a fault. */
  residentWaves(inferior: Inferior): WaveThread[] {
    const { device, code } = inferior;
    const { waves: known, absent } = this.of(inferior);
    const list = (waves: Wave[]): WaveThread[] => {
      for (const [id, thread] of known) {
        if (thread.wave.alive) continue;
        known.delete(id);
        if (this.settings.recording) absent.set(id, thread);
      }
      for (const { id } of waves) {
        const thread = absent.get(id);
        if (thread) known.set(id, thread);
      }
      const fresh = waves.filter((wave) => !known.has(wave.id) && !code.isInternal(wave.dispatch.entryAddress));
      for (const wave of fresh.sort((a, b) => a.id - b.id)) this.add(inferior, wave);
      return this.numberedWaves(inferior);
    };
    return device?.whilePaused(() => list(device.waves())) ?? [];
  }

  /** The threads are in order of inferior, and then of number. */
  all(): Thread[] {
    return this.inferiors.all.flatMap((inferior) => this.allOf(inferior));
  }

  allOf(inferior: Inferior): Thread[] {
    return [...this.hostThreadsOf(inferior), ...this.residentWaves(inferior)].sort((a, b) => a.number - b.number);
  }

  byNumber(number: number): Thread {
    const thread = this.all().find((each) => each.number === number);
    if (!thread) throw errors.unknownThread(number);
    return thread;
  }

  forgetWaves(inferior: Inferior): void {
    this.of(inferior).waves.clear();
    this.of(inferior).absent.clear();
  }

  clear(inferior: Inferior): void {
    for (const { gdbId } of this.hostThreadsOf(inferior)) this.removeHost(gdbId);
    this.byInferior.delete(inferior);
    if (this.inferiors.live.length > 0) return;
    this.nextNumber = 1;
    this.lastSelectedLane = undefined;
  }

  private of(inferior: Inferior): InferiorThreads {
    return cached(this.byInferior, inferior, () => ({ waves: new Map(), absent: new Map(), nextNumber: 1 }));
  }

  private add(inferior: Inferior, wave: Wave): WaveThread {
    const own = this.of(inferior);
    const thread = new WaveThread(this.nextNumber++, own.nextNumber++, wave, inferior, this);
    own.waves.set(wave.id, thread);
    return thread;
  }
}
