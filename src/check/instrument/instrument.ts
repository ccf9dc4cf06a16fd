/** The checks as one instrument of the device: which probes go where, and who hears of what. */
import type { AddressRange } from '../../common/ranges.js';
import type { Instrument, PacketRef, Workplace } from '../../gpu/instrument.js';
import type { Launch } from '../../gpu/launch.js';
import type { HostSighting } from '../../gpu/messages.js';
import { WaveRecord } from '../../gpu/records.js';
import type { Instruction } from '../../isa/instruction.js';
import type { LaneAccess, Phase, Probe, ScalarLoad, Write } from '../../isa/ir/effects.js';
import { int } from '../../isa/ir/integer.js';
import type { Long } from '../../isa/ir/long.js';
import { scalar, scalarPair } from '../../isa/ir/state.js';
import { CallField } from '../../jit/layout.js';
import type { Original } from '../../jit/region.js';
import type { CheckOptions } from '../contract.js';
import type { FromChecks, StopMessage, ToChecks } from '../messages.js';
import { Accesses, Operands } from './access-probes.js';
import { isDeviceFence, natureOf } from './access-traits.js';
import { Barriers } from './barriers.js';
import { Block, Blocks } from './blocks.js';
import { CodeReader } from './code-reader.js';
import { Findings } from './diagnostics.js';
import { Standstills } from './hangs.js';
import { Races } from './races/detector.js';
import { Surroundings } from './races/loops.js';
import { StreamOrder } from './races/stream-order.js';
import { Synchronisation } from './races/synchronisation.js';
import { Mode, NOTES, type Notes } from './shadow-registers.js';
import { Sites, type Spot } from './sites.js';
import { Copies } from './uninitialized/copies.js';
import { Definedness } from './uninitialized/definedness.js';
import { Origins } from './uninitialized/origins.js';
import { setScalar, withShadows } from './uninitialized/shadow-phases.js';
import { MissingWaits } from './waits/missing-waits.js';
import { Waves } from './waves.js';

/** A phase can have two spots: one for the use of its inputs, and one for its action. */
const USE_PHASES = 32;

function probe(call: Probe['call'], address?: Long, writes: readonly Write[] = []): Phase {
  return { writes, action: { kind: 'probe', call, inputs: address && [address.low, address.high] } };
}

function keep({ low, high }: Long, notes: Notes): Write[] {
  return [setScalar(notes.base, low), setScalar(notes.base + 1, high)];
}

class Checks implements Instrument {
  private readonly sites = new Sites();
  private readonly blocks = new Blocks();
  private readonly streams = new StreamOrder();
  private readonly sync = new Synchronisation(this.streams);
  private readonly findings: Findings;
  private readonly waves: Waves;
  private readonly code: CodeReader;
  private readonly surroundings: Surroundings;
  private readonly barriers: Barriers;
  private readonly accesses: Accesses;
  private readonly definedness?: Definedness;
  private readonly copies?: Copies;
  private readonly standstills?: Standstills;
  private readonly waits?: MissingWaits;

  constructor(
    private readonly workplace: Workplace,
    { kinds }: CheckOptions,
  ) {
    const { sites, blocks, streams, sync } = this;
    const { words, bytes } = workplace.arena;
    const tell = (message: FromChecks): void => workplace.tell(message);
    const findings = new Findings(kinds, tell);
    const waves = new Waves(workplace, streams, sites);
    this.findings = findings;
    this.waves = waves;
    this.code = new CodeReader(workplace);
    this.surroundings = new Surroundings(this.code);
    this.barriers = new Barriers(words, waves, findings);
    if (findings.wants('uninitialized')) {
      const origins = new Origins();
      this.definedness = new Definedness(words, waves, origins, findings, () => workplace.readMail());
      this.copies = new Copies(words, blocks, origins, findings);
    }
    if (findings.wants('deadlock')) {
      this.standstills = new Standstills(words, waves, streams, (standstill) => tell({ kind: 'stuck', standstill }));
    }
    if (findings.wants('missing-wait'))
      this.waits = new MissingWaits(words, workplace.target, this.code, sites, waves, findings);
    const races = findings.wants('data-race') ? new Races(sites, sync, this.surroundings, findings, bytes) : undefined;
    const { barriers, definedness, standstills } = this;
    this.accesses = new Accesses({ workplace, waves, blocks, findings, barriers, races, definedness, standstills });
  }

  rewrite(original: Original): Phase[] {
    const { pc, context, mode } = original;
    const definedness = mode & Mode.holdsUndefined ? this.definedness : undefined;
    const wait = this.waits?.probeFor(original);
    const phases = original.phases.flatMap((phase, index) => {
      const shadowed = definedness
        ? withShadows(phase, this.sites.spotAt(pc, USE_PHASES + index), context.waveSize, definedness)
        : [phase];
      return [...shadowed.slice(0, -1), ...this.withProbes(shadowed[shadowed.length - 1], original, index)];
    });
    return wait ? [{ writes: [], action: wait }, ...phases] : phases;
  }

  interrupted(): StopMessage | undefined {
    return this.findings.takeStop();
  }

