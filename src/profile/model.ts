/** A profile in the program's own terms. */
import type { WaveSize } from '../isa/targets.js';
import type { SourcePosition } from '../source/symbols/model.js';
import type { Counts } from './counts.js';

export interface LineProfile {
  /** Undefined for the code of a function that the compiler gave to no line. */
  readonly position?: SourcePosition;
  readonly function?: string;
  /** How many entered it. Undefined if no statement starts on it. */
  workItems?: number;
  readonly counts: Counts;
}

/** All the dispatches of one kernel on one target, in any process. */
export interface KernelProfile {
  readonly name: string;
  readonly target: string;
  readonly waveSize: WaveSize;
  /** What a transaction moves. */
  readonly segmentBytes: number;
  readonly dispatches: number;
  readonly waves: number;
  readonly workItems: number;
  readonly counts: Counts;
  /** In the order of the source, with the kernel's own file first. */
  readonly lines: readonly LineProfile[];
}

export interface CoveredLine {
  readonly position: SourcePosition;
  readonly workItems: number;
}

/** From 0 to 1. Undefined with no vector instruction. */
export function activeShare({ vectorInstructions, activeLanes }: Counts, waveSize: WaveSize): number | undefined {
  return vectorInstructions > 0 ? activeLanes / (vectorInstructions * waveSize) : undefined;
}
