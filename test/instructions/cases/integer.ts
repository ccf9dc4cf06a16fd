import { check, GFX9, OLD, packed, vector } from '../case.ts';

const odd = (lane) => lane % 2 === 1;
const own = (lane) => lane;

export const INTEGER = [
  vector('v_perm_b32', [0x8877_6655, 0x4433_a211, 0x0700_0502], 0x8811_6633),
  vector('v_perm_b32', [0x8877_6655, 0x4433_a211, 0x0d0c_0908], 0xff00_00ff),
  vector('v_perm_b32', [0x8877_6655, 0x4433_a211, 0x0b0a_ff04], 0xff00_ff55),
  vector('v_alignbit_b32', [0x1234_5678, 0x9abc_def0, 36], 0x89ab_cdef),
  // v_alignbit_b32 v0, v1, v2, v3.h, which clang 19 cannot spell.
  check('.long 0xd6162000, 0x040e0501', { v1: 0x1234_5678, v2: 0, v3: 0x8_0004 }, { v0: 0x7800_0000 }, /gfx1[12]/),
  vector('v_alignbyte_b32', [0x1234_5678, 0x9abc_def0, 3], 0x3456_789a),
  vector('v_bfe_i32', [0xa00, 40, 36], -6),
  vector('v_bfe_i32', [-1, 3, 0], 0),
  vector('v_bfe_u32', [0xf000_0000, 28, 31], 0xf),
  vector('v_bfm_b32', [36, 8], 0xf00),
  vector('v_bcnt_u32_b32', [0xf0f, 100], 108),
  vector('v_ffbh_i32', [0xffff_3333], 16),
  vector('v_ffbh_i32', [0], -1),
  vector('v_ffbh_u32', [0], -1),
  vector('v_ffbl_b32', [0], -1),
  vector('v_xad_u32', [0xff, 0x0f, 1], 0xf1),
  vector('v_xnor_b32', [0xff, 0x0f], ~0xf0),
  vector('v_add_lshl_u32', [1, 2, 36], 48),
  vector('v_med3_i32', [5, -7, 2], 2),
  vector('v_med3_u32', [5, -7, 2], 5),
  vector('v_maxmin_i32', [5, -7, 2], 2),
  vector('v_minmax_u32', [5, -7, 2], 5),
  vector('v_mul_i32_i24', [0x12ff_fffe, 0x3400_0003], -6),
  vector('v_mul_hi_i32_i24', [0x80_0000, 0x7f_ffff], -0x4000),
  vector('v_mul_hi_u32_u24', [-1, -1], 0xffff),
  vector('v_lerp_u8', [packed(1, 1, 255, 10), packed(2, 2, 255, 20), packed(0, 1, 1, 2)], packed(1, 2, 255, 15)),
  vector('v_sad_u8', [packed(1, 9, 200, 0), packed(4, 2, 0, 255), 1000], 1465),
  vector('v_sad_hi_u8', [packed(1, 9, 200, 0), packed(4, 2, 0, 255), 1000], packed(1000, 465)),
  vector('v_msad_u8', [packed(1, 9, 200, 0), packed(4, 2, 0, 255), 1000], 1265),
  vector('v_sad_u16', [packed(1, 60000), packed(4, 1), 10], 60012),
  vector('v_sad_u32', [3, 10, 100], 107),
  vector('v_cvt_pk_u16_u32', [70000, 5], packed(0xffff, 5)),
  vector('v_cvt_pk_i16_i32', [-70000, 40000], packed(0x8000, 0x7fff)),
  check(
    'v_qsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]',
    { v2: 0x0807_0605_0403_0201n, v4: packed(1, 2, 3, 0), v6: [packed(100, 200), packed(300, 400)] },
    { v0: [packed(104, 208), packed(312, 416)] },
  ),
  check(
    'v_mqsad_u32_u8 v[0:3], v[4:5], v6, v[8:11]',
    { v4: 0x0807_0605_0403_0201n, v6: packed(1, 2, 3, 0), v8: [100, 200, 300, 400] },
    { v0: [100, 203, 306, 409] },
  ),

  // Clamping saturates.
  vector('v_add_u32 clamp', [-2, 5], -1),
  vector('v_add_nc_u32 clamp', [-2, 5], -1),
  vector('v_sub_u32 clamp', [2, 5], 0),
  vector('v_subrev_nc_u32 clamp', [5, 2], 0),
  vector('v_add_i32 clamp', [0x7fff_fff0, 100], 0x7fff_ffff),
  vector('v_sub_nc_i32 clamp', [0x8000_0001, 100], 0x8000_0000),
  vector('v_mad_u32_u24 clamp', [0xff_ffff, 0xff_ffff, 1], -1),
  vector('v_mad_i32_i24 clamp', [0x80_0000, 0x7f_ffff, 1], 0x8000_0000),

  // Dot products.
  vector('v_dot2_i32_i16', [packed(-2, 3), packed(100, 1000), 7], 2807),
  vector('v_dot2_u32_u16 clamp', [-1, -1, 7], -1),
  vector('v_dot4_i32_i8', [packed(-1, 2, -3, 4), packed(10, 20, 30, -40), 5], -215, /gfx9|gfx10/),
  vector('v_dot4_u32_u8', [packed(255, 2, 3, 4), packed(10, 20, 30, 40), 5], 2845),
  vector('v_dot4_i32_iu8 neg_lo:[1,0,0]', [packed(-1, 2, 0, 0), packed(200, 255, 0, 0), 5], 315),
  vector('v_dot8_i32_i4', [0x0000_f72f, 0x0000_8321, 1], 33, /gfx9|gfx10/),
  vector('v_dot8_u32_u4', [0xf000_f72f, 0x1000_8321, 1], 176),
  vector('v_dot8_i32_iu4 neg_lo:[0,1,0]', [0xf2, 0xff, 1], -16),
  check('v_dot4c_i32_i8 v0, v1, v2', { v0: 5, v1: packed(-1, 2, -3, 4), v2: packed(10, 20, 30, -40) }, { v0: -215 }),

  // Carries and masks. A lane that is off gives a zero bit.
  check('v_add_co_u32 v0, vcc, v1, v2', { v1: -9, v2: own, vcc: true, exec: odd }, { vcc: (l) => odd(l) && l >= 9 }),
  ...['v_subb_co_u32', 'v_sub_co_ci_u32'].map((name) =>
    check(`${name} v0, vcc, v1, v1, vcc`, { v1: -1, vcc: odd }, { v0: (lane) => -odd(lane), vcc: odd }),
  ),
  ...['v_subbrev_co_u32', 'v_subrev_co_ci_u32'].map((name) =>
    check(`${name} v0, vcc, 7, v1, vcc`, { v1: own, vcc: true }, { v0: (lane) => lane - 8, vcc: (lane) => lane < 8 }),
  ),
  check(
    'v_mad_u64_u32 v[0:1], vcc, v2, v3, v[4:5]',
    { v2: -1, v3: own, v4: -(2n ** 34n) },
    { v0: (lane) => 0xffff_ffffn * BigInt(lane) - 2n ** 34n, vcc: (lane) => lane > 4 },
  ),
  check('v_mad_i64_i32 v[0:1], vcc, v2, v3, -1', { v2: 0x8000_0000, v3: 3 }, { v0: -3n * 2n ** 31n - 1n }),
  check('v_lshl_add_u64 v[0:1], v[2:3], 4, v[4:5]', { v2: 0x1fff_ffffn, v4: 0x10n }, { v0: 0x2_0000_0000n }),
  check(
    'v_ashrrev_i64 v[0:1], v4, v[2:3]',
    { v2: -(2n ** 63n), v4: (l) => l + 64 },
    { v0: (l) => -(2n ** BigInt(63 - l)) },
  ),
  check(
    'v_cmpx_gt_u32 vcc, 9, v1',
    { v1: own, exec: odd },
    { exec: (l) => odd(l) && l < 9, vcc: (l) => odd(l) && l < 9 },
  ),
  check('v_cmpx_gt_u32 9, v1', { v1: own, exec: odd, vcc: true }, { exec: (l) => odd(l) && l < 9, vcc: true }, /gfx1/),
  check('v_cmp_t_u32 vcc, v1, v1', { exec: odd }, { vcc: odd }),
  check('v_cmp_f_i64 vcc, v[2:3], v[2:3]', { vcc: true }, { vcc: false }),
  check('v_cmp_lt_i64 vcc, -3, v[2:3]', { v2: (lane) => BigInt(lane - 9) }, { vcc: (lane) => lane > 6 }),

  // Swaps and indexed registers.
  check('v_swap_b32 v0, v1', { v1: 7, exec: odd }, { v0: (lane) => (odd(lane) ? [7, OLD] : [OLD, 7]) }),
  check('v_movrels_b32 v0, v1', { m0: 2, v1: [1, 2, 3] }, { v0: 3 }),
  check('v_movreld_b32 v1, 9', { m0: 2, v1: [1, 2, 3] }, { v1: [1, 2, 9] }),
  check('v_movrelsd_b32 v0, v1', { m0: 2, v1: [1, 2, 3] }, { v0: [OLD, 1, 3, 3] }),
  check('v_movrelsd_2_b32 v0, v1', { m0: packed(2, 1), v1: [1, 2, 3] }, { v0: [OLD, 3, 2, 3] }),
  check('v_swaprel_b32 v0, v1', { m0: packed(2, 1), v1: [1, 2, 3] }, { v0: [OLD, 3, 2, 1] }),
  ...Object.entries({ SRC0: [3, 1, 2, 3], DST: [OLD, 1, 1, 3] }).map(([mode, v0]) =>
    check(`s_set_gpr_idx_on 2, gpr_idx(${mode}); v_mov_b32 v0, v1; s_set_gpr_idx_off`, { v1: [1, 2, 3] }, { v0 }, GFX9),
  ),
  check('v_accvgpr_write_b32 a3, v1; v_accvgpr_mov_b32 a1, a3; v_accvgpr_read_b32 v0, a1', { v1: own }, { v0: own }),

  // Both halves of a pair read before either writes.
  check('v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0', { v1: 7 }, { v0: [7, OLD] }),
  check('v_dual_mov_b32 v1, 0x1234 :: v_dual_add_nc_u32 v0, 0x1234, v1', { v1: 1 }, { v0: [0x1235, 0x1234] }),
  check(
    'v_dual_cndmask_b32 v0, v1, v2 :: v_dual_lshlrev_b32 v1, 4, v0',
    { v0: [1, 2, 3], vcc: odd },
    { v0: (lane) => [odd(lane) ? 3 : 2, 16] },
  ),
  // A register that held a constant earlier in the block.
  check('v_mov_b32 v1, 5; ds_read_b32 v1, v60; v_xor_b32 v0, 1, v1', { lds: 8 }, { v0: 9 }),
  check('v_mov_b32 v2, 5; ds_read_b64 v[0:1], v60; v_xor_b32 v0, v1, v2', { lds: [0, 8] }, { v0: 13 }),
  check('v_mov_b32 v1, 5; ds_read_b64 v[0:1], v60; v_xor_b32 v0, 1, v1', { lds: [0, 8] }, { v0: 9 }),
  check(
    'v_mov_b32 v1, 5; ds_read_b32 v2, v60; s_mov_b32 exec_lo, -1; s_mov_b32 exec_hi, -1; v_xor_b32 v0, 1, v1',
    { v1: 8, exec: odd },
    { v0: (lane) => (odd(lane) ? 4 : 9) },
  ),
];
