import type { WaveRef } from '../common/addresses.js';
import { cached } from '../common/collections.js';
import type { LaneAccess, Probe, ScalarLoad, Service, Shortcut, Subroutine } from '../isa/ir/effects.js';
import { TEMPORARY_SCALAR } from '../isa/ir/state.js';
import type { WaveSize } from '../isa/targets.js';
import { type AccessOptions, accessKey, buildAccess, type SlowPath } from './access.js';
import { type Assembler, type Callee, ValueType } from './assembler.js';
import { type AccessSite, type EngineHost, Exit, type OtherService } from './host.js';
import { WaveField } from './layout.js';
import { Numbered } from './numbered.js';
import { buildScalarLoad } from './scalar-load.js';
import { buildSubroutine } from './subroutine.js';
import {
  buildCloseCallIfReturn,
  buildCopyScalar,
  buildCopyVector,
  buildNoteSwitchedOff,
  buildOpenCall,
} from './wave-routines.js';

function imported(parameters: number, results: number, call: (wave: WaveRef, ...values: number[]) => unknown): Callee {
  const words = (count: number): ValueType[] => Array.from({ length: count }, () => ValueType.i32);
  return { signature: { parameters: words(parameters), results: words(results) }, call };
}

/** The functions that regions call. Each is generated when it is first needed, and shared by all regions. */
export class Routines {
  readonly readClock: Callee;
  private readonly slowPath: SlowPath;
  private readonly slowScalarLoad: Callee;
  private readonly built = new Map<string, Callee>();
  private readonly shortcuts = new Map<Shortcut['call'], Callee>();
  private readonly accesses = new Numbered<AccessSite>();
  private readonly scalarLoads = new Numbered<ScalarLoad>();
  private readonly services = new Numbered<OtherService>();

  constructor(
    private readonly memory: WebAssembly.Memory,
    host: EngineHost,
    readonly options: AccessOptions,
  ) {
    const { accesses, scalarLoads } = this;
    const longs = new BigInt64Array(memory.buffer);
    this.slowPath = {
      resolve: imported(4, 1, (wave, number, low, high) => host.resolveAccess(wave, accesses.at(number), low, high)),
      finish: imported(0, 0, () => host.finishAccess()),
    };
    this.slowScalarLoad = imported(4, 1, (wave, number, low, high) =>
      host.loadScalars(wave, scalarLoads.at(number), low, high),
    );
    this.readClock = imported(3, 0, (wave, wall, budget) => {
      longs[(wave + WaveField.scalars + TEMPORARY_SCALAR * 4) >> 3] = BigInt(host.readClock(wave, wall !== 0, budget));
    });
  }

  get openCall(): Callee {
    const { tape } = this.options;
    return this.once('openCall', () => buildOpenCall(tape?.replays ? undefined : tape?.save));
  }

  get closeCallIfReturn(): Callee {
    return this.once('closeCall', buildCloseCallIfReturn);
  }

  access(access: LaneAccess, waveSize: WaveSize): Callee {
    return this.once(accessKey(access, waveSize), () => buildAccess(access, waveSize, this.slowPath, this.options));
  }

  scalarLoad(bytes: number): Callee {
    return this.once(`scalarLoad ${bytes}`, () => {
      const { tape, reach } = this.options;
      const load = buildScalarLoad(bytes, this.slowScalarLoad, this.options);
      return tape?.aroundScalarLoad(load.link(this.memory), bytes, reach) ?? load;
    });
  }

  subroutine(subroutine: Subroutine, waveSize: WaveSize): Callee {
    return this.once(`${subroutine.name} ${waveSize}`, () => buildSubroutine(subroutine, waveSize));
  }

  probe({ call }: Probe): Callee {
    return imported(3, 1, call);
  }

  /** A region imports each callee once, so calls of one routine must have one. */
  shortcut({ call, constants }: Shortcut): Callee {
    return cached(this.shortcuts, call, () => ({ ...imported(3 + constants.length, 1, () => {}), call }));
  }

  copyVector(waveSize: WaveSize): Callee {
    return this.once(`copyVector ${waveSize}`, () => buildCopyVector(waveSize));
  }

  copyScalar(): Callee {
    return this.once('copyScalar', buildCopyScalar);
  }

  noteSwitchedOff(waveSize: WaveSize): Callee {
    return this.once(`noteSwitchedOff ${waveSize}`, () => buildNoteSwitchedOff(waveSize));
  }

  /** The number by which generated code names an access to the slow path. */
  numberOf(access: LaneAccess | ScalarLoad, pc: number): number {
    if (access.kind === 'scalarLoad') return this.scalarLoads.add(access);
    const { space, offset, transfer, buffer, lanes } = access;
    return this.accesses.add({ space, offset, transfer, buffer, lanes, pc });
  }

  exitFor(service: Service): number {
    if (service.kind === 'end') return Exit.end;
    if (service.kind === 'barrier' && !service.arrives) return Exit.waitAtBarrier;
    if (service.kind === 'barrier') return service.waits ? Exit.barrier : Exit.arriveAtBarrier;
    return Exit.firstService + this.services.add(service);
  }

  serviceOf(exit: number): OtherService {
    return this.services.at(exit - Exit.firstService);
  }

  /** Once a region is compiled: returns what frees the numbers that it was given. */
  claimNumbers(): (() => void)[] {
    return [this.accesses, this.scalarLoads, this.services].map((table) => table.claim());
  }

  private once(key: string, build: () => Assembler): Callee {
    const routine = this.built.get(key) ?? build().link(this.memory);
    this.built.set(key, routine);
    return routine;
  }
}
