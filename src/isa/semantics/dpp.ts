/** Data-parallel primitives: the first source comes from another lane. */
import type { Instruction } from '../instruction.js';
import { Bool, type Int, int } from '../ir/integer.js';
import { laneId } from '../ir/state.js';
import { Scalar } from '../registers.js';
import type { Architecture, WaveSize } from '../targets.js';
import { laneMask, Unsupported } from './sources.js';

const ALWAYS = Bool.of(true);

export interface LaneRoute {
  readonly from: Int;
  /** Otherwise the source reads as zero. */
  readonly readable: Bool;
  /** Otherwise the lane does nothing. */
  readonly enabled: Bool;
}

export function isActive(lane: Int, waveSize: WaveSize): Bool {
  const exec = laneMask(Scalar.execLo, waveSize);
  if (waveSize === 32) return exec.low.ne(-1).rarely(exec.low.bit(lane), ALWAYS);
  return exec.ne(-1).rarely(exec.bit(lane), ALWAYS);
}

/** Each lane's two bits of `selectors` name a lane of its group of four. */
export function quadPermutation(selectors: number): Int {
  const lane = laneId();
  const pick = (position: number): Int => int((selectors >> (position * 2)) & 3);
  const chosen = lane.bit(1).select(lane.bit(0).select(pick(3), pick(2)), lane.bit(0).select(pick(1), pick(0)));
  return lane.and(~3).or(chosen);
}

function hasControl({ hasRowShare, hasRowNewBroadcast }: Architecture, control: number): boolean {
  const crossesRows = (control & ~15) === 0x130 || control === 0x142 || control === 0x143;
  if (hasRowShare) return !crossesRows;
  return control < (hasRowNewBroadcast ? 0x160 : 0x150);
}

/** The lane to read, and whether there is one. */
function sourceLane(architecture: Architecture, control: number): [Int, Bool] {
  const lane = laneId();
  const [row, column] = [lane.and(~15), lane.and(15)];
  const amount = control & 15;
  if (control < 0x100) return [quadPermutation(control), ALWAYS];
  const byKind: Partial<Record<number, [Int, Bool]>> = {
    256: [lane.add(amount), column.ltS(16 - amount)],
    272: [lane.sub(amount), column.geS(amount)],
    288: [row.or(lane.sub(amount).and(15)), ALWAYS],
    336: [row.or(amount), ALWAYS],
    352: [lane.xor(amount), ALWAYS],
  };
  const byControl: Partial<Record<number, [Int, Bool]>> = {
    304: [lane.add(1), lane.ltS(63)],
    308: [lane.add(1).and(63), ALWAYS],
    312: [lane.sub(1), lane.gtS(0)],
    316: [lane.sub(1).and(63), ALWAYS],
    320: [lane.xor(15), ALWAYS],
    321: [lane.xor(7), ALWAYS],
    322: [row.sub(1), lane.gtS(15)],
    323: [int(31), lane.gtS(31)],
  };
  const found = byKind[control & ~15] ?? byControl[control];
  if (!found || !hasControl(architecture, control)) throw new Unsupported('with a DPP control that the target lacks');
  return found;
}

function inMask(mask: number, position: Int): Bool {
  return mask === 15 ? ALWAYS : int(mask).bit(position);
}

export function laneRoute({ extension, modifiers, opcode }: Instruction, waveSize: WaveSize): LaneRoute {
  const { dppControl = 0, laneSelect = 0, rowMask = 15, bankMask = 15, fetchInactive, boundControl } = modifiers;
  const lane = laneId();
  const [from, exists] =
    extension === 'dpp8'
      ? [lane.and(~7).or(int(laneSelect).shr(lane.and(7).mul(3)).and(7)), ALWAYS]
      : sourceLane(opcode.architecture, dppControl);
  const readable = fetchInactive ? exists : exists.and(isActive(from, waveSize));
  const unmasked = inMask(rowMask, lane.shr(4)).and(inMask(bankMask, lane.field(2, 2)));
  return { from, readable, enabled: boundControl || extension === 'dpp8' ? unmasked : unmasked.and(readable) };
}
