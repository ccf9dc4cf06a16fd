import { bf16, check, f16, f32, f64, halves, inMode, OLD, packed, QUIET_NAN, vector } from '../case.ts';

const [INF, MAX, SIGNALLING_NAN, MINUS_ZERO] = [f32(Infinity), 0x7f7f_ffff, 0x7f80_0001, 0x8000_0000];
const BEFORE_GFX12 = /gfx(9|10|11)/;

const single = (name, sources, result, only?) => vector(name, sources.map(f32), f32(result), only);

/** An operation whose exact result lies between two floats, under round to even, up, down and toward zero. */
function rounded(firstBit, text, given, results) {
  return results.map((v0, mode) => inMode(firstBit, mode, check(text, given, { v0 })));
}

const ONE = f32(1);
const [TINY, THIRD] = [f32(2 ** -30), 0x3eaa_aaab];
const CLASSES = [SIGNALLING_NAN, QUIET_NAN, f32(-Infinity), f32(-1), 0x8000_0001, MINUS_ZERO, 0, 1, ONE, INF];

/** Output modifiers need denormals flushed and, where it exists, IEEE mode off. */
const withOutputModifier = (each) => [
  inMode(4, 0, inMode(8, 1, { ...each, only: BEFORE_GFX12 })),
  inMode(4, 0, { ...each, only: /gfx12/ }),
];

