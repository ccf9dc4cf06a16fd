/** Talks to the instrument of one device, from the main thread. */

import { EventEmitter } from 'node:events';
import type { Grain } from '../../common/grain.js';
import type { AddressRange } from '../../common/ranges.js';
import type { Allocation, Device, InstrumentStop, Wave } from '../../gpu/contract.js';
import { resolveGeneric } from '../../gpu/contract.js';
import { recordOf } from '../../gpu/instrument-contract.js';
import type { DeviceSettings } from '../../runtime/contract.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import type { BlockInfo, CheckedCode, DeviceDiagnostic, Hang, Kind, Status } from '../contract.js';
import { planIndices } from '../evidence/index-plans.js';
import { argumentTypes } from '../evidence/padding.js';
import { pointerPlace } from '../evidence/provenance.js';
import { shuffleIntent } from '../evidence/shuffles.js';
import { variableMeant } from '../evidence/variables.js';
import { unwrittenRanges } from '../host/junk.js';
import { SHADOW_ROWS } from '../instrument/shadow-registers.js';
import type { FromChecks, PoolMessage, StopMessage, ToChecks, WaveWrite } from '../messages.js';
import type { Conflict, OrderMessage } from '../operation.js';

const ALL_COARSE: Grain = { start: 0, end: Number.POSITIVE_INFINITY, isFixed: true };

interface DeviceCheckEvents {
  /** If `wave` is given, the device is paused and that wave is at the instruction. */
  found: [diagnostic: DeviceDiagnostic, wave: Wave | undefined];
  revised: [id: number, status: Status];
  conflicts: [conflicts: readonly Conflict[]];
  /** The waves keep spinning. The event comes again with undefined once something moves. */
  stuck: [hang: Hang | undefined];
}

/** A device with these settings also keeps red zones around its allocations, and freed ones in quarantine. */
export function checkedSettings(settings: Partial<DeviceSettings>, kinds: readonly Kind[]): DeviceSettings {
  const module = new URL('../instrument/instrument.js', import.meta.url).href;
  const instrument = { module, options: kinds, spareRows: SHADOW_ROWS };
  return { ...settings, jobs: 1, tracksLanes: true, tracesHost: true, guardsMemory: true, instrument };
}

export class DeviceChecker extends EventEmitter<DeviceCheckEvents> {
  private copies = 0;
  private readonly echoes: ((heard: true) => void)[] = [];

  /** The device must have `checkedSettings`. */
  constructor(
    private readonly device: Device,
    private readonly symbols: ProgramSymbols,
    private readonly grainAt: (address: number) => Grain = () => ALL_COARSE,
  ) {
    super();
    device.on('instrumentMessage', (message) => this.receive(message as FromChecks, undefined));
  }

  allocated(block: BlockInfo): void {
    this.tell({ kind: 'allocated', block });
  }

  codeLoaded(code: CheckedCode): void {
    this.tell({ kind: 'code', code });
  }

  /** Call this for a block or a code object, before its memory goes. */
  freed(address: number): void {
    this.tell({ kind: 'freed', address });
  }

  /** Other processes can write to this block from now on. */
  shared(address: number): void {
    this.tell({ kind: 'shared', address });
  }

  /** See evidence/replicas.ts. */
  followReplicas(areFollowed: boolean): void {
    this.tell({ kind: 'replicas', areFollowed });
  }

  ordered(messages: readonly OrderMessage[]): void {
    this.tell({ kind: 'order', messages });
  }

  pooled(message: PoolMessage): void {
    this.tell(message);
  }

  handleReleased(id: number): void {
    this.tell({ kind: 'handleReleased', id });
  }

  /**
   * Call this before the bytes move. A fill, or a write from the debugger, reads nothing. Returns the copy's number.
   */
  willCopy(written: readonly AddressRange[], read: readonly AddressRange[]): number {
    this.tell({ kind: 'copy', id: ++this.copies, written, read });
    return this.copies;
  }

  /** What PyTorch has not written of a storage is undefined again. */
  undefineJunk(storage: Allocation): void {
    const ranges = unwrittenRanges(this.device.memory, storage);
    if (ranges.length > 0) this.tell({ kind: 'unwritten', ranges });
  }

  /** Returns a view of the wave whose writes count as initialized. */
  editable(wave: Wave): Wave {
    const record = recordOf(wave);
    if (record === undefined) return wave;
    const tell = (write: WaveWrite): void => this.tell({ kind: 'written', record, waveId: wave.id, write });
    const writers: Pick<Wave, 'setScalar' | 'setVector' | 'write'> = {
      setScalar(index, value): void {
        wave.setScalar(index, value);
        tell({ kind: 'scalar', index });
      },
      setVector(index, lane, value): void {
        wave.setVector(index, lane, value);
        tell({ kind: 'vector', index, lane });
      },
      write: (given, givenAddress, bytes, lane) => {
        if (!wave.write(given, givenAddress, bytes, lane)) return false;
        const { space, address } = resolveGeneric(given, givenAddress);
        const range = { start: address, end: address + bytes.length };
        if (space === 'global') this.willCopy([range], []);
        else tell({ kind: 'memory', space, range, lane });
        return true;
      },
    };
    return Object.assign(Object.create(wave), writers);
  }

  /** Resolves once the instrument has handled every message so far. */
  echo(): Promise<true> {
    this.tell({ kind: 'echo' });
    return new Promise((resolve) => this.echoes.push(resolve));
  }

  /** Emits what the instrument stopped for, and answers its questions. The caller resumes the device. */
  stopped({ wave, message }: InstrumentStop): void {
    for (const each of message as StopMessage) {
      if (each.kind === 'which-variable')
        this.tell({
          kind: 'variable',
          site: each.site,
          bounds: variableMeant(this.symbols, wave, each.space, each.lane),
        });
      else if (each.kind === 'which-pointer')
        this.tell({
          kind: 'pointer',
          site: each.site,
          place: pointerPlace(this.symbols, wave, each.lane, each.operation),
        });
      else if (each.kind === 'which-grain') this.tell({ kind: 'grain', grain: this.grainAt(each.address) });
      else if (each.kind === 'which-arrays')
        this.tell({ kind: 'arrays', dispatchId: wave.dispatch.id, types: argumentTypes(this.symbols, wave) });
      else if (each.kind === 'which-shuffle')
        this.tell({ kind: 'shuffle', key: each.key, intent: shuffleIntent(this.symbols, wave, each.shuffle) });
      else if (each.kind === 'which-indices') this.tell({ kind: 'indices', plan: planIndices(this.symbols, wave) });
      else this.receive(each, wave);
    }
  }

  private tell(message: ToChecks): void {
    this.device.tellInstrument(message);
  }

  private receive(message: FromChecks, wave: Wave | undefined): void {
    if (message.kind === 'found') this.emit('found', message.diagnostic, wave);
    else if (message.kind === 'statuses') for (const [id, status] of message.statuses) this.emit('revised', id, status);
    else if (message.kind === 'conflicts') this.emit('conflicts', message.conflicts);
    else if (message.kind === 'stuck') this.emit('stuck', message.hang);
    else this.echoes.shift()?.(true);
  }
}
