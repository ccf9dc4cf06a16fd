/** One debugging session: the model that every front end works on. */
import type { UserError } from '../common/user-error.js';
import type { Device } from '../gpu/contract.js';
import type { DeviceSettings, Program } from '../runtime/contract.js';
import { framesOf } from '../source/frames/index.js';
import type { Frame } from '../source/frames/model.js';
import type { ProgramSymbols } from '../source/symbols/model.js';
import { BreakpointTable, breakpointsOf } from './breakpoints/table.js';
import type { Watchpoints } from './breakpoints/watchpoints.js';
import type { CodeTable } from './code-table.js';
import type { SessionView } from './contract.js';
import { Control } from './control/control.js';
import { errors } from './errors.js';
import type { Exit, SessionEvent, Stop } from './events.js';
import { createEvaluator } from './expressions/index.js';
import type { Evaluator } from './expressions/model.js';
import { TimeTravel } from './history/time-travel.js';
import { HostSide, signalNumber } from './host/host-side.js';
import type { Inferior } from './inferior.js';
import { InferiorList } from './inferior-list.js';
import { sessionSettings } from './settings.js';
import { type ListedThread, type ListFocus, ThreadList, type WaveEntry } from './thread-list.js';
import type { WaveThread } from './threads.js';

export interface Viewpoint {
  readonly thread?: ListedThread;
  readonly lane?: number;
  readonly frameLevel?: number;
}

/** `inferior`, `program`, `code`, `device`, `watchpoints` and the focus are those of the current inferior. */
export class Session implements SessionView {
  readonly settings = sessionSettings(() => this.inferior.settings);
  readonly threads = new ThreadList(this);
  readonly breakpoints = new BreakpointTable(this);
  readonly control = new Control(this);
  readonly timeTravel = new TimeTravel(this);
  readonly inferiors: InferiorList;
  readonly evaluator: Evaluator;
  host: HostSide | undefined;
  whyNoHost?: UserError = errors.noProgram();
  /** The source line that was last shown, which a bare line number counts from. */
  lastSource?: { readonly path: string; readonly line: number };
  lastStop?: Stop;
  /** Of any inferior, since the last "run". */
  lastExit?: Exit;
  emit: (event: SessionEvent) => void = () => {};
  onWrite: SessionView['onWrite'] = () => {};
  /** A wave that is looked at for a moment, while the program counts as running. */
  private inspected?: ListedThread;
  private changes: Promise<void> = Promise.resolve();

  constructor(deviceSettings: DeviceSettings) {
    this.inferiors = new InferiorList(this, deviceSettings);
    this.evaluator = createEvaluator(this);
  }

  get inferior(): Inferior {
    return this.inferiors.current;
  }

  get program(): Program | undefined {
    return this.inferior.program;
  }

  get code(): CodeTable {
    return this.inferior.code;
  }

  get watchpoints(): Watchpoints {
    return this.inferior.watchpoints;
  }

  get focus(): ListFocus | undefined {
    return this.threads.focus;
  }

  get device(): Device | undefined {
    return this.timeTravel.past ?? this.inferior.client?.device;
  }

  get pid(): number | undefined {
    return this.inferior.client?.pid ?? this.inferior.pid;
  }

  get symbols(): ProgramSymbols {
    return this.code.current;
  }

  /** Starts gdb, unless it runs already. */
  async openHost(): Promise<void> {
    if (!this.host) this.inferiors.startOver();
    this.host ??= await HostSide.start(this);
    this.whyNoHost = this.host ? undefined : errors.gdbMissing();
  }

  /** Breakpoints are placed anew in the program that is loaded. */
  async load(program: Program): Promise<void> {
    const { inferior } = this;
    await inferior.kill();
    if (program.kind === 'host') await this.openHost();
    const refusal = program.kind === 'host' ? await this.host?.load(program.executable) : errors.noHostCode();
    if (refusal && this.host && this.inferiors.all.length > 1) throw errors.needsGdbProgram(refusal.message);
    inferior.setProgram(program);
    this.lastSource = undefined;
    if (refusal) {
      await this.closeHost();
      this.whyNoHost = refusal;
    }
    await this.breakpoints.placeAnew();
  }

  async run(): Promise<void> {
    const { program, inferior } = this;
    if (!program) throw errors.noProgram();
    await inferior.kill();
    this.lastExit = undefined;
    if (this.inferiors.live.length === 0) for (const breakpoint of this.breakpoints.all) breakpoint.hits = 0;
    await this.control.start(() => inferior.start(program));
  }

  /** Ends the programs that it started, but for those that were detached: it waits for them, as it is their GPU. */
  async close(): Promise<void> {
    for (const inferior of this.inferiors.live.filter((each) => each.isAttached)) await inferior.detach();
    await this.closeHost();
    await Promise.all([...this.inferiors.launches].map((launch) => launch.closeWhenDone()));
  }

  /** For the last moment before wavebreak exits, when nothing can be awaited. */
  killNow(): void {
    for (const launch of this.inferiors.launches) launch.killNow();
    const attached = this.inferiors.live.filter((inferior) => inferior.isAttached);
    for (const { client } of attached) client?.device.pause();
    // Left to find its input ended, gdb takes its breakpoints out and detaches.
    if (attached.length === 0) void this.host?.gdb.close();
  }

  private async closeHost(): Promise<void> {
    // gdb is not asked, as it may be busy with a call that never returns.
    const { host } = this;
    this.host = undefined;
    for (const inferior of this.inferiors.all) await inferior.kill();
    await host?.gdb.close();
  }

