/** What the checks find, in the program's own terms. Plain data, which outlives the process that it is about. */
import { DEVICE_KINDS, type Severity, type Verdict } from '../../check/contract.js';
import type { Vector3 } from '../../gpu/contract.js';
import type { SourcePosition } from '../../source/symbols/model.js';

export const KINDS = [...DEVICE_KINDS, 'leak'] as const;

export type Kind = (typeof KINDS)[number];

/** A frame, on the device or on the host. */
export interface Place {
  readonly function?: string;
  readonly position?: SourcePosition;
  /** In bytes, from 1. Undefined unless the debug info gives one to this very instruction. */
  readonly column?: number;
  /** The instruction has no line of its own, and this is that of one which forms its address or uses its value. */
  readonly isInferred?: boolean;
  /** Where its function begins, if that is in the same file. */
  readonly declaredLine?: number;
  /** The file that holds the code, and the address that the code has in it. */
  readonly module: string;
  readonly offset: number;
}

/** One thing that happened, such as an access or an allocation. */
export interface Episode {
  /** Such as `read by thread (1,0,0) of block (0,0,0)`. */
  readonly title: string;
  /** Innermost first. Empty if it is not known. */
  readonly stack: readonly Place[];
  readonly block?: Vector3;
  readonly thread?: Vector3;
}

export interface Account {
  /** One line, which makes sense without the rest. */
  readonly message: string;
  /** The first gives the finding's location. For a race, the second is the other side. */
  readonly episodes: readonly [Episode, ...Episode[]];
  readonly hints: readonly string[];
  /** Takes the place of `hints` if the finding ends as a warning. */
  readonly excuse?: string;
  /** The source shows it to be an error, whatever the device makes of it. */
  readonly isCertain?: boolean;
}

/** What a check has found at one instruction. Cases that have one cause make one finding. */
export interface Case extends Account {
  readonly kind: Kind;
  /** The same for the same source lines, in any run and any checkout. */
  readonly id: string;
  /** `id`, and which of its cases in the process this is. The debugger can run to it. */
  readonly moment: string;
  readonly verdict: Verdict;
}

export interface Finding extends Pick<Account, 'message' | 'episodes' | 'hints'>, Pick<Case, 'kind' | 'id' | 'moment'> {
  readonly severity: Severity;
  readonly count: number;
}
