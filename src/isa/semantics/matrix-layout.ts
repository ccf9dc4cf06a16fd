/**
 * Where the elements of D = A * B + C lie in a wave's lanes and registers. AMD's matrix instruction calculator prints
 * the same layouts. A lane's elements are packed from the lowest bit of the operand's first register.
 */
import type { Modifiers } from '../instruction.js';
import { type Int, int } from '../ir/integer.js';
import { laneId } from '../ir/state.js';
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

export interface AccessAddress<Lane> {
  readonly lane: Lane;
  readonly element: number;
}

/** Each lane works out `results` elements of D. Those of four neighbouring lanes lie in the same row. */
export interface MatrixLayout {
  readonly results: number;
  /** So many results in a run lie in the same column. */
  readonly resultsPerColumn: number;
  /** The first lane of A's row for a result. */
  rowOf(result: number): Int;
  /** The `k`th factor of a row, with its lane counted from the row's first. */
  inRow(k: number): AccessAddress<number>;
  /** The `k`th factor of the lane's `column`th column of B. */
  inColumn(column: number, k: number): AccessAddress<Int>;
  /** The result's element of C and D. */
  inResult(result: number): number;
}

/** For each value of `blgp`, the lane that B is really read from. */
const LANE_GROUP_PATTERNS: readonly ((lane: Int) => Int)[] = [
  (lane) => lane,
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
  const laneGroup = laneId().shr(Math.log2(size));
  // Each group of 2 ** cbsz blocks shares the A of its block number `abid`.
  const shared = (2 ** cbsz - 1) & (blocks - 1);

  const blockOf = (column: number): Int => laneGroup.and(sideBySide - 1).add(column * sideBySide);
  const place = (depth: number, bits: number, k: number): AccessAddress<number> => {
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
    rowOf(result): Int {
      const inBlock = result % resultsPerColumn;
      const first = (inBlock - (inBlock % height)) * (64 / size / sideBySide) + (inBlock % height);
      const block = blockOf(Math.floor(result / resultsPerColumn))
        .and(~shared)
        .or(abid & shared);
      return block
        .mul(size)
        .add(laneGroup.shr(Math.log2(sideBySide)).mul(height))
        .add(first);
    },
    inRow: (k) => place(shape.depthOfA, shape.inputBits, k),
    inColumn(column, k): AccessAddress<Int> {
      const { lane, element } = place(shape.depthOfB, shape.inputBitsOfB, k);
      const first = blockOf(column)
        .mul(size)
        .add(laneId().and(size - 1));
      return { lane: LANE_GROUP_PATTERNS[blgp](first.add(lane)), element };
    },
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
  const firstRow = laneId().and(~15).add(laneId().shr(4));
  return {
    results: 16 / groups,
    resultsPerColumn: 16 / groups,
    rowOf: (result) => firstRow.add(result * groups),
    inRow: (k) => ({ lane: 0, element: k }),
    inColumn: (_, k) => ({ lane: laneId(), element: k }),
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
  const place = (depth: number, k: number): AccessAddress<number> => {
    const groups = firstLanes(depth);
    const length = depth / (inputBits === 16 ? 4 : groups.length);
    const run = Math.floor(k / length);
    return { lane: groups[run % groups.length], element: Math.floor(run / groups.length) * length + (k % length) };
  };
  const firstRow = laneId()
    .field(4, 1)
    .mul(8)
    .add(waveSize === 64 ? laneId().shr(5).mul(4) : int(0));
  return {
    results: 256 / waveSize,
    resultsPerColumn: 256 / waveSize,
    rowOf: (result) => firstRow.add(result),
    inRow: (k) => place(shape.depthOfA, k),
    inColumn(_, k): AccessAddress<Int> {
      const { lane, element } = place(shape.depthOfB, k);
      return { lane: laneId().and(15).add(lane), element };
    },
    inResult: (result) => result,
  };
}
