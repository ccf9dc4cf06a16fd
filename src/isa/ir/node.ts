/**
 * The expressions in which every instruction's meaning is written.
 *
 * A node is a 32-bit word or a double. Floats are words, and so are truth values, as 0 or -1. The classes in the other
 * files of this folder give them types.
 */

export type Leaf =
  /** `immediate` is the value. */
  | 'constant'
  /** `immediate` is the register. */
  | 'scalar'
  | 'vector'
  | 'laneId'
  /** `immediate` is the position among the inputs of an atomic update. */
  | 'argument';

export type CrossLane =
  /** Vector register `immediate` in the lane that each lane names. */
  | 'gather'
  /** The same, where each four lanes name the same one. */
  | 'gatherForQuad'
  /** The same, in one lane for all. */
  | 'readLane'
  /** Word `immediate` of the mask of the active lanes where the operand is true. */
  | 'ballot'
  /** This lane's bit in a mask of `immediate` bits, given as two words. */
  | 'laneBit';

/** Shift counts are taken modulo 32. */
export type IntegerOperator = keyof typeof EVALUATE;

/** On floats or doubles, as the operands are, and rounding to nearest. */
export type FloatOperator =
  | 'fadd'
  | 'fsub'
  | 'fmul'
  | 'fdiv'
  | 'fma'
  | 'sqrt'
  | 'fneg'
  | 'fabs'
  | 'floor'
  | 'ceil'
  | 'trunc'
  | 'nearest'
  | 'feq'
  | 'fne'
  | 'flt'
  | 'fle';

/** Conversions to integers cut towards zero and saturate, and give 0 for NaN. */
export type Conversion =
  'fromSigned' | 'fromUnsigned' | 'toSigned' | 'toUnsigned' | 'widen' | 'narrow' | 'fromWords' | 'lowWord' | 'highWord';

/** These could be written with the others, but the CPU has shorter ways. */
export type Compound =
  /** The float that the low 16 bits stand for. With an `immediate` of 1, a NaN comes out quiet. */
  | 'fromHalf'
  /** The bits of the half that is nearest to a float. */
  | 'toHalf'
  /** Each byte of the third operand picks one from the first two, as in `v_perm_b32`. */
  | 'permuteBytes'
  /** The sum of the products of two words' fields. `immediate` is their width, 4 or 8, plus any `SIGNED_FIELDS`. */
  | 'dot';

export const SIGNED_FIELDS = [1 << 8, 1 << 9] as const;

/** No meaning has these. They come about as code is generated. */
export type Generated =
  /** A float, rounded to the nearest half. */
  | 'roundToHalf'
  /** The WebAssembly vector instruction whose opcode is `immediate`. A shift takes a constant. */
  | 'simd'
  /** In each byte, the number of its word's first byte within a vector. */
  | 'wordStarts';

/** `rarely` means what `select` does, but its second operand is only worked out if some lane needs it. */
export type Operator =
  Leaf | CrossLane | IntegerOperator | FloatOperator | Conversion | Compound | Generated | 'select' | 'rarely';

/** The value can differ between lanes. */
export const VARYING = 1;

/** The value needs a ballot, and so is not known until every lane has been through the code before it. */
export const AFTER_BALLOT = 2;

export interface Node {
  readonly operator: Operator;
  readonly operands: readonly Node[];
  readonly immediate: number;
  readonly double: boolean;
  readonly traits: number;
}

export const EVALUATE = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: Math.imul,
  mulHighUnsigned: (a, b) => Number((BigInt(a >>> 0) * BigInt(b >>> 0)) >> 32n),
  mulHighSigned: (a, b) => Number((BigInt(a) * BigInt(b)) >> 32n),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  not: (a) => ~a,
  shl: (a, b) => a << b,
  shr: (a, b) => a >>> b,
  sar: (a, b) => a >> b,
  minSigned: Math.min,
  maxSigned: Math.max,
  minUnsigned: (a, b) => Math.min(a >>> 0, b >>> 0),
  maxUnsigned: (a, b) => Math.max(a >>> 0, b >>> 0),
  leadingZeros: Math.clz32,
  trailingZeros: (a) => 32 - Math.clz32(~a & (a - 1)),
  countOnes: (a) => (a >>> 0).toString(2).replaceAll('0', '').length,
  eq: (a, b) => (a === b ? -1 : 0),
  ltSigned: (a, b) => (a < b ? -1 : 0),
  ltUnsigned: (a, b) => (a >>> 0 < b >>> 0 ? -1 : 0),
} satisfies Record<string, (a: number, b: number) => number>;

