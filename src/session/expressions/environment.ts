import type { Target } from '../../isa/targets.js';
import type { Activation, Frame, Location, Scope, Variable } from '../../source/frames/model.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import type { TritonScope } from '../../source/triton/values.js';
import type { PrintSettings, Store, Value } from '../../source/values/model.js';
import type { WaveThread } from '../threads.js';
import type { Operands } from './operators.js';
import type { UserValues } from './user-values.js';

/** Everything that evaluating an expression looks at. */
export interface Environment extends Operands {
  readonly scope: Scope;
  /** It is set in a frame of a Triton kernel, whose names these are. */
  readonly triton?: TritonScope;
  readonly symbols: ProgramSymbols;
  /** Undefined while there is no device. */
  readonly target?: Target;
  readonly settings: PrintSettings & { readonly language: string };
  readonly values: UserValues;
  /** Undefined on a host thread, and while no program runs. */
  readonly place?: LanePlace;
  /** Set if a wave has the focus but has no place, as it is running or has ended. */
  readonly whyNoLane?: Error;
  /** The values that gdb gave for names that only the host knows. */
  readonly hostNames?: ReadonlyMap<string, Value>;
  /** See `Context.variable`. */
  sessionVariable(name: string): number | undefined;
  /** Stands in for `Variable.locate`, for one who needs to know which variables are used. */
  locate?(variable: Variable, activation?: Activation): Location;
  /** Told whenever a register that the user named is read or written. */
  onRegister?(written: boolean): void;
}

/** `number` is read only if an expression names `$_thread`, so it may be a getter. */
export type NumberedWave = Pick<WaveThread, 'wave' | 'number' | 'localNumber'>;

export interface LanePlace {
  readonly thread: NumberedWave;
  /** A whole frame, except in a breakpoint's condition, which is always in the innermost call. */
  readonly activation: Activation | Frame;
}

/** For finding the type of an expression without running it: memory is all zeros, and nothing changes. */
export function typesOnly(environment: Environment): Environment {
  const zeros = (_: unknown, size: number): Uint8Array => new Uint8Array(size);
  const store: Store = {
    maxValueSize: environment.store.maxValueSize,
    readMemory: zeros,
    readLocation: (location, size) => ({ bytes: zeros(location, size) }),
    writeMemory: () => {},
    writeLocation: () => {},
    editable: (wave) => wave,
    allocate: () => ({ space: 'global', offset: 0n }),
    symbolAt: () => undefined,
    typeNamed: () => undefined,
    staticValue: (name) => environment.store.staticValue(name),
  };
  return { ...environment, store, typesOnly: true, warn: () => {}, onRegister: undefined };
}
