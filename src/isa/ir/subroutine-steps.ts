/** The steps of a subroutine. Each covers all lanes, and is complete before the next begins. */
import type { Int } from './integer.js';

/** A run of rows: the registers of an input, which is given by its position, those of the output, or temporary ones. */
export type Rows = { readonly input: number } | 'output' | { readonly temporary: number };

/** Works out a row from each expression. No expression may read a row that the step writes. */
export interface LaneStep {
  readonly kind: 'lanes';
  /** The expressions' rows count from this input's first, and they read no scalar. Otherwise rows are the wave's. */
  readonly input?: number;
  readonly values: readonly Int[];
  /** The input is likely to repeat after so many lanes, and the values depend on nothing but a lane's own input. */
  readonly period?: number;
  readonly to: Rows;
}

/** Which factors meet in each of a lane's results. All counts are powers of two. */
export interface ProductLayout {
  readonly results: number;
  /** So many results in a run share a column of B, and in each four of them the rows of A are evenly spaced. */
  readonly resultsPerColumn: number;
  /** So many lanes in a run share a row of A, and have columns of B that lie side by side. */
  readonly lanesPerRow: number;
  /** The first lane of a result's row of A. */
  rowOf(result: Int, lane: Int): Int;
  /** The first lane of a result's column of B. */
  columnOf(result: Int, lane: Int): Int;
}

/** Where a factor lies: in a temporary row, so many lanes past the first of its row of A or its column of B. */
export interface Factor {
  readonly row: number;
  readonly lane: number;
}

export interface Term {
  readonly a: Factor;
  readonly b: Factor;
  /** This lies beside A's factor, and has the distance in bytes from `b` to the factor that takes its place. */
  readonly skip?: Factor;
}

/**
 * Adds up each result's products in the order of the terms, with one rounding for each. A double takes two rows, and
 * the product of two `shortPairs` is the sum of the products of their signed halves.
 */
export interface ProductStep {
  readonly kind: 'product';
  readonly numbers: 'singles' | 'doubles' | 'shortPairs';
  readonly layout: ProductLayout;
  readonly terms: readonly Term[];
  /** It is the same as `to`, or lies apart from it. */
  readonly addend?: Rows;
  /** The sum starts from the addend. Otherwise the addend comes last. */
  readonly addendFirst?: boolean;
  /** Each sum of singles that includes the addend becomes zero if it is denormal. */
  readonly flushes?: boolean;
  readonly to: Rows;
}

export type SubroutineStep = LaneStep | ProductStep;
