// The division helpers, one at a time. test/isa/division.test.ts has whole divisions.
import { check, f32, f64, inMode, QUIET_NAN, vector } from '../case.ts';

const ONE = f32(1);
const fixup = (sources, result) => vector('v_div_fixup_f32', sources.map(f32), f32(result));
const rescaled = (sources, v0) => check('v_div_fmas_f32 v0, v1, v2, v3', { v1: sources.map(f32), vcc: true }, { v0 });

export const DIVISION = [
  fixup([7, -0, 1], -Infinity),
  fixup([7, Infinity, -1], -0),
  fixup([7, -2, 1], -7),
  vector('v_div_fixup_f32', [ONE, 0, 0], 0xffc0_0000),
  vector('v_div_fixup_f32', [ONE, QUIET_NAN + 2, 0x7f80_0001], QUIET_NAN + 1),
  // The exponents alone tell an underflow.
  fixup([7, 2 ** 50, 2 ** -100], 7),
  fixup([7, -(2 ** 51), 2 ** -100], -0),
  inMode(0, 1, fixup([7, 2 ** 51, 2 ** -100], 2 ** -149)),
  inMode(4, 0, fixup([2 ** -140, -2, 1], -(2 ** -140))),

  // The sum lies just off halfway between two denormals, on each side.
  rescaled([2 ** -60, 2 ** -60, 2.5 * 2 ** -85], 3),
  rescaled([2 ** -60, -(2 ** -60), 3.5 * 2 ** -85], 3),
  rescaled([2.5 * 2 ** -40, 2 ** -45, 2 ** -120], 3),
  inMode(0, 1, rescaled([2 ** -60, 2 ** -60, 2 ** -84], 3)),
  // The product overflows only before it is scaled.
  rescaled([2 ** 100, 3 * 2 ** 40, 1], f32(3 * 2 ** 76)),
  check(
    'v_div_fmas_f64 v[0:1], v[2:3], v[4:5], v[6:7]',
    { v2: [2 ** -500, 2 ** -500, 2.5 * 2 ** -946].map(f64), vcc: true },
    { v0: 3n },
  ),
];
