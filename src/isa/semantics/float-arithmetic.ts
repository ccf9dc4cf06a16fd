/** Float arithmetic. Each function is written once for all widths, and for the scalar, vector and packed forms. */
import type { Float } from '../ir/float.js';
import { int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { scaled, split } from './exponents.js';
import { maximum, median, minimum, type NaNRule } from './extremes.js';
import type { FloatWidth } from './mode.js';
import { DESTINATION, forEach, type Meaning, type Meanings, named, type Operation } from './operation.js';
import { packedFloat, setPackedFloats, wordOfPair } from './packed.js';
import type { Precision } from './precision.js';
import { bitsOfTwoOverPi, cosineOfTurns, exp2, log2, reciprocalRoot, sineOfTurns } from './transcendental.js';

type FloatFunction = (precision: Precision, a: Float, b: Float, c: Float) => Float;

/** The keys are the stems of their names. */
type FloatFunctions = Readonly<Record<string, FloatFunction>>;

const LOWEST_FLOAT = -(2 ** 128 - 2 ** 104);

/** No float has a denormal root or logarithm, so these results need no flushing. */
const NEVER_DENORMAL = /_(rsq|sqrt|log)_f32$/;

/** These add to what their destination holds. */
const ACCUMULATES = /_f?mac_/;

function extremes(ruleOf: (precision: Precision) => NaNRule, min: string, max: string, suffix = ''): FloatFunctions {
  const least: FloatFunction = (precision, a, b) => minimum(a, b, ruleOf(precision));
  const most: FloatFunction = (precision, a, b) => maximum(a, b, ruleOf(precision));
  const nested =
    (inner: FloatFunction, outer: FloatFunction): FloatFunction =>
    (precision, a, b, c) =>
      outer(precision, inner(precision, a, b, c), c, c);
  return {
    [min + suffix]: least,
    [max + suffix]: most,
    [`${min}3${suffix}`]: nested(least, least),
    [`${max}3${suffix}`]: nested(most, most),
    [min + max + suffix]: nested(least, most),
    [max + min + suffix]: nested(most, least),
  };
}

function ruleOfMode({ mode }: Precision): NaNRule {
  return mode.ieee ? 'ieee' : 'ignored';
}

function fractionalPart(precision: Precision, a: Float): Float {
  const belowOne = 1 - 2 ** -precision.significandBits;
  const rest = precision.add(a, a.floor().neg());
  return rest.gt(belowOne).select(a.like(belowOne), rest);
}

/** Zero times anything is zero. */
function legacyProduct(precision: Precision, a: Float, b: Float): Float {
  return a.eq(0).or(b.eq(0)).select(a.like(0), precision.mul(a, b));
}

/** For lighting: the lowest float, unless `b` is above it and `c` is positive. */
function litProduct(precision: Precision, a: Float, b: Float, c: Float): Float {
  return b
    .gt(LOWEST_FLOAT)
    .and(c.gt(0))
    .select(legacyProduct(precision, a, b), a.like(LOWEST_FLOAT));
}

const FUNCTIONS: FloatFunctions = {
  add: (precision, a, b) => precision.add(a, b),
  sub: (precision, a, b) => precision.sub(a, b),
  subrev: (precision, a, b) => precision.sub(b, a),
  mul: (precision, a, b) => precision.mul(a, b),
  'mul_legacy mul_dx9_zero': legacyProduct,
  mullit: litProduct,
  'fma fmac fmamk fmaak': (precision, a, b, c) => precision.fma(a, b, c),
  // For halves, "legacy" only says that the rest of the register is cleared.
  'fma_legacy fmac_legacy fma_dx9_zero fmac_dx9_zero': (precision, a, b, c) =>
    precision.width === 16
      ? precision.fma(a, b, c)
      : a
          .eq(0)
          .or(b.eq(0))
          .select(c, precision.fma(a, b, c)),
  trunc: (_, a) => a.trunc(),
  ceil: (_, a) => a.ceil(),
  floor: (_, a) => a.floor(),
  rndne: (_, a) => a.nearest(),
  fract: fractionalPart,
  frexp_mant: (_, a) => split(a).fraction,
  sin: (_, a) => sineOfTurns(a),
  cos: (_, a) => cosineOfTurns(a),
  ...extremes(ruleOfMode, 'min', 'max'),
  ...extremes(() => 'ignored', 'min', 'max', '_num'),
  ...extremes(() => 'spreads', 'minimum', 'maximum'),
  'med3 med3_num': (precision, a, b, c) => median(a, b, c, ruleOfMode(precision)),
};

const UNFUSED: FloatFunctions = {
  'mad mac madmk madak': (precision, a, b, c) => precision.add(precision.stored(precision.mul(a, b)), c),
  mad_legacy: (precision, a, b, c) => {
    // Zero times infinity is no error here, and the sum shows whether the product was rounded.
    const product = (precision.width === 16 ? precision : precision.quiet()).stored(precision.mul(a, b));
    return precision.add(precision.width === 16 ? product : a.eq(0).or(b.eq(0)).select(a.like(0), product), c);
  },
};

const APPROXIMATE: FloatFunctions = {
  rcp: (_, a) => a.like(1).div(a),
  rsq: (_, a) => reciprocalRoot(a),
  sqrt: (_, a) => a.sqrt(),
  'exp exp_legacy': (_, a) => exp2(a),
  'log log_legacy': (_, a) => log2(a),
};

function apply(op: Operation, compute: FloatFunction, precision: Precision, read: (source: number) => Float): Float {
  const [a, b, c] = Array.from({ length: op.sourceCount }, (_, source) => read(source));
  return compute(precision, a, b, ACCUMULATES.test(op.instruction.name) ? read(DESTINATION) : c);
}

function forms(functions: FloatFunctions, width: FloatWidth, flushes: boolean): Meanings {
  const precisionOf = (op: Operation): Precision => (flushes ? op.precision(width).flushing() : op.precision(width));
  return forEach(Object.entries(functions), ([stems, compute]) => ({
    [named(`v_*_f${width} s_*_f${width} v_s_*_f${width}`, stems)]: (op) => {
      const precision = precisionOf(op);
      op.setFloat(
        apply(op, compute, precision, (source) => op.float(source, precision)),
        precision,
        !NEVER_DENORMAL.test(op.instruction.name),
      );
    },
    [named(`v_pk_*_f${width}`, stems)]: (op) => {
      const precision = precisionOf(op);
      setPackedFloats(op, precision, (half) =>
        apply(op, compute, precision, (source) => packedFloat(op, source, half, precision)),
      );
    },
  }));
}

function ofWidth(width: FloatWidth): Meanings {
  return {
    ...forms(FUNCTIONS, width, false),
    ...forms(UNFUSED, width, true),
    ...forms(APPROXIMATE, width, width === 32),
    [`v_ldexp_f${width}`]: (op) => {
      const precision = op.precision(width);
      op.setFloat(scaled(op.float(0, precision), width === 16 ? op.short(1, true) : op.word(1), precision), precision);
    },
    [`v_frexp_exp_i${Math.min(width, 32)}_f${width}`]: (op) => {
      const { exponent } = split(op.float(0, op.precision(width)));
      if (width === 16) op.setShort(exponent);
      else op.setWord(exponent);
    },
  };
}

/** Each source is a float or a half, as `op_sel_hi` says, and `neg_hi` stands for `abs`. */
function mixedFma(op: Operation): Float {
  const [a, b, c] = [0, 1, 2].map((source) => {
    const isHalf = op.has('opSelHi', source);
    const value = op
      .precision(isHalf ? 16 : 32)
      .decode(Long.unsigned(isHalf ? op.short(source, false, true) : op.word(source)));
    const magnitude = op.has('negHi', source) ? value.abs() : value;
    return op.has('neg', source) ? magnitude.neg() : magnitude;
  });
  const sum = op.precision(32).fma(a, b, c);
  return op.clamps ? op.precision(32).clamp(sum) : sum;
}

function mixedIntoHalf(first: number): Meaning {
  return (op) => op.setWord(op.word(DESTINATION).withField(first, 16, op.precision(16).encode(mixedFma(op)).low));
}

/** A piece of 2/π, scaled to suit the angle that is about to be reduced with it. */
function pieceOfTwoOverPi(op: Operation): void {
  const precision = op.precision(64);
  const { exponent } = op.float(0, precision);
  const first = op.word(1).and(31).mul(53).add(exponent.sub(1077).maxS(0));
  const power = int(-53).sub(first).add(exponent.geS(1968).toMask().and(128));
  op.setFloat(scaled(bitsOfTwoOverPi(first), power, precision), precision);
}

/** Compilers divide integers with it, so that the hardware can tell their division by zero from that of floats. */
function reciprocalOfInteger(op: Operation): void {
  const precision = op.precision(32).flushing().quiet();
  const divisor = op.float(0, precision);
  op.exceptions?.raise('integerDivideByZero', divisor.eq(0));
  op.setFloat(divisor.like(1).div(divisor), precision);
}

export const FLOAT_ARITHMETIC: Meanings = {
  ...forEach<FloatWidth>([16, 32, 64], ofWidth),
  v_rcp_iflag_f32: reciprocalOfInteger,
  v_fma_mix_f32: (op) => op.setWord(op.precision(32).encode(mixedFma(op)).low),
  v_fma_mixlo_f16: mixedIntoHalf(0),
  v_fma_mixhi_f16: mixedIntoHalf(16),
  v_pk_mov_b32: (op) => op.setWords([0, 1].map((source) => wordOfPair(op, source, Number(op.has('opSel', source))))),
  v_trig_preop_f64: pieceOfTwoOverPi,
};
