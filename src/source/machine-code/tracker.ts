/**
 * Follows constants through a function's registers and spill slots, in address order and without regard to branches.
 * That is enough for what compilers set up in straight lines: saves, call targets and the addresses of variables.
 */
import type { Instruction, Operand } from '../../isa/instruction.js';
import { STACK_POINTER } from '../../isa/registers.js';

/** Scalar registers keep their numbers, and vector registers follow from here. */
export const VECTOR = 1000;

/** A sum of something and a constant. A number stands for what that register held on entry. */
export interface Tracked {
  readonly origin: 'constant' | 'varying' | 'loaded' | 'local_aperture' | number;
  readonly offset: number;
  /** The scalars that are spilled into a vector register's lanes. They move with it. */
  readonly lanes?: ReadonlyMap<number, Tracked>;
}

const VARYING: Tracked = { origin: 'varying', offset: 0 };
const LOADED: Tracked = { origin: 'loaded', offset: 0 };
const LOCAL_APERTURE: Tracked = { origin: 'local_aperture', offset: 0 };

/** `hwreg(HW_REG_SH_MEM_BASES, 16, 16)`, where older compilers read the aperture. */
const LOCAL_BASE_FIELD = 15 | (16 << 6) | (15 << 11);
/** A call returns most values in these. Optimised code may rely on any other register staying as it is. */
const RESULT_REGISTERS = 4;

export const MOVES = /^(s_mov_b|v_mov_b(32|64)|v_dual_mov_b32|v_readfirstlane|v_accvgpr_(mov|read|write))/;
const SUMS = /^(s_addc?(_co|_nc)?(_ci)?_[iu](32|64)|v_(dual_)?addc?(_co|_nc)?(_ci)?_[iu]32|[sv]_or_b32)$/;
const SCALED_SUMS = /^v_(lshl_add_u|lshl_or_b32|mad_(co_)?[iu](32|64)_[iu])/;
const ONLY_READS_DST = /^s_(cmpk|setreg|waitcnt)/;

function constant(value: number): Tracked {
  return { origin: 'constant', offset: value | 0 };
}

function sum(a: Tracked, b: Tracked): Tracked {
  const origins = [a.origin, b.origin].filter((origin) => origin !== 'constant');
  const dominant = origins.find((origin) => origin === 'local_aperture' || origin === 'loaded');
  return {
    origin: dominant ?? (origins.length > 1 ? 'varying' : (origins[0] ?? 'constant')),
    offset: (a.offset + b.offset) | 0,
  };
}

export function registersOf(operand: Operand | undefined): number[] {
  if (operand?.kind !== 'scalar' && operand?.kind !== 'vector') return [];
  const first = operand.index + (operand.kind === 'vector' ? VECTOR : 0);
  return Array.from({ length: operand.dwords }, (_, index) => first + index);
}

export function readBy({ operands: { dst: _, sdst: __, ...sources } }: Instruction): number[] {
  return Object.values(sources).flatMap(registersOf);
}

export function writtenBy({ name, operands, partner }: Instruction): number[] {
  if (ONLY_READS_DST.test(name)) return [];
  const swapped = name.startsWith('v_swap') ? operands.src0 : undefined;
  return [operands.dst, operands.sdst, swapped, partner?.operands.dst].flatMap(registersOf);
}

export class Tracker {
  private readonly registers = new Map<number, Tracked>();
  private readonly slots = new Map<string, Tracked>();

  /** `stackScale` is what the stack pointer advances by for each byte of a lane. */
  constructor(private readonly stackScale: number) {}

  register(key: number): Tracked {
    return this.registers.get(key) ?? { origin: key, offset: 0 };
  }

  /** One dword of an operand. One that is absent counts as 0. */
  value(operand: Operand | undefined, dword = 0): Tracked {
    switch (operand?.kind) {
      case undefined:
        return constant(0);
      case 'scalar':
      case 'vector':
        return this.register(registersOf(operand)[0] + dword);
      case 'integer':
        return constant(dword === 0 ? operand.value : 0);
      case 'literal':
        return constant(dword === 0 ? operand.bits : 0);
      case 'special':
        return operand.name === 'shared_base' && dword === 1 ? LOCAL_APERTURE : VARYING;
      default:
        return VARYING;
    }
  }

