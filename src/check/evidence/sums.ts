/** Recovers a pointer that was loaded from memory and then added to in place, by taking the offsets off the address again. */

import type { Operand } from '../../isa/instruction.js';
import type { Block, Placed } from '../../source/machine-code/flow-graph.js';
import { allRootsOf, copiedFrom } from '../../source/machine-code/register-flow.js';
import { registersOf, writtenBy } from '../../source/machine-code/tracker.js';

const ADDS_WITH_CARRY = /^(s_addc_u32|s_add_co_ci_u32|v_addc_co_u32|v_add_co_ci_u32)$/;
const ADDS = /^(s_add(_co)?_u32|v_add_co_u32)$/;
const MOST_SUMS = 4;

/** This lies just before an instruction. */
export interface CodePoint {
  readonly block: Block;
  readonly index: number;
}

/** An instruction has added `offset` to the pair whose high word is in `high`. */
interface Sum {
  readonly offset: bigint;
  readonly high: number | undefined;
}

export class SumUndoer {
  /** `read` gives the registers as they are at `now`. */
  constructor(
    private readonly now: CodePoint,
    private readonly read: (register: number) => number,
  ) {}

  /** The pair whose high word is in this register held `value` at the point. Returns what the load behind it gave. */
  loadedValue(value: bigint, point: CodePoint, high: number, depth = 0): bigint | undefined {
    const [{ block, maker }, ...others] = allRootsOf(point.block, point.index, high);
    if (!maker || others.length > 0 || depth > MOST_SUMS) return undefined;
    if (/_load_/.test(maker.instruction.name)) return value;
    const before = { block, index: block.code.indexOf(maker) };
    for (const { offset, high: base } of this.sumsAt(before, maker)) {
      const loaded =
        base === undefined ? undefined : this.loadedValue(BigInt.asUintN(64, value - offset), before, base, depth + 1);
      if (loaded !== undefined) return loaded;
    }
    return undefined;
  }

  /** Returns each way to read the instruction as a sum whose offset is still known. */
  private sumsAt(point: CodePoint, { instruction: { name, operands } }: Placed): Sum[] {
    const { src0, src1, src2 } = operands;
    const word = (operand: Operand | undefined, dword = 0, at = point): bigint | undefined =>
      this.wordAt(at, operand, dword);
    const sum = (
      base: Operand | undefined,
      dword: number,
      parts: (bigint | undefined)[],
      offset: (...all: bigint[]) => bigint,
    ): Sum[] =>
      parts.includes(undefined) ? [] : [{ offset: offset(...(parts as bigint[])), high: registersOf(base)[dword] }];
    const pair = (low: bigint, high: bigint, shift = 0n): bigint => (low | (high << 32n)) << shift;
    if (name === 's_add_nc_u64')
      return [...sum(src0, 1, [word(src1), word(src1, 1)], pair), ...sum(src1, 1, [word(src0), word(src0, 1)], pair)];
    if (name === 'v_lshl_add_u64') {
      const swapped = word(src1) === 0n ? sum(src0, 1, [word(src2), word(src2, 1)], pair) : [];
      return [...sum(src2, 1, [word(src0), word(src0, 1), word(src1)], pair), ...swapped];
    }
    if (/^v_mad_(co_)?[iu]64/.test(name)) {
      const extend = (value: bigint): bigint => (name.includes('i64') ? BigInt.asIntN(32, value) : value);
      return sum(src2, 1, [word(src0), word(src1)], (a, b) => extend(a) * extend(b));
    }
    if (!ADDS_WITH_CARRY.test(name)) return [];
    const [carry] = registersOf(src2);
    const setsCarry = ({ instruction }: Placed): boolean =>
      carry === undefined ? ADDS.test(instruction.name) : writtenBy(instruction).includes(carry);
    const lowPoint = { ...point, index: point.block.code.slice(0, point.index).findLastIndex(setsCarry) };
    const low = point.block.code[lowPoint.index]?.instruction;
    if (!low || !ADDS.test(low.name)) return [];
    // The pointer's low word has been overwritten, so the one that is still known is the offset's.
    const lows = [low.operands.src0, low.operands.src1]
      .map((each) => word(each, 0, lowPoint))
      .filter((each) => each !== undefined);
    if (lows.length !== 1) return [];
    return [...sum(src0, 0, [lows[0], word(src1)], pair), ...sum(src1, 0, [lows[0], word(src0)], pair)];
  }

  /** Returns a word of an operand, if it is a constant or its register still holds what it did at the point. */
  private wordAt({ block, index }: CodePoint, operand: Operand | undefined, dword: number): bigint | undefined {
    if (operand?.kind === 'integer') return BigInt.asUintN(32, BigInt(operand.value) >> BigInt(32 * dword));
    if (operand?.kind === 'literal') return BigInt(dword === 0 ? operand.bits >>> 0 : 0);
    const register = registersOf(operand)[dword];
    return register === undefined || block !== this.now.block ? undefined : this.registerAt(index, register);
  }

  /** A register that has been written since may have been a copy of one that has not. */
  private registerAt(index: number, register: number): bigint | undefined {
    const { code } = this.now.block;
    const writes = ({ instruction }: Placed): boolean => writtenBy(instruction).includes(register);
    if (index > this.now.index) return undefined;
    if (!code.slice(index, this.now.index).some(writes)) return BigInt(this.read(register));
    const made = code.slice(0, index).findLastIndex(writes);
    const source = made < 0 ? undefined : copiedFrom(code[made].instruction, register);
    return source === undefined ? undefined : this.registerAt(made, source);
  }
}
