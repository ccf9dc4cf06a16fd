/** Instructions through which lanes see each other. */
import type { Operand } from '../instruction.js';
import { type Int, int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, gather, laneId, readLane, vector } from '../ir/state.js';
import { lowOnes, reversed } from './bits.js';
import { isActive, quadPermutation } from './dpp.js';
import { DESTINATION, type Meaning, type Meanings, type Operation } from './operation.js';
import { registerOf, Unsupported, wordOf } from './sources.js';

function inLane(op: Operation, operand: Operand | undefined, lane: Int): Int {
  if (!operand) throw new Unsupported();
  return operand.kind === 'vector' ? readLane(operand.index, lane) : wordOf(operand, op.waveSize);
}

/** In the lowest active lane, or in lane 0 if there is none. */
export function inFirstLane(op: Operation, operand: Operand | undefined): Int {
  return inLane(op, operand, op.exec.trailingZeros().and(63));
}

/** Every lane has read before any writes, as the destination may be a source. */
function exchange(op: Operation, value: Int): void {
  op.setRow(FIRST_TEMPORARY_ROW, value);
  op.endPhase();
  op.setWord(vector(FIRST_TEMPORARY_ROW));
}

function fromActiveLane(op: Operation, operand: Operand | undefined, lane: Int, otherwise = int(0)): Int {
  return isActive(lane, op.waveSize).select(gather(registerOf(operand), lane), otherwise);
}

function countBelow(firstLane: number): Meaning {
  return (op) => {
    const mask = op.word(0);
    const below = firstLane < op.waveSize ? laneId().sub(firstLane).clampS(0, 32) : int(0);
    const count = mask.known === -1 ? below : mask.and(lowOnes(below).or(below.eq(32).toMask())).countOnes();
    op.setWord(count.add(op.word(1)));
  };
}

/** The two bits of `op_sel` let inactive lanes be read, or else read as zero. */
function permuteRows(otherRow: number, columnOf: (op: Operation) => Int): Meaning {
  return (op) => {
    const lane = laneId().and(~15).xor(otherRow).or(columnOf(op).and(15));
    const missing = op.has('opSel', 1) ? int(0) : op.word(DESTINATION);
    exchange(
      op,
      op.has('opSel', 0) ? gather(registerOf(op.source(0)), lane) : fromActiveLane(op, op.source(0), lane, missing),
    );
  };
}

/** Lane n + `distance` of the destination changes places with lane n of the source. `op_sel` is as for a permute. */
function swapRows(distance: number): Meaning {
  return (op) => {
    const [lane, isUpper] = [laneId().xor(distance), laneId().and(distance).ne(0)];
    const received = (from: number, into: number): Int => {
      if (op.has('opSel', 0)) return gather(registerOf(op.source(from)), lane);
      return fromActiveLane(op, op.source(from), lane, op.has('opSel', 1) ? int(0) : op.word(into));
    };
    op.setRow(FIRST_TEMPORARY_ROW, isUpper.select(received(0, DESTINATION), received(DESTINATION, 0)));
    op.endPhase();
    const swapped = vector(FIRST_TEMPORARY_ROW);
    const isOneRegister = registerOf(op.source(0)) === registerOf(op.source(DESTINATION));
    op.setWord(isOneRegister ? swapped : isUpper.select(swapped, op.word(DESTINATION)));
    if (!isOneRegister) op.setWords([isUpper.select(op.word(0), swapped)], op.source(0));
  };
}

function columnFromScalars(op: Operation): Int {
  return laneId().bit(3).select(op.word(2), op.word(1)).shr(laneId().shl(2));
}

function addressedLane(op: Operation, address: Int, own: Int): Int {
  const span = op.context.target.permutesWithinHalves ? 32 : op.waveSize;
  return address
    .add(op.modifiers.offset ?? 0)
    .shr(2)
    .and(span - 1)
    .or(span < op.waveSize ? own.and(32) : 0);
}

function pulledLane(op: Operation): Int {
  return addressedLane(op, vector(registerOf(op.operands.vaddr)), laneId());
}

/** Where several lanes send to one, the highest wins. So for a lane that is off, the highest can send once more. */
function push(op: Operation): void {
  const { vaddr, data0 } = op.operands;
  const highest = int(63).sub(op.exec.leadingZeros());
  op.setRow(FIRST_TEMPORARY_ROW, int(0));
  op.endPhase();
  for (let lane = 0; lane < op.waveSize; lane++) {
    const sender = op.exec.bit(lane).select(int(lane), highest);
    op.setLane(FIRST_TEMPORARY_ROW, addressedLane(op, inLane(op, vaddr, sender), sender), inLane(op, data0, sender));
  }
  op.endPhase();
  op.setWord(vector(FIRST_TEMPORARY_ROW));
}

const Swizzle = { butterfly: 0xe000, rotation: 0xc000, quads: 0x8000 } as const;

/** A swizzle stays within each 32 lanes. */
function swizzledLane(pattern: number): Int {
  const lane = laneId();
  const [mask, middle] = [pattern & 31, (pattern >> 5) & 31];
  if (pattern >= Swizzle.butterfly) return reversed(lane).shr(27).shr(int(mask).countOnes()).or(lane.and(mask));
  if (pattern >= Swizzle.rotation) return lane.and(mask).or(lane.add(pattern & 0x400 ? -middle : middle).and(~mask));
  if (pattern >= Swizzle.quads) return quadPermutation(pattern);
  return lane
    .and(mask)
    .or(middle)
    .xor(pattern >> 10);
}

export const CROSS_LANE: Meanings = {
  v_readlane_b32: (op) => op.setWord(inLane(op, op.source(0), op.word(1))),
  v_readfirstlane_b32: (op) => op.setWord(inFirstLane(op, op.source(0))),
  v_writelane_b32: (op) => op.setLane(registerOf(op.operands.dst), op.word(1), op.word(0)),
  v_mbcnt_lo_u32_b32: countBelow(0),
  v_mbcnt_hi_u32_b32: countBelow(32),
  v_permlane16_b32: permuteRows(0, columnFromScalars),
  v_permlanex16_b32: permuteRows(16, columnFromScalars),
  v_permlane16_var_b32: permuteRows(0, (op) => op.word(1)),
  v_permlanex16_var_b32: permuteRows(16, (op) => op.word(1)),
  v_permlane16_swap_b32: swapRows(16),
  v_permlane32_swap_b32: swapRows(32),
  v_permlane64_b32: (op) => {
    if (op.waveSize === 64) exchange(op, gather(registerOf(op.source(0)), laneId().xor(32)));
  },
  ds_bpermute_b32: (op) => exchange(op, fromActiveLane(op, op.operands.data0, pulledLane(op))),
  ds_bpermute_fi_b32: (op) => exchange(op, gather(registerOf(op.operands.data0), pulledLane(op))),
  ds_permute_b32: push,
  ds_swizzle_b32: (op) => {
    const lane = swizzledLane(op.modifiers.offset ?? 0)
      .and(31)
      .or(laneId().and(32));
    exchange(op, fromActiveLane(op, op.operands.vaddr, lane));
  },
};
