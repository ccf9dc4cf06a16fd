import type { Type } from '../../dwarf/types.js';
import type { LaneFilter, RegisterName, Watch, Wave } from '../../gpu/contract.js';
import type { Frame, LaneRef, Location, Scope } from '../../source/frames/model.js';
import type { FormatLetter, Value } from '../../source/values/model.js';
import type { Environment, NumberedWave } from './environment.js';
import type { Node } from './syntax.js';

export interface Condition {
  /** Those of `lanes` for which it is true. Throws a `UserError` if it cannot be evaluated for one of them. */
  passing(thread: NumberedWave, lanes: bigint, depth?: number): bigint;
  /** What the device can test of it by itself, in waves like this one. */
  filterFor(thread: NumberedWave): LaneFilter | undefined;
}

export type WatchedRange = Pick<Watch, 'space' | 'start' | 'end'>;

export interface WatchedRegisters {
  readonly names: readonly RegisterName[];
  /** Whether one of them holds something else by now. */
  differIn(wave: Wave): boolean;
}

export interface WatchSample {
  /** The text is as `Old value = ` and `New value = ` show it; `<unreadable>` if it cannot be read. */
  readonly text: string;
  /** Two samples have the same key if and only if the value is the same. */
  readonly key: string;
  /** The memory that the value was computed from, pointers on the way included. Generic addresses are resolved. */
  readonly ranges: readonly WatchedRange[];
  /** Those of `ranges` that hold the value itself, for `rwatch` and `awatch`. */
  readonly ownRanges: readonly WatchedRange[];
  /** The registers that it was computed from. With `all`, any instruction may change it, as by moving a variable. */
  readonly registers?: WatchedRegisters | 'all';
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

/** An expression that has been parsed, with all that it needs from gdb. */
export interface Prepared {
  readonly root: Node;
  readonly environment: Environment;
}

/** Expressions and values at one focus. The value history and the convenience variables are the session's. */
export interface Evaluator {
  /** Evaluates on the device's side, in the frame in focus. With no wave in focus, only globals are in reach. */
  evaluate(expression: string): Promise<Value>;
  /** Evaluates on the side that has the focus, as `if`, `while` and `break *ADDRESS` need. */
  integer(expression: string): Promise<bigint>;
  /** Whether, on a host thread, the expression is ours and not gdb's: it names a device variable or `SPACE#`. */
  concernsDevice(expression: string): Promise<boolean>;
  /** The expression as it must be handed to gdb, or undefined if it is ours. */
  forHost(expression: string): Promise<string | undefined>;
  /** Takes in the history and the variables that the expression names. Call it after gdb has evaluated one. */
  takeFromHost(expression: string): Promise<void>;
  /** The two halves of `evaluate`. `frame`, here and below, is one of any lane of the wave in focus. */
  prepare(expression: string, frame?: Frame): Promise<Prepared>;
  run(prepared: Prepared): Promise<Value>;
  environment(frame?: Frame): Environment;
  /** The type that this text is among the device's globals, if it is one. */
  typeNamed(name: string): Type | undefined;
  /** What went amiss without stopping an evaluation, since the last call. */
  takeWarnings(): string[];
  /** Sets convenience variables, named without the `$`, to values whose bytes have been read. */
  setVariables(variables: Readonly<Record<string, Value>>): Promise<void>;
  /** Formats a value as `print` shows it. */
  format(value: Value, letter?: FormatLetter): string;
  /** Adds a value to the history that host and device share. Returns the N of `$N`. */
  record(value: Value): Promise<number>;
  /** Reads the value that `finish` shows, at once. */
  valueAt(type: Type, location: Location, lane: LaneRef): Value;
  /** What a frame line shows between its parentheses. Never throws. */
  frameArguments(frame: Frame): NamedText[];
  /** What `info args` shows. Never throws. */
  frameParameters(frame: Frame): NamedText[];
  /** What `info locals` and `bt full` show. Never throws. */
  frameLocals(frame: Frame): NamedText[];
  /** The text for the arguments of `printf` or `dprintf` (`"%d\n", x`), on the side that has the focus. */
  printf(argument: string): Promise<string>;

  /** Throws a `UserError` for bad syntax, for a name that `scope` lacks, and for a call of a device function. */
  compileCondition(expression: string, scope: Scope): Condition;
  /** The expression is read in the frame in focus. With `byLocation` (`watch -l`), the address is computed once. */
  watch(expression: string, byLocation: boolean): Promise<WatchedExpression>;
}
