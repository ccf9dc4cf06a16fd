import type { Type } from '../../dwarf/types.js';
import type { Watch } from '../../gpu/contract.js';
import type { Frame, LaneRef, Location, Scope } from '../frames/model.js';
import type { WaveThread } from '../threads.js';
import type { FormatLetter, Value } from '../values/model.js';

/** `number` is read only if an expression names `$_thread`, so it may be a getter. */
export type NumberedWave = Pick<WaveThread, 'wave' | 'number'>;

export interface Condition {
  /** Those of `lanes` for which it is true. Throws a `UserError` if it cannot be evaluated for one of them. */
  passing(thread: NumberedWave, lanes: bigint): bigint;
}

export type WatchedRange = Pick<Watch, 'space' | 'start' | 'end'>;

export interface WatchSample {
  /** As `Old value = ` and `New value = ` show it; `<unreadable>` if it cannot be read. */
  readonly text: string;
  /** Two samples have the same key if and only if the value is the same. */
  readonly key: string;
  /** The memory that the value was computed from, pointers on the way included. Generic addresses are resolved. */
  readonly ranges: readonly WatchedRange[];
  /** Those of `ranges` that hold the value itself, for `rwatch` and `awatch`. */
  readonly ownRanges: readonly WatchedRange[];
  /** It was computed from a register too, so only single-stepping sees it change. */
  readonly readsRegisters: boolean;
}

export interface WatchedExpression {
  /** Set if it names a variable that lives in this frame: the watchpoint ends when the frame does. */
  readonly frame?: Frame;
  /** The lane that it was made in, if it depends on one. Its `local` and `private_lane` ranges are this lane's. */
  readonly lane?: LaneRef;
  /** Evaluates it again. The device must be paused. */
  sample(): WatchSample;
}

export interface NamedText {
  readonly name: string;
  readonly value: string;
}

/** Expressions and values for one session, with its value history and convenience variables. */
export interface Evaluator {
  /** Evaluates on the device's side, in the frame in focus. With no wave in focus, only globals are in reach. */
  evaluate(expression: string): Promise<Value>;
  /** Evaluates on the side that has the focus, as `if`, `while` and `break *ADDRESS` need. */
  integer(expression: string): Promise<bigint>;
  /** Whether, on a host thread, the expression is ours and not gdb's: it names a device variable or `SPACE#`. */
  concernsDevice(expression: string): Promise<boolean>;
  /** As `print` shows it. */
  format(value: Value, letter?: FormatLetter): string;
  /** Adds a value to the history that host and device share. Returns the N of `$N`. */
  record(value: Value): Promise<number>;
  /** For `finish`. The value is read at once. */
  valueAt(type: Type, location: Location, lane: LaneRef): Value;
  /** What a frame line shows between its parentheses. Never throws. */
  frameArguments(frame: Frame): NamedText[];
  /** What `info locals` and `bt full` show. Never throws. */
  frameLocals(frame: Frame): NamedText[];
  /** The text for the arguments of `printf` or `dprintf` (`"%d\n", x`), on the side that has the focus. */
  printf(argument: string): Promise<string>;

  /** Throws a `UserError` for bad syntax, for a name that `scope` lacks, and for a call of a device function. */
  compileCondition(expression: string, scope: Scope): Condition;
  /** In the frame in focus. With `byLocation` (`watch -l`), the address is computed once. */
  watch(expression: string, byLocation: boolean): Promise<WatchedExpression>;
}
