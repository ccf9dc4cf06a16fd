/** The expressions that read a wave's registers. They see the state at the start of their phase. */
import { Scalar } from '../registers.js';
import type { WaveSize } from '../targets.js';
import { Bool, Int, type IntLike, int } from './integer.js';
import { Long } from './long.js';
import { leaf, make } from './node.js';

/** Which operands `s_set_gpr_idx_on` has made relative to m0: a bit for each source, then one for the destination. */
export const INDEX_MODE = 135;

/** The number of the compute unit that the wave counts as running on. */
export const COMPUTE_UNIT = 136;

/** An instrument's own, and 0 in a new wave. Code is translated anew for each mode, from 0 to 3. */
export const INSTRUMENT_MODE = 137;
export const INSTRUMENT_TAG = 138;

/** The scalars from here on hold nothing between instructions. */
export const SCALAR_STATE_END = 140;

/** Registers in which an instruction can keep a value from one of its phases to the next. */
export const TEMPORARY_SCALAR = SCALAR_STATE_END;
export const FIRST_TEMPORARY_ROW = 512;
export const VECTOR_ROWS = FIRST_TEMPORARY_ROW + 100;

/** This temporary row holds the exceptions that the instruction raises in each lane. */
export const EXCEPTION_ROW = VECTOR_ROWS - 1;

export function scalar(index: number): Int {
  return index === Scalar.null ? int(0) : new Int(leaf('scalar', index));
}

export function scalarPair(index: number): Long {
  return new Long(scalar(index), index === Scalar.null ? int(0) : scalar(index + 1));
}

export function vector(row: number): Int {
  return new Int(leaf('vector', row));
}

export function laneId(): Int {
  return new Int(leaf('laneId', 0));
}

/**
 * A register as another lane has it, active or not. The lane is taken modulo the wave's size. The same phase must not
 * write that register.
 */
export function gather(row: number, lane: IntLike): Int {
  return new Int(make('gather', [int(lane).node], row));
}

/** A quicker `gather`, for when each group of four lanes names one lane, which exists. */
export function gatherForQuad(row: number, lane: Int): Int {
  return new Int(make('gatherForQuad', [lane.node], row));
}

/** Like `gather`, with one lane for the whole wave. The result can go to a scalar register. */
export function readLane(row: number, lane: IntLike): Int {
  return new Int(make('readLane', [int(lane).node], row));
}

/** The mask of the active lanes in which a condition holds. */
export function ballot(condition: Bool, waveSize: WaveSize): Long {
  const word = (index: number): Int => new Int(make('ballot', [condition.node], index));
  return new Long(word(0), waveSize === 64 ? word(1) : int(0));
}

/** Each lane's own bit of a mask. */
export function laneBit(mask: Long, waveSize: WaveSize): Bool {
  return new Bool(make('laneBit', [mask.low.node, (waveSize === 64 ? mask.high : mask.low).node], waveSize));
}
