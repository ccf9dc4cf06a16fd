import type { SourcePosition } from '../symbols/model.js';

/** A frame, on the device or on the host. */
export interface SymbolizedFrame {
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