export const FLOAT = [
  // Modifiers.
  check('v_fma_f32 v0, -|v1|, |v2|, -v3', { v1: [2, -3, 4].map(f32) }, { v0: f32(-10) }),
  check('v_add_f64 v[0:1], -|v[2:3]|, 0.5', { v2: f64(3) }, { v0: f64(-2.5) }),
  check('v_mul_f64 v[0:1], v[2:3], 0x40080000', { v2: f64(2) }, { v0: f64(6) }),
  check(
    'v_cndmask_b32_e64 v0, -v1, |v2|, vcc',
    { v1: [2, -3].map(f32), vcc: (l) => l > 4 },
    { v0: (l) => f32(l > 4 ? 3 : -2) },
  ),
  check(
    'v_mul_f32_e64 v0, v1, 0.5 clamp',
    { v1: (l) => f32(l - 2) },
    { v0: (l) => f32(Math.min(1, Math.max(0, l / 2 - 1))) },
  ),
  vector('v_add_f32_e64 clamp', [QUIET_NAN, ONE], 0),
  ...withOutputModifier(single('v_add_f32_e64 mul:4', [1, 2], 12)),
  ...withOutputModifier(single('v_mul_f32_e64 clamp div:2', [1.5, 1], 0.75)),

  // Minimum and maximum.
  ...['v_min_f32', 'v_minimum_f32'].map((name) => vector(name, [0, MINUS_ZERO], MINUS_ZERO)),
  ...['v_max_f32', 'v_maximum_f32'].map((name) => vector(name, [MINUS_ZERO, 0], 0)),
  vector('v_max_f32', [QUIET_NAN, ONE], ONE),
  vector('v_max_f32', [SIGNALLING_NAN, ONE], QUIET_NAN + 1, BEFORE_GFX12),
  vector('v_max_num_f32', [SIGNALLING_NAN, ONE], ONE),
  vector('v_minimum_f32', [ONE, QUIET_NAN], QUIET_NAN),
  single('v_med3_f32', [3, -1, 2], 2),
  single('v_med3_f32', [3, Number.NaN, 2], 2),
  single('v_minmax_f32', [3, -1, 2], 2),
  single('v_maxmin_f32', [3, -1, 5], 3),

  // Multiplication in its older forms.
  single('v_mul_legacy_f32', [0, Infinity], 0),
  single('v_mullit_f32', [2, -3, 0.5], -6),
  single('v_mullit_f32', [0, Infinity, 1], 0),
  ...[
    [2, 3, 0],
    [2, 3, Number.NaN],
    [2, -Infinity, 1],
    [2, Number.NaN, 1],
  ].map((sources) => vector('v_mullit_f32', sources.map(f32), MINUS_ZERO + MAX)),
  single('v_fma_legacy_f32', [Number.NaN, 0, 3], 3),
  single('v_fma_f32', [1 + 2 ** -12, 1 + 2 ** -12, -1], 2 ** -11 + 2 ** -24),
  single('v_mad_f32', [1 + 2 ** -12, 1 + 2 ** -12, -1], 2 ** -11),
  single('v_mad_f32', [2 ** -100, 2 ** -30, 0], 0),
  check('v_fmamk_f32 v0, v1, 0x41200000, v2', { v1: [2, 3].map(f32) }, { v0: f32(23) }),
  check('v_madak_f32 v0, v1, v2, 0x41200000', { v1: [2, 3].map(f32) }, { v0: f32(16) }),
  check(
    'v_dual_fmac_f32 v0, v1, v2 :: v_dual_subrev_f32 v1, v0, v3',
    { v0: [1, 2, 3, 9].map(f32) },
    { v0: [7, 8].map(f32) },
  ),

  // Parts of a number, and values that the approximate functions give exactly.
  single('v_fract_f32', [-1.25], 0.75),
  vector('v_fract_f32', [f32(-(2 ** -30))], ONE - 1),
  single('v_frexp_mant_f32', [-3 * 2 ** -140], -0.75),
  single('v_frexp_mant_f32', [Infinity], Infinity),
  vector('v_frexp_exp_i32_f32', [f32(3 * 2 ** -140)], -138),
  vector('v_frexp_exp_i32_f32', [0], 0),
  check('v_frexp_exp_i32_f64 v0, v[2:3]', { v2: 1n }, { v0: -1073 }),
  vector('v_ldexp_f32', [f32(1.5), -149], 2),
  vector('v_ldexp_f32', [1, 276], f32(2 ** 127)),
  vector('v_ldexp_f32', [ONE, 0x8000_0000], 0),
  check('v_ldexp_f64 v[0:1], v[2:3], v4', { v2: 1n, v4: 2097 }, { v0: f64(2 ** 1023) }),
  single('v_rcp_f32', [-0], -Infinity),
  single('v_rsq_f32', [0.25], 2),
  single('v_sqrt_f32', [-0], -0),
  single('v_exp_f32', [-Infinity], 0),
  single('v_log_f32', [8], 3),
  single('v_sin_f32', [0.25], 1),
  single('v_cos_f32', [0.5], -1),
  single('v_cubeid_f32', [1, -3, 2], 3),
  single('v_cubesc_f32', [3, 1, 2], -2),
  single('v_cubetc_f32', [1, -3, 2], -2),
  single('v_cubema_f32', [1, -3, 2], -6),
  check('v_cmp_class_f32 vcc, v1, v2', { v1: (l) => [CLASSES[l % 10], 1 << (l % 10)] }, { vcc: true }),
  check('v_cmp_class_f32 vcc, v1, v2', { v1: (l) => [CLASSES[l % 10], ~(1 << (l % 10))], vcc: true }, { vcc: false }),
  check('v_cmp_nlg_f32 vcc, 0, v1', { v1: (l) => CLASSES[l % 10] }, { vcc: (l) => [0, 1, 5, 6].includes(l % 10) }),

  // Conversions saturate, and turn NaN into zero.
  vector('v_cvt_i32_f32', [f32(3e9)], 0x7fff_ffff),
  vector('v_cvt_i32_f32', [QUIET_NAN], 0),
  vector('v_cvt_u32_f32', [f32(-1)], 0),
  check('v_cvt_u32_f64 v0, v[2:3]', { v2: f64(1e10) }, { v0: -1 }),
  vector('v_cvt_rpi_i32_f32', [f32(-2.5)], -2),
  vector('v_cvt_flr_i32_f32', [f32(-2.25)], -3),
  vector('v_cvt_off_f32_i4', [0x1d], f32(-0.1875)),
  vector('v_cvt_f32_ubyte2', [packed(1, 2, 200, 4)], f32(200)),
  vector('v_cvt_pk_u8_f32', [f32(300), 6, 0x1122_3344], 0x11ff_3344),
  vector('v_cvt_pkrtz_f16_f32', [f32(2051), f32(-1e6)], halves(2050, -65504)),
  vector('v_cvt_pkrtz_f16_f32 clamp', [f32(3), f32(-2)], halves(1, 0)),
  vector('v_cvt_pknorm_i16_f32', [f32(-2), f32(0.25)], packed(-32767, 8192)),
  vector('v_cvt_pknorm_u16_f32', [f32(2), f32(0.25)], packed(65535, 16384)),
  vector('v_cvt_pk_i16_f32', [f32(-1e6), f32(7.9)], packed(-32768, 7)),

  // gfx942's 8-bit floats have a bias one larger than gfx12's, which are OCP's.
  vector('v_cvt_f32_fp8', [0xbc], f32(-0.75), /gfx942/),
  vector('v_cvt_f32_fp8', [0xbc], f32(-1.5), /gfx12/),
  vector('v_cvt_f32_bf8', [0x01], f32(2 ** -17), /gfx942/),
  vector('v_cvt_f32_bf8', [0x7c], INF, /gfx12/),
  vector('v_cvt_f32_fp8_sdwa src0_sel:BYTE_2', [0x7f_0000], f32(240), /gfx942/),
  vector('v_cvt_f32_fp8_sdwa src0_sel:BYTE_2', [0x7e_0000], f32(448), /gfx950/),
  vector('v_cvt_f32_fp8_e64 byte_sel:2', [0x7e_0000], f32(448)),
  check('v_cvt_pk_f32_fp8 v[0:1], v2', { v2: 0x4001 }, { v0: [2 ** -9, 2].map(f32) }, /gfx12/),
  vector('v_cvt_pk_fp8_f32', [f32(1.0625), f32(-1.1875)], packed(0xc240, OLD >>> 16), /gfx942/),
  vector('v_cvt_pk_bf8_f32 op_sel:[0,0,1]', [f32(1.125), f32(-3)], packed(OLD, 0xc23c), /gfx12/),
  vector('v_dot4_f32_fp8_bf8', [packed(0x38, 0x40, 0, 0), packed(0x42, 0xbc, 0, 0), f32(10)], f32(11)),

  // Mixed and packed precision.
  vector('v_dot2_f32_f16', [halves(2, 3), halves(0.5, -4), ONE], f32(-10)),
  vector('v_dot2_f32_f16 neg_hi:[1,0,0]', [halves(2, 3), halves(0.5, -4), ONE], f32(14)),
  vector('v_dot2_f32_bf16', [packed(bf16(2), bf16(3)), packed(bf16(0.5), bf16(-4)), ONE], f32(-10)),
  vector('v_dot2_f16_f16', [halves(2, 3), halves(0.5, -4), f16(1)], packed(f16(-10), OLD >>> 16)),
  check('v_dot2c_f32_f16 v0, v1, v2', { v0: [ONE, halves(2, 3), halves(0.5, -4)] }, { v0: f32(-10) }),
  vector('v_fma_mix_f32 op_sel:[1,0,0] op_sel_hi:[1,0,1]', [halves(9, 2), f32(3), halves(4, 9)], f32(10)),
  check('v_fma_mix_f32 v0, -|v1|, v2, 1.0 op_sel_hi:[1,0,0]', { v1: [f16(-2), f32(3)] }, { v0: f32(-5) }),
  vector('v_fma_mixlo_f16', [2, 3, 4].map(f32), packed(f16(10), OLD >>> 16)),
  vector('v_fma_mixhi_f16 clamp', [2, 3, 4].map(f32), packed(OLD, f16(1))),
  ...Object.entries({
    'v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7]': [14, 22],
    'v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]': [12, -8],
    'v_pk_add_f32 v[0:1], v[2:3], 1.0 op_sel_hi:[1,0]': [3, 4],
    'v_pk_mov_b32 v[2:3], v[2:3], v[2:3] op_sel:[1,0]; v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[1,1]': [2, 5],
  }).map(([text, result]) => check(text, { v2: [2, 3, 4, 5, 6, 7].map(f32) }, { v0: result.map(f32) })),

  // Rounding modes.
  ...rounded(0, 'v_add_f32 v0, v1, v2', { v1: [ONE, TINY] }, [ONE, ONE + 1, ONE, ONE]),
  ...rounded(
    0,
    'v_sub_f32 v0, v2, v1',
    { v1: [ONE, TINY] },
    [0, -1, 0, -1].map((ulps) => f32(-1) + ulps),
  ),
  ...rounded(0, 'v_sub_f32 v0, v1, v1', { v1: ONE }, [0, 0, MINUS_ZERO, 0]),
  ...rounded(0, 'v_mul_f32 v0, v1, v2', { v1: [THIRD, f32(3)] }, [ONE, ONE + 1, ONE, ONE]),
  ...rounded(0, 'v_mul_f32 v0, v1, v1', { v1: MAX }, [INF, INF, MAX, MAX]),
  ...rounded(0, 'v_fma_f32 v0, -v1, v1, 1.0', { v1: f32(2 ** -70) }, [ONE, ONE, ONE - 1, ONE - 1]),
  ...rounded(
    0,
    'v_cvt_f32_u32 v0, v1',
    { v1: -1 },
    [0, 0, -1, -1].map((ulps) => f32(2 ** 32) + ulps),
  ),
  ...rounded(
    2,
    'v_add_f64 v[0:1], v[2:3], 1.0',
    { v2: f64(2 ** -80) },
    [0n, 1n, 0n, 0n].map((ulps) => f64(1) + ulps),
  ),
  ...rounded(
    2,
    'v_fma_f64 v[0:1], -v[2:3], v[2:3], 1.0',
    { v2: f64(2 ** -80) },
    [0n, 0n, 1n, 1n].map((ulps) => f64(1) - ulps),
  ),
  ...rounded(2, 'v_pk_add_f16 v0, v1, v2', { v1: [halves(2048, -2048), halves(0.5, -0.5)] }, [
    halves(2048, -2048),
    halves(2050, -2048),
    halves(2048, -2050),
    halves(2048, -2048),
  ]),
  check('s_round_mode 1; v_add_f32 v0, v1, v2', { v1: [ONE, TINY] }, { v0: ONE + 1 }),

  // Denormal modes: flush both, keep inputs, keep outputs, keep both.
  ...[0, 2 ** -100, 0, 2 ** -100].map((result, mode) =>
    inMode(4, mode, single('v_mul_f32', [2 ** -130, 2 ** 30], result)),
  ),
  ...[-0, -0, -(2 ** -130), -(2 ** -130)].map((result, mode) =>
    inMode(4, mode, single('v_mul_f32', [2 ** -100, -(2 ** -30)], result)),
  ),
  inMode(4, 0, check('v_cmp_eq_f32 vcc, 0, v1', { v1: 1 }, { vcc: true })),
  inMode(4, 0, vector('v_mov_b32', [1], 1)),
  inMode(6, 0, check('v_add_f64 v[0:1], v[2:3], v[2:3]', { v2: 1n }, { v0: 0n })),
  inMode(6, 0, vector('v_pk_add_f16', [packed(1, 2), packed(1, 2)], 0)),
  check('s_denorm_mode 12; v_add_f32 v0, v1, v1', { v1: 1 }, { v0: 0 }),
];
