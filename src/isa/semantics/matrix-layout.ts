/**
 * Where the elements of D = A * B + C lie in a wave's lanes and registers. AMD's matrix instruction calculator prints
 * the same layouts. A lane's elements are packed from the lowest bit of the operand's first register.
 */
import type { Modifiers } from '../instruction.js';
import type { Int } from '../ir/integer.js';
import type { ProductLayout } from '../ir/subroutine-steps.js';
import type { WaveSize } from '../targets.js';

export interface MatrixShape {
  /** D has this many rows and columns. */
  readonly size: number;
  /** How many independent products run side by side. */
  readonly blocks: number;
  /** The columns of A that are stored, which for a sparse A is half of them. */
  readonly depthOfA: number;
  readonly depthOfB: number;
  readonly inputBits: number;
  readonly inputBitsOfB: number;
  readonly resultBits: number;
}

export interface ElementPlace {
  readonly lane: number;
  readonly element: number;
}

/** Each lane works out `results` elements of D. */
export interface MatrixLayout extends ProductLayout {
  /** The `k`th factor of a row of A, with its lane counted from the row's first. */
  inRow(k: number): ElementPlace;
  /** The same, for a column of B. */
  inColumn(k: number): ElementPlace;
  /** The lane that B is really read from. */
  readonly sourceOfB?: (lane: Int) => Int;
  /** A and B are meant to repeat after so many lanes. */
  readonly period?: number;
  /** The result's element of C and D. */
  inResult(result: number): number;
}

/** There is one for each value of `blgp`. */
const LANE_GROUP_PATTERNS: readonly MatrixLayout['sourceOfB'][] = [
  undefined,
  (lane) => lane.and(31),
  (lane) => lane.or(32),
  (lane) => lane.add(16).and(63),
  ...[0, 16, 32, 48].map((first) => (lane: Int) => lane.and(15).or(first)),
];

export function mfmaLayout(shape: MatrixShape, { cbsz = 0, abid = 0, blgp = 0 }: Modifiers): MatrixLayout {
  const { size, blocks } = shape;
  // A lane holds this many rows of a column in consecutive elements.
  const height = shape.resultBits === 64 ? 1 : 4;
  const sideBySide = Math.ceil((64 * height) / (size * size));
  const resultsPerColumn = (size * size * sideBySide) / 64;
  const groupOf = (lane: Int): Int => lane.shr(Math.log2(size));
  // Each group of 2 ** cbsz blocks shares the A of its block number `abid`.
  const shared = (2 ** cbsz - 1) & (blocks - 1);

  const blockOf = (result: Int, lane: Int): Int =>
    groupOf(lane)
      .and(sideBySide - 1)
      .add(result.shr(Math.log2(resultsPerColumn)).mul(sideBySide));
  const place = (depth: number, bits: number, k: number): ElementPlace => {
    const perLane = (depth * size * blocks) / 64;
    // Eight registers are laid out as two operands of four, each with one half of the factors.
    const parts = perLane * bits === 256 ? 2 : 1;
    const [run, inPart] = [perLane / parts, k % (depth / parts)];
    return {
      lane: Math.floor(inPart / run) * size * blocks,
      element: Math.floor((k * parts) / depth) * run + (k % run),
    };
  };
  return {
    results: (size * size * blocks) / 64,
    resultsPerColumn,
    lanesPerRow: size,
    rowOf(result, lane): Int {
      const first = result
        .and(resultsPerColumn - height)
        .mul(64 / size / sideBySide)
        .add(result.and(height - 1));
      const block = blockOf(result, lane)
        .and(~shared)
        .or(abid & shared);
      return block
        .mul(size)
        .add(groupOf(lane).shr(Math.log2(sideBySide)).mul(height))
        .add(first);
    },
    columnOf: (result, lane) =>
      blockOf(result, lane)
        .mul(size)
        .add(lane.and(size - 1)),
    inRow: (k) => place(shape.depthOfA, shape.inputBits, k),
    inColumn: (k) => place(shape.depthOfB, shape.inputBitsOfB, k),
    sourceOfB: LANE_GROUP_PATTERNS[blgp],
    inResult: (result) => result,
  };
}

/** Every 16 lanes hold a copy of A and B. A 16-bit result takes one half of a register, and leaves the other. */
export function repeatedWmmaLayout(
  { resultBits }: MatrixShape,
  { opSel = 0 }: Modifiers,
  waveSize: WaveSize,
): MatrixLayout {
  const groups = waveSize / 16;
  return {
    results: 16 / groups,
    resultsPerColumn: 16 / groups,
    lanesPerRow: 16,
    rowOf: (result, lane) => lane.and(~15).add(lane.shr(4)).add(result.mul(groups)),
    columnOf: (_, lane) => lane,
    period: 16,
    inRow: (k) => ({ lane: 0, element: k }),
    inColumn: (k) => ({ lane: 0, element: k }),
    inResult: (result) => (resultBits === 16 ? 2 * result + ((opSel >> 2) & 1) : result),
  };
}

/** Runs of a row's elements are dealt out to groups of 16 lanes. */
export function wmmaLayout(shape: MatrixShape, waveSize: WaveSize): MatrixLayout {
  const { inputBits } = shape;
  const firstLanes = (depth: number): number[] => {
    // The upper half of a wave64 stays unused where each lane would get less than a register.
    if (waveSize === 32 || depth * inputBits < 4 * 32) return [0, 16];
    return inputBits === 16 ? [0, 16, 32, 48] : [0, 32, 16, 48];
  };
  const place = (depth: number, k: number): ElementPlace => {
    const groups = firstLanes(depth);
    const length = depth / (inputBits === 16 ? 4 : groups.length);
    const run = Math.floor(k / length);
    return { lane: groups[run % groups.length], element: Math.floor(run / groups.length) * length + (k % length) };
  };
  return {
    results: 256 / waveSize,
    resultsPerColumn: 256 / waveSize,
    lanesPerRow: 16,
    rowOf: (result, lane) => lane.field(4, 1).mul(8).add(lane.shr(5).mul(4)).add(result),
    columnOf: (_, lane) => lane.and(15),
    inRow: (k) => place(shape.depthOfA, k),
    inColumn: (k) => place(shape.depthOfB, k),
    inResult: (result) => result,
  };
}
