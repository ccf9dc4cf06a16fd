/** A session as it looks from one focus. LLDB calls this an execution context. */

import type { Device } from '../gpu/contract.js';
import type { Frame } from '../source/frames/model.js';
import type { ProgramSymbols } from '../source/symbols/model.js';
import type { Address } from '../source/values/model.js';
import type { Recent } from './events.js';
import type { Evaluator } from './expressions/model.js';
import type { HostView } from './host/view.js';
import type { Inferior } from './inferior.js';
import type { Settings } from './settings.js';
import type { Focus, WaveThread } from './threads.js';

export interface Context {
  readonly focus: Focus;
  readonly inferior: Inferior;
  readonly settings: Readonly<Settings>;
  /** The inferior's, here and below. */
  readonly symbols: ProgramSymbols;
  readonly device: Device | undefined;
  /** The source line that was shown last. */
  readonly lastSource: Recent['source'];
  readonly evaluator: Evaluator;
  /** Undefined if gdb is not installed, or the program is a lone kernel. */
  readonly host: HostView | undefined;
  /** `host`, or a `UserError` that says why there is none. */
  requireHost(): HostView;
  /** The wave in focus, if a wave has it. Throws if that wave is running or has ended. */
  focusedWave(): WaveThread | undefined;
  /** The frame in focus, if a wave has the focus. Throws as `focusedWave` does. */
  focusedFrame(): Frame | undefined;
  at(focus: Focus): Context;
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
  /** Call this after a change to registers or memory, so that watched values are read again. */
  noteChange(): void;
  /** Call this too if the change was to memory. */
  noteWrite(address: Address, size: number): void;
}

export interface Contexts {
  at(focus: Focus): Context;
  /** This is for a wave that the paused device has just reported. It counts as stopped, although the program runs. */
  atPaused(focus: Focus): Context;
}
