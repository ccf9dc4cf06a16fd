/**
 * Finds how an unoptimised function forms its addresses, each as a sum of scaled values. Only low words are followed.
 * Such code keeps no register from one block to the next, and gives each value a spill slot of its own, so the order of
 * addresses serves for the order in time. Addresses of code are the file's own.
 */
import { cached } from '../../common/collections.js';
import type { Instruction, Operand } from '../../isa/instruction.js';
import { FRAME_POINTER, STACK_POINTER } from '../../isa/registers.js';
import type { CodeAnalysis } from '../../source/machine-code/code-analysis.js';
import { MOVES, readBy, registersOf, Tracker, VECTOR, writtenBy } from '../../source/machine-code/tracker.js';
import type { NamedRange } from '../../source/symbols/image.js';

/** A value that is not taken apart. A `place` is computed without the program's data, as a variable's address is. */
export type Atom =
  | { readonly kind: 'pointer'; readonly pc: number; readonly from: Sum }
  | { readonly kind: 'parameter'; readonly register: number }
  | { readonly kind: 'result'; readonly returnAddress: number; readonly callee?: NamedRange }
  | { readonly kind: 'place' | 'data' };

export interface Term {
  readonly atom: Atom;
  readonly scale: number;
  /** Just before this instruction, the atom is in this register. Registers are numbered as in the tracker. */
  readonly seen?: { readonly pc: number; readonly register: number };
}

export interface Sum {
  readonly terms: readonly Term[];
  readonly constant: number;
  /** This instruction added the last term. */
  readonly formedAt?: number;
  /** An `or` was taken for an addition, as it is where the compiler has chosen it. */
  readonly hasOr?: boolean;
  /** These scalars are spilled into the register's lanes. */
  readonly lanes?: ReadonlyMap<number, Sum>;
}

export interface FlowAccess {
  readonly pc: number;
  readonly instruction: Instruction;
  readonly address: Sum;
  /** A store of eight bytes has this. */
  readonly stored?: Sum;
}

export interface FlowCall {
  readonly pc: number;
  readonly returnAddress: number;
  readonly callee?: NamedRange;
  /** These are the first vector registers, whether or not the callee takes that many. */
  readonly passed: readonly Sum[];
}

export interface AddressFlow {
  readonly accesses: readonly FlowAccess[];
  readonly calls: readonly FlowCall[];
  readonly returns: readonly { readonly pc: number; readonly value: Sum }[];
}

/** Returns the address that the loader has put at a place, if that lies in the global offset table. */
export type TableReader = (place: number) => number | undefined;

const ARGUMENT_REGISTERS = 16;
const RESULT_REGISTERS = 32;
/** An index is computed with the instructions for 32 bits, which these leave out. */
const ADDS_POINTERS = /^(v_add_co_u32|s_add(_co)?_u32|s_add_nc_u64)$/;
const MULTIPLIES = /^v_mul_(lo_u32|[iu]32_[iu]24)$/;
const MULTIPLIES_AND_ADDS = /^v_mad_(co_)?[iu]64_[iu]32$/;

function constant(value: number): Sum {
  return { terms: [], constant: value | 0 };
}

function sumOf(atom: Atom): Sum {
  return { terms: [{ atom, scale: 1 }], constant: 0 };
}

function constantIn({ terms, constant: value }: Sum): number | undefined {
  return terms.length === 0 ? value : undefined;
}

function isPlace({ terms }: Sum): boolean {
  return terms.every(({ atom }) => atom.kind === 'place');
}

class FlowFinder {
  readonly flow = { accesses: [] as FlowAccess[], calls: [] as FlowCall[], returns: [] as AddressFlow['returns'][0][] };
  /** These slots were given different values, as where two branches meet. */
  readonly merged = new Set<string>();
  private readonly registers = new Map<number, Sum>();
  private readonly slots = new Map<string, Sum>();
  private readonly tracker: Tracker;
  private pc = 0;

  constructor(
    private readonly analysis: CodeAnalysis,
    private readonly owner: NamedRange,
    private readonly readTable: TableReader,
    private readonly unknownSlots: ReadonlySet<string>,
  ) {
    this.tracker = new Tracker(analysis.stackScale);
    for (const [pc, instruction] of analysis.listingOf(owner)) {
      this.pc = pc;
      this.step(instruction);
      this.tracker.step(instruction, pc);
    }
  }

  private register(key: number): Sum {
    return cached(this.registers, key, () => {
      if (key >= VECTOR) return sumOf({ kind: 'parameter', register: key - VECTOR });
      return sumOf({ kind: key === STACK_POINTER || key === FRAME_POINTER ? 'place' : 'data' });
    });
  }

