/** Which WebAssembly instructions carry out each of the IR's operators. */
import { type FloatOperator, type IntegerOperator, isConstant, type Node, type Operator, VARYING } from '../isa/ir/node.js';
import type { Assembler } from './assembler.js';
import { f32x4, f64x2, i16x8, i32, i32x4, i64, SELECT, v128, wordShuffle } from './opcodes.js';

/** Each pair has the opcode for floats, and then that for doubles. */
export const FLOAT_OPCODES: Readonly<Record<FloatOperator, readonly [number, number]>> = {
  fadd: [f32x4.add, f64x2.add],
  fsub: [f32x4.sub, f64x2.sub],
  fmul: [f32x4.mul, f64x2.mul],
  fdiv: [f32x4.div, f64x2.div],
  fma: [f32x4.relaxed_madd, f64x2.relaxed_madd],
  sqrt: [f32x4.sqrt, f64x2.sqrt],
  fneg: [f32x4.neg, f64x2.neg],
  fabs: [f32x4.abs, f64x2.abs],
  floor: [f32x4.floor, f64x2.floor],
  ceil: [f32x4.ceil, f64x2.ceil],
  trunc: [f32x4.trunc, f64x2.trunc],
  nearest: [f32x4.nearest, f64x2.nearest],
  feq: [f32x4.eq, f64x2.eq],
  fne: [f32x4.ne, f64x2.ne],
  flt: [f32x4.lt, f64x2.lt],
  fle: [f32x4.le, f64x2.le],
};

/** For four lanes at once, where WebAssembly can. Its shifts take one count for all. expansions.ts has the rest. */
export const INTEGER_OPCODES: Readonly<Record<IntegerOperator, number | undefined>> = {
  add: i32x4.add,
  sub: i32x4.sub,
  mul: i32x4.mul,
  mulHighUnsigned: undefined,
  mulHighSigned: undefined,
  and: v128.and,
  or: v128.or,
  xor: v128.xor,
  not: v128.not,
  shl: i32x4.shl,
  shr: i32x4.shr_u,
  sar: i32x4.shr_s,
  minSigned: i32x4.min_s,
  maxSigned: i32x4.max_s,
  minUnsigned: i32x4.min_u,
  maxUnsigned: i32x4.max_u,
  leadingZeros: undefined,
  trailingZeros: undefined,
  countOnes: undefined,
  eq: i32x4.eq,
  ltSigned: i32x4.lt_s,
  ltUnsigned: i32x4.lt_u,
};

type Opcodes = Partial<Record<Operator, number>>;

export const WORD_CONVERSIONS: Opcodes = {
  fromSigned: f32x4.convert_i32x4_s,
  fromUnsigned: f32x4.convert_i32x4_u,
  toSigned: i32x4.trunc_sat_f32x4_s,
  toUnsigned: i32x4.trunc_sat_f32x4_u,
};

export const TO_DOUBLE: Opcodes = {
  fromSigned: f64x2.convert_low_i32x4_s,
  fromUnsigned: f64x2.convert_low_i32x4_u,
  widen: f64x2.promote_low_f32x4,
};

export const FROM_DOUBLE: Opcodes = {
  toSigned: i32x4.trunc_sat_f64x2_s_zero,
  toUnsigned: i32x4.trunc_sat_f64x2_u_zero,
  narrow: f32x4.demote_f64x2_zero,
};

/** For one lane. Each gives 0 or 1. */
export const COMPARISON_OPCODES: Opcodes = { eq: i32.eq, ltSigned: i32.lt_s, ltUnsigned: i32.lt_u };

/** The immediates of shuffles, and of a constant. */
export const LOW_WORDS = wordShuffle(0, 2, 4, 6);
export const HIGH_WORDS = wordShuffle(1, 3, 5, 7);
export const LOW_HALVES = wordShuffle(0, 1, 4, 5);
export const INTERLEAVED = [wordShuffle(0, 4, 1, 5), wordShuffle(2, 6, 3, 7)];
export const DOUBLED = [wordShuffle(0, 0, 1, 1), wordShuffle(2, 2, 3, 3)];
export const HIGH_HALF = wordShuffle(2, 3, 2, 3);
export const WORD_STARTS = Array.from({ length: 16 }, (_, byte) => byte & ~3);

