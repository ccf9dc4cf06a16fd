/**
 * The counting instrument and the main thread exchange these types. The instrument knows no debug info: it asks about
 * each function when a wave first runs some of it, and reports its counts when the device closes.
 */
import { lastAtOrBefore } from '../common/collections.js';
import type { AddressRange } from '../common/ranges.js';
import type { DeviceOptions } from '../gpu/contract.js';
import type { WaveSize } from '../isa/targets.js';
import type { Counts } from './counts.js';

/**
 * A code offset does not depend on where code is loaded. It is the object's number times the stride, plus its address.
 */
export type CodeOffset = number;

export const CODE_OBJECT_STRIDE = 2 ** 32;

/** A span is a stretch of instructions that a wave executes one after the other, with the same lanes. */
export interface Span {
  readonly first: CodeOffset;
  readonly last: CodeOffset;
}

export interface Statement {
  readonly start: CodeOffset;
  /** The statement enters the source lines with these numbers. */
  readonly lines: readonly number[];
  /** The statement does nothing but end the wave. Compilers do not switch lanes back on for that. */
  readonly onlyEndsWave: boolean;
}

/** The range is in code offsets. */
export interface FunctionFacts extends AddressRange {
  /** The statements are sorted by their start. */
  readonly statements: readonly Statement[];
  /** Each call has a rank. What a callee does counts for the innermost of the open calls that rank highest. */
  readonly callRanks: ReadonlyMap<CodeOffset, number>;
}

export function statementsIn({ statements }: FunctionFacts, { first, last }: Span): Statement[] {
  const after = (codeOffset: CodeOffset): number => lastAtOrBefore(statements, codeOffset, ({ start }) => start) + 1;
  return statements.slice(after(first - 1), after(last));
}

export type ToCounter =
  /** Only loaded code is counted. Adding `toCodeOffset` to an address in it gives the code offset. */
  | { readonly kind: 'loaded'; readonly range: AddressRange; readonly toCodeOffset: number }
  | { readonly kind: 'unloaded'; readonly range: AddressRange }
  | { readonly kind: 'facts'; readonly facts: FunctionFacts };

/** A wave had done this much of its last span when the device closed. */
export interface UnfinishedSpan extends Span {
  readonly lanes: bigint;
  /** These lanes had entered each line before. */
  readonly entered: ReadonlyMap<number, bigint>;
}

export interface KernelCounts {
  readonly entry: CodeOffset;
  readonly waveSize: WaveSize;
  readonly dispatches: number;
  readonly waves: number;
  readonly workItems: number;
  /** This many work-items entered each line. */
  readonly entered: ReadonlyMap<number, number>;
  readonly instructions: readonly {
    readonly codeOffset: CodeOffset;
    readonly call?: CodeOffset;
    readonly counts: Counts;
  }[];
  readonly unfinishedSpans: readonly UnfinishedSpan[];
}

/** Such a device stops with a `CodeOffset` to ask about its function. Its one message is a list of `KernelCounts`. */
export function withCounter(seed: number | undefined): Omit<DeviceOptions, 'target'> {
  const instrument = { module: new URL('./instrument/instrument.js', import.meta.url).href, options: {}, spareRows: 1 };
  return { seed, jobs: 1, tracksLanes: false, instrument };
}