  /** The address of a spill, in a lane's bytes: absolute in a kernel, or from the stack pointer on entry. */
  spillSlot({ name, operands, modifiers }: Instruction): Tracked | undefined {
    if (!/^(buffer|scratch)_(load|store)_(dword|b32|b64|b96|b128)/.test(name) || operands.vaddr) return undefined;
    const { origin, offset } = this.value(name.startsWith('buffer') ? operands.soffset : operands.sbase);
    if (origin !== 'constant' && origin !== STACK_POINTER) return undefined;
    return { origin, offset: offset / this.stackScale + (modifiers.offset ?? 0) };
  }

  /** Takes the effect of the instruction at `address`. */
  step(instruction: Instruction, address: number): void {
    const { name, operands, partner } = instruction;
    const slot = this.spillSlot(instruction);
    const slotKey = (dword: number): string => `${slot?.origin}+${(slot?.offset ?? 0) + 4 * dword}`;
    if (slot)
      registersOf(operands.data0).forEach((key, dword) => void this.slots.set(slotKey(dword), this.register(key)));

    const results = [instruction, ...(partner ? [partner] : [])].flatMap((half) =>
      registersOf(half.operands.dst).map((key, dword) => {
        const value = slot ? this.slots.get(slotKey(dword)) : this.result(half, dword, address + instruction.size);
        return [key, value ?? VARYING] as const;
      }),
    );
    if (ONLY_READS_DST.test(name)) return;
    for (const key of writtenBy(instruction)) this.registers.set(key, VARYING);
    for (const [key, value] of results) this.registers.set(key, value);
    if (name === 's_swappc_b64') {
      for (let index = 0; index < RESULT_REGISTERS; index++) this.registers.set(VECTOR + index, VARYING);
    }
  }

  private result(
    { name, operands, modifiers, extension }: Instruction,
    dword: number,
    next: number,
  ): Tracked | undefined {
    const [a, b, c] = [operands.src0, operands.src1, operands.src2].map((source) => this.value(source, dword));
    if (extension) return undefined;
    if (MOVES.test(name)) return a;
    // A cast to a generic pointer chooses between the address and null.
    if (/^(s_cselect|v_cndmask)_b32/.test(name))
      return [a, b].find(({ origin }) => origin === 'local_aperture' || origin === 'loaded');
    if (SUMS.test(name)) return sum(a, b);
    if (SCALED_SUMS.test(name)) return sum(VARYING, c);
    if (name.startsWith('s_load')) return LOADED;
    if (/^[sv]_sub(_co|_nc)?_[iu]32$/.test(name))
      return sum(a, b.origin === 'constant' ? constant(-b.offset) : VARYING);
    if (/^s_addk(_co)?_i32$/.test(name))
      return sum(this.value(operands.dst), constant(signedImmediate(modifiers.simm16)));
    switch (name) {
      case 's_movk_i32':
        return constant(signedImmediate(modifiers.simm16));
      case 'v_add3_u32':
        return sum(sum(a, b), c);
      case 's_getpc_b64':
        return dword === 0 ? constant(next) : undefined;
      case 'v_readlane_b32':
        return a.lanes?.get(b.offset);
      case 'v_writelane_b32':
        return { ...VARYING, lanes: new Map(this.value(operands.dst).lanes).set(b.offset, a) };
      case 's_getreg_b32':
        return modifiers.simm16 === LOCAL_BASE_FIELD ? LOCAL_APERTURE : undefined;
      case 's_lshl_b32':
        return a.origin === 'local_aperture' ? a : undefined;
      case 's_lshr_b64':
      case 'v_lshrrev_b64': {
        const [value, shift] = name[0] === 's' ? [operands.src0, operands.src1] : [operands.src1, operands.src0];
        return dword === 0 && this.value(shift).offset === 32 ? this.value(value, 1) : undefined;
      }
      case 's_lshr_b32':
      case 'v_lshrrev_b32': {
        // This turns the wave's frame pointer into a lane's address.
        const value = name[0] === 's' ? a : b;
        return value.origin === STACK_POINTER ? { ...value, offset: value.offset / this.stackScale } : undefined;
      }
      default:
        return undefined;
    }
  }
}

export function signedImmediate(simm16 = 0): number {
  return (simm16 << 16) >> 16;
}
