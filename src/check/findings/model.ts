/**
 * These types say what the checks find, in the terms of the source. They are plain data, which outlives its process.
 *
 * A *diagnostic* is one violation at one instruction in one process, described. A *finding* is what the user sees: all
 * the diagnostics that have one cause, merged.
 */

import type { Vector3 } from '../../gpu/contract.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import type { Actor, Kind, RaceDoubt, Severity, Status } from '../contract.js';

/** A backtrace shows where one thing happened, such as an access or an allocation. */
export interface Backtrace {
  /** An example is `read by thread (1,0,0) of block (0,0,0)`. */
  readonly title: string;
  /** The innermost frame comes first. The stack is empty if it is not known. */
  readonly stack: readonly SymbolizedFrame[];
  readonly block?: Vector3;
  readonly thread?: Vector3;
}

export interface Description {
  /** The message is one line, which makes sense without the rest. */
  readonly message: string;
  /** The first gives the finding's location. For a race, the second is the other side. */
  readonly backtraces: readonly [Backtrace, ...Backtrace[]];
  readonly hints: readonly string[];
  /** This replaces `hints` if the diagnostic ends as a warning. */
  readonly warningHint?: string;
  /** The violation is a consequence of a bug of this kind. */
  readonly kind?: Kind;
  /** The source shows that this is an error, whatever status the instrument gives it. */
  readonly isCertain?: boolean;
  /** The source shows that an error may be intended. */
  readonly doubt?: RaceDoubt;
  /** A barrier of their block would have ordered these accesses. */
  readonly needsBarrier?: readonly (readonly SymbolizedFrame[])[];
  /** A barrier that is missed leaves the accesses on its two sides unordered, or all after it too, or all in a loop. */
  readonly unorders?: 'around' | 'later' | 'all';
  /** The finding is this wave's, which may be another than the one that has brought it to light. */
  readonly culprit?: Actor;
}

export interface Diagnostic extends Description {
  readonly kind: Kind;
  /** The finding's id is the same for the same source lines, in any run and any checkout. */
  readonly id: string;
  /**
   * This is `id.N` for the process's Nth diagnostic with that id. The debugger can run to it. It is `id.hN` for a race of a
   * copy's or the host's, which the debugger has to look for in another way.
   */
  readonly diagnosticId: string;
  readonly status: Status;
}

export interface Finding
  extends Pick<Description, 'message' | 'backtraces' | 'hints'>,
    Pick<Diagnostic, 'kind' | 'id' | 'diagnosticId'> {
  readonly severity: Severity;
  readonly count: number;
}
