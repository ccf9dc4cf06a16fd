/** Makes one instrument of all the checks: it places their probes, and passes the device's events on to them. */

import { codeAddress, type GroupRef, type WaveRef } from '../../common/addresses.js';
import type { AddressRange } from '../../common/ranges.js';
import type { PacketRef } from '../../gpu/contract.js';
import type { Instrument, Launch, Original, SeenMark, WorkerContext } from '../../gpu/instrument-contract.js';
import type { LaneAccess, Phase, Probe, ScalarLoad, Write } from '../../isa/ir/effects.js';
import { int } from '../../isa/ir/integer.js';
import type { Long } from '../../isa/ir/long.js';
import { scalar, scalarPair } from '../../isa/ir/state.js';
import type { Kind } from '../contract.js';
import type { FromChecks, StopMessage, ToChecks } from '../messages.js';
import { AccessProbes, Operands } from './access-probes.js';
import { isDeviceFence, traitsOf } from './access-traits.js';
import { Barriers } from './barriers.js';
import { BlockMap } from './blocks.js';
import { CodeReader } from './code-reader.js';
import { Diagnostics } from './diagnostics.js';
import { HangDetector } from './hangs.js';
import { RaceDetector } from './races/detector.js';
import { LoopAnalysis } from './races/loops.js';
import { StreamOrder } from './races/stream-order.js';
import { Synchronisation } from './races/synchronisation.js';
import { Mode, SHADOW_LAYOUTS, type ShadowLayout } from './shadow-registers.js';
import { type ProbePoint, Sites } from './sites.js';
import { Copies } from './uninitialized/copies.js';
import { Definedness } from './uninitialized/definedness.js';
import { Origins } from './uninitialized/origins.js';
import { setScalar, withShadows } from './uninitialized/shadow-phases.js';
import { MissingWaits } from './waits/missing-waits.js';
import { Waves } from './waves.js';

/** A phase can have two probe points: one for the use of its inputs, and one for its action. */
const USE_PHASES = 32;

function probe(call: Probe['call'], address?: Long, writes: readonly Write[] = []): Phase {
  return { writes, action: { kind: 'probe', call, inputs: address && [address.low, address.high] } };
}

function keep({ low, high }: Long, layout: ShadowLayout): Write[] {
  return [setScalar(layout.base, low), setScalar(layout.base + 1, high)];
}

class CheckInstrument implements Instrument {
  private readonly sites = new Sites();
  private readonly blocks = new BlockMap();
  private readonly streams = new StreamOrder();
  private readonly sync = new Synchronisation(this.streams);
  private readonly diagnostics: Diagnostics;
  private readonly waves: Waves;
  private readonly code: CodeReader;
  private readonly loops: LoopAnalysis;
  private readonly barriers: Barriers;
  private readonly accesses: AccessProbes;
  private readonly definedness?: Definedness;
  private readonly copies?: Copies;
  private readonly hangs?: HangDetector;
  private readonly waits?: MissingWaits;

  constructor(
    private readonly worker: WorkerContext,
    kinds: readonly Kind[],
  ) {
    const { sites, blocks, streams, sync } = this;
    const { words, bytes, records } = worker.arena;
    const tell = (message: FromChecks): void => worker.tell(message);
    const diagnostics = new Diagnostics(kinds, tell);
    const waves = new Waves(worker, streams, sites);
    this.diagnostics = diagnostics;
    this.waves = waves;
    this.code = new CodeReader(worker);
    this.loops = new LoopAnalysis(this.code);
    this.barriers = new Barriers(records, waves, diagnostics);
    if (diagnostics.wants('uninitialized')) {
      const origins = new Origins();
      this.definedness = new Definedness(words, waves, origins, diagnostics, () => worker.receiveMessages());
      this.copies = new Copies(worker.arena, blocks, origins, diagnostics);
    }
    if (diagnostics.wants('deadlock')) {
      this.hangs = new HangDetector(worker.arena, waves, streams, (hang) => tell({ kind: 'stuck', hang }));
    }
    if (diagnostics.wants('missing-wait'))
      this.waits = new MissingWaits(words, worker.target, this.code, sites, waves, diagnostics);
    const races = diagnostics.wants('data-race')
      ? new RaceDetector(sites, sync, this.loops, diagnostics, bytes)
      : undefined;
    const { barriers, definedness, copies, hangs } = this;
    this.accesses = new AccessProbes({
      worker,
      waves,
      blocks,
      diagnostics,
      barriers,
      races,
      definedness,
      copies,
      hangs,
    });
  }

