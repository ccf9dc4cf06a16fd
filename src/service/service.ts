/**
 * The one way into a debugging session. The terminal, MI, DAP, the page and the library all call it, and get data back.
 * Whatever depends on a thread, a lane or a frame takes a focus as an argument. The user's selection is only one such.
 */

import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import type { DeviceStatistics } from '../gpu/contract.js';
import type { Client, ProgramOptions } from '../runtime/contract.js';
import type { Resume } from '../session/control/resume.js';
import type { Interruption } from '../session/control/stop-control.js';
import { errors } from '../session/errors.js';
import type { Stop as OwnStop, Recent } from '../session/events.js';
import type { Destination } from '../session/history/time-travel.js';
import { sendSetting, sendSourceSearch } from '../session/host/settings.js';
import { GDB_PATIENCE_MS } from '../session/host/watchdog.js';
import type { Exit } from '../session/inferior.js';
import { Displays } from '../session/inspection/displays.js';
import { Session } from '../session/session.js';
import type { InferiorSettings, Settings } from '../session/settings.js';
import { sourceSearch } from '../source/symbols/source-search.js';
import { Breakpoints } from './breakpoints.js';
import type { ServiceEvents, Stop } from './events.js';
import { describeNotice, describeStop } from './events.js';
import { Handles } from './handles.js';
import { History } from './history.js';
import type { Inferior } from './inferior.js';
import type { Focus } from './model.js';
import { Programs } from './programs.js';
import { Threads } from './threads.js';
import type { ViewMemory } from './view.js';
import { View } from './view.js';

export interface ServiceOptions extends ProgramOptions {
  /** The wave schedule. */
  readonly seed?: number;
}

/** With no thread, it applies to the selected one. A thread that is named becomes the selected one. */
export type ResumeRequest = Resume & Partial<Focus>;

export interface SourceSearch {
  readonly directories: readonly string[];
  readonly substitutions: ReadonlyMap<string, string>;
}

export class Service extends EventEmitter<ServiceEvents> {
  readonly programs: Programs;
  readonly threads: Threads;
  readonly breakpoints: Breakpoints;
  readonly history: History;
  private readonly session: Session;
  private readonly handles: Handles;
  private readonly turns = pLimit(1);
  private readonly stops = new WeakMap<OwnStop, Stop>();
  private readonly kept: ViewMemory = { listed: {}, displays: new Displays(), releases: [] };

  constructor(options: ServiceOptions) {
    super();
    this.session = new Session({ seed: options.seed, jobs: 1, tracksLanes: true });
    const handles = new Handles(this.session);
    this.handles = handles;
    this.programs = new Programs(handles, options, () => this.emit('resumed'));
    this.threads = new Threads(handles);
    this.breakpoints = new Breakpoints(handles);
    this.history = new History(handles);
    this.session.events
      .on('stopped', (stop) => this.emit('stopped', this.stopOf(stop)))
      .on('exited', (exit) => this.emit('exited', exit))
      .on('notice', (notice) => this.emit('notice', describeNotice(handles, notice)))
      .on('written', (focus, address, size) => this.emit('written', handles.focus(focus), address, size));
  }

  /** Requests take turns, so that each finds the session at rest. */
  inTurn<T>(request: () => Promise<T>): Promise<T> {
    return this.turns(request);
  }

  /**
   * Call this after each request. It waits for what a change has set off, and announces a stop in a called function.
   */
  async settle(): Promise<void> {
    const { breakpoints, stops, inferiors } = this.session;
    await breakpoints.settle();
    stops.reportStopInCall(inferiors.selected);
  }

  get inferiors(): Inferior[] {
    return this.session.inferiors.all.map((inferior) => this.handles.inferior(inferior));
  }

  get liveInferiors(): Inferior[] {
    return this.inferiors.filter(({ live }) => live);
  }

  /** Whether ids have to name their inferior. */
  get hasSeveralInferiors(): boolean {
    return this.session.inferiors.areSeveral;
  }

  /** What the user has selected. A stop moves it. */
  get selection(): Focus {
    return this.handles.focus(this.session.threads.selection);
  }

  /** What was last selected in an inferior. */
  selectionIn(inferior: Inferior): Focus {
    return this.handles.focus(this.session.threads.focusIn(this.handles.ownInferior(inferior)));
  }

  /** A host thread has no lanes, so it ignores one. */
  select(focus: Focus): void {
    const { inferior, thread, lane, frame } = this.handles.ownFocus(focus);
    if (thread?.kind === 'wave' && lane !== undefined) thread.selectLane(lane);
    if (thread) this.session.threads.select(thread, frame);
    else this.session.inferiors.select(inferior);
  }

  /** GDB's commands apply to the selection. This moves it for as long as some of them take, as `thread apply` does. */
  whileSelected<T>(focus: Focus, action: () => Promise<T>): Promise<T> {
    return this.session.threads.whileSelected(this.handles.ownFocus(focus), action);
  }

  at(focus: Focus): View {
    return new View(this.handles, this.kept, focus);
  }

  /** Undefined if there is a gdb. */
  get whyNoHost(): string | undefined {
    const { current, whyNone } = this.session.hosts;
    return current ? undefined : whyNone?.message;
  }

  /** Frees what gdb holds for the trees of values that were made so far. */
  releaseTrees(): void {
    for (const release of this.kept.releases.splice(0)) release();
  }

  /** The expressions that are shown at each stop. */
  get displays(): Pick<Displays, 'all' | 'numbered' | 'remove'> {
    return this.kept.displays;
  }

  /** A bare line number and `list` count from the line that was shown last. */
  noteSourceShown(source: Recent['source']): void {
    this.session.recent.source = source;
    if (source) this.kept.listed = { centre: source };
  }

