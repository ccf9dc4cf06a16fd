/**
 * Follows the high word of an access's address backwards through optimised code, to the pointers that it was added to.
 * What is shifted or multiplied on the way is an offset, and is not followed.
 */
import { KERNEL_DESCRIPTOR_BYTES, readKernelDescriptor } from '../../binary/kernel-descriptor.js';
import type { Wave } from '../../gpu/contract.js';
import type { Instruction, Operand } from '../../isa/instruction.js';
import { analysisOf } from '../../source/machine-code/code-analysis.js';
import type { Block, FlowGraph } from '../../source/machine-code/flow-graph.js';
import { allRootsOf, type Root } from '../../source/machine-code/register-flow.js';
import { registersOf, VECTOR } from '../../source/machine-code/tracker.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import { type CodePoint, SumUndoer } from './sums.js';
import { addressesOf } from './variables.js';

const SUMS = /^[sv]_(dual_)?((add|sub|subrev)[bc]?|subbrev|add3|and|or|cselect|cndmask)(_co|_nc)?(_ci)?_[biu](32|64)$/;
const SCALED_SUMS = /^v_(lshl_add_u64|mad_(co_)?[iu]64_[iu]32)$/;
const OFFSETS = /^[sv]_(dual_)?(lshl|lshr|ashr|mul|mad|bfe|cvt|alignbit|sext|min|max)/;
const LOADS = /^(s|global|flat|buffer|scratch|ds)_(load|read)/;
/** A slice that is longer than this is given up. */
const MOST_STEPS = 4000;

/** `level` counts the calls from the wave's own function outwards. */
interface Point extends CodePoint {
  readonly level: number;
}

export interface Slice {
  /** These are the offsets among the kernel's arguments of values that may be the pointer. */
  readonly arguments: ReadonlySet<number>;
  /** Each of these was loaded from memory. It is undefined if its value is lost. */
  readonly loaded: readonly (number | undefined)[];
}

function kernargRegister(wave: Wave): number | undefined {
  const bytes = wave.read('global', wave.dispatch.descriptorAddress, KERNEL_DESCRIPTOR_BYTES, 0);
  const names = bytes ? readKernelDescriptor(bytes).userRegisters : [];
  const index = names.indexOf('kernargAddress');
  return index < 0 ? undefined : 2 * index + (names.includes('scratchDescriptor') ? 2 : 0);
}

function constantOf(operand: Operand | undefined): number | undefined {
  if (operand?.kind === 'integer') return operand.value;
  return operand?.kind === 'literal' ? operand.bits : undefined;
}

/** Returns the register with the high word of the instruction's base address. */
function highWordOf({ operands: { sbase, vaddr } }: Instruction): number | undefined {
  return registersOf(sbase)[1] ?? registersOf(vaddr)[1];
}

class Slicer {
  readonly arguments = new Set<number>();
  readonly loaded: (number | undefined)[] = [];
  private readonly seen = new Set<string>();

  /** `points` has the access, and then each call that led to it. */
  constructor(
    private readonly wave: Wave,
    private readonly lane: number,
    private readonly points: readonly Point[],
    private readonly kernarg: number | undefined,
  ) {}

  /** Returns false if the value may come from something that is not understood. With `slot`, it is a spilled scalar. */
  follow(point: Point, register: number, slot?: number): boolean {
    return allRootsOf(point.block, point.index, register).every((root) => {
      const key = `${point.level} ${root.maker?.address} ${root.register} ${slot}`;
      if (this.seen.has(key)) return true;
      return this.seen.add(key).size < MOST_STEPS && this.followRoot(point.level, root, slot);
    });
  }

