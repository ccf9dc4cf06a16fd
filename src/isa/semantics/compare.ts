/** Comparisons, in both units. */
import type { Float } from '../ir/float.js';
import { Bool, type Int, int } from '../ir/integer.js';
import type { Long } from '../ir/long.js';
import { Scalar } from '../registers.js';
import type { FloatWidth } from './mode.js';
import { DESTINATION, forEach, type Meanings, named, type Operation } from './operation.js';
import { signedImmediate } from './scalar-alu.js';

interface Order {
  readonly less: Bool;
  readonly equal: Bool;
  readonly greater: Bool;
}

const INTEGER_CONDITIONS: Readonly<Record<string, (order: Order) => Bool>> = {
  f: () => Bool.of(false),
  lt: ({ less }) => less,
  eq: ({ equal }) => equal,
  le: ({ greater }) => greater.not(),
  gt: ({ greater }) => greater,
  'ne lg': ({ equal }) => equal.not(),
  ge: ({ less }) => less.not(),
  t: () => Bool.of(true),
};

/** Each of these has an opposite, which holds for NaN. */
const FLOAT_CONDITIONS: readonly [string, string, (a: Float, b: Float) => Bool][] = [
  ['f', 't tru', () => Bool.of(false)],
  ['lt', 'nlt', (a, b) => a.lt(b)],
  ['eq', 'neq', (a, b) => a.eq(b)],
  ['le', 'nle', (a, b) => a.le(b)],
  ['gt', 'ngt', (a, b) => a.gt(b)],
  ['lg', 'nlg', (a, b) => a.lt(b).or(a.gt(b))],
  ['ge', 'nge', (a, b) => a.ge(b)],
  ['o', 'u', (a, b) => a.eq(a).and(b.eq(b))],
];

function orderOf<T extends Int | Long>(a: T, b: T, signed: boolean): Order {
  // TypeScript cannot see that both have the same type.
  const [left, right] = [a, b] as [Int & Long, Int & Long];
  const lt = signed ? 'ltS' : 'ltU';
  return { less: left[lt](right), equal: left.eq(right), greater: right[lt](left) };
}

function integerOrder(op: Operation, signed: boolean, width: number): Order {
  const type = signed ? 'signed' : 'unsigned';
  if (width === 64) return orderOf(op.long(0, type), op.long(1, type), signed);
  return width === 32
    ? orderOf(op.word(0), op.word(1), signed)
    : orderOf(op.short(0, signed), op.short(1, signed), true);
}

function comparisons(conditions: string, type: string, test: (op: Operation) => Bool): Meanings {
  return {
    [named(`s_cmp_*_${type}`, conditions)]: (op) => op.setScc(test(op)),
    [named(`v_cmp_*_${type}`, conditions)]: (op) => op.setMask(test(op)),
    [named(`v_cmpx_*_${type}`, conditions)]: (op) => {
      const result = test(op);
      if (op.operands.sdst) op.setMask(result);
      op.setMask(result, Scalar.execLo);
    },
  };
}

function integerComparisons(signed: boolean): Meanings {
  const letter = signed ? 'i' : 'u';
  return forEach(Object.entries(INTEGER_CONDITIONS), ([conditions, holds]) => ({
    ...forEach([16, 32, 64], (width) =>
      comparisons(conditions, `${letter}${width}`, (op) => holds(integerOrder(op, signed, width))),
    ),
    [named(`s_cmpk_*_${letter}32`, conditions)]: (op) => {
      const immediate = signedImmediate(op) & (signed ? -1 : 0xffff);
      op.setScc(holds(orderOf(op.word(DESTINATION), int(immediate), signed)));
    },
  }));
}

/** The mask's bits are signalling NaN, quiet NaN, and then the classes from -infinity up to +infinity. */
function isInClass(op: Operation, width: FloatWidth): Bool {
  const precision = op.precision(width).keepingDenormals().quiet();
  const value = op.float(0, precision);
  const mask = width === 16 ? op.short(1) : op.word(1);
  const bit = (position: number): Int => int(1 << position);
  const bySign = (fromZero: number): Int => value.negative.select(bit(5 - fromZero), bit(6 + fromZero));
  const small = value.eq(0).select(bySign(0), bySign(1));
  const finite = value.abs().lt(precision.minNormal).select(small, bySign(2));
  const isQuiet = value.top.bit(value.format.fractionBitsInTop - 1);
  const notFinite = value.isNaN().select(isQuiet.select(bit(1), bit(0)), bySign(3));
  return value.isFinite().select(finite, notFinite).and(mask).ne(0);
}

function floatComparisons(width: FloatWidth): Meanings {
  return {
    ...forEach(FLOAT_CONDITIONS, ([condition, opposite, holds]) => {
      const test = (op: Operation): Bool => {
        const [a, b] = [0, 1].map((source) => op.float(source, op.precision(width)));
        // Here `clamp` asks for a comparison that signals on a quiet NaN too.
        if (op.clamps) op.exceptions?.raise('invalid', a.isNaN().or(b.isNaN()));
        return holds(a, b);
      };
      return {
        ...comparisons(condition, `f${width}`, test),
        ...comparisons(opposite, `f${width}`, (op) => test(op).not()),
      };
    }),
    ...comparisons('class', `f${width}`, (op) => isInClass(op, width)),
  };
}

export const COMPARISONS: Meanings = {
  ...forEach([true, false], integerComparisons),
  ...forEach<FloatWidth>([16, 32, 64], floatComparisons),
};
