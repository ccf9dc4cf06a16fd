/** Makes one instrument of all the checks: it rewrites instructions for them, and passes the device's events on to them. */

import type { GroupRef, WaveRef } from '../../common/addresses.js';
import type { AddressRange } from '../../common/ranges.js';
import type { PacketRef } from '../../gpu/contract.js';
import {
  hasPointerCode,
  type Instrument,
  type Launch,
  type Original,
  type SeenMark,
  type WorkerContext,
} from '../../gpu/instrument-contract.js';
import type { Phase } from '../../isa/ir/effects.js';
import type { Kind } from '../contract.js';
import type { FromChecks, StopMessage, ToChecks } from '../messages.js';
import type { OrderMessage } from '../operation.js';
import { AccessProbes } from './access-probes.js';
import { ActionProbes } from './action-probes.js';
import { Barriers } from './barriers.js';
import { BlockMap } from './blocks.js';
import { CodeReader } from './code-reader.js';
import { Diagnostics } from './diagnostics.js';
import { HangDetector } from './hangs.js';
import { Indices } from './indices.js';
import { Shuffles } from './lanes/shuffles.js';
import { LostAtomics } from './lost-atomics.js';
import { Pieces } from './pieces/pieces.js';
import { RaceDetector } from './races/detector.js';
import { LoopAnalysis } from './races/loops.js';
import { RangeRaces } from './races/range-races.js';
import { StreamOrder } from './races/stream-order.js';
import { Synchronisation } from './races/synchronisation.js';
import { Mode } from './shadow-registers.js';
import { Shortcuts } from './shortcuts/shortcuts.js';
import { Sites } from './sites.js';
import { Copies } from './uninitialized/copies.js';
import { Definedness } from './uninitialized/definedness.js';
import { Origins } from './uninitialized/origins.js';
import { afterDivergence, withShadows } from './uninitialized/shadow-phases.js';
import { MissingWaits } from './waits/missing-waits.js';
import { Waves } from './waves.js';

/** A phase can have two probe points: one for the use of its inputs, and one for its action. */
const USE_PHASES = 32;

/** These messages change no bounds, and take no shadow away. */
const KEEP_PERMITS: ReadonlySet<ToChecks['kind']> = new Set([
  'copy',
  'written',
  'echo',
  'arrays',
  'grain',
  'shuffle',
  'order',
]);

class CheckInstrument implements Instrument {
  private readonly sites = new Sites();
  private readonly blocks = new BlockMap();
  private readonly streams: StreamOrder;
  private readonly sync: Synchronisation;
  private readonly diagnostics: Diagnostics;
  private readonly waves: Waves;
  private readonly code: CodeReader;
  private readonly loops: LoopAnalysis;
  private readonly accesses: AccessProbes;
  private readonly actions: ActionProbes;
  private readonly pieces: Pieces;
  private readonly definedness?: Definedness;
  private readonly copies?: Copies;
  private readonly shuffles?: Shuffles;
  private readonly races?: RaceDetector;
  private readonly ranges?: RangeRaces;
  private readonly hangs?: HangDetector;
  private readonly indices?: Indices;
  private readonly waits?: MissingWaits;
  private readonly lostAtomics?: LostAtomics;
  private readonly shortcuts?: Shortcuts;

