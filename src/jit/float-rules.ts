/** Rules that keep halves as floats, and doubles in one piece, from one instruction to the next. */
import { single } from '../isa/ir/float.js';
import { isConstant, type Operator, VARYING } from '../isa/ir/node.js';
import { type Builder, constantOf, lowBits } from './integer-rules.js';
import { INTEGER_OPCODES } from './lowering.js';
import type { Term } from './term.js';

const QUIET_BIT = 1 << 22;
const HALF_INFINITY = 0x7c00;

/** Whether an operand of these is a signalling NaN or a quiet one makes no difference. */
const QUIETS: ReadonlySet<Operator> = new Set(['fadd', 'fsub', 'fmul', 'fdiv', 'fma', 'feq', 'fne', 'flt', 'fle', 'toHalf']);

/** How far `wholeDouble` looks into its words. */
const DEPTH = 3;

function finiteHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 0x3ff];
  const magnitude = exponent === 0 ? fraction * 2 ** -24 : (0x400 + fraction) * 2 ** (exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

function simplifyFromHalf(build: Builder, word: Term, quiet: number): Term {
  const bits = lowBits(build, word, 0xffff);
  if (bits.operator === 'toHalf') return build.make('roundToHalf', bits.operands);
  const isNumber = isConstant(bits) && (bits.immediate & HALF_INFINITY) !== HALF_INFINITY;
  return isNumber ? build.constant(single(finiteHalf(bits.immediate)).node.immediate) : build.intern('fromHalf', [bits], quiet);
}

function quieted(build: Builder, term: Term): Term {
  return term.operator === 'fromHalf' ? build.intern('fromHalf', term.operands, 1) : term;
}

/** Finds `isNaN(half) ? half | QUIET_BIT : half`. */
function simplifyQuieting(build: Builder, [condition, then, half]: readonly Term[]): Term | undefined {
  if (half.operator !== 'fromHalf' && half.operator !== 'roundToHalf') return undefined;
  const quiet = quieted(build, half);
  const testsNaN = condition.operator === 'fne' && condition.operands.every((operand) => operand === quiet);
  return testsNaN && constantOf(then, 'or') === QUIET_BIT && then.operands[0] === half ? quiet : undefined;
}

/** Returns the double of two words, if it can be worked out from other doubles without taking those apart. */
function wholeDouble(build: Builder, low: Term, high: Term, depth: number): Term | undefined {
  if (low.operator === 'lowWord' && high.operator === 'highWord' && low.operands[0] === high.operands[0])
    return low.operands[0];
  if (depth === 0) return undefined;
  const { operator, operands } = high;
  const whole = (lows: readonly Term[], highs: readonly Term[]): (Term | undefined)[] =>
    lows.map((each, position) => wholeDouble(build, each, highs[position], depth - 1));
  if (operator === 'select') {
    const lows = low.operator === 'select' && low.operands[0] === operands[0] ? low.operands.slice(1) : [low, low];
    const found = whole(lows, operands.slice(1));
    if (!found[0] && !found[1]) return undefined;
    const branches = found.map((each, at) => each ?? build.intern('fromWords', [lows[at], operands[at + 1]], 0, true));
    return build.make('select', [operands[0], ...branches], 0, true);
  }
  if (operator !== 'and' && operator !== 'or' && operator !== 'xor') return undefined;
  const lows = low.operator === operator ? low.operands : [low, build.constant(operator === 'and' ? -1 : 0)];
  const [first, found] = whole(lows, operands);
  const isUniform = !((lows[1].traits | operands[1].traits) & VARYING);
  if (!first || !(found || isUniform)) return undefined;
  const second = found ?? build.intern('fromWords', [lows[1], operands[1]], 0, true);
  return build.intern('simd', [first, second], INTEGER_OPCODES[operator], true);
}

export function simplifyFloat(build: Builder, operator: Operator, operands: readonly Term[], immediate: number, double: boolean): Term | undefined {
  const { 0: a, 1: b } = operands;
  if (operator === 'fromHalf') return simplifyFromHalf(build, a, immediate);
  if (operator === 'fromWords') return wholeDouble(build, a, b, DEPTH);
  if (operator === 'select') return simplifyQuieting(build, operands);
  if (operator === 'fromUnsigned' && a.ones >= 0) return build.make('fromSigned', operands, 0, double);
  if (operator === 'toHalf' && a.operator === 'roundToHalf') return build.make('toHalf', a.operands);
  if (!QUIETS.has(operator) || !operands.some((operand) => operand.operator === 'fromHalf')) return undefined;
  return build.intern(operator, operands.map((operand) => quieted(build, operand)), immediate, double);
}
