/** One debugging session: the model that every front end works on. */
import type { UserError } from '../common/user-error.js';
import type { Device } from '../gpu/contract.js';
import type { DeviceSettings, Program } from '../runtime/contract.js';
import { BreakpointTable, breakpointsOf } from './breakpoints/table.js';
import { Watchpoints } from './breakpoints/watchpoints.js';
import { CodeTable } from './code-table.js';
import type { SessionView } from './contract.js';
import { Control } from './control/control.js';
import { errors } from './errors.js';
import type { SessionEvent, Stop } from './events.js';
import { createEvaluator } from './expressions/index.js';
import type { Evaluator } from './expressions/model.js';
import { framesOf } from './frames/index.js';
import type { Frame } from './frames/model.js';
import { HostSide, signalNumber } from './host/host-side.js';
import { Inferior } from './inferior.js';
import { defaultSettings } from './settings.js';
import type { ProgramSymbols } from './symbols/model.js';
import { type ListedThread, type ListFocus, ThreadList, type WaveEntry } from './thread-list.js';
import type { WaveThread } from './threads.js';

export interface Viewpoint {
  readonly thread?: ListedThread;
  readonly lane?: number;
  readonly frameLevel?: number;
}

export class Session implements SessionView {
  readonly settings = defaultSettings();
  readonly threads = new ThreadList(this);
  readonly breakpoints = new BreakpointTable(this);
  readonly watchpoints = new Watchpoints(this);
  readonly control = new Control(this);
  readonly inferior: Inferior;
  readonly evaluator: Evaluator;
  code = new CodeTable();
  program?: Program;
  host: HostSide | undefined;
  whyNoHost?: UserError = errors.noProgram();
  /** The source line that was last shown, which a bare line number counts from. */
  lastSource?: { readonly path: string; readonly line: number };
  lastStop?: Stop;
  emit: (event: SessionEvent) => void = () => {};
  /** A wave that is looked at for a moment, while the program counts as running. */
  private inspected?: ListedThread;
  private changes: Promise<void> = Promise.resolve();

  constructor(deviceSettings: DeviceSettings) {
    this.inferior = new Inferior(this, deviceSettings);
    this.evaluator = createEvaluator(this);
  }

  get focus(): ListFocus | undefined {
    return this.threads.focus;
  }

  get device(): Device | undefined {
    return this.inferior.client?.device;
  }

  get pid(): number | undefined {
    return this.inferior.pid;
  }

  get symbols(): ProgramSymbols {
    return this.code.current;
  }

  /** Starts gdb, unless it runs already. */
  async openHost(): Promise<void> {
    this.host ??= await HostSide.start(this);
    this.whyNoHost = this.host ? undefined : errors.gdbMissing();
  }

  /** Breakpoints are placed anew in the program that is loaded. */
  async load(program: Program): Promise<void> {
    await this.inferior.kill();
    this.program = program;
    this.code = new CodeTable(program);
    this.lastSource = undefined;
    if (program.kind === 'host') await this.openHost();
    const refusal = program.kind === 'host' ? await this.host?.load(program.executable) : errors.noHostCode();
    if (refusal) {
      await this.close();
      this.whyNoHost = refusal;
    }
    await this.breakpoints.placeAnew();
  }

  async run(): Promise<void> {
    const { program } = this;
    if (!program) throw errors.noProgram();
    await this.inferior.kill();
    for (const breakpoint of this.breakpoints.all) breakpoint.hits = 0;
    await this.control.start(() => this.inferior.start(program));
  }

  async close(): Promise<void> {
    // gdb is not asked, as it may be busy with a call that never returns.
    const { host } = this;
    this.host = undefined;
    await this.inferior.kill();
    await host?.gdb.close();
  }

  /** For the last moment before wavebreak exits, when nothing can be awaited. */
  killNow(): void {
    this.inferior.killNow();
    void this.host?.gdb.close();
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
    const frames = framesOf(this.code.loaded, thread.wave, lane, { followWave });
    const hidden = frames[0].parked ? 0 : Math.min(thread.hiddenFrames, frames.length - 1);
    if (hidden === 0) return frames;
    const renumbered = (frame: Frame, level: number): Frame =>
      Object.create(frame, { level: { value: level }, atLineStart: { value: level === 0 || frame.atLineStart } });
    return frames.slice(hidden).map(renumbered);
  }

  /** Runs `action` with the focus elsewhere, and then puts the focus back. */
  async withFocus<T>({ thread, lane, frameLevel }: Viewpoint, action: () => Promise<T>): Promise<T> {
    const { threads } = this;
    const { focus, hostFocus } = threads;
    const wave = thread?.kind === 'wave' && lane !== undefined ? thread : undefined;
    const earlier = { lane: wave?.lane, showsWave: wave?.showsWave };
    if (thread) threads.setFocus(thread, frameLevel);
    if (wave) Object.assign(wave, { lane, showsWave: false });
    try {
      return await action();
    } finally {
      if (wave) Object.assign(wave, earlier);
      if (hostFocus && hostFocus.thread.state !== 'exited') threads.setFocus(hostFocus.thread, hostFocus.frameLevel);
      if (focus && this.inferior.live) threads.setFocus(focus.thread, focus.frameLevel);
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
    const exit = this.inferior.lastExit;
    const variables: Record<string, number | undefined> = {
      _thread: thread?.number ?? 0,
      _gthread: thread?.number ?? 0,
      _inferior: 1,
      _agent: dispatch ? 1 : 0,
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

  runEnded(): void {
    this.control.reset();
    this.threads.clear();
    this.lastStop = undefined;
  }

  hostLost(): void {
    this.host = undefined;
    this.whyNoHost = errors.gdbDied();
    this.warn(this.whyNoHost.message);
    this.inferior.killNow();
    this.inferior.ended({ signal: 'SIGKILL' });
  }
}
