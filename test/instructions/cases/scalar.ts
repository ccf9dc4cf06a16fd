import { check, f16, f32, halves, WAVE32, WAVE64 } from '../case.ts';

/** `name s4, s6, s8`, each a pair where its value is a bigint. */
function scalar(name, sources, result, scc?, sccBefore = scc === undefined ? true : !scc) {
  const operand = (value, first) => (typeof value === 'bigint' ? `s[${first}:${first + 1}]` : `s${first}`);
  const operands = [result, ...sources].map((value, index) => operand(value, 4 + 2 * index));
  const given = Object.fromEntries(sources.map((value, index) => [`s${6 + 2 * index}`, value]));
  return check(`${name} ${operands.join(', ')}`, { ...given, scc: sccBefore }, { s4: result, scc: scc ?? sccBefore });
}

const EXEC_OPERATIONS = {
  and: (source, exec) => source && exec,
  or: (source, exec) => source || exec,
  xor: (source, exec) => source !== exec,
  nand: (source, exec) => !(source && exec),
  nor: (source, exec) => !(source || exec),
  xnor: (source, exec) => source === exec,
  andn1: (source, exec) => !source && exec,
  andn2: (source, exec) => source && !exec,
  orn1: (source, exec) => !source || exec,
  orn2: (source, exec) => source || !exec,
};

const odd = (lane) => lane % 2 === 1;
const third = (lane) => lane % 3 === 0;

const execCases = Object.entries(EXEC_OPERATIONS).flatMap(([name, operation]) => {
  const [given, exec] = [{ vcc: odd, exec: third }, (lane) => operation(odd(lane), third(lane))];
  return Object.entries({ 32: WAVE32, 64: WAVE64 }).flatMap(([size, only]) => [
    check(`s_${name}_saveexec_b${size} vcc, vcc`, given, { exec, vcc: third, scc: true }, only),
    ...(name.startsWith('andn') ? [check(`s_${name}_wrexec_b${size} vcc, vcc`, given, { exec, vcc: exec }, only)] : []),
  ]);
});

