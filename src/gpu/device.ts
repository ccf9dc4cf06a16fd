import { EventEmitter } from 'node:events';
import { closeSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import {
  type DeviceAddress,
  type OffsetRange,
  plus,
  storedOffset,
  toOffset,
  type WaveRef,
  type WordIndex,
} from '../common/addresses.js';
import type { AddressRange } from '../common/ranges.js';
import { UserError } from '../common/user-error.js';
import type { Target } from '../isa/targets.js';
import { prepareWebAssembly } from '../jit/prepare.js';
import { Arena } from './arena.js';
import { DispatchTable } from './dispatch-table.js';
import { ArenaMemory } from './global-memory.js';
import { PACKET_BYTES, QueueField } from './host-interface.js';
import type { WorkerMessage, WorkerStop } from './messages.js';
import type {
  Device,
  DeviceEvents,
  DeviceOptions,
  DeviceStatistics,
  DeviceStop,
  DeviceWarning,
  Dispatch,
  DispatchProgress,
  LaneFilter,
  Queue,
  Reporting,
  RuntimeKernel,
  StepPlan,
  Watch,
  Wave,
} from './model.js';
import { removeOverlay } from './overlays.js';
import type { RecordingSettings } from './recording/format.js';
import {
  COMPUTE_UNITS,
  Control,
  MAX_QUEUES,
  MAX_WORKERS,
  QueueRecord,
  QueueState,
  queueRecord,
  StepState,
  WaveRecord,
} from './records.js';
import { copyRegisters } from './register-watches.js';
import { placeWatch, publishWatchBounds } from './watches.js';
import { shareSlots, slotFile, WaveSlots } from './wave-slots.js';
import { type DeviceState, recordOf, WaveView } from './wave-view.js';
import { WorkerPool } from './worker-pool.js';

/** After a listener resumes, the next stop often follows at once. Waiting this long for it saves two context switches. */
const NEXT_STOP_MILLISECONDS = 0.1;

/** How long a stream of stops may keep the event loop waiting. */
const STOP_STREAM_MILLISECONDS = 10;

/** The descriptors of a device that another wavebreak has lent. See loan.ts. */
export interface BorrowedFiles {
  readonly arenaFile: number;
  readonly slots: number;
}

export class VirtualDevice extends EventEmitter<DeviceEvents> implements Device, DeviceState {
  readonly target: Target;
  readonly computeUnits = COMPUTE_UNITS;
  readonly arena: Arena;
  readonly memory: ArenaMemory;
  readonly running: DispatchTable;
  /** The views of its waves look at this state, which is a replica while the debugger is in the past. */
  readonly shown: { state: DeviceState } = { state: this };
  readonly pool: WorkerPool;
  readonly gpus: number;
  firstAgentId = 1;
  staleRegisters: DeviceState['staleRegisters'];
  paused = false;

  private readonly words: Int32Array;
  private readonly slots: WaveSlots;
  private loanEnded: Promise<void> | undefined;
  /** They are kept so that a wave is the same object each time that it is seen. */
  private readonly views = new Map<WaveRef, WaveView>();
  private readonly warnedOf = new Set<number>();
  /** They are kept because a watched range may come to have an alias. */
  private watches: readonly Watch[] = [];
  private keptStops: DeviceStop[] = [];
  private onlyWave: WaveView | undefined;
  private stopsReceived = 0;
  private queuesAdded = 0;
  private codeAdded = 0;
  /** Stops that arrive now are kept, for the caller to deliver. */
  private collecting = false;
  private closed = false;
  private workersEnded = false;

  constructor(
    readonly options: DeviceOptions,
    readonly borrowed?: BorrowedFiles,
  ) {
    super();
    prepareWebAssembly();
    const arena = borrowed ? Arena.open(borrowed.arenaFile) : Arena.create();
    if (borrowed || options.sharesSlots) shareSlots(arena, borrowed?.slots ?? slotFile());
    this.gpus = options.gpus ?? 1;
    this.target = options.target;
    this.arena = arena;
    this.words = arena.words;
    this.memory = new ArenaMemory(arena, options, (action) => this.whilePaused(action));
    this.memory.on('readOnly', (readOnly) => this.pool.change({ readOnly }));
    this.memory.on('overlays', () => {
      this.pool.change({ overlays: arena.overlays });
      if (this.watches.length > 0) this.setWatches(this.watches);
    });
    this.memory.on('far', () => this.whilePaused(() => this.pool.change({ farBase: arena.farBase })));
    this.memory.on('mappings', (hostMappings) => this.pool.change({ hostMappings }));
    this.words[Control.spareRows] = options.instrument?.spareRows ?? 0;
    this.running = new DispatchTable(arena, options, borrowed ? MAX_WORKERS + 1 : MAX_WORKERS);
    this.slots = new WaveSlots(arena, options.target, this.running);
    this.pool = new WorkerPool(arena, options, (message) => this.receive(message));
  }

  tellInstrument(message: unknown): void {
    this.pool.send({ kind: 'message', message });
  }

  noteHostSaw(mark: number): void {
    const writeIndices = new Map(this.queues().map(({ id, writeIndex }) => [id, writeIndex]));
    this.pool.send({ kind: 'seenMark', mark, writeIndices });
  }

  addCode({ start, end }: AddressRange, runtimeKernels: readonly RuntimeKernel[] = []): void {
    this.pool.change({ code: [...this.pool.settings.code, { start, end, serial: ++this.codeAdded, runtimeKernels }] });
  }

  removeCode(range: AddressRange): void {
    this.pool.change({ code: this.pool.settings.code.filter((code) => code.start !== range.start) });
  }

  addQueue(address: DeviceAddress, gpu = 0): number {
    const { words } = this;
    let index = 0;
    while (index < MAX_QUEUES && Atomics.load(words, queueRecord(index) + QueueRecord.id) !== 0) index++;
    if (index === MAX_QUEUES) throw new UserError(`The device has only ${MAX_QUEUES} queues. Destroy some first.`);
    const record = queueRecord(index);
    words[record + QueueRecord.address] = toOffset(address);
    words[record + QueueRecord.state] = QueueState.serving;
    words[record + QueueRecord.dispatchCount] = 0;
    words[record + QueueRecord.gpu] = gpu;
    words[record + QueueRecord.agentId] = this.firstAgentId + gpu;
    Atomics.store(words, record + QueueRecord.id, ++this.queuesAdded);
    Atomics.store(words, Control.queueCount, Math.max(words[Control.queueCount], index + 1));
    return this.queuesAdded;
  }

  removeQueue(id: number): void {
    this.whilePaused(() => {
      const record = this.queueRecords().find((candidate) => this.words[candidate + QueueRecord.id] === id);
      if (record === undefined) return;
      const dispatch = this.running.at(record);
      const waves = dispatch?.liveWaves() ?? [];
      const remove = (): void => {
        this.arena.recorder?.saveQueue(record);
        if (dispatch) for (const wave of waves) this.arena.recorder?.saveWave(wave, dispatch.launch);
        dispatch?.cancel();
        this.words[record + QueueRecord.state] = QueueState.removed;
      };
      if (this.memory.recording) this.memory.recording.change({ kind: 'queue' }, remove);
      else remove();
    });
  }

  ringDoorbell(): void {
    this.arena.wakeDevice();
  }

  pause(): void {
    if (this.paused) return;
    this.paused = true;
    this.pool.park();
  }

  resume(onlyWave?: Wave): void {
    this.pause();
    this.onlyWave = onlyWave instanceof WaveView ? onlyWave : undefined;
    this.words[Control.onlyWave] = this.onlyWave?.alive ? this.onlyWave.record : 0;
    if (!onlyWave) for (const dispatch of this.running.all()) this.slots.topUp(dispatch, false);
    this.release();
  }

  whilePaused<T>(action: () => T): T {
    if (this.paused) return action();
    this.pause();
    try {
      return action();
    } finally {
      if (this.paused) this.release();
    }
  }

  waves(): Wave[] {
    const dispatches = this.running.all();
    for (const dispatch of dispatches) dispatch.stageGroups();
    return dispatches
      .flatMap((dispatch) => dispatch.liveWaves())
      .map((record) => this.viewOf(record, this.arena.records.waveId(record)))
      .sort((a, b) => a.id - b.id);
  }

  runAhead(waves: readonly Wave[]): void {
    const { jobs, seed, instrument } = this.options;
    if (waves.length === 0 || jobs > 1 || seed !== undefined || instrument) return;
    this.pool.runAhead(waves.flatMap((wave) => recordOf(wave) ?? []));
  }

  dispatches(): Dispatch[] {
    return this.running.described();
  }

  progress(): DispatchProgress[] {
    return this.running.all().map((dispatch) => dispatch.progress);
  }

  queues(): Queue[] {
    const { arena, words } = this;
    const queues = this.queueRecords().map((record) => {
      const queue = storedOffset(words[record + QueueRecord.address]);
      return {
        id: words[record + QueueRecord.id],
        agentId: words[record + QueueRecord.agentId],
        ringAddress: arena.readLong(plus(queue, QueueField.ring)),
        ringBytes: arena.data.getUint32(queue + QueueField.packetCount, true) * PACKET_BYTES,
        readIndex: arena.readLong(plus(queue, QueueField.readIndex)),
        writeIndex: arena.readLong(plus(queue, QueueField.writeIndex)),
      };
    });
    return queues.sort((a, b) => a.id - b.id);
  }

  statistics(): DeviceStatistics {
    const { longs } = this.arena;
    const busySince = longs[Control.busySince >> 1];
    const busy = longs[Control.busyNanoseconds >> 1] + (busySince === 0n ? 0n : process.hrtime.bigint() - busySince);
    return {
      dispatches: this.words[Control.dispatchesStarted] + this.words[Control.internalDispatches],
      waves: (this.words[Control.wavesStarted] + this.words[Control.internalWaves]) >>> 0,
      instructions: Number(longs[Control.instructions >> 1]),
      busySeconds: Number(busy) / 1e9,
    };
  }

  setBreakpoints(addresses: readonly number[]): void {
    this.whilePaused(() => this.pool.change({ breakpoints: [...addresses] }));
  }

  setFilters(filters: ReadonlyMap<number, readonly LaneFilter[]>): void {
    this.whilePaused(() => this.pool.change({ filters }));
  }

  setWatches(watches: readonly Watch[]): void {
    this.watches = watches;
    const withAliases = (watch: Watch): Watch[] => [
      watch,
      ...(watch.space === 'global' ? this.memory.aliasesOf(watch) : []).map((alias) => ({ ...watch, ...alias })),
    ];
    this.whilePaused(() => {
      const views = [...this.views.values()].filter((view) => view.alive);
      const placed = watches.flatMap(withAliases).flatMap((watch) => placeWatch(watch, views) ?? []);
      publishWatchBounds(this.arena, placed);
      this.pool.change({ watches: placed });
    });
  }

  setReporting(reporting: Reporting): void {
    if (!isDeepStrictEqual(reporting, this.pool.settings.reporting)) this.pool.change({ reporting });
  }

  setPlan(wave: WaveView, plan: StepPlan | undefined): void {
    const state = (wave.record >> 2) + WaveRecord.stepState;
    this.keptStops = this.keptStops.filter((stop) => stop.kind !== 'stepped' || stop.wave !== wave);
    if (plan) {
      const plans = [...this.pool.settings.plans].filter(
        ([record]) => this.words[(record >> 2) + WaveRecord.stepState] !== 0,
      );
      const { maxDepth, lane, watches, beganAtDepth: startDepth = wave.depth } = plan;
      const ranges = plan.ranges.map(({ start, end }) => ({ start, end }));
      const watched =
        watches === 'all' ? watches : watches && copyRegisters(this.words, wave.record, wave.size, watches);
      this.pool.change({
        plans: new Map([...plans, [wave.record, { ranges, maxDepth, lane, startDepth, watched }]]),
      });
      // A wave that is only watched keeps its usual turn.
      if (this.paused && maxDepth >= 0) this.words[Control.firstWave] = wave.record;
    }
    const begun = plan?.beganAtDepth === undefined ? StepState.planned : StepState.moved;
    Atomics.store(this.words, state, plan ? begun : StepState.none);
  }

  changing(places: readonly OffsetRange[], action: () => void): void {
    const { recording } = this.memory;
    const saveFirst = (): void => {
      for (const place of places) this.arena.recorder?.save(place);
      action();
    };
    if (recording) recording.change({ kind: 'debugger', written: [] }, saveFirst);
    else action();
  }

  setRecording(recording: RecordingSettings | undefined): void {
    if (!recording) this.memory.recording = undefined;
    if (!this.closed) this.pool.change({ recording });
    else if (!recording && this.workersEnded) this.releaseMemory();
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    this.paused = true;
    await (this.loanEnded ?? this.pool.close());
    this.workersEnded = true;
    if (!this.borrowed) this.slots.releaseAll();
    if (!this.memory.recording) this.releaseMemory();
  }

  /** This begins a loan. The device counts as paused from now on, and so leaves the borrower's worker alone. */
  async retireWorkers(loanEnded: Promise<void>): Promise<void> {
    this.loanEnded = loanEnded;
    this.pause();
    await this.pool.close();
    this.keptStops = [];
    this.stopsReceived = 0;
  }

  restartWorkers(): void {
    this.loanEnded = undefined;
    if (this.closed) return;
    this.pool.startWorker();
    this.resume();
  }

  private releaseMemory(): void {
    for (const overlay of this.arena.overlays) removeOverlay(this.arena, overlay);
    if (!this.borrowed) this.arena.release();
    this.arena.unmapFar();
    closeSync(this.memory.fd);
  }

  private queueRecords(): WordIndex[] {
    const { words } = this;
    return Array.from({ length: words[Control.queueCount] }, (_, index) => queueRecord(index)).filter(
      (record) => words[record + QueueRecord.id] !== 0 && words[record + QueueRecord.state] !== QueueState.removed,
    );
  }

  private viewOf(record: WaveRef, id: number): WaveView {
    const known = this.views.get(record);
    if (known?.id === id) return known;
    const view = new WaveView(this.shown, this.running.ofWave(record).launch, record, id);
    this.views.set(record, view);
    return view;
  }

  private receive(message: WorkerMessage): void {
    if (message.kind === 'fromInstrument') this.emit('instrumentMessage', message.message);
    else if (message.kind === 'recorded') this.memory.recording?.collect(message.buffer);
    else if (this.closed) return;
    else if (message.kind === 'warning') this.warn(message.warning);
    else if (message.kind === 'dispatch') this.emit('dispatch', message);
    else if (message.kind === 'needs_help') this.pool.startAll();
    else if (message.kind === 'failure') this.emit('error', message.error);
    else this.keep(message);
  }

  /** Several workers may each find the same thing. */
  private warn(warning: DeviceWarning): void {
    const subject = warning.overflowed?.descriptorAddress ?? warning.pc;
    if (this.warnedOf.has(subject)) return;
    this.warnedOf.add(subject);
    this.emit('warning', warning);
  }

  private keep(stop: WorkerStop): void {
    this.stopsReceived++;
    if (!('wave' in stop)) {
      this.keptStops.push(stop);
    } else {
      const { waveId, ...details } = stop;
      this.keptStops.push({ ...details, wave: this.viewOf(stop.wave, waveId) });
    }
    if (!this.paused) this.deliverStops();
  }

  /** Lets the workers go, unless a kept stop has to be delivered first. */
  private release(): void {
    if (this.closed) return;
    this.paused = false;
    if (this.nextStop() >= 0) {
      if (!this.collecting) setImmediate(() => this.paused || this.deliverStops());
    } else if (!this.onlyWave || this.onlyWave.alive) {
      this.pool.release();
    }
  }

  /** The index of the first kept stop that may be delivered, once those that no longer apply are dropped. */
  private nextStop(): number {
    if (this.keptStops.length === 0) return -1;
    const { breakpoints } = this.pool.settings;
    this.keptStops = this.keptStops.filter((stop) => {
      if (!('wave' in stop) || stop.kind === 'exited') return true;
      return stop.wave.alive && (stop.kind !== 'breakpoint' || breakpoints.includes(stop.wave.pc));
    });
    return this.keptStops.findIndex((stop) => !this.onlyWave || !('wave' in stop) || stop.wave === this.onlyWave);
  }

  private deliverStops(): void {
    const deadline = performance.now() + STOP_STREAM_MILLISECONDS;
    this.collecting = true;
    try {
      do {
        this.pause();
        const index = this.nextStop();
        if (index < 0) this.release();
        else this.emit('stop', this.keptStops.splice(index, 1)[0]);
      } while (!this.paused && (this.nextStop() >= 0 || this.stopComesSoon(deadline)));
    } finally {
      this.collecting = false;
    }
  }

  private stopComesSoon(deadline: number): boolean {
    const end = Math.min(deadline, performance.now() + NEXT_STOP_MILLISECONDS);
    while (performance.now() < end) {
      if (Atomics.load(this.words, Control.stops) > this.stopsReceived) return true;
    }
    return false;
  }
}