  /** Whether any inferior has been resumed. In non-stop mode, threads say for themselves whether they run. */
  get isRunning(): boolean {
    return this.session.inferiors.running;
  }

  get lastStop(): Stop | undefined {
    const { stop } = this.session.recent;
    return stop && this.stopOf(stop);
  }

  /** The latest exit of any inferior, since the last run began. */
  get lastExit(): Exit | undefined {
    return this.session.recent.exit;
  }

  /**
   * Continues or steps, and resolves once the program is under way. A `stopped` or an `exited` follows. `accepted` is
   * called once the request is known to be possible, before anything runs.
   */
  async resume(request: ResumeRequest, accepted?: () => void): Promise<void> {
    const { control, threads, settings } = this.session;
    const { inferior = this.selection.inferior, thread, lane, frame = 0 } = request;
    this.select({ inferior, thread, lane: lane === thread?.lane ? undefined : lane, frame });
    const reverse = request.reverse ?? settings.execDirection === 'reverse';
    await control.resume(threads.selection, { ...request, reverse }, accepted);
    this.emit('resumed');
  }

  /** Jumps to a moment of the recording. A `stopped` follows. */
  async goTo(focus: Focus, destination: Destination): Promise<void> {
    await this.session.control.goTo(this.handles.ownFocus(focus), destination);
    this.emit('resumed');
  }

  /** In non-stop mode it stops the selected thread, unless `all` is set. */
  interrupt(interruption: Interruption): Promise<void> {
    return this.session.stops.interrupt(this.session.inferiors.selected, interruption);
  }

  /** Ends a call of a device function that the user has made, and returns whether there was one. */
  abortCall(): boolean {
    const { stops, inferiors } = this.session;
    return inferiors.all.some((inferior) => stops.deviceOf(inferior)?.abandonCall('was interrupted'));
  }

  /** Ends a command that gdb is busy with, such as a call that does not return. */
  abortHostCommand(): void {
    this.session.hosts.current?.gdb.abortCommand();
  }

  /** Whether a function that the user has called, or gdb itself, has kept a request waiting for so many seconds. */
  isStuck(seconds: number): boolean {
    const { control, hosts, inferiors } = this.session;
    const inCall = performance.now() - (control.callStart ?? Number.POSITIVE_INFINITY);
    const inGdb = hosts.current?.gdb.watchdog.silence ?? 0;
    return (
      inferiors.live.length > 0 && (inCall >= seconds * 1000 || inGdb >= Math.max(seconds * 1000, GDB_PATIENCE_MS))
    );
  }

  /** Says where the waves are, and stops the program. */
  timeOut(seconds: number): void {
    this.session.events.warn(`timed out after ${seconds} s\n${this.selection.inferior.describeWaves()}`);
    void this.interrupt({ byKey: true });
  }

  get settings(): Readonly<Settings> {
    return this.session.settings;
  }

  /** Changes a setting, in gdb too if it has the same one. Throws if it cannot be changed now. */
  async configure<Key extends Exclude<keyof Settings, 'recording'>>(key: Key, value: Settings[Key]): Promise<void> {
    const { settings, inferiors, hosts, timeTravel, launcher, events } = this.session;
    const { launch } = inferiors.selected;
    if (key === 'nonStop' && value !== settings.nonStop && inferiors.live.length > 0) throw errors.modeWhileRunning();
    if (hosts.current) await sendSetting(hosts.current.anywhere, key, value);
    if (key === 'followForkMode' || key === 'detachOnFork') settings.hasForkPolicy = true;
    if (key === 'recordBudget') timeTravel.setBudget(Number(value));
    if (key === 'check' && value && launch && !launcher.beginChecks(launch))
      events.warn('The checks have to see the GPU from its first use. They begin with the next "run".');
    settings[key] = value;
  }

  /** These settings apply from the next run on, and leave the present one alone. */
  configureNextRun(
    changes: Partial<Pick<Settings, 'check' | 'checkKinds' | 'checkFrom' | 'exactCode' | 'recording' | 'streams'>>,
  ): void {
    Object.assign(this.session.settings, changes);
  }

  configureInferior(inferior: Inferior, changes: Partial<InferiorSettings>): void {
    Object.assign(this.handles.ownInferior(inferior).settings, changes);
  }

  /** Where source files are looked for, on both sides. */
  get sourceSearch(): SourceSearch {
    return sourceSearch;
  }

  async setSourceSearch({
    directories = sourceSearch.directories,
    substitutions = sourceSearch.substitutions,
  }: Partial<SourceSearch>): Promise<void> {
    Object.assign(sourceSearch, { directories: [...directories], substitutions: new Map(substitutions) });
    const host = this.session.hosts.current;
    if (host) await sendSourceSearch(host.anywhere);
  }

  /** The command line reports how far long dispatches have got, and at the end what they took, as it does for `run`. */
  get devices(): { readonly clients: Client[]; readonly statistics: readonly DeviceStatistics[] } {
    const { inferiors, lifecycle } = this.session;
    return { clients: inferiors.live.flatMap(({ client }) => client ?? []), statistics: lifecycle.statistics };
  }

  /** Ends the programs that the session started, and lets those go on that it attached to. */
  close(): Promise<void> {
    return this.session.lifecycle.close();
  }

  /** This is for the last moment before wavebreak exits, when nothing can be awaited. */
  killNow(): void {
    this.session.lifecycle.killNow();
  }

  private stopOf(own: OwnStop): Stop {
    const stop = this.stops.get(own) ?? describeStop(this.handles, own);
    this.stops.set(own, stop);
    return stop;
  }
}
