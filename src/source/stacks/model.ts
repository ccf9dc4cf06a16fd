import type { SourcePosition } from '../symbols/model.js';

/** This is a frame on the device or on the host, as plain data that needs no live process. */
export interface SymbolizedFrame {
  readonly function?: string;
  readonly position?: SourcePosition;
  /** The column counts bytes from 1. It is undefined unless the debug info gives one to this very instruction. */
  readonly column?: number;
  /** The instruction has no line of its own, and has borrowed that of one which forms its address or uses its value. */
  readonly isInferred?: boolean;
  /** The function begins on this line, if that is in the same file. */
  readonly declaredLine?: number;
  /** The frame is on the host, in a library that the program builds on. */
  readonly isInLibrary?: boolean;
  /** This file holds the code, which has the address `offset` in it. */
  readonly module: string;
  readonly offset: number;
}
