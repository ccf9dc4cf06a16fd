/** Conversions between number types. */
import { Float, SINGLE } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { flushedHalf, fromHalf, HALF_RANGE, joinHalves, toHalf } from './half.js';
import type { FloatWidth } from './mode.js';
import { DESTINATION, forEach, type Meaning, type Meanings, named, type Operation } from './operation.js';
import { narrow } from './rounding.js';

function read(op: Operation, source: number, width: FloatWidth): Float {
  return op.float(source, op.precision(width));
}

function toFloat(width: FloatWidth, convert: (op: Operation) => Float): Meaning {
  return (op) => op.setFloat(convert(op), op.precision(width));
}

function quiet(value: Float): Float {
  return value.isNaN().select(value.quieted(), value);
}

function pair(convert: (op: Operation, source: number) => Int): Meaning {
  return (op) => op.setWord(joinHalves(convert(op, 0), convert(op, 1)));
}

/** The conversion is invalid unless the whole part of `value` fits. It is only inexact with `clamp`. */
function truncated(op: Operation, value: Float, signed: boolean, bits = 32): Int {
  const [lowest, end] = signed ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
  const whole = value.trunc();
  const fits = whole.ge(lowest).and(whole.lt(end));
  op.exceptions?.raise('invalid', fits.not());
  if (op.clamps) op.exceptions?.raise('inexact', fits.and(whole.ne(value)));
  return signed ? value.toSigned() : value.toUnsigned();
}

function withIntegers(signed: boolean): Meanings {
  const letter = signed ? 'i' : 'u';
  const saturated = (value: Int): Int => (signed ? value.clampS(-0x8000, 0x7fff) : value.minU(0xffff));
  const normalised = (value: Float): Int => {
    const full = signed ? 0x7fff : 0xffff;
    return value
      .widen()
      .mul(full)
      .nearest()
      .toSigned()
      .clampS(signed ? -full : 0, full);
  };
  return {
    ...forEach([32, 64] as const, (width) => ({
      [named(`*_cvt_f${width}_${letter}32`, 'v s')]: toFloat(width, (op) =>
        op.precision(width).fromInteger(op.word(0), signed),
      ),
      [named(`*_cvt_${letter}32_f${width}`, 'v s')]: (op) => op.setWord(truncated(op, read(op, 0, width), signed)),
    })),
    [`v_cvt_f16_${letter}16`]: toFloat(16, (op) => Float.fromSigned(op.short(0, signed), SINGLE)),
    [`v_cvt_${letter}16_f16`]: (op) => op.setShort(saturated(truncated(op, read(op, 0, 16), signed, 16))),
    [`v_cvt_norm_${letter}16_f16`]: (op) => op.setShort(normalised(read(op, 0, 16))),
    [`v_cvt_${letter}32_${letter}16`]: (op) => op.setWord(op.short(0, signed)),
    [`v_cvt_pk_${letter}16_${letter}32`]: pair((op, source) => saturated(op.word(source))),
    [`v_cvt_pk_${letter}16_f32`]: pair((op, source) => saturated(truncated(op, read(op, source, 32), signed, 16))),
    ...forEach([16, 32] as const, (width) => ({
      [named(`v_cvt_*_${letter}16_f${width}`, 'pknorm pk_norm')]: pair((op, source) =>
        normalised(read(op, source, width)),
      ),
    })),
  };
}

function insertByte(into: number): Meaning {
  return (op) => {
    const first = op.word(1).and(3).shl(3);
    const byte = read(op, 0, 32).nearest().toSigned().clampS(0, 255);
    op.setWord(op.word(into).and(int(0xff).shl(first).not()).or(byte.shl(first)));
  };
}

export const CONVERSIONS: Meanings = {
  ...forEach([true, false], withIntegers),
  'v_cvt_f16_f32 s_cvt_f16_f32': toFloat(16, (op) => read(op, 0, 32)),
  'v_cvt_f32_f16 s_cvt_f32_f16': toFloat(32, (op) => quiet(read(op, 0, 16))),
  s_cvt_hi_f32_f16: toFloat(32, (op) =>
    quiet(
      op
        .precision(16)
        .keepingDenormals()
        .decode(Long.unsigned(op.word(0).shr(16))),
    ),
  ),
  v_cvt_f64_f32: toFloat(64, (op) => read(op, 0, 32).widen()),
  v_cvt_f32_f64: toFloat(32, (op) => narrow(read(op, 0, 64), op.precision(32).mode.rounding)),
  'v_cvt_flr_i32_f32 v_cvt_floor_i32_f32': (op) => op.setWord(truncated(op, read(op, 0, 32).floor(), true)),
  'v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32': (op) =>
    op.setWord(truncated(op, read(op, 0, 32).widen().add(0.5).floor(), true)),
  v_cvt_off_f32_i4: toFloat(32, (op) => Float.fromSigned(op.word(0).signedField(0, 4), SINGLE).mul(1 / 16)),
  ...forEach([0, 1, 2, 3], (byte) => ({
    [`v_cvt_f32_ubyte${byte}`]: toFloat(32, (op) => Float.fromSigned(op.word(0).field(byte * 8, 8), SINGLE)),
  })),
  v_cvt_pk_u8_f32: insertByte(2),
  v_cvt_pkaccum_u8_f32: insertByte(DESTINATION),
  'v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32 s_cvt_pk_rtz_f16_f32': pair((op, source) => {
    const value = read(op, source, 32);
    const bits = toHalf(op.clamps ? op.precision(16).clamp(value) : value, 'zero');
    const stored = op.precision(16).mode.flushesResults ? flushedHalf(bits) : bits;
    op.exceptions?.result(value, fromHalf(stored), HALF_RANGE);
    return stored;
  }),
  v_pack_b32_f16: pair((op, source) => {
    const bits = op.floatBits(source, 16).low;
    return op.precision(16).mode.flushesOperands ? flushedHalf(bits) : bits;
  }),
};
