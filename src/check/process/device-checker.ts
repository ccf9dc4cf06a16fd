/** The main thread's end of the checks of one device. */
import type { AddressRange } from '../../common/ranges.js';
import type { Device, DeviceOptions, InstrumentStop, Wave } from '../../gpu/contract.js';
import { resolveGeneric } from '../../gpu/wave-memory.js';
import { WaveView } from '../../gpu/wave-view.js';
import type {
  Access,
  Block,
  CheckedCode,
  CheckOptions,
  DeviceFinding,
  Standstill,
  VariableBounds,
} from '../contract.js';
import { SHADOW_ROWS } from '../instrument/shadow-registers.js';
import type { FromChecks, StopMessage, ToChecks, WaveWrite } from '../messages.js';

export interface CheckHandlers {
  /** With `wave`, the device is paused and the wave is at the instruction. */
  found(finding: DeviceFinding, wave: Wave | undefined): void;
  /** Its `status` has changed. */
  revised(finding: DeviceFinding): void;
  /**
   * Asked once for each instruction and its callers, with the wave at it; in global memory only if it reaches a
   * `__device__` variable. Undefined if the variable is not known.
   */
  variableMeant(wave: Wave, space: Access['space'], lane: number): VariableBounds | undefined;
  /** The waves keep spinning. Called with undefined once something moves again. */
  stuck(standstill: Standstill | undefined): void;
}

/** Such a device also keeps red zones around its allocations, and freed ones in quarantine. */
export function withChecks<T extends Omit<DeviceOptions, 'target'>>(settings: T, options: CheckOptions): T {
  const instrument = {
    module: new URL('../instrument/instrument.js', import.meta.url).href,
    options,
    spareRows: SHADOW_ROWS,
  };
  return { ...settings, jobs: 1, tracksLanes: true, instrument, guardsMemory: true };
}

export class DeviceChecker {
  /** By id. They are final once the device has closed. */
  readonly findings = new Map<number, DeviceFinding>();
  private copies = 0;
  private readonly echoes: ((heard: true) => void)[] = [];

  /** The device must have been started `withChecks`. */
  constructor(
    private readonly device: Device,
    private readonly handlers: CheckHandlers,
  ) {
    device.onInstrumentMessage = (message) => this.receive(message as FromChecks, undefined);
  }

  allocated(block: Block): void {
    this.tell({ kind: 'allocated', block });
  }

  codeLoaded(code: CheckedCode): void {
    this.tell({ kind: 'code', code });
  }

  /** For a block or a code object, before its memory goes. */
  freed(address: number): void {
    this.tell({ kind: 'freed', address });
  }

  /** Before the bytes move. A fill, or a write from the debugger, reads nothing. Returns a number for the copy. */
  willCopy(written: readonly AddressRange[], read: readonly AddressRange[]): number {
    this.tell({ kind: 'copy', id: ++this.copies, written, read });
    return this.copies;
  }

  /** The same wave, but the checks hear of what is written through it, which then counts as initialised. */
  editable(wave: Wave): Wave {
    if (!(wave instanceof WaveView)) return wave;
    const tell = (write: WaveWrite): void =>
      this.tell({ kind: 'written', record: wave.record, waveId: wave.id, write });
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

  /** Resolves once the checks have dealt with all that they have been told. */
  echo(): Promise<true> {
    this.tell({ kind: 'echo' });
    return new Promise((resolve) => this.echoes.push(resolve));
  }

  /** Calls the handlers. It is for the caller to resume the device. */
  stopped({ wave, message }: InstrumentStop): void {
    for (const each of message as StopMessage) {
      if (each.kind !== 'which-variable') this.receive(each, wave);
      else
        this.tell({
          kind: 'variable',
          site: each.site,
          bounds: this.handlers.variableMeant(wave, each.space, each.lane),
        });
    }
  }

  private tell(message: ToChecks): void {
    this.device.tellInstrument(message);
  }

  private receive(message: FromChecks, wave: Wave | undefined): void {
    switch (message.kind) {
      case 'found':
        this.findings.set(message.finding.id, message.finding);
        this.handlers.found(message.finding, wave);
        break;
      case 'verdicts':
        for (const [id, status] of message.verdicts) {
          const finding = this.findings.get(id);
          if (!finding) continue;
          finding.status = status;
          this.handlers.revised(finding);
        }
        break;
      case 'echo':
        this.echoes.shift()?.(true);
        break;
      case 'stuck':
        this.handlers.stuck(message.standstill);
        break;
    }
  }
}