  private value(operand: Operand | undefined, dword = 0): Sum {
    if (operand?.kind === 'scalar' || operand?.kind === 'vector') return this.register(registersOf(operand)[0] + dword);
    if (operand?.kind === 'integer') return constant(dword === 0 ? operand.value : operand.value >> 31);
    if (operand?.kind === 'literal') return constant(dword === 0 ? operand.bits : 0);
    return sumOf({ kind: 'place' });
  }

  private step(instruction: Instruction): void {
    const { name, encoding, operands, partner } = instruction;
    const results = new Map<number, Sum | undefined>();
    const [first, ...others] = registersOf(operands.dst);
    if (encoding === 'flat' || encoding === 'global') results.set(first, this.access(instruction));
    else if (encoding === 'scratch' || encoding === 'mubuf') this.spill(instruction, results);
    else if (encoding === 'smem') results.set(first, this.tableEntry(instruction));
    else if (name === 's_swappc_b64' || name === 's_setpc_b64') this.leave(instruction, results);
    else if (name === 'v_pk_mov_b32')
      for (const [dword, source] of [operands.src0, operands.src1].entries())
        results.set(first + dword, this.value(source, ((instruction.modifiers.opSel ?? 0) >> dword) & 1));
    else if (MOVES.test(name) && !instruction.extension)
      for (const [dword, key] of [first, ...others].entries()) results.set(key, this.value(operands.src0, dword));
    else if (first !== undefined && !instruction.extension) results.set(first, this.compute(instruction));
    const isAlu = /^(sop|vop)/.test(encoding) && !partner;
    const makesPlace =
      encoding === 'smem' || (isAlu && readBy(instruction).every((key) => isPlace(this.register(key))));
    for (const key of writtenBy(instruction)) this.registers.set(key, sumOf({ kind: makesPlace ? 'place' : 'data' }));
    for (const [key, result] of results) if (result) this.registers.set(key, result);
    // Accumulators serve as spill slots.
    if (name.startsWith('v_accvgpr_write')) this.registers.set(first, this.keep(`a${first}`, this.register(first)));
  }

  private access(instruction: Instruction): Sum | undefined {
    const { pc } = this;
    const { name, operands, modifiers } = instruction;
    if (!operands.vaddr) return undefined;
    const base = operands.sbase
      ? this.add(this.term(operands.sbase), this.term(operands.vaddr))
      : this.value(operands.vaddr);
    const address = { ...base, constant: (base.constant + (modifiers.offset ?? 0)) | 0 };
    const stored = /_store_(dwordx2|b64)$/.test(name) ? this.value(operands.data0) : undefined;
    this.flow.accesses.push({ pc, instruction, address, stored });
    return /_load_(dwordx2|b64)$/.test(name) ? sumOf({ kind: 'pointer', pc, from: address }) : undefined;
  }

  private tableEntry({ operands, modifiers }: Instruction): Sum | undefined {
    const place = constantIn(this.value(operands.sbase));
    const entry = place && this.readTable(place + (modifiers.offset ?? 0));
    return entry ? constant(entry) : undefined;
  }

  private spill(instruction: Instruction, results: Map<number, Sum | undefined>): void {
    const { name, operands, modifiers } = instruction;
    if (operands.vaddr) return;
    // The tracker loses a frame pointer that has been aligned.
    const isInFrame = registersOf(name.startsWith('buffer') ? operands.soffset : operands.sbase)[0] === FRAME_POINTER;
    const slot =
      this.tracker.spillSlot(instruction) ?? (isInFrame && { origin: 'frame', offset: modifiers.offset ?? 0 });
    if (!slot) return;
    const keyOf = (dword: number): string => `${slot.origin} ${slot.offset + 4 * dword}`;
    for (const [dword, register] of registersOf(operands.data0).entries())
      this.keep(keyOf(dword), this.register(register));
    for (const [dword, register] of registersOf(operands.dst).entries())
      results.set(register, this.slots.get(keyOf(dword)));
  }

  /** Returns what will be found in the slot. */
  private keep(key: string, value: Sum): Sum {
    if (!value.lanes && (this.slots.get(key) ?? value) !== value) this.merged.add(key);
    const kept = this.unknownSlots.has(key) ? sumOf({ kind: 'data' }) : value;
    this.slots.set(key, kept);
    return kept;
  }

