import { check, f16, f32, GFX9, halves, OLD, packed, RDNA, vector } from '../case.ts';

const JUNK = 0x5555;
const low = (value) => packed(value, JUNK);
const keepingHigh = (value) => packed(value, OLD >>> 16);

/** These clear the high half of their result on gfx9, and keep it on RDNA. */
function clearingOnGfx9(name, sources, result) {
  return [
    vector(name, sources.map(low), result & 0xffff, GFX9),
    vector(name, sources.map(low), keepingHigh(result), RDNA),
  ];
}

/** Those that have `op_sel` on gfx9 keep it everywhere. */
const keeping = (name, sources, result) => vector(name, sources.map(low), keepingHigh(result));

const BYTES = 0x84c3_0201;
const sdwa = (selects, sources, result) => vector(`v_or_b32_sdwa ${selects}`, sources, result);

export const SUBWORD = [
  ...clearingOnGfx9('v_add_f16', [f16(1.5), f16(2)], f16(3.5)),
  ...clearingOnGfx9('v_subrev_f16', [f16(1.5), f16(2)], f16(0.5)),
  ...clearingOnGfx9('v_mul_f16', [3, f16(0.5)], 2),
  ...clearingOnGfx9('v_ldexp_f16', [f16(1.5), -3], f16(0.1875)),
  ...clearingOnGfx9('v_rcp_f16', [f16(4)], f16(0.25)),
  ...clearingOnGfx9('v_sqrt_f16', [f16(9)], f16(3)),
  ...clearingOnGfx9('v_exp_f16', [f16(16)], 0x7c00),
  ...clearingOnGfx9('v_fract_f16', [f16(-1.25)], f16(0.75)),
  ...clearingOnGfx9('v_rndne_f16', [f16(2.5)], f16(2)),
  ...clearingOnGfx9('v_frexp_mant_f16', [3], f16(0.75)),
  ...clearingOnGfx9('v_frexp_exp_i16_f16', [3], -22),
  ...clearingOnGfx9('v_cvt_f16_u16', [2051], f16(2052)),
  ...clearingOnGfx9('v_cvt_i16_f16', [f16(-40000)], -32768),
  ...clearingOnGfx9('v_mul_lo_u16', [300, 300], 90000),
  ...clearingOnGfx9('v_ashrrev_i16', [20, 0x8000], 0xf800),
  ...clearingOnGfx9('v_lshrrev_b16', [20, 0x8000], 0x0800),
  ...clearingOnGfx9('v_min_i16', [1, -1], -1),
  vector('v_add_u16 clamp', [low(0xfff0), low(0x20)], 0xffff),
  keeping('v_sub_nc_u16 clamp', [1, 2], 0),
  keeping('v_add_i16 clamp', [0x7ff0, 0x20], 0x7fff),
  keeping('v_sub_nc_i16 clamp', [0x8001, 2], 0x8000),
  keeping('v_mad_i16 clamp', [-300, 300, 1], 0x8000),
  keeping('v_fma_f16', [2, 3, 4].map(f16), f16(10)),
  keeping('v_med3_f16', [3, -1, 2].map(f16), f16(2)),
  keeping('v_max3_i16', [3, -1, 2], 3),
  keeping('v_med3_u16', [3, -1, 2], 3),
  keeping('v_div_fixup_f16', [7, -0, 1].map(f16), 0xfc00),
  keeping('v_xor_b16', [0xff, 0x0f], 0xf0),
  vector('v_fma_f16 op_sel:[1,0,1,1]', [halves(9, 2), halves(3, 9), halves(9, 4)], packed(OLD, f16(10))),
  vector('v_mad_u16 op_sel:[0,1,0,1]', [packed(2, 9), packed(9, 3), packed(4, 9)], packed(OLD, 10)),
  vector('v_mad_i32_i16 op_sel:[1,0,0,0]', [packed(9, -300), packed(300, 9), 1], -89999),
  vector('v_mad_u32_u16', [low(0xffff), low(2), 1], 0x1_ffff),
  vector('v_cvt_i32_i16', [low(-2)], -2),
  check('v_pack_b32_f16 v0, -v1, v2 op_sel:[1,0,0]', { v1: [halves(9, 2), halves(3, 9)] }, { v0: halves(-2, 3) }),
  check('v_sat_pk_u8_i16 v1, v1; v_and_b32 v0, 0xffff, v1', { v1: packed(-5, 300) }, { v0: 0xff00 }),
  check('v_mul_f16 v1, 0.15915494, v1; v_and_b32 v0, 0xffff, v1', { v1: f16(1) }, { v0: 0x3118 }),
  check('v_cmp_lt_f16 vcc, 2.0, v1', { v1: (lane) => low(f16(lane)) }, { vcc: (lane) => lane > 2 }),
  check('v_cmp_gt_i16 vcc, -2, v1', { v1: (lane) => low(lane - 9) }, { vcc: (lane) => lane < 7 }),
  check('v_cmp_class_f16 vcc, v1, v2', { v1: (lane) => [low(lane * 0x100), 0x80] }, { vcc: (l) => l > 0 && l < 4 }),
  // v_add_f16_e32 v0.h, v1.h, v2.l and v_mov_b16_e32 v0.l, v1.h, which clang 19 cannot assemble.
  check('.long 0x65000581', { v1: [halves(9, 2), halves(3, 9)] }, { v0: packed(OLD, f16(5)) }, /gfx1[12]/),
  check('.long 0x7e003981', { v1: packed(1, 2) }, { v0: keepingHigh(2) }, /gfx1[12]/),

  // Packed pairs.
  vector('v_pk_add_u16', [packed(0xffff, 1), packed(2, 3)], packed(1, 4)),
  vector('v_pk_add_i16 clamp', [packed(0x7fff, -0x8000), packed(2, -3)], packed(0x7fff, -0x8000)),
  vector('v_pk_sub_u16 clamp', [packed(1, 5), packed(2, 3)], packed(0, 2)),
  vector('v_pk_mad_u16 op_sel:[1,0,0] op_sel_hi:[0,1,0]', [packed(2, 3), packed(4, 5), packed(6, 7)], packed(18, 16)),
  vector('v_pk_mad_i16 clamp', [packed(300, -300), packed(300, 300), 0], packed(0x7fff, -0x8000)),
  vector('v_pk_ashrrev_i16', [packed(17, 4), packed(-8, 0x100)], packed(-4, 0x10)),
  vector('v_pk_lshlrev_b16', [packed(8, 1), packed(0x1ff, 1)], packed(0xff00, 2)),
  vector('v_pk_min_i16', [packed(-1, 1), packed(1, -2)], packed(-1, -2)),
  vector('v_pk_max_u16', [packed(-1, 1), packed(1, 2)], packed(-1, 2)),
  vector('v_pk_fma_f16 neg_lo:[1,0,0] neg_hi:[0,0,1]', [halves(2, 3), halves(4, 5), halves(6, 7)], halves(-2, 8)),
  vector('v_pk_mul_f16 clamp', [halves(2, -3), halves(4, 5)], halves(1, 0)),
  vector('v_pk_max_f16', [packed(0x7e00, f16(1)), halves(4, -5)], halves(4, 1)),
  check('v_pk_add_f16 v0, v1, 1.0 op_sel_hi:[1,0]', { v1: halves(2, 3) }, { v0: halves(3, 4) }),
  check('v_pk_add_f16 v0, v1, 1.0', { v1: halves(2, 3) }, { v0: halves(3, 3) }),
  check('v_pk_add_u16 v0, v1, -2', { v1: packed(10, 10) }, { v0: packed(8, 9) }),
  check('v_pk_add_u16 v0, v1, 0x20001', { v1: packed(10, 10) }, { v0: packed(11, 12) }),
  check('v_pk_fmac_f16 v0, v1, v2', { v0: [halves(6, 7), halves(2, 3), halves(4, 5)] }, { v0: halves(14, 22) }),

  // SDWA.
  ...[1, 2, 0xc3, 0x84].map((byte, index) => sdwa(`src0_sel:BYTE_${index} src1_sel:DWORD`, [BYTES, 0], byte)),
  sdwa('src0_sel:DWORD src1_sel:WORD_1', [0, BYTES], 0x84c3),
  sdwa('dst_sel:BYTE_1 dst_unused:UNUSED_PAD', [0x1280, 1], 0x0000_8100),
  sdwa('dst_sel:BYTE_1 dst_unused:UNUSED_SEXT', [0x1280, 1], 0xffff_8100),
  sdwa('dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE', [0x1280, 1], 0xaa81_bbbb),
  sdwa('dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE', [0x7_1280, 1], 0x1281_bbbb),
  check(
    'v_mul_i32_i24_sdwa v0, sext(v1), sext(s4) src0_sel:BYTE_2 src1_sel:WORD_0',
    { v1: BYTES, s4: 0xfffe },
    { v0: 122 },
  ),
  check(
    'v_add_f16_sdwa v0, -v1, |v1| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_0',
    { v1: halves(-5, 2) },
    { v0: halves(0, 3) },
  ),
  check('v_cvt_f32_i32_sdwa v0, sext(v1) src0_sel:BYTE_3', { v1: BYTES }, { v0: f32(-124) }),
  vector('v_cvt_f32_f16_sdwa clamp src0_sel:WORD_1', [halves(0, 5)], f32(1)),
  check(
    'v_cmp_lt_i32_sdwa vcc, sext(v1), v1 src0_sel:BYTE_1 src1_sel:BYTE_0',
    { v1: (lane) => packed(3, 8 * lane, 0, 0) },
    { vcc: (lane) => lane % 32 === 0 || lane % 32 >= 16 },
  ),
];
