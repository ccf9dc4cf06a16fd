/** Follows one lane's registers backwards: to the instruction that made a value, and to what a register held earlier. */
import type { Instruction, Operand } from '../../isa/instruction.js';
import { type Block, forwardPredecessors, type Placed, predecessorsOnWayTo } from './flow-graph.js';
import { MOVES, registersOf, signedImmediate, writtenBy } from './tracker.js';

/** The half of an instruction that writes a register, and which dword of its result that is. */
function writerOf(instruction: Instruction, register: number): { half: Instruction; dword: number } | undefined {
  const half = [instruction, instruction.partner].find((each) => registersOf(each?.operands.dst).includes(register));
  return half && { half, dword: registersOf(half.operands.dst).indexOf(register) };
}

/** The bits of a constant operand that is read as an integer or as a `float`. */
function constantIn(operand: Operand | undefined, dword: number): number | undefined {
  if (operand?.kind === 'integer') return (dword === 0 ? operand.value : operand.value >> 31) >>> 0;
  if (operand?.kind === 'literal') return dword === 0 ? operand.bits : 0;
  return operand?.kind === 'float' ? new Uint32Array(Float32Array.of(operand.value).buffer)[0] : undefined;
}

/** The register that an instruction copies into `register`. */
export function copiedFrom(instruction: Instruction, register: number): number | undefined {
  const writer = writerOf(instruction, register);
  const isMove = writer && MOVES.test(writer.half.name) && !writer.half.extension;
  return isMove ? registersOf(writer.half.operands.src0)[writer.dword] : undefined;
}

/** Where a value comes from, once copies are seen through. */
export interface Root {
  readonly block: Block;
  readonly register: number;
  /** Undefined if the value is in the register when the block starts, and comes by more than one way. */
  readonly maker?: Placed;
  readonly constant?: number;
}

const MAX_BLOCKS = 64;

function rootInBlock(block: Block, index: number, key: number): Root {
  let register = key;
  for (let at = index - 1; at >= 0; at--) {
    const maker = block.code[at];
    if (!writtenBy(maker.instruction).includes(register)) continue;
    const source = copiedFrom(maker.instruction, register);
    if (source === undefined) return { block, register, maker, constant: constantMadeBy(maker.instruction, register) };
    register = source;
  }
  return { block, register };
}

/** The roots on all the ways to the instruction at `index`. One without a maker is the function's entry. */
export function allRootsOf(block: Block, index: number, key: number): Root[] {
  const ways: { root: Root; next?: Block }[] = [{ root: rootInBlock(block, index, key) }];
  const seen = new Set<string>();
  for (const { root, next } of ways) {
    for (const each of root.maker ? [] : predecessorsOnWayTo(root.block, next)) {
      const way = `${each.start} ${root.block.start} ${root.register}`;
      if (!seen.has(way)) ways.push({ root: rootInBlock(each, each.code.length, root.register), next: root.block });
      seen.add(way);
    }
  }
  return [
    ...new Map(
      ways
        .filter(({ root }) => root.maker || root.block.order === 0)
        .map(({ root }) => [root.maker ?? root.register, root]),
    ).values(),
  ];
}

/** The root of what a register holds before the instruction at `index` of a block. */
export function rootOf(block: Block, index: number, key: number, budget = { blocks: MAX_BLOCKS }): Root {
  const own = rootInBlock(block, index, key);
  if (own.maker) return own;
  const { register } = own;
  const isWrittenInLoop =
    block.loop?.header === block &&
    [...block.loop.blocks].some(({ code }) =>
      code.some(({ instruction }) => writtenBy(instruction).includes(register)),
    );
  const before = isWrittenInLoop || budget.blocks-- <= 0 ? [] : forwardPredecessors(block);
  const [first, ...others] = before.map((each) => rootOf(each, each.code.length, register, budget));
  return first && others.every((other) => sameRoot(first, other)) ? first : own;
}

function constantMadeBy(instruction: Instruction, register: number): number | undefined {
  const { half, dword = 0 } = writerOf(instruction, register) ?? {};
  if (half?.name === 's_movk_i32') return signedImmediate(half.modifiers.simm16) >>> 0;
  const isExact = half?.operands.src0?.kind !== 'float' || registersOf(half.operands.dst).length === 1;
  return half && MOVES.test(half.name) && isExact ? constantIn(half.operands.src0, dword) : undefined;
}

export function sameRoot(a: Root, b: Root): boolean {
  if (a.constant !== undefined) return a.constant === b.constant;
  return a.block === b.block && a.register === b.register && a.maker === b.maker;
}