export const SHIFTS: ReadonlySet<Operator> = new Set(['shl', 'shr', 'sar']);

const [FLOATS, INTEGERS] = [FLOAT_OPCODES, INTEGER_OPCODES].map((opcodes) => new Set(Object.keys(opcodes)));

export function isFloatOperator(operator: Operator): operator is FloatOperator {
  return FLOATS.has(operator);
}

export function isIntegerOperator(operator: Operator): operator is IntegerOperator {
  return INTEGERS.has(operator);
}

/** It is 1 or 0, as a comparison of scalars goes. */
export function isTruth({ operator, operands }: Node): boolean {
  if (operator !== 'select' || !(operands[0].operator in COMPARISON_OPCODES) || !operands.slice(1).every(isConstant)) return false;
  return (operands[1].immediate | operands[2].immediate) === 1 && operands[1].immediate !== operands[2].immediate;
}

/** Returns whether an operation on vectors reads an operand as a scalar. */
export function takesScalar({ operator, operands, immediate }: Node, position: number): boolean {
  if (operator === 'laneBit') return true;
  const shifts = SHIFTS.has(operator) || (operator === 'simd' && immediate === i16x8.shr_s);
  return shifts && position === 1 && !(operands[1].traits & VARYING);
}

/** `lowerScalar` pushes their operands twice. */
export const EXTREMES: ReadonlySet<string> = new Set(['minSigned', 'maxSigned', 'minUnsigned', 'maxUnsigned']);
const UNIFORM_OPERATORS = ['ballot', 'readLane', 'select', 'rarely'];

/** Float arithmetic has none: it goes through a vector even when all lanes agree. */
export function hasScalarForm({ operator, operands }: Node): boolean {
  return operands.length === 0 || isIntegerOperator(operator) || UNIFORM_OPERATORS.includes(operator);
}

type Lowering = (code: Assembler, push: (operand: number) => void) => void;

function plain(opcode: number, operands = 2): Lowering {
  return (code, push) => {
    for (let index = 0; index < operands; index++) push(index);
    code.op(opcode);
  };
}

function comparison(opcode: number): Lowering {
  return (code, push) => {
    code.i32(0);
    plain(opcode)(code, push);
    code.op(i32.sub);
  };
}

function firstIf(opcode: number): Lowering {
  return (code, push) => {
    for (const index of [0, 1, 0, 1]) push(index);
    code.op(opcode).op(SELECT);
  };
}

function highProduct(extend: number): Lowering {
  return (code, push) => {
    for (const index of [0, 1]) {
      push(index);
      code.op(extend);
    }
    code.op(i64.mul).i64(32).op(i64.shr_u).op(i32.wrap_i64);
  };
}

const SCALAR: Readonly<Record<IntegerOperator, Lowering>> = {
  add: plain(i32.add),
  sub: plain(i32.sub),
  mul: plain(i32.mul),
  mulHighUnsigned: highProduct(i64.extend_i32_u),
  mulHighSigned: highProduct(i64.extend_i32_s),
  and: plain(i32.and),
  or: plain(i32.or),
  xor: plain(i32.xor),
  not: (code, push) => {
    push(0);
    code.i32(-1).op(i32.xor);
  },
  shl: plain(i32.shl),
  shr: plain(i32.shr_u),
  sar: plain(i32.shr_s),
  minSigned: firstIf(i32.lt_s),
  maxSigned: firstIf(i32.gt_s),
  minUnsigned: firstIf(i32.lt_u),
  maxUnsigned: firstIf(i32.gt_u),
  leadingZeros: plain(i32.clz, 1),
  trailingZeros: plain(i32.ctz, 1),
  countOnes: plain(i32.popcnt, 1),
  eq: comparison(i32.eq),
  ltSigned: comparison(i32.lt_s),
  ltUnsigned: comparison(i32.lt_u),
};

/** This works on one lane. Minimum and maximum push each operand twice. */
export function lowerScalar(code: Assembler, operator: IntegerOperator, push: (operand: number) => void): void {
  SCALAR[operator](code, push);
}