  rewrite(original: Original): Phase[] {
    const { pc, context, mode } = original;
    if (this.code.isDebuggersOwn(pc, original.instruction)) return [...original.phases];
    const definedness = mode & Mode.holdsUndefined ? this.definedness : undefined;
    const wait = this.waits?.probeFor(original);
    const phases = original.phases.flatMap((phase, index) => {
      const shadowed = definedness
        ? withShadows(phase, this.sites.pointAt(pc, USE_PHASES + index), context.waveSize, definedness)
        : [phase];
      return [...shadowed.slice(0, -1), ...this.withProbes(shadowed[shadowed.length - 1], original, index)];
    });
    return wait ? [{ writes: [], action: wait }, ...phases] : phases;
  }

  interrupted(): StopMessage | undefined {
    return this.diagnostics.takeStop();
  }

  receive(received: unknown): void {
    const message = received as ToChecks;
    switch (message.kind) {
      case 'allocated':
        this.blocks.allocate(message.block, this.definedness !== undefined);
        break;
      case 'shared':
        this.blocks.share(message.address);
        break;
      case 'handleReleased':
        this.blocks.releaseHandle(message.id);
        break;
      case 'code':
        this.blocks.addCode(message.code.range, message.code.variables);
        break;
      case 'freed':
        this.free(message.address);
        break;
      case 'copy':
        for (const [row, to] of message.written.entries()) this.copies?.copy(to, message.read[row]?.start, message.id);
        this.hangs?.noteChange();
        break;
      case 'written':
        if (this.worker.arena.records.waveId(message.record) === message.waveId)
          this.definedness?.define(this.waves.at(message.record), message.write);
        break;
      case 'echo':
        this.worker.tell(message);
        break;
      case 'arrays':
        this.definedness?.hostStores.setArrays(message.dispatchId, message.arrays);
        break;
      case 'variable':
        this.accesses.bounds.setVariable(this.sites.all[message.site], message.bounds);
        break;
    }
  }

  dispatchStarted(launch: Launch): void {
    const { streams } = this;
    if (streams.makeRoomFor(launch)) {
      for (const { shadow } of this.blocks.all) shadow?.forgetAccesses();
      this.waves.dropSpareShadows();
    }
    const run = streams.start(launch);
    if (run.floor === run.first) this.sync.reset();
    this.hangs?.noteChange();
  }

  dispatchEnded({ dispatch }: Launch): void {
    this.streams.running.delete(dispatch.id);
    this.definedness?.hostStores.dispatchEnded(dispatch.id);
    this.hangs?.noteChange();
    this.diagnostics.settle();
    this.diagnostics.send();
  }

  turnEnded(slot: GroupRef, launch: Launch): void {
    this.hangs?.turnEnded(slot, launch);
  }

  transferring(_packet: PacketRef, to: AddressRange, from: number | undefined): void {
    this.copies?.copy(to, from);
    this.hangs?.noteChange();
  }

  packetDone(packet: PacketRef, awaited: readonly number[], signal: number): number {
    this.worker.receiveMessages();
    return this.diagnostics.wants('data-race') ? this.streams.packetDone(packet, awaited, signal) : 0;
  }

  hostSaw(seen: SeenMark): void {
    this.streams.hostSaw(seen);
  }

  flush(closing: boolean): void {
    if (closing) this.diagnostics.settle();
    this.diagnostics.send();
  }

  private free(address: number): void {
    const code = this.blocks.free(address);
    if (!code) return;
    this.sites.forget(code);
    this.code.forget();
    this.loops.forget();
  }

