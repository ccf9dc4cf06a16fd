/** What the checks find, in the program's own terms. Plain data, which outlives the process that it is about. */

import type { Vector3 } from '../../gpu/contract.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { DEVICE_KINDS, type Severity, type Status } from '../contract.js';

export const KINDS = [...DEVICE_KINDS, 'leak'] as const;

export type Kind = (typeof KINDS)[number];

/** One thing that happened, such as an access or an allocation. */
export interface Backtrace {
  /** Such as `read by thread (1,0,0) of block (0,0,0)`. */
  readonly title: string;
  /** Innermost first. Empty if it is not known. */
  readonly stack: readonly SymbolizedFrame[];
  readonly block?: Vector3;
  readonly thread?: Vector3;
}

export interface Description {
  /** One line, which makes sense without the rest. */
  readonly message: string;
  /** The first gives the finding's location. For a race, the second is the other side. */
  readonly backtraces: readonly [Backtrace, ...Backtrace[]];
  readonly hints: readonly string[];
  /** Takes the place of `hints` if the finding ends as a warning. */
  readonly warningHint?: string;
  /** The source shows it to be an error, whatever the device makes of it. */
  readonly isCertain?: boolean;
}

/** What a check has found at one instruction. Cases that have one cause make one finding. */
export interface Diagnostic extends Description {
  readonly kind: Kind;
  /** The same for the same source lines, in any run and any checkout. */
  readonly id: string;
  /** `id`, and which of its cases in the process this is. The debugger can run to it. */
  readonly diagnosticId: string;
  readonly status: Status;
}

export interface Finding
  extends Pick<Description, 'message' | 'backtraces' | 'hints'>,
    Pick<Diagnostic, 'kind' | 'id' | 'diagnosticId'> {
  readonly severity: Severity;
  readonly count: number;
}