  receive(received: unknown): void {
    const message = received as ToChecks;
    switch (message.kind) {
      case 'allocated': {
        const { address, size, onHost, isUsers } = message.block;
        const block = new Block(onHost ? 'host' : 'device', address, address + size, isUsers);
        if (!onHost && this.definedness) block.shadow?.undefine(0, block.shadow.words);
        this.blocks.add(block);
        break;
      }
      case 'code':
        this.blocks.addCode(message.code.range, message.code.variables);
        break;
      case 'freed':
        this.free(message.address);
        break;
      case 'copy':
        for (const [row, to] of message.written.entries()) this.copies?.copy(to, message.read[row]?.start, message.id);
        this.standstills?.noteChange();
        break;
      case 'written':
        if (this.workplace.arena.words[(message.record >> 2) + WaveRecord.id] === message.waveId)
          this.definedness?.define(this.waves.at(message.record), message.write);
        break;
      case 'echo':
        this.workplace.tell(message);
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
    this.standstills?.noteChange();
  }

  dispatchEnded({ dispatch }: Launch): void {
    this.streams.running.delete(dispatch.id);
    this.standstills?.noteChange();
    this.findings.settle();
    this.findings.send();
  }

  turnEnded(slot: number, launch: Launch): void {
    this.standstills?.turnEnded(slot, launch);
  }

  transferring(_packet: PacketRef, to: AddressRange, from: number | undefined): void {
    this.copies?.copy(to, from);
    this.standstills?.noteChange();
  }

  packetDone(packet: PacketRef, awaited: readonly number[], signal: number): number {
    this.workplace.readMail();
    return this.findings.wants('data-race') ? this.streams.packetDone(packet, awaited, signal) : 0;
  }

  hostSaw(sighting: HostSighting): void {
    this.streams.hostSaw(sighting);
  }

  flush(closing: boolean): void {
    if (closing) this.findings.settle();
    this.findings.send();
  }

  private free(address: number): void {
    const code = this.blocks.free(address);
    if (!code) return;
    this.sites.forget(code);
    this.code.forget();
    this.surroundings.forget();
  }

  private withProbes(phase: Phase, { instruction, pc, context }: Original, index: number): Phase[] {
    const { waves, sites } = this;
    const { action, writes } = phase;
    const notes = NOTES[context.waveSize];
    switch (action?.kind) {
      case 'access':
        return this.laneAccess(action, writes, instruction, pc, index, notes);
      case 'scalarLoad':
        return this.scalarLoad(action, writes, instruction, pc, index, notes);
      case 'fence':
        return isDeviceFence(instruction) ? [probe((wave) => this.fence(wave)), phase] : [phase];
      case 'call':
      case 'jump':
        return [probe((wave, target) => this.leave(wave, action.kind === 'jump', target), action.target), phase];
      case 'service': {
        const { service } = action;
        const spot = sites.spotAt(pc, index);
        if (service.kind === 'end') return [probe((wave) => this.end(wave, spot)), phase];
        if (service.kind === 'gridBarrier') return [probe((wave) => this.gridBarrier(wave)), phase];
        if (service.kind !== 'barrier' || !service.arrives) return [phase];
        const arrive = (record: number): boolean => {
          const wave = waves.at(record);
          const site = waves.siteOf(wave, spot);
          if (site.lastWave === 0) this.surroundings.noteBusy(site);
          site.lastWave = wave.serial;
          return this.barriers.arrive(wave, spot, site);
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
    instruction: Instruction,
    pc: number,
    index: number,
    notes: Notes,
  ): Phase[] {
    const { accesses } = this;
    const spot = this.sites.spotAt(pc, index, natureOf(instruction, access.transfer));
    const operands = new Operands(access);
    return [
      probe((wave, low, high) => accesses.laneAccess(wave, spot, operands, low, high), access.base, [
        ...writes,
        ...keep(access.base, notes),
      ]),
      { writes: [], action: { ...access, base: scalarPair(notes.base), lanes: notes.kept } },
    ];
  }

  private scalarLoad(
    load: ScalarLoad,
    writes: readonly Write[],
    instruction: Instruction,
    pc: number,
    index: number,
    notes: Notes,
  ): Phase[] {
    const { accesses } = this;
    const { address, bytes, register } = load;
    const transfer = { kind: 'load', bytes, signed: false, row: register } as const;
    const spot = this.sites.spotAt(pc, index, natureOf(instruction, transfer));
    const results = Array.from({ length: Math.ceil(bytes / 4) }, (_, word) => register + word);
    return [
      probe((wave, low, high) => accesses.scalarLoad(wave, spot, transfer, low, high), address, [
        ...writes,
        ...keep(address, notes),
      ]),
      { writes: [], action: { ...load, address: scalarPair(notes.base) } },
      { writes: results.map((result) => setScalar(result, scalar(notes.kept).eq(0).select(int(0), scalar(result)))) },
    ];
  }

  private fence(record: number): true {
    const wave = this.waves.at(record);
    wave.justFenced = true;
    this.sync.fence(wave);
    return true;
  }

  private gridBarrier(record: number): true {
    this.sync.meetGrid(this.waves.at(record));
    return true;
  }

  /** The wave calls, returns or jumps. */
  private leave(record: number, mayReturn: boolean, target: number): true {
    const { waves } = this;
    const wave = waves.at(record);
    const depth = waves.depthOf(wave);
    if (mayReturn && depth > 0 && waves.callField(wave, depth - 1, CallField.returnAddress) === target)
      this.definedness?.leaveFrame(wave);
    wave.callers = undefined;
    return true;
  }

  private end(record: number, spot: Spot): boolean {
    const wave = this.waves.at(record);
    if (!this.barriers.end(wave, spot)) return false;
    if (wave.group.liveWaves === 0) wave.group.knowledge?.shrink();
    this.standstills?.noteChange();
    return true;
  }
}

export function createInstrument(workplace: Workplace, options: unknown): Instrument {
  return new Checks(workplace, options as CheckOptions);
}