/** Computes a dword from the registers as they are now. */
export type Recovery = (read: (register: number) => number) => number;

const ADDS = /^(s_add(_co)?_[iu]32|v_(dual_)?add(_co|_nc)?_[iu]32)$/;
const SUBTRACTS = /^(s_sub(_co)?_[iu]32|v_sub(_co|_nc)?_[iu]32)$/;
const ADDS_WITH_CARRY = /^(s_addc_u32|s_add_co_ci_u32|v_addc_co_u32|v_add_co_ci_u32)$/;
const ADDS_PAIR = /^(s_add_nc_u64|v_lshl_add_u64)$/;

/** Undoes a stretch of straight code, as far as that only added to registers or moved them. */
export class Rewinder {
  /** `code` ends with the last instruction that has run. */
  constructor(private readonly code: readonly Placed[]) {}

  /** What registers held before the instruction at `index`. Undefined if any of that is lost. */
  allBefore(index: number, registers: readonly number[]): Map<number, Recovery> | undefined {
    const recoveries = new Map<number, Recovery>();
    for (const register of registers) {
      const recovery = this.before(index, register);
      if (!recovery) return undefined;
      recoveries.set(register, recovery);
    }
    return recoveries;
  }

  private before(index: number, register: number): Recovery | undefined {
    const { code } = this;
    const write = code.findIndex(({ instruction }, at) => at >= index && writtenBy(instruction).includes(register));
    if (write < 0) return (read) => read(register);
    for (let at = index; at < write; at++) {
      const copy = writtenBy(code[at].instruction).find((each) => copiedFrom(code[at].instruction, each) === register);
      const recovery = copy === undefined ? undefined : this.before(at + 1, copy);
      if (recovery) return recovery;
    }
    return this.undo(write, register);
  }

  private undo(index: number, register: number): Recovery | undefined {
    const { half, dword = 0 } = writerOf(this.code[index].instruction, register) ?? {};
    const after = this.before(index + 1, register);
    if (!half || !after || half.extension || half.modifiers.clamp) return undefined;
    if (/^s_addk(_co)?_i32$/.test(half.name))
      return (read) => (after(read) - signedImmediate(half.modifiers.simm16)) >>> 0;
    const addend = this.addend(index, half, register, dword);
    if (!addend) return undefined;
    if (SUBTRACTS.test(half.name)) return (read) => (after(read) + addend(read)) >>> 0;
    if (ADDS.test(half.name) || (ADDS_PAIR.test(half.name) && dword === 0))
      return (read) => (after(read) - addend(read)) >>> 0;
    const carry = this.carryInto(index, half, register);
    return carry && ((read) => (after(read) - addend(read) - carry(read)) >>> 0);
  }

  /** The other operand of an instruction that adds to `register` in place. */
  private addend(
    index: number,
    { name, operands }: Instruction,
    register: number,
    dword: number,
  ): Recovery | undefined {
    const isShifted = name === 'v_lshl_add_u64';
    const sources = [operands.src0, isShifted ? operands.src2 : operands.src1];
    const own = sources.findIndex((source) => registersOf(source)[dword] === register);
    if (own < 0 || (own === 1 && SUBTRACTS.test(name)) || (isShifted && constantIn(operands.src1, 0) !== 0))
      return undefined;
    const other = sources[1 - own];
    const [key, constant] = [registersOf(other)[dword], constantIn(other, dword)];
    if (key === undefined) return constant === undefined ? undefined : () => constant;
    return writtenBy(this.code[index].instruction).includes(key) ? undefined : this.before(index + 1, key);
  }

  /** The low half of a 64-bit sum carried if it became smaller. */
  private carryInto(index: number, { name, operands }: Instruction, register: number): Recovery | undefined {
    const [flag] = registersOf(operands.src2);
    const setsFlag = ({ instruction }: Placed): boolean =>
      flag === undefined ? /^s_add(_co)?_u32$/.test(instruction.name) : writtenBy(instruction).includes(flag);
    if (!ADDS_PAIR.test(name) && !ADDS_WITH_CARRY.test(name)) return undefined;
    const at = ADDS_PAIR.test(name) ? index : this.code.slice(0, index).findLastIndex(setsFlag);
    if (at < 0 || (at < index && !ADDS.test(this.code[at].instruction.name))) return undefined;
    const low = at === index ? register - 1 : registersOf(this.code[at].instruction.operands.dst)[0];
    const [earlier, later] = [this.undo(at, low), this.before(at + 1, low)];
    return earlier && later && ((read) => Number(later(read) < earlier(read)));
  }
}
