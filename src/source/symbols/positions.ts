/** Files and lines of the source, as the line table names them. */
import type { AddressRange } from '../../common/ranges.js';

export interface SourceFile {
  /** As the compiler was given it, which is how frames and breakpoints show it. */
  readonly name: string;
  /** Absolute. Two positions are in one file if their paths are equal. */
  readonly path: string;
  /** The MD5 of the text that was compiled, in hex, if the debug info has it. */
  readonly checksum?: string;
  /** Its code was built no later than this, in milliseconds since 1970. */
  readonly builtAt?: number;
}

export interface SourcePosition {
  readonly file: SourceFile;
  readonly line: number;
}

/** A run of instructions that belong to one source line. */
export interface LineSpan extends SourcePosition, AddressRange {
  /** Whether `start` is a place where a step should end. */
  readonly isStatement: boolean;
}
