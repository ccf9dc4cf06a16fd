/** Conversions to and from the small floats of the MX formats, whose block shares a power of two as its scale. */
import { type Float, single } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { vector } from '../ir/state.js';
import { fieldAt, packedFields } from './bits.js';
import type { FloatRange } from './exceptions.js';
import { bitsOf } from './factors.js';
import { fromHalf, HALF_RANGE, joinHalves, toHalf } from './half.js';
import { DESTINATION, type Meaning, type Meanings, type Operation } from './operation.js';
import { Precision } from './precision.js';
import {
  fromBrainFloat,
  fromSmallFloat,
  HALF_FORMAT,
  isSmallType,
  NAN_SCALE,
  nearestBrainFloat,
  randomBrainFloat,
  rangeOf,
  SCALE_BIAS,
  smallFormat,
  timesPowerOfTwo,
  toSmallFloat,
} from './small-floats.js';
import { dwordsOf, registerOf, Unsupported } from './sources.js';

const NAME = /^v_cvt_scalef32_(sr_)?(pk_|pk32_|2xpk16_)?([a-z]+\d+)_([a-z]+\d+)$/;
const SINGLE_RANGE = { minNormal: 2 ** -126, limit: 2 ** 128 };
const LARGEST_FLOAT = 2 ** 128 - 2 ** 104;

/** One step of the shift register that makes the seeds of stochastic rounding. */
function nextRandom(seed: Int): Int {
  return seed.shl(1).xor(seed.sar(31).and(197));
}

/** Reads the low bits. */
function decoded(op: Operation, type: string, bits: Int): Float {
  if (type === 'f16') return op.precision(16).decode(Long.unsigned(bits));
  if (!isSmallType(type)) return op.precision(32).decode(Long.unsigned(type === 'bf16' ? bits.shl(16) : bits));
  const format = smallFormat(type, op.context.target);
  const value = fromSmallFloat(bits, format);
  op.exceptions?.operand(value, rangeOf(format).minNormal);
  return value;
}

/** Rounds to nearest, or with a `seed` by chance. */
function encoded(op: Operation, type: string, value: Float, seed?: Int): Int {
  const { saturates } = op.precision(16).mode;
  const noted = (bits: Int, stored: Float, range: FloatRange): Int => {
    op.exceptions?.result(value, stored, range);
    return bits;
  };
  if (type === 'f32') return noted(value.top, value, SINGLE_RANGE);
  if (type === 'bf16') {
    const bits = seed ? randomBrainFloat(value, seed) : nearestBrainFloat(value);
    return noted(bits, fromBrainFloat(bits), SINGLE_RANGE);
  }
  if (!isSmallType(type) && !seed)
    return noted(toHalf(value, 'nearest', saturates), fromHalf(toHalf(value, 'nearest')), HALF_RANGE);
  const format = isSmallType(type) ? smallFormat(type, op.context.target) : HALF_FORMAT;
  const stored = fromSmallFloat(toSmallFloat(value, format, false, seed), format);
  return noted(toSmallFloat(value, format, saturates, seed), stored, rangeOf(format));
}

function withSignModifiers(op: Operation, source: number, value: Float): Float {
  const magnitude = op.has('abs', source) ? value.abs() : value;
  return op.has('neg', source) ? magnitude.neg() : magnitude;
}

/** Element `index` of a source that holds `count` of them. `op_sel` places those that fill only a byte or a half. */
function elementOf(op: Operation, source: number, type: string, index: number, count: number): Float {
  const operand = op.source(source);
  const [width, dwords] = [bitsOf(type), dwordsOf(operand)];
  if (count * width > 32 && operand.kind !== 'vector') throw new Unsupported();
  const words =
    dwords === 1
      ? [op.word(source, type === 'f16')]
      : Array.from({ length: dwords }, (_, word) => vector(registerOf(operand) + word));
  const first = count * width < 32 ? ((op.modifiers.opSel ?? 0) * count * width) & 31 : 0;
  const value = decoded(op, type, fieldAt(words, first + index * width, width));
  return isSmallType(type) ? value : withSignModifiers(op, source, value);
}

/** A result of a byte or a half goes where the top bits of `op_sel` say, and leaves the rest of its register. */
function setElements(op: Operation, type: string, elements: readonly Int[]): void {
  const words = packedFields(elements, bitsOf(type));
  const width = elements.length * bitsOf(type);
  if (width >= 32) op.setWords(words);
  else op.setWord(op.word(DESTINATION).withField((((op.modifiers.opSel ?? 0) >> 2) * 8) & -width, width, words[0]));
}

/** Only the exponent of the scale counts. A finite value stays finite here, so that the result can saturate. */
function scaledBy(value: Float, scale: Int, divides: boolean): Float {
  const exponent = scale.field(23, 8);
  const product = timesPowerOfTwo(value, divides ? int(SCALE_BIAS).sub(exponent) : exponent.sub(SCALE_BIAS));
  const overflows = product.isInfinite().and(value.isFinite());
  const bounded = divides ? overflows.select(single(LARGEST_FLOAT).withSign(value.top), product) : product;
  return exponent.eq(NAN_SCALE).select(single(Number.NaN).withSign(value.top), bounded);
}

export function scaledConversion(name: string): Meaning | undefined {
  const [, isRandom, packing, to, from] = NAME.exec(name) ?? [];
  if (!to) return undefined;
  const count = packing === 'pk_' ? 2 : packing ? 32 : 1;
  // Without a seed, floats come from two sources in turn.
  const sources = from === 'f32' && !isRandom ? 2 : 1;
  return (op) => {
    const scale = op.word(op.sourceCount - 1);
    let seed = isRandom ? op.word(1) : undefined;
    const elements = Array.from({ length: count }, (_, index) => {
      const value = elementOf(op, index % sources, from, Math.floor(index / sources), count / sources);
      const bits = encoded(op, to, scaledBy(value, scale, isSmallType(to)), seed);
      seed &&= nextRandom(seed);
      return bits;
    });
    setElements(op, to, elements);
  };
}

function randomlyRounded(type: string): Meaning {
  return (op) => setElements(op, type, [encoded(op, type, op.float(0, op.precision(32)), op.word(1))]);
}

function pairOf(convert: (op: Operation, value: Float) => Int): Meaning {
  return (op) => {
    const [low, high] = [0, 1].map((source) => convert(op, op.float(source, op.precision(32))));
    op.setWord(joinHalves(low, high));
  };
}

/** The conversions of 16-bit floats that came with the scaled ones. */
export const SHORT_CONVERSIONS: Meanings = {
  v_prng_b32: (op) => op.setWord(nextRandom(op.word(0))),
  v_cvt_sr_f16_f32: randomlyRounded('f16'),
  v_cvt_sr_bf16_f32: randomlyRounded('bf16'),
  v_cvt_pk_bf16_f32: pairOf((op, value) => encoded(op, 'bf16', op.withOutputModifiers(value, op.precision(32)))),
  v_cvt_pk_f16_f32: pairOf((op, value) => {
    const precision = new Precision(16, { ...op.precision(16).mode, rounding: 'nearest' }, op.exceptions);
    return precision.encode(op.withOutputModifiers(value, precision)).low;
  }),
  v_cvt_f32_bf16: (op) => {
    const bits = op.source(0).kind === 'float' ? op.word(0).shr(16) : op.short(0);
    op.setFloat(withSignModifiers(op, 0, decoded(op, 'bf16', bits)), op.precision(32));
  },
};
