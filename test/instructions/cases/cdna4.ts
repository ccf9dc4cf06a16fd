// What gfx950 adds. test/isa/mx.test.ts has its matrix products and scaled conversions.
import { bf16, type Case, check, f32, halves, inMode, OLD, packed, vector } from '../case.ts';

const ONLY = /gfx950/;
const inRow = (lane) => lane % 16;
const range = (length: number) => Array.from({ length }, (_, index) => index);

/** Packs elements of any width, the lowest first. */
function wordsOf(elements: number[], bits: number): number[] {
  const all = elements.reduceRight((sum, each) => (sum << BigInt(bits)) | BigInt(each % 2 ** bits), 0n);
  return range((elements.length * bits) / 32).map((word) => Number(BigInt.asUintN(32, all >> BigInt(32 * word))));
}

/** Each 16 lanes have a matrix of 16 columns in LDS, row after row, and each lane is to get its column. */
function transposes(name: string, registers: string, bits: number, perLane: number): Case {
  const at = (lane, row, column) => (lane >> 4) * 5 + row * 37 + column * 3 + ((row * column) >> 1);
  const stored = (lane) =>
    range(perLane)
      .map((n) => inRow(lane) * perLane + n)
      .map((n) => at(lane, n >> 4, n % 16));
  const column = (lane) => range(perLane).map((row) => at(lane, row, inRow(lane)));
  return check(
    `${name} ${registers}, v60`,
    { lds: (lane) => wordsOf(stored(lane), bits) },
    { v0: (lane) => wordsOf(column(lane), bits) },
    ONLY,
  );
}

const FOUR_WORDS = (lane) => range(4).map((word) => lane * 4 + word);
const TWO_ROWS = { v0: (lane) => lane, v1: (lane) => 100 + lane };
const swapped = (distance: number) => (lane) =>
  lane & distance ? [100 + lane - distance, 100 + lane] : [lane, lane + distance];

export const CDNA4: Case[] = [
  // With these sources, the result is the table itself.
  ...[...Array(256).keys()].map((table) =>
    vector(`v_bitop3_b32 bitop3:${table}`, [0xf0f0_f0f0, 0xcccc_cccc, 0xaaaa_aaaa], table * 0x0101_0101, ONLY),
  ),
  vector('v_bitop3_b16 bitop3:0x6c op_sel:[1,0,0,1]', [0xf0f0_0000, 0xcccc, 0xaaaa], packed(OLD, 0x6c6c), ONLY),
  vector('v_ashr_pk_i8_i32', [-4000, 100, 34], packed(0x1980, OLD >>> 16), ONLY),
  vector('v_ashr_pk_u8_i32 op_sel:[0,0,0,1]', [-4, 4000, 2], packed(OLD, 0xff00), ONLY),
  vector('v_prng_b32', [0x8000_0001], 2 ^ 197, ONLY),
  vector('v_cvt_f32_bf16', [packed(bf16(-1.5), 7)], f32(-1.5), ONLY),
  check('v_cvt_f32_bf16_sdwa v0, -v1 src0_sel:WORD_1', { v1: packed(7, bf16(3)) }, { v0: f32(-3) }, ONLY),
  vector('v_cvt_pk_bf16_f32', [0x3f80_8000, 0xbf81_8000], packed(0x3f80, 0xbf82), ONLY),
  inMode(2, 3, vector('v_cvt_pk_f16_f32', [f32(2 - 2 ** -12), f32(-0.5)], halves(2, -0.5), ONLY)),
  vector('v_cvt_sr_bf16_f32', [0x3f80_4000, 0xc000_0000], packed(0x3f81, OLD >>> 16), ONLY),
  vector('v_cvt_sr_bf16_f32', [0x3f80_4000, 0xbfff_ffff], packed(0x3f80, OLD >>> 16), ONLY),
  vector('v_cvt_sr_f16_f32 op_sel:[0,0,1]', [f32(1 + 2 ** -12), 0xc000_0000], packed(OLD, 0x3c01), ONLY),
  vector('v_dot2_f32_bf16', [packed(bf16(2), bf16(3)), packed(bf16(4), bf16(5)), f32(1)], f32(24), ONLY),
  vector('v_pk_maximum3_f16', [halves(1, 5), packed(0x7e00, 0), halves(3, 2)], packed(0x7e00, 0x4500), ONLY),

  check('v_permlane16_swap_b32 v0, v1', TWO_ROWS, { v0: swapped(16) }, ONLY),
  check('v_permlane32_swap_b32 v0, v1', TWO_ROWS, { v0: swapped(32) }, ONLY),
  check('v_permlane32_swap_b32 v0, v0', TWO_ROWS, { v0: (lane) => lane ^ 32 }, ONLY),
  check(
    'v_permlane32_swap_b32_e64 v0, v1 fi:1',
    { ...TWO_ROWS, exec: (lane) => lane < 32 },
    { v1: (lane) => swapped(32)(lane)[1] },
    ONLY,
  ),

  transposes('ds_read_b64_tr_b16', 'v[0:1]', 16, 4),
  transposes('ds_read_b64_tr_b8', 'v[0:1]', 8, 8),
  transposes('ds_read_b96_tr_b6', 'v[0:2]', 6, 16),
  transposes('ds_read_b64_tr_b4', 'v[0:1]', 4, 16),

  // The data goes to the last KiB of the 160.
  check(
    's_mov_b32 m0, 0x27c00; global_load_lds_dwordx4 v60, s[24:25]; v_add_u32 v4, 0x27c00, v60; ds_read_b128 v[0:3], v4',
    { global: FOUR_WORDS },
    { v0: FOUR_WORDS },
    ONLY,
  ),
  check(
    's_mov_b32 m0, 0; s_mov_b64 s[4:5], s[24:25]; s_mov_b32 s6, 1008; s_mov_b32 s7, RAW_BUFFER; buffer_load_dwordx3 v60, s[4:7], 0 offen lds',
    { global: FOUR_WORDS, lds: [9, 9, 9, 9] },
    { lds: (lane) => [...(lane < 63 ? FOUR_WORDS(lane).slice(0, 3) : [0, 0, 0]), 9] },
    ONLY,
  ),
];
