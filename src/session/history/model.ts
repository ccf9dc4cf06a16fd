/** What a stop in the past tells its front end. */
import type { SourcePosition } from '../../source/symbols/model.js';

/**
 * What a replay has run into: the `start` of the recording, the oldest part that the `budget` has left, the birth of the
 * `wave` that is stepped, or the last instruction before the program's `exit`.
 */
export type HistoryEdge = 'start' | 'budget' | 'wave' | 'exit';

/** A write that no wave of the program made. */
export interface HostWrite {
  /** Such as `a host copy`. */
  readonly writer: string;
  /** The memory came into being there, and nothing gave it a value. */
  readonly isBlank?: boolean;
  /** The function of HIP that the host called, and from where. */
  readonly call?: string;
  readonly function?: string;
  readonly position?: SourcePosition;
}

export interface Origin {
  readonly expression: string;
  readonly value: string;
  /** Copies within the device that brought the value there, latest first. */
  readonly copies: readonly HostWrite[];
  readonly end: /** The wave in focus is about to make the write. */
    | { readonly kind: 'wave'; readonly lanes: bigint; readonly oldValue?: string }
    /** The program instance in focus is about to run the statement that assigns the variable. */
    | { readonly kind: 'statement'; readonly oldValue?: string }
    | { readonly kind: 'other'; readonly write: HostWrite }
    /** No write since the recording began, since its oldest part, or since the work-group began. */
    | { readonly kind: 'start' | 'budget' | 'never' };
}
