// For each export of src/isa/semantics/errata.ts, cases on which the manuals' pseudocode and the chips disagree.
import { type Case, check, f16, f32, f64, inMode, packed, QUIET_NAN, vector } from '../case.ts';

/** `v_div_scale` of a numerator and then of a denominator, and the flag that both set. */
function scales(width: 32 | 64, fraction: number[], scaled: number[], flag: boolean): Case[] {
  const [bits, result, numerator, denominator] =
    width === 32 ? [f32, 'v0', 'v2', 'v3'] : [f64, 'v[0:1]', 'v[2:3]', 'v[4:5]'];
  const invalid = width === 32 ? 0xffc0_0000 : 0xfff8n << 48n;
  return [numerator, denominator].map((value, position) =>
    check(
      `v_div_scale_f${width} ${result}, vcc, ${value}, ${denominator}, ${numerator}`,
      { v2: fraction.map(bits), vcc: !flag },
      { v0: Number.isNaN(scaled[position]) ? invalid : bits(scaled[position]), vcc: flag },
    ),
  );
}

const NANS = [Number.NaN, Number.NaN];

/** 5 * 0.25 plus an addend on each side of 2, with the flag set in the odd lanes. */
function rescales(text: string, bits, scale: number): Case[] {
  return [
    [1.75, 3 / scale],
    [2, 3.25 * scale],
    [-2, -0.75 * scale],
  ].map(([addend, rescaled]) =>
    check(
      text,
      { v2: [5, 0.25, addend].map(bits), vcc: (lane) => lane % 2 === 1 },
      { v0: (lane) => bits(lane % 2 ? rescaled : 1.25 + addend) },
    ),
  );
}

export const ERRATA = {
  needsRescaling: [
    ...scales(32, [3, 0], NANS, true),
    ...scales(32, [0, 3], NANS, true),
    ...scales(32, [0, 0], NANS, false),
    ...scales(32, [2 ** -40, 0], NANS, false),
    ...scales(32, [2 ** -90, 2 ** 6], [2 ** -26, 2 ** 6], true),
    ...scales(32, [2 ** -90, 2 ** 5], [2 ** -90, 2 ** 5], false),
    ...scales(32, [2 ** 90, 2 ** -6], [2 ** 90, 2 ** 58], true),
    ...scales(64, [3, 0], NANS, true),
    ...scales(64, [2 ** -700, 2 ** 68], [2 ** -572, 2 ** 68], true),
    ...scales(64, [2 ** -700, 2 ** 67], [2 ** -700, 2 ** 67], false),
    ...scales(32, [3, 2 ** -130], NANS, true).map((each) => inMode(4, 0, each)),
  ],
  isHugeDenominator: [
    ...scales(32, [2 ** 100, 2 ** 126], [2 ** 36, 2 ** 62], false),
    ...scales(32, [2 ** 100, 2 ** 125], [2 ** 100, 2 ** 125], false),
    ...scales(64, [2 ** 1000, 2 ** 1022], [2 ** 872, 2 ** 894], false),
  ],
  isTinyNumerator: [
    ...scales(32, [2 ** -103, 2 ** -20], [2 ** -39, 2 ** 44], false),
    ...scales(32, [2 ** -102, 2 ** -20], [2 ** -102, 2 ** -20], false),
    ...scales(64, [2 ** -970, 2 ** -300], [2 ** -842, 2 ** -172], false),
    ...scales(64, [2 ** -969, 2 ** -300], [2 ** -969, 2 ** -300], false),
  ],
  hugeDenominatorFactor: [
    ...scales(32, [3, 2 ** 127], [3, 2 ** 63], true),
    ...scales(64, [3, 2 ** 1023], [3, 2 ** 895], true),
  ],
  rescalesUpwards: [
    ...rescales('v_div_fmas_f32 v0, v2, v3, v4', f32, 2 ** 64),
    ...rescales('v_div_fmas_f64 v[0:1], v[2:3], v[4:5], v[6:7]', f64, 2 ** 128),
  ],
  hasOverflowed: [
    vector('v_div_fixup_f32', [QUIET_NAN, f32(3), f32(5)], f32(Infinity)),
    vector('v_div_fixup_f32', [QUIET_NAN, f32(3), f32(-5)], f32(-Infinity)),
    inMode(0, 3, vector('v_div_fixup_f32', [f32(Infinity), f32(3), f32(-5)], 0xff7f_ffff)),
    check(
      'v_div_fixup_f64 v[0:1], v[2:3], v[4:5], v[6:7]',
      { v2: [Number.NaN, -3, 5].map(f64) },
      { v0: f64(-Infinity) },
    ),
    check('v_div_fixup_f16 v0, v1, v2, v3', { v0: [0, 0x7e00, f16(3), f16(5)] }, { v0: packed(0x7c00, 0) }),
  ],
};
