/** These types hold a profile in the terms of the source. */
import type { WaveSize } from '../isa/targets.js';
import type { SourcePosition } from '../source/symbols/model.js';
import type { Counts } from './counts.js';

export interface LineProfile {
  /** This is undefined for code that the compiler gave to no line. */
  readonly position?: SourcePosition;
  readonly function?: string;
  /** This many work-items entered the line. It is undefined if no statement starts there. */
  workItems?: number;
  readonly counts: Counts;
}

/** This sums all the dispatches of one kernel on one target, in any process. */
export interface KernelProfile {
  readonly name: string;
  readonly target: string;
  readonly waveSize: WaveSize;
  /** A transaction moves this many bytes. */
  readonly segmentBytes: number;
  readonly dispatches: number;
  /** Only a Triton kernel has program instances. */
  readonly programs?: number;
  readonly waves: number;
  readonly workItems: number;
  readonly counts: Counts;
  /** The lines are in the order of the source, with the kernel's own file first. */
  readonly lines: readonly LineProfile[];
}

export interface CoveredLine {
  readonly position: SourcePosition;
  readonly workItems: number;
}

/** Returns a share from 0 to 1, or undefined if there was no vector instruction. */
export function activeShare({ vectorInstructions, activeLanes }: Counts, waveSize: WaveSize): number | undefined {
  return vectorInstructions > 0 ? activeLanes / (vectorInstructions * waveSize) : undefined;
}