  private followRoot(level: number, root: Root, slot: number | undefined): boolean {
    const { block, maker, register } = root;
    if (!maker) return level + 1 === this.points.length || this.follow(this.points[level + 1], register, slot);
    const before = { level, block, index: block.code.indexOf(maker) };
    const { partner } = maker.instruction;
    const half = partner && registersOf(partner.operands.dst).includes(register) ? partner : maker.instruction;
    const { name, operands, modifiers, extension } = half;
    const dword = registersOf(operands.dst).indexOf(register);
    const followAll = (...sources: (Operand | undefined)[]): boolean =>
      sources.flatMap((source) => registersOf(source)[dword] ?? []).every((each) => this.follow(before, each));

    if (slot !== undefined) {
      if (name !== 'v_writelane_b32') return false;
      return constantOf(operands.src1) === slot ? followAll(operands.src0) : this.follow(before, register, slot);
    }
    if (root.constant !== undefined || (OFFSETS.test(name) && !SCALED_SUMS.test(name))) return true;
    if (dword < 0 || extension) return false;
    if (name === 'v_readlane_b32') {
      const lane = constantOf(operands.src1);
      return lane !== undefined && this.follow(before, registersOf(operands.src0)[0], lane);
    }
    if (SUMS.test(name))
      return followAll(operands.src0, operands.src1, name.includes('add3') ? operands.src2 : undefined);
    if (SCALED_SUMS.test(name)) {
      const isUnscaled = name === 'v_lshl_add_u64' && constantOf(operands.src1) === 0;
      return followAll(operands.src2, isUnscaled ? operands.src0 : undefined);
    }
    if (name === 'v_pk_mov_b32') {
      const source = registersOf(dword === 0 ? operands.src0 : operands.src1)[((modifiers.opSel ?? 0) >> dword) & 1];
      return source === undefined || this.follow(before, source);
    }
    if (!LOADS.test(name)) return false;
    const offset = (modifiers.offset ?? 0) + (operands.soffset ? (constantOf(operands.soffset) ?? Number.NaN) : 0);
    if (name.startsWith('s_') && Number.isFinite(offset) && this.isKernarg(before, registersOf(operands.sbase)[0]))
      this.arguments.add(offset + 4 * dword - 4);
    else this.loaded.push(level === 0 && dword > 0 ? this.recovered(root) : undefined);
    return true;
  }

  private isKernarg({ level, block, index }: Point, register: number): boolean {
    const isAtEntry = (root: Root): boolean => !root.maker && root.register === this.kernarg;
    return level + 1 === this.points.length && allRootsOf(block, index, register).every(isAtEntry);
  }

  /** Returns the value of a load, from its own registers or else from the address that it has become. */
  private recovered({ maker, register }: Root): number | undefined {
    const [now] = this.points;
    const { block, index } = now;
    const isKept = (key: number): boolean =>
      allRootsOf(block, index, key).every((root) => root.maker === maker && root.register === key);
    const read = (key: number): number =>
      (key < VECTOR ? this.wave.scalar(key) : this.wave.vector(key - VECTOR, this.lane)) >>> 0;
    const pairAt = (high: number): bigint => (BigInt(read(high)) << 32n) | BigInt(read(high - 1));
    if (isKept(register - 1) && isKept(register)) return Number(pairAt(register));
    const high = highWordOf(block.code[index].instruction) as number;
    const value = new SumUndoer(now, read).loadedValue(pairAt(high), now, high);
    return value === undefined ? undefined : Number(value);
  }
}

/** The slice does not see which registers a call has written, so no call may come before the point. */
function pointAt(flow: FlowGraph, address: number, level: number): Point | undefined {
  const block = flow.blocks.findLast(({ start }) => start <= address);
  const index = block?.code.findLastIndex((each) => each.address <= address) ?? -1;
  if (!block || index < 0) return undefined;
  const calls = (code: Block['code']): boolean =>
    code.some(({ instruction }) => /^s_(swappc|call)/.test(instruction.name));
  const earlier = new Set(block.predecessors);
  for (const { predecessors } of earlier) for (const each of predecessors) earlier.add(each);
  return calls(block.code.slice(0, index)) || [...earlier].some(({ code }) => calls(code))
    ? undefined
    : { level, block, index };
}

/** The wave is at an access to global memory. Returns undefined if the code does not tell. */
export function sliceAddress(symbols: ProgramSymbols, wave: Wave, lane: number): Slice | undefined {
  const found = addressesOf(wave).map((given, level) => {
    const pc = level === 0 ? given : given - 4;
    const code = symbols.codeAt(pc);
    const owner = code?.image.functionAt(pc - code.loadBias);
    return code && owner && pointAt(analysisOf(code.image, wave.size).flowOf(owner), pc - code.loadBias, level);
  });
  const points = found.filter((point) => point !== undefined);
  if (points.length < found.length) return undefined;
  const [point] = points;
  const register = highWordOf(point.block.code[point.index].instruction);
  const slicer = new Slicer(wave, lane, points, kernargRegister(wave));
  return register !== undefined && slicer.follow(point, register) ? slicer : undefined;
}