export const SCALAR = [
  scalar('s_add_i32', [0x7fffffff, 1], 0x80000000, true),
  scalar('s_add_i32', [-1, 1], 0, false),
  scalar('s_sub_i32', [0x80000000, 1], 0x7fffffff, true),
  scalar('s_addc_u32', [5, -1], 5, true, true),
  scalar('s_subb_u32', [5, 5], -1, true, true),
  scalar('s_subb_u32', [5, -1], 5, true, true),
  scalar('s_absdiff_i32', [0x80000000, 1], 0x7fffffff, true),
  scalar('s_absdiff_i32', [2, 9], 7, true),
  scalar('s_abs_i32', [0x80000000], 0x80000000, true),
  scalar('s_min_i32', [-1, 1], -1, true),
  scalar('s_min_u32', [3, 3], 3, false),
  scalar('s_max_u32', [1, -1], -1, false),
  scalar('s_lshl1_add_u32', [3, 4], 10, false),
  scalar('s_lshl4_add_u32', [0x1000_0001, 1], 17, true),
  scalar('s_mul_hi_i32', [-2, 0x7fffffff], -1),
  scalar('s_bfm_b32', [4, 40], 0xf00),
  scalar('s_bfm_b64', [36, 8], 0xfff_ffff_ff00n),
  scalar('s_bfe_i32', [0xa00, 0x4_0008], -6, true),
  scalar('s_bfe_u32', [-1, 4], 0, false),
  scalar('s_bfe_u32', [0x8765_4321, 0x20_0000], 0x8765_4321, true),
  scalar('s_bfe_i64', [0x9_0000_0000n, 0x8_001c], -0x70n, true),
  scalar('s_bfe_u64', [-1n, 0x28_0004], 0xff_ffff_ffffn, true),
  scalar('s_ashr_i64', [-(2n ** 40n), 68], -(2n ** 36n), true),
  scalar('s_nand_b32', [-1, -1], 0, false),
  scalar('s_nor_b64', [1n, 2n], -4n, true),
  scalar('s_xnor_b32', [0xff, 0xf0], ~0xf, true),
  scalar('s_bcnt0_i32_b64', [0xffn], 56, true),
  scalar('s_ff0_i32_b32', [0x1f], 5),
  scalar('s_ff1_i32_b64', [0n], -1),
  scalar('s_flbit_i32_b64', [0x100n], 55),
  scalar('s_flbit_i32', [0xffff_3333], 16),
  scalar('s_flbit_i32', [-1], -1),
  scalar('s_flbit_i32_i64', [0xffn], 56),
  scalar('s_brev_b64', [6n], 0x6000_0000_0000_0000n),
  scalar('s_wqm_b32', [0x1020_0084], 0xf0f0_00ff, true),
  scalar('s_quadmask_b64', [0x1000_0000_0020_0084n], 0x8023n, true),
  scalar('s_bitreplicate_b64_b32', [0x8001_0005], 0xc000_0003_0000_0033n),
  scalar('s_pack_ll_b32_b16', [0x1111_2222, 0x3333_4444], 0x4444_2222),
  scalar('s_pack_lh_b32_b16', [0x1111_2222, 0x3333_4444], 0x3333_2222),
  scalar('s_pack_hl_b32_b16', [0x1111_2222, 0x3333_4444], 0x4444_1111),
  scalar('s_pack_hh_b32_b16', [0x1111_2222, 0x3333_4444], 0x3333_1111),
  scalar('s_add_nc_u64', [0xffff_ffffn, 1n], 0x1_0000_0000n),
  scalar('s_sub_nc_u64', [0n, 1n], -1n),
  scalar('s_mul_u64', [0x1_0000_0003n, -2n], -0x2_0000_0006n),
  scalar('s_sub_f32', [f32(1), f32(2.5)], f32(-1.5)),
  scalar('s_rndne_f32', [f32(2.5)], f32(2)),
  scalar('s_cvt_u32_f32', [f32(-3)], 0),
  scalar('s_cvt_hi_f32_f16', [halves(1, -2.5)], f32(-2.5)),
  scalar('s_cvt_pk_rtz_f16_f32', [f32(2051), f32(-1)], halves(2050, -1)),
  scalar('s_mul_f16', [f16(3), f16(0.5)], f16(1.5)),
  check('s_fmaak_f32 s4, s5, s6, 0x41200000', { s5: f32(2), s6: f32(3) }, { s4: f32(16) }),
  check('s_fmamk_f32 s4, s5, 0x41200000, s6', { s5: f32(2), s6: f32(3) }, { s4: f32(23) }),
  check('s_cmp_nge_f32 s4, s5', { s4: f32(Number.NaN), s5: 0 }, { scc: true }),

  check('s_bitset1_b64 s[4:5], 33', { s4: 1n }, { s4: 0x2_0000_0001n }),
  check('s_bitset0_b32 s4, 35', { s4: 0xff }, { s4: 0xf7 }),
  check('s_bitcmp1_b64 s[4:5], 40', { s4: 2n ** 40n }, { scc: true }),
  check('s_bitcmp0_b32 s4, 33', { s4: 2, scc: true }, { scc: false }),
  check('s_cmov_b32 s4, 7', { s4: 1, scc: false }, { s4: 1 }),
  check('s_cmov_b64 s[4:5], -7', { s4: 1n, scc: true }, { s4: -7n }),
  check('s_cmovk_i32 s4, 0x8000', { s4: 1, scc: true }, { s4: -0x8000 }),
  check('s_addk_i32 s4, 0xffff', { s4: 0x80000000 }, { s4: 0x7fffffff, scc: true }),
  check('s_mulk_i32 s4, 0xfffe', { s4: 21 }, { s4: -42 }),
  check('s_cmpk_eq_i32 s4, 0xffff', { s4: -1 }, { scc: true }),
  check('s_cmpk_eq_u32 s4, 0xffff', { s4: 0xffff }, { scc: true }),
  check('s_mov_b64 s[4:5], 1.0', {}, { s4: 0x3ff0_0000_0000_0000n }),
  check('s_mov_b32 s4, 0.15915494', {}, { s4: 0x3e22_f983 }),
  check('s_mov_b32 s4, src_scc', { scc: true }, { s4: 1 }),
  check('s_mov_b32 s4, src_vccz; s_mov_b32 s5, src_execz', { vcc: false }, { s4: [1, 0] }),
  check('s_movrels_b32 s4, s8', { m0: 2, s8: [1, 2, 3] }, { s4: 3 }),
  check('s_movreld_b64 s[8:9], s[4:5]', { m0: 2, s4: 5n, s8: [1, 2, 3, 4] }, { s8: [1, 2, 5, 0] }),
  check('s_setreg_imm32_b32 hwreg(1, 2, 2), 2; s_getreg_b32 s4, hwreg(1, 1, 7)', {}, { s4: 0b111_1100 }),
  ...execCases,
];