export const COMMUTATIVE: ReadonlySet<Operator> = new Set(['add', 'mul', 'and', 'or', 'xor', 'eq']);
export const BITWISE: ReadonlySet<Operator> = new Set(['and', 'or', 'xor', 'not']);
const INTEGERS: ReadonlySet<string> = new Set(Object.keys(EVALUATE));
const NO_OPERANDS: readonly Node[] = [];

export function leaf(operator: Leaf, immediate: number, double = false): Node {
  const traits = operator === 'vector' || operator === 'laneId' ? VARYING : 0;
  return { operator, operands: NO_OPERANDS, immediate, double, traits };
}

export function constant(value: number): Node {
  return leaf('constant', value | 0);
}

export function isConstant(node: Node): boolean {
  return node.operator === 'constant';
}

export function isInteger(operator: Operator): operator is IntegerOperator {
  return INTEGERS.has(operator);
}

function simplifyInteger(operator: IntegerOperator, a: Node, b: Node | undefined): Node | undefined {
  if (isConstant(a) && (!b || isConstant(b))) return constant(EVALUATE[operator](a.immediate, b?.immediate ?? 0));
  if (!b) return operator === 'not' && a.operator === 'not' ? a.operands[0] : undefined;
  if (isConstant(a) && COMMUTATIVE.has(operator)) return simplifyInteger(operator, b, a);
  const shifts = operator === 'shl' || operator === 'shr' || operator === 'sar';
  if (shifts && isConstant(a) && a.immediate === 0) return a;
  if (a === b && (operator === 'and' || operator === 'or')) return a;
  if (a === b && operator === 'ltUnsigned') return constant(0);
  if (!isConstant(b)) return undefined;
  if (shifts) return (b.immediate & 31) === 0 ? a : undefined;
  if (b.immediate === 0) {
    if (operator === 'add' || operator === 'sub' || operator === 'or' || operator === 'xor') return a;
    if (operator === 'and' || operator === 'ltUnsigned' || operator.startsWith('mul')) return b;
  }
  if (b.immediate === -1 && operator === 'and') return a;
  if (b.immediate === -1 && operator === 'or') return b;
  return b.immediate === 1 && operator === 'mul' ? a : undefined;
}

/** A lane's bit of a mask that was just made from comparisons is known without waiting for the other lanes. */
function simplifyLaneBit(low: Node, high: Node, waveSize: number): Node | undefined {
  if (isConstant(low) && isConstant(high) && low.immediate === high.immediate) {
    return low.immediate === 0 || low.immediate === -1 ? low : undefined;
  }
  if (low.operator !== high.operator || !((low.traits | high.traits) & AFTER_BALLOT)) return undefined;
  if (low.operator === 'ballot') {
    const inOrder = low.immediate === 0 && high.immediate === waveSize / 32 - 1;
    return inOrder && low.operands[0] === high.operands[0] ? low.operands[0] : undefined;
  }
  if (!BITWISE.has(low.operator)) return undefined;
  return make(
    low.operator,
    low.operands.map((operand, index) => make('laneBit', [operand, high.operands[index]], waveSize)),
  );
}

/** Returns an operand or a constant that the operation comes to, if it plainly does. */
export function simplify(operator: Operator, operands: readonly Node[], immediate: number): Node | undefined {
  const { 0: a, 1: b, 2: c } = operands;
  switch (operator) {
    case 'select':
    case 'rarely':
      if (isConstant(a)) return a.immediate === 0 ? c : b;
      return b === c ? b : undefined;
    case 'laneBit':
      return simplifyLaneBit(a, b, immediate);
    case 'lowWord':
      return a.operator === 'fromWords' ? a.operands[0] : undefined;
    case 'highWord':
      return a.operator === 'fromWords' ? a.operands[1] : undefined;
    case 'fromWords': {
      const oneDouble = a.operator === 'lowWord' && b.operator === 'highWord' && a.operands[0] === b.operands[0];
      return oneDouble ? a.operands[0] : undefined;
    }
    default:
      return isInteger(operator) ? simplifyInteger(operator, a, b) : undefined;
  }
}

export function traitsOf(operator: Operator, operands: readonly Node[]): number {
  let traits = 0;
  for (const operand of operands) traits |= operand.traits;
  if (operator === 'ballot') return traits & AFTER_BALLOT ? AFTER_BALLOT | VARYING : AFTER_BALLOT;
  return operator === 'gather' || operator === 'gatherForQuad' || operator === 'laneBit' ? traits | VARYING : traits;
}

export function make(operator: Operator, operands: readonly Node[], immediate = 0, double = false): Node {
  return (
    simplify(operator, operands, immediate) ?? {
      operator,
      operands,
      immediate,
      double,
      traits: traitsOf(operator, operands),
    }
  );
}