  requireHost(): HostSide {
    if (!this.host) throw this.whyNoHost;
    return this.host;
  }

  focusedWave(): WaveEntry | undefined {
    const thread = this.focus?.thread;
    if (thread?.kind !== 'wave') return undefined;
    const state = thread === this.inspected ? 'stopped' : thread.state;
    if (state === 'running') throw errors.threadRunning();
    if (state === 'exited') throw errors.threadExited();
    return thread;
  }

  focusedFrame(): Frame | undefined {
    const thread = this.focusedWave();
    const frames = thread && this.framesOf(thread);
    return frames?.[this.focus?.frameLevel ?? 0] ?? frames?.at(-1);
  }

  /** The frames of a stopped wave as one of its lanes sees them, innermost first. */
  framesOf(thread: WaveEntry, lane = thread.lane, followWave = thread.showsWave): Frame[] {
    const frames = framesOf(thread.inferior.code.loaded, thread.wave, lane, { followWave });
    const hidden = frames[0].parked ? 0 : Math.min(thread.hiddenFrames, frames.length - 1);
    if (hidden === 0) return frames;
    const renumbered = (frame: Frame, level: number): Frame =>
      Object.create(frame, { level: { value: level }, atLineStart: { value: level === 0 || frame.atLineStart } });
    return frames.slice(hidden).map(renumbered);
  }

  /** Runs `action` with the focus elsewhere, and then puts the focus back. */
  async withFocus<T>({ thread, lane, frameLevel }: Viewpoint, action: () => Promise<T>): Promise<T> {
    const { threads } = this;
    const { inferior } = this;
    const { focus, hostFocus } = (thread?.inferior ?? inferior).within(() => ({
      focus: threads.focus,
      hostFocus: threads.hostFocus,
    }));
    const wave = thread?.kind === 'wave' && lane !== undefined ? thread : undefined;
    const earlier = { lane: wave?.lane, showsWave: wave?.showsWave };
    if (thread) threads.setFocus(thread, frameLevel);
    if (wave) Object.assign(wave, { lane, showsWave: false });
    try {
      return await action();
    } finally {
      if (wave) Object.assign(wave, earlier);
      if (hostFocus && hostFocus.thread.state !== 'exited') threads.setFocus(hostFocus.thread, hostFocus.frameLevel);
      if (focus && (focus.thread.inferior.live || this.timeTravel.inPast))
        threads.setFocus(focus.thread, focus.frameLevel);
      this.inferiors.select(inferior);
    }
  }

  /** As `withFocus`, for a wave that the paused device has just reported. */
  async inspect<T>(viewpoint: Viewpoint, action: () => Promise<T>): Promise<T> {
    this.inspected = viewpoint.thread;
    try {
      return await this.withFocus(viewpoint, action);
    } finally {
      this.inspected = undefined;
    }
  }

  whilePaused<T>(action: () => T): T {
    return this.device ? this.device.whilePaused(action) : action();
  }

  variable(name: string): number | undefined {
    const thread = this.focus?.thread;
    const dispatch = thread?.kind === 'wave' ? thread.wave.dispatch : undefined;
    const exit = this.lastExit;
    const variables: Record<string, number | undefined> = {
      _thread: thread?.localNumber ?? 0,
      _gthread: thread?.number ?? 0,
      _inferior: this.inferior.number,
      _agent: dispatch?.agentId ?? 0,
      _queue: dispatch?.queueId ?? 0,
      _dispatch: dispatch?.id ?? 0,
      bpnum: this.breakpoints.nextNumber - 1 || undefined,
      _hit_bpnum: this.lastStop && breakpointsOf(this.lastStop.reason)[0]?.number,
      _exitcode: exit?.code,
      _exitsignal: exit?.signal === undefined ? undefined : signalNumber(exit.signal),
    };
    return Object.hasOwn(variables, name) ? variables[name] : undefined;
  }

  runCall(thread: WaveThread): Promise<void> {
    return this.control.runCall(this.threads.entryOf(thread.wave));
  }

  get checker(): SessionView['checker'] {
    return this.inferior.checks?.checker;
  }

  noteChange(): void {
    this.changes = this.changes.then(() => this.watchpoints.resample()).catch((error) => this.warn(error.message));
  }

  /** Resolves once what `noteChange` began is done. */
  get settled(): Promise<void> {
    return this.changes;
  }

  warn(message: string): void {
    this.emit({ kind: 'warning', message });
  }

  stopped(stop: Stop): void {
    this.lastStop = stop;
    this.emit(stop);
    this.breakpoints.afterStop(stop.reason);
  }

  deviceGone(): void {
    this.control.deviceGone();
    this.threads.forgetWaves();
    this.code.clear();
    this.watchpoints.deviceGone();
    this.breakpoints.resolveOnDevice();
  }

  runEnded(inferior: Inferior): void {
    this.control.forget(inferior);
    this.threads.clear(inferior);
    if ((this.lastStop?.thread?.inferior ?? inferior) === inferior) this.lastStop = undefined;
  }

  hostLost(): void {
    this.host = undefined;
    this.whyNoHost = errors.gdbDied();
    // Until there is a program, the one who loads it says why gdb did not take it.
    if (this.program) this.warn(this.whyNoHost.message);
    for (const launch of this.inferiors.launches) launch.killNow();
    for (const inferior of this.inferiors.live) {
      if (inferior.isAttached) inferior.detached();
      else inferior.ended({ signal: 'SIGKILL' });
    }
  }
}
