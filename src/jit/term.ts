/** A node, with what is known of its value at translation time. */
import { EVALUATE, isConstant, isInteger, type Node, type Operator, traitsOf, VARYING } from '../isa/ir/node.js';
import { hasExpansion } from './expansions.js';

export interface Term extends Node {
  readonly operands: readonly Term[];
  /** The bits that may be set. */
  readonly ones: number;
  /** It is 0 or -1. */
  readonly isMask: boolean;
  /** If it only selects among constants, this says among how many. */
  readonly choices: number;
  /** Its value in each lane, if that depends on nothing else. */
  readonly lanes: Int32Array | undefined;
  /** It or an operand has a shorter form for the common case, or for four lanes at once. */
  readonly hasShortcut: boolean;
  /** If it is arithmetic on one other term and numbers alone, this is that term. All NaNs in it are then the same. */
  readonly origin: Term | undefined;
  /** Terms whose first operand that is no constant is this one. */
  users: Term[] | undefined;
}

export const TESTS: ReadonlySet<Operator> = new Set(['feq', 'fne', 'flt', 'fle', 'eq', 'ltSigned', 'ltUnsigned', 'laneBit']);
const KEEPS_MASKS: ReadonlySet<Operator> = new Set(['and', 'or', 'xor', 'not']);
const KEEPS_NANS: ReadonlySet<Operator> = new Set(['fadd', 'fsub', 'fmul', 'fdiv', 'fma']);

export function isTerm(node: Node): node is Term {
  return 'ones' in node;
}

/** The bits of all numbers up to `limit` that have the low zeros of `like`. */
function upTo(limit: number, like: number): number {
  const low = like | -like;
  return limit >= 2 ** 32 ? low : limit < 1 ? 0 : (-1 >>> Math.clz32(limit)) & low;
}

function onesOf(operator: Operator, { 0: a, 1: b, 2: c }: readonly Term[], immediate: number): number {
  switch (operator) {
    case 'constant':
      return immediate;
    case 'and':
      return a.ones & b.ones;
    case 'or':
    case 'xor':
    case 'minSigned':
    case 'maxSigned':
    case 'maxUnsigned':
      return a.ones | b.ones;
    case 'minUnsigned':
      return upTo(Math.min(a.ones >>> 0, b.ones >>> 0), 1);
    case 'select':
    case 'rarely':
      return b.ones | c.ones;
    case 'add':
      return upTo((a.ones >>> 0) + (b.ones >>> 0), a.ones | b.ones);
    case 'mul':
      return upTo((a.ones >>> 0) * (b.ones >>> 0), Math.imul(a.ones, b.ones));
    case 'mulHighUnsigned':
      return upTo(((a.ones >>> 0) * (b.ones >>> 0)) / 2 ** 32, 1);
    case 'shl':
      return isConstant(b) ? a.ones << b.immediate : a.ones | -a.ones;
    case 'shr':
      return isConstant(b) ? a.ones >>> b.immediate : upTo(a.ones >>> 0, 1);
    case 'sar':
      return isConstant(b) ? a.ones >> b.immediate : -1;
    case 'leadingZeros':
    case 'trailingZeros':
    case 'countOnes':
      return 63;
    case 'toHalf':
      return 0xffff;
    default:
      return -1;
  }
}

function isMask(operator: Operator, operands: readonly Term[], immediate: number): boolean {
  if (operator === 'constant') return immediate === 0 || immediate === -1;
  if (operator === 'select' || operator === 'rarely') return operands[1].isMask && operands[2].isMask;
  if (operator === 'sar') return isConstant(operands[1]) && (operands[1].immediate & 31) === 31;
  return TESTS.has(operator) || (KEEPS_MASKS.has(operator) && operands.every((operand) => operand.isMask));
}

function lanesOf(operator: Operator, operands: readonly Term[], waveSize: number): Int32Array | undefined {
  if (operator === 'laneId') return Int32Array.from({ length: waveSize }, (_, lane) => lane);
  const known = operands.find((operand) => operand.lanes)?.lanes;
  if (!known || !operands.every((operand) => operand.lanes || isConstant(operand))) return undefined;
  const at = (position: number, lane: number): number => operands[position]?.lanes?.[lane] ?? operands[position]?.immediate;
  if (operator === 'select' || operator === 'rarely') return known.map((_, lane) => at(at(0, lane) ? 1 : 2, lane));
  return isInteger(operator) ? known.map((_, lane) => EVALUATE[operator](at(0, lane), at(1, lane))) : undefined;
}

function isFiniteConstant(term: Term): boolean {
  const words = term.operator === 'fromWords' ? term.operands : [term];
  const exponent = term.double ? 0x7ff0_0000 : 0x7f80_0000;
  return words.every(isConstant) && (words[words.length - 1].immediate & exponent) !== exponent;
}

function originOf(operands: readonly Term[]): Term | undefined {
  const origins = operands.filter((operand) => !isFiniteConstant(operand)).map((operand) => operand.origin ?? operand);
  return origins.every((origin) => origin === origins[0]) ? origins[0] : undefined;
}

/** Returns whether a node is a fused multiply-add in which different NaNs can meet. */
export function choosesAmongNaNs(node: Node): boolean {
  return node.operator === 'fma' && !(isTerm(node) && node.origin);
}

export function newTerm(operator: Operator, operands: readonly Term[], immediate: number, double: boolean, waveSize: number): Term {
  const isPerLane = operator === 'vector' || operator === 'laneId' || operator === 'wordStarts';
  const traits = isPerLane ? VARYING : traitsOf(operator, operands);
  const varies = (traits & VARYING) !== 0;
  const lanes = varies ? lanesOf(operator, operands, waveSize) : undefined;
  const chooses = operator === 'select' && operands[1].choices > 0 && operands[2].choices > 0;
  return {
    operator,
    operands,
    immediate,
    double,
    traits,
    ones: lanes ? lanes.reduce((all, value) => all | value) : onesOf(operator, operands, immediate) | 0,
    isMask: isMask(operator, operands, immediate),
    choices: operator === 'constant' ? 1 : chooses ? operands[1].choices + operands[2].choices : 0,
    lanes,
    hasShortcut:
      varies && !lanes &&
      (operator === 'rarely' || hasExpansion(operator, operands) || operands.some((operand) => operand.hasShortcut)),
    origin: KEEPS_NANS.has(operator) ? originOf(operands) : undefined,
    users: undefined,
  };
}