  constructor(
    private readonly worker: WorkerContext,
    kinds: readonly Kind[],
  ) {
    this.streams = new StreamOrder(worker.arena);
    this.sync = new Synchronisation(this.streams);
    const { sites, blocks, streams, sync } = this;
    const { words, bytes, records } = worker.arena;
    const tell = (message: FromChecks): void => worker.tell(this.pieces.annotated(message));
    const diagnostics = new Diagnostics(kinds, tell);
    const waves = new Waves(worker, streams, sites);
    this.diagnostics = diagnostics;
    this.waves = waves;
    this.code = new CodeReader(worker);
    this.loops = new LoopAnalysis(this.code);
    const barriers = new Barriers(records, waves, diagnostics);
    const hasShadows = diagnostics.wants('uninitialized') || diagnostics.wants('inactive-lane');
    if (hasPointerCode()) {
      const findsRaces = diagnostics.wants('data-race');
      this.shortcuts = new Shortcuts(worker, sites, waves, findsRaces ? sync : undefined, hasShadows);
    }
    const { shortcuts } = this;
    if (hasShadows) {
      const origins = new Origins();
      const definedness = new Definedness(words, waves, origins, diagnostics, () => worker.receiveMessages());
      this.definedness = definedness;
      this.copies = new Copies(worker.arena, blocks, origins, diagnostics, definedness.laneUses);
      if (diagnostics.wants('inactive-lane'))
        this.shuffles = new Shuffles({
          words,
          code: this.code,
          sites,
          waves,
          diagnostics,
          definedness,
          origins,
          shortcuts,
        });
    }
    if (diagnostics.wants('out-of-bounds')) this.indices = new Indices(worker, sites, waves, diagnostics);
    if (diagnostics.wants('deadlock')) {
      this.hangs = new HangDetector(
        worker.arena,
        waves,
        streams,
        (hang) => tell({ kind: 'stuck', hang }),
        () => shortcuts?.withdrawPermits(),
      );
    }
    if (diagnostics.wants('missing-wait'))
      this.waits = new MissingWaits(words, worker.target, this.code, sites, waves, diagnostics);
    if (diagnostics.wants('lost-atomic') && worker.target.dropsFineGrainedFloatAtomics)
      this.lostAtomics = new LostAtomics(worker, sites, waves, diagnostics);
    const races = diagnostics.wants('data-race')
      ? new RaceDetector(sites, sync, this.loops, diagnostics, bytes, (group) => shortcuts?.drainLog(group))
      : undefined;
    const { definedness, copies, hangs } = this;
    this.races = races;
    if (races)
      this.ranges = new RangeRaces(blocks, sites, this.loops, streams, (conflicts) =>
        tell({ kind: 'conflicts', conflicts }),
      );
    const withdrawPermits = (): void => shortcuts?.withdrawPermits();
    const receiveMessages = (): void => worker.receiveMessages();
    const pieces = new Pieces(
      worker.arena,
      { words, waves, blocks, diagnostics, withdrawPermits, receiveMessages },
      this.ranges,
    );
    this.pieces = pieces;
    const checks = {
      indices: this.indices,
      worker,
      waves,
      blocks,
      pieces,
      diagnostics,
      barriers,
      races,
      definedness,
      copies,
      hangs,
    };
    this.accesses = new AccessProbes(checks, shortcuts);
    this.actions = new ActionProbes({ ...checks, sites, sync, shortcuts, accesses: this.accesses, loops: this.loops });
  }

  rewrite(original: Original): Phase[] {
    const { pc, mode } = original;
    if (this.code.isDebuggersOwn(pc, original.instruction)) return [...original.phases];
    const question = this.indices?.questionAt(pc);
    if (question) return question;
    const definedness = mode & Mode.holdsUndefined ? this.definedness : undefined;
    const own = original.phases.flatMap((phase, index) => {
      const shadowed = definedness
        ? withShadows(phase, this.sites.pointAt(pc, USE_PHASES + index), original, definedness)
        : [phase];
      return [...shadowed.slice(0, -1), ...this.actions.withProbes(shadowed[shadowed.length - 1], original, index)];
    });
    if (definedness) own.push(...afterDivergence(original, definedness));
    const phases = this.shuffles?.around(original, own) ?? own;
    phases.unshift(...(this.indices?.probesFor(original) ?? []));
    const probed = this.lostAtomics?.withProbes(original, phases) ?? phases;
    return this.waits?.withProbes(original, probed) ?? probed;
  }

  interrupted(): StopMessage | undefined {
    return this.diagnostics.takeStop()?.map((message) => this.pieces.annotated(message));
  }

  skipsFault(record: WaveRef, lane: number): boolean {
    return this.accesses.skipsFault(record, lane);
  }