  private withProbes(phase: Phase, original: Original, index: number): Phase[] {
    const { waves, sites } = this;
    const { instruction, pc } = original;
    const { action, writes } = phase;
    switch (action?.kind) {
      case 'access':
        return this.laneAccess(action, writes, original, index);
      case 'scalarLoad':
        return this.scalarLoad(action, writes, original, index);
      case 'fence':
        return isDeviceFence(instruction) ? [probe((wave) => this.fence(wave)), phase] : [phase];
      case 'call':
      case 'jump':
        return [probe((wave, target) => this.leave(wave, action.kind === 'jump', target), action.target), phase];
      case 'service': {
        const { service } = action;
        const point = sites.pointAt(pc, index);
        if (service.kind === 'end') return [probe((wave) => this.end(wave, point)), phase];
        if (service.kind === 'gridBarrier') return [probe((wave) => this.gridBarrier(wave)), phase];
        if (service.kind !== 'barrier' || !service.arrives) return [phase];
        const arrive = (record: WaveRef): boolean => {
          const wave = waves.at(record);
          const site = waves.siteOf(wave, point);
          if (site.lastWave === 0) this.loops.noteBusy(site);
          site.lastWave = wave.serial;
          return this.barriers.arrive(wave, point, site);
        };
        return [probe(arrive), phase];
      }
      default:
        return [phase];
    }
  }

  private laneAccess(
    access: LaneAccess,
    writes: readonly Write[],
    { instruction, pc, context }: Original,
    index: number,
  ): Phase[] {
    const { accesses } = this;
    const layout = SHADOW_LAYOUTS[context.waveSize];
    const point = this.sites.pointAt(pc, index, traitsOf(instruction, access.transfer));
    const operands = new Operands(access);
    return [
      probe((wave, low, high) => accesses.laneAccess(wave, point, operands, low, high), access.base, [
        ...writes,
        ...keep(access.base, layout),
      ]),
      { writes: [], action: { ...access, base: scalarPair(layout.base), lanes: layout.kept } },
    ];
  }

  private scalarLoad(
    load: ScalarLoad,
    writes: readonly Write[],
    { instruction, pc, context }: Original,
    index: number,
  ): Phase[] {
    const { accesses } = this;
    const layout = SHADOW_LAYOUTS[context.waveSize];
    const { address, bytes, register } = load;
    const transfer = { kind: 'load', bytes, signed: false, row: register } as const;
    const point = this.sites.pointAt(pc, index, traitsOf(instruction, transfer));
    const results = Array.from({ length: Math.ceil(bytes / 4) }, (_, word) => register + word);
    return [
      probe((wave, low, high) => accesses.scalarLoad(wave, point, transfer, low, high), address, [
        ...writes,
        ...keep(address, layout),
      ]),
      { writes: [], action: { ...load, address: scalarPair(layout.base) } },
      { writes: results.map((result) => setScalar(result, scalar(layout.kept).eq(0).select(int(0), scalar(result)))) },
    ];
  }

  private fence(record: WaveRef): true {
    const wave = this.waves.at(record);
    wave.justFenced = true;
    this.sync.fence(wave);
    return true;
  }

  private gridBarrier(record: WaveRef): true {
    this.sync.arriveAtGridBarrier(this.waves.at(record));
    return true;
  }

  /** This runs when the wave calls, returns or jumps. */
  private leave(record: WaveRef, mayReturn: boolean, target: number): true {
    const { waves } = this;
    const wave = waves.at(record);
    const depth = waves.depthOf(wave);
    if (mayReturn && depth > 0 && this.worker.arena.records.returnAddress(record, depth - 1) === codeAddress(target))
      this.definedness?.leaveFrame(wave);
    wave.callers = undefined;
    return true;
  }

  private end(record: WaveRef, point: ProbePoint): boolean {
    const wave = this.waves.at(record);
    if (!this.barriers.end(wave, point)) return false;
    if (wave.group.liveWaves === 0) wave.group.acquired?.shrink();
    this.hangs?.noteChange();
    return true;
  }
}

export function createInstrument(worker: WorkerContext, options: unknown): Instrument {
  return new CheckInstrument(worker, options as Kind[]);
}
