/** What values, expressions and the commands that show data see of a session. */

import type { DeviceChecker } from '../check/index.js';
import type { Device } from '../gpu/contract.js';
import type { Frame } from '../source/frames/model.js';
import type { ProgramSymbols } from '../source/symbols/model.js';
import type { Address, PrintSettings } from '../source/values/model.js';
import type { Evaluator } from './expressions/model.js';
import type { TimeTravel } from './history/time-travel.js';
import type { MiTuple } from './host/mi.js';
import type { Focus, WaveThread } from './threads.js';

export interface Settings extends PrintSettings {
  nonStop: boolean;
  schedulerLocking: 'off' | 'on' | 'step' | 'replay';
  /** Off makes stepping and breakpoints ignore which lanes are active. */
  laneDivergence: boolean;
  /** `auto`, `hip`, `c++`, or any other of gdb's languages. */
  language: string;
  /** Infinity for `unlimited`, here and below. */
  listSize: number;
  maxValueSize: number;
  disassembleNextLine: boolean;
}

/** Stock gdb. Its commands apply to the host thread and frame in focus, or to the last host thread that had it. */
export interface Host {
  /** Runs a command of gdb's own command line, and returns what it printed. gdb's error becomes a `UserError`. */
  console(command: string): Promise<string>;
  /** Runs an MI command such as `-data-evaluate-expression`. Pass users' text through `quote`. */
  mi(operation: string, ...parameters: string[]): Promise<MiTuple>;
}

export interface SessionView {
  readonly settings: Settings;
  /** Undefined while no program runs. */
  readonly focus: Focus | undefined;
  /** The wave in focus, if a wave has it. Throws if that wave is running or has ended. */
  focusedWave(): WaveThread | undefined;
  /** The frame in focus, if a wave has the focus. Throws as `focusedWave` does. */
  focusedFrame(): Frame | undefined;
  /** The loaded code objects, or those that the program holds while none is loaded. */
  readonly symbols: ProgramSymbols;
  /** The source file that was shown last. */
  readonly lastSource?: { readonly path: string };
  /** `createEvaluator(this)`. */
  readonly evaluator: Evaluator;
  /** Undefined until the program first uses the GPU, and after it ends. */
  readonly device: Device | undefined;
  readonly timeTravel: Pick<TimeTravel, 'isUnrecorded' | 'hostAssigns'>;
  /** Undefined while there is no process. */
  readonly pid?: number;
  /** Undefined if gdb is not installed, or the program is a lone kernel. */
  readonly host: Host | undefined;
  /** `host`, or a `UserError` that says why there is none. */
  requireHost(): Host;
  /**
   * The variables that the session keeps, named without the `$`: `_thread`, `_gthread`, `_inferior`, `_agent`,
   * `_queue`, `_dispatch`, `bpnum`, `_hit_bpnum`, `_exitcode` and `_exitsignal`. Undefined for any other, or if unset.
   */
  variable(name: string): number | undefined;
  /**
   * Runs this wave alone, with the runtime's service threads, until the call that `Wave.enterFunction` has just opened
   * returns. Breakpoints and watchpoints are passed. A fault, Ctrl-C or the wave's end throws a `UserError`; the
   * caller puts the wave's checkpoint back either way.
   */
  runCall(thread: WaveThread): Promise<void>;
  /** Set while the run is checked. It has to hear of what the user writes. */
  readonly checker: Pick<DeviceChecker, 'editable' | 'willCopy'> | undefined;
  /** Call after a command has changed registers or memory, so that frames and watched values are read again. */
  noteChange(): void;
  /** Told when the user has changed memory. */
  onWrite(address: Address, size: number): void;
}