  private leave({ name, size, operands }: Instruction, results: Map<number, Sum | undefined>): void {
    const { pc, flow } = this;
    const returnAddress = pc + size;
    if (name === 's_setpc_b64') {
      if (returnAddress === this.owner.end) flow.returns.push({ pc, value: this.register(VECTOR) });
      return;
    }
    const target = constantIn(this.value(operands.src0));
    const callee = target === undefined ? undefined : this.analysis.image.functionAt(target);
    const passed = Array.from({ length: ARGUMENT_REGISTERS }, (_, index) => this.register(VECTOR + index));
    flow.calls.push({ pc, returnAddress, callee, passed });
    for (let key = VECTOR + 1; key < VECTOR + RESULT_REGISTERS; key++)
      if (this.analysis.clobbers(callee, key)) results.set(key, sumOf({ kind: 'data' }));
    results.set(VECTOR, sumOf({ kind: 'result', returnAddress, callee }));
  }

  private compute({ name, size, operands: { dst, src0, src1, src2 } }: Instruction): Sum | undefined {
    if (ADDS_POINTERS.test(name)) return this.add(this.term(src0), this.term(src1));
    if (MULTIPLIES.test(name)) return this.product(src0, src1);
    if (MULTIPLIES_AND_ADDS.test(name)) return this.add(this.product(src0, src1), this.term(src2));
    switch (name) {
      case 'v_lshl_add_u64':
        return this.add(this.shifted(src0, src1), this.term(src2));
      case 'v_lshlrev_b64':
      case 'v_lshlrev_b32':
        return this.shifted(src1, src0);
      case 's_lshl_b64':
        return this.shifted(src0, src1);
      case 'v_or_b32':
      case 's_or_b32':
      case 's_or_b64':
        return this.or([src0, src1]);
      case 'v_or3_b32':
        return this.or([src0, src1, src2]);
      case 's_getpc_b64':
        return constant(this.pc + size);
      case 'v_readlane_b32':
        return this.value(src0).lanes?.get(this.value(src1).constant);
      case 'v_writelane_b32': {
        const lanes = new Map(this.value(dst).lanes).set(this.value(src1).constant, this.value(src0));
        return { ...sumOf({ kind: 'data' }), lanes };
      }
      default:
        return undefined;
    }
  }

  /** An atom that joins a sum here is seen in its register. */
  private term(operand: Operand | undefined): Sum {
    const value = this.value(operand);
    const seen = { pc: this.pc, register: registersOf(operand)[0] };
    return { ...value, terms: value.terms.map((term) => (term.seen ? term : { ...term, seen })) };
  }

  private add(a: Sum | undefined, b: Sum): Sum {
    if (!a) return sumOf({ kind: 'data' });
    const [terms, isConstant] = [[...a.terms, ...b.terms], (each: Sum): boolean => each.terms.length === 0];
    const formedAt = isConstant(a) ? b.formedAt : isConstant(b) ? a.formedAt : undefined;
    return { terms, constant: (a.constant + b.constant) | 0, formedAt: formedAt ?? this.pc, hasOr: a.hasOr || b.hasOr };
  }

  private or(operands: readonly (Operand | undefined)[]): Sum {
    const [first = operands[0], ...others] = operands.filter((each) => constantIn(this.value(each)) !== 0);
    if (others.length === 0) return this.value(first);
    return { ...others.reduce((sum, each) => this.add(sum, this.term(each)), this.term(first)), hasOr: true };
  }

  private product(a: Operand | undefined, b: Operand | undefined): Sum | undefined {
    const [first, second] = [a, b].map((each) => constantIn(this.value(each)));
    return second === undefined ? this.scaled(b, first) : this.scaled(a, second);
  }

  private shifted(operand: Operand | undefined, by: Operand | undefined): Sum | undefined {
    const count = constantIn(this.value(by));
    if (count === 0) return this.term(operand);
    return this.scaled(operand, count && (count < 32 ? 2 ** count : 0));
  }

  /** Whatever is multiplied is an index, however it was computed. */
  private scaled(operand: Operand | undefined, scale: number | undefined): Sum | undefined {
    if (scale === undefined) return undefined;
    const known = scale === 0 ? 0 : constantIn(this.value(operand));
    if (known !== undefined) return constant(Math.imul(known, scale));
    const seen = { pc: this.pc, register: registersOf(operand)[0] };
    return { terms: [{ atom: { kind: 'data' }, scale, seen }], constant: 0, formedAt: this.pc };
  }
}

export function addressFlowOf(analysis: CodeAnalysis, owner: NamedRange, readTable: TableReader): AddressFlow {
  const first = new FlowFinder(analysis, owner, readTable, new Set());
  return (first.merged.size > 0 ? new FlowFinder(analysis, owner, readTable, first.merged) : first).flow;
}