  receive(received: unknown): void {
    const message = received as ToChecks;
    if (!KEEP_PERMITS.has(message.kind)) this.shortcuts?.withdrawPermits();
    switch (message.kind) {
      case 'allocated':
        this.pieces.noteBlock(
          this.blocks.allocate(message.block, this.definedness !== undefined),
          message.block.planned,
        );
        break;
      case 'pool':
      case 'allocatedBy':
      case 'freedBy':
      case 'pointer':
        this.pieces.receive(message);
        break;
      case 'shared':
        this.blocks.share(message.address);
        break;
      case 'handleReleased':
        this.blocks.releaseHandle(message.id);
        break;
      case 'code':
        this.blocks.addCode(message.code.range, message.code.variables);
        if (message.code.mayBeUnoptimized) this.indices?.addCode(message.code.range);
        this.pieces.heap.addCode(message.code.heap);
        break;
      case 'freed':
        this.free(message.address);
        break;
      case 'copy':
        this.pieces.willTransfer(message.written, message.read);
        for (const [row, to] of message.written.entries()) this.copies?.copy(to, message.read[row]?.start, message.id);
        this.hangs?.noteChange();
        break;
      case 'unwritten':
        for (const range of message.ranges) this.copies?.undefine(range);
        break;
      case 'written':
        if (this.worker.arena.records.waveId(message.record) !== message.waveId) break;
        this.definedness?.define(this.waves.at(message.record), message.write);
        this.waves.at(message.record).withdrawClearance();
        break;
      case 'replicas':
        if (this.races) this.races.followsReplicas = message.areFollowed;
        break;
      case 'order':
        for (const each of message.messages) this.takeOrder(each);
        break;
      case 'grain':
        this.lostAtomics?.noteGrain(message.grain);
        break;
      case 'echo':
        this.ranges?.catchUp(false);
        this.worker.tell(message);
        break;
      case 'arrays':
        this.definedness?.hostStores.setArrays(message.dispatchId, message.types);
        break;
      case 'shuffle':
        this.shuffles?.setIntent(message.key, message.intent);
        break;
      case 'indices':
        this.indices?.adopt(message.plan);
        break;
      case 'variable':
        this.accesses.bounds.setVariable(this.sites.all[message.site], message.bounds);
        break;
    }
  }

  dispatchStarted(launch: Launch): void {
    this.lostAtomics?.dispatchStarted();
    const { streams } = this;
    if (streams.running.size === 0) this.shortcuts?.makeRoom();
    if (streams.makeRoomFor(launch)) {
      for (const { shadow } of this.blocks.all) shadow?.forgetAccesses();
      this.waves.dropSpareShadows();
    }
    const run = streams.start(launch);
    this.pieces.dispatchStarted(run, streams.ownerOf(launch.dispatch)?.isGraph ?? false);
    if (run.floor === run.first) this.sync.reset();
    this.hangs?.noteChange();
  }

  dispatchEnded({ dispatch }: Launch): void {
    const run = this.streams.running.get(dispatch.id);
    this.streams.running.delete(dispatch.id);
    if (run) this.ranges?.runEnded(run);
    this.pieces.dispatchEnded(dispatch.id);
    this.definedness?.hostStores.dispatchEnded(dispatch.id);
    this.hangs?.noteChange();
    this.diagnostics.settle();
    this.diagnostics.send();
  }

  turnEnded(slot: GroupRef, launch: Launch): void {
    if (this.shortcuts?.takeEnded()) this.hangs?.noteChange();
    this.hangs?.turnEnded(slot, launch);
  }

  transferring(packet: PacketRef, to: AddressRange, from: number | undefined): void {
    this.ranges?.transferring(packet, to, from);
    const read = from === undefined ? [] : [{ start: from, end: from + to.end - to.start }];
    this.pieces.willCopy([to, ...read], this.streams.ownerOf(packet)?.operation);
    this.copies?.copy(to, from);
    this.hangs?.noteChange();
  }

  packetDone(packet: PacketRef, awaited: readonly number[], signal: number): number {
    this.worker.receiveMessages();
    const mark = this.streams.packetDone(packet, awaited, signal);
    return this.diagnostics.wants('data-race') ? mark : 0;
  }

  hostSaw(seen: SeenMark): void {
    this.streams.hostSaw(seen);
  }

  flush(closing: boolean): void {
    if (closing) this.ranges?.catchUp(true);
    if (closing) this.diagnostics.settle();
    this.diagnostics.send();
  }

  private takeOrder(message: OrderMessage): void {
    if (message.kind === 'enqueued') this.streams.enqueued(message.enqueued);
    else if (message.kind === 'packets') this.streams.owns(message.id, message.queueId, message.indices);
    else if (message.kind === 'accessed') this.ranges?.access(message.access, message.ranges);
    else if (message.kind === 'nodeFrees') this.pieces.lifetimes.nodeFrees(message.address, message.operation);
    else if (message.kind === 'transfer') this.pieces.history.noteTransfer(message.to, message.from, message.operation);
    else {
      this.ranges?.progress(message.base, message.last);
      this.pieces.history.progress(message.base);
    }
  }

  private free(address: number): void {
    this.lostAtomics?.freed(address);
    this.ranges?.catchUp(false);
    const code = this.blocks.free(address);
    if (!code) return;
    this.pieces.heap.forgetCode(code);
    this.sites.forget(code);
    this.indices?.forget(code);
    this.code.forget();
    this.loops.forget();
    this.shuffles?.forgetCode();
  }
}

export function createInstrument(worker: WorkerContext, options: unknown): Instrument {
  return new CheckInstrument(worker, options as Kind[]);
}
