import { bf16, check, f32, f64, halves, OLD, packed } from '../case.ts';

const BEFORE_GFX11 = /gfx(9|10)/;
const pairOf = (value, first) => (typeof value === 'bigint' ? `v[${first}:${first + 1}]` : `v${first}`);

/** One LDS atomic, with and without the old value. `?` in the name stands for where `_rtn` goes. */
function lds(name, before, data, after, only?) {
  const operands = data.map((value, index) => pairOf(value, 2 + 2 * index)).join(', ');
  const given = { lds: before, ...Object.fromEntries(data.map((value, index) => [`v${2 + 2 * index}`, value])) };
  return [
    check(`ds_${name.replace('?', '')} v60, ${operands}`, given, { lds: after, v0: OLD }, only),
    check(
      `ds_${name.replace('?', '_rtn')} ${pairOf(before, 0)}, v60, ${operands}`,
      given,
      { lds: after, v0: before },
      only,
    ),
  ];
}

/** One global atomic that returns the old value, which each generation asks for in its own way. */
function global(name, before, data, after, only?) {
  const words = [data].flat().flatMap((value) => (typeof value === 'bigint' ? [0, 0] : [0])).length;
  const operands = `${pairOf(before, 0)}, v60, ${words > 1 ? `v[4:${3 + words}]` : 'v4'}, s[24:25]`;
  const text = `global_atomic_${name} ${operands} RETURN`;
  return check(text, { global: before, v4: data }, { global: after, v0: before }, only);
}

/** A raw buffer over the cells, of which only the first `bytes` are in range. */
function buffer(bytes, text, given, expected, only?) {
  const descriptor = `s_mov_b64 s[8:9], s[24:25]; s_mov_b32 s10, ${bytes}; s_mov_b32 s11, RAW_BUFFER`;
  return check(`${descriptor}; ${text}`, { s4: 0, ...given }, expected, only);
}

const cell = (lane) => [4 * lane, 4 * lane + 1, 4 * lane + 2, 4 * lane + 3];
const BYTES = 0x84c3_8281;

const LOADS = [
  ['sbyte', 'i8', -0x7e],
  ['ubyte_d16', 'u8_d16', packed(0x82, OLD >>> 16)],
  ['sbyte_d16', 'i8_d16', packed(0xff82, OLD >>> 16)],
  ['sbyte_d16_hi', 'i8_d16_hi', packed(OLD, 0xff82)],
  ['short_d16_hi', 'u16_d16_hi', packed(OLD, 0xc382)],
];

/** With SRAM ECC on, a load into half a register clears the other half, and so gfx9 is left out. */
const loads = LOADS.flatMap(([globalName, ldsName, v0]) => {
  const only = ldsName.includes('d16') ? /gfx1/ : undefined;
  return [
    check(`global_load_${globalName} v0, v60, s[24:25] offset:1`, { global: BYTES }, { v0 }, only),
    check(`ds_read_${ldsName} v0, v60 offset:1`, { lds: BYTES }, { v0 }, only),
  ];
});

export const MEMORY = [
  ...lds('rsub?_u32', 3, [10], 7),
  ...lds('sub?_u64', 2n ** 32n, [1n], 0xffff_ffffn),
  ...lds('inc?_u32', 5, [5], 0),
  ...lds('inc?_u64', 0xffff_ffffn, [-1n], 2n ** 32n),
  ...lds('dec?_u32', 0, [5], 5),
  ...lds('dec?_u32', 9, [5], 5),
  ...lds('min?_i64', 1n, [-1n], -1n),
  ...lds('mskor?_b32', 0xffff, [0xff0, 0x1_0050], 0x1_f05f),
  ...lds('add?_f32', f32(1.5), [f32(2)], f32(3.5)),
  ...lds('add?_f64', f64(1.5), [f64(2)], f64(3.5)),
  ...lds('min?_f32', f32(-1), [f32(-2)], f32(-2)),
  ...lds('max?_f64', f64(-2), [f64(-1)], f64(-1)),
  ...lds('pk_add?_f16', halves(1, 2), [halves(3, 4)], halves(4, 6)),
  ...lds('pk_add?_bf16', packed(bf16(1), bf16(2)), [packed(bf16(3), bf16(4))], packed(bf16(4), bf16(6))),
  ...lds('cond_sub?_u32', 3, [5], 3),
  ...lds('sub_clamp?_u32', 3, [5], 0),
  // gfx11 swapped the order of the two operands.
  ...lds('cmpst?_b32', 3, [3, 9], 9, BEFORE_GFX11),
  ...lds('cmpst?_f32', 0, [f32(-0), 9], 9, BEFORE_GFX11),
  ...lds('cmpstore?_b64', 3n, [9n, 3n], 9n),
  ...lds('cmpstore?_b32', 3, [3, 9], 3),
  check('ds_wrap_rtn_b32 v0, v60, v1, v2', { lds: (l) => l, v1: [4, 100] }, { lds: (l) => (l >= 4 ? l - 4 : l + 100) }),
  check(
    'ds_wrxchg2_rtn_b32 v[0:1], v60, v2, v3 offset0:2 offset1:1',
    { lds: [1, 2, 3], v2: [8, 9] },
    { v0: [3, 2], lds: [1, 9, 8] },
  ),
  check('ds_add_u32 v1, v2', { lds: 0, v1: [0, 2] }, { lds: (lane, size) => (lane === 0 ? 2 * size : 0) }),
  check('ds_read2st64_b32 v[0:1], v2 offset0:1 offset1:0', { lds: cell, v2: 4 }, { v0: [65, 1] }),
  check('ds_read2_b64 v[0:3], v60 offset0:1 offset1:0', { lds: [1, 2, 3, 4] }, { v0: [3, 4, 1, 2] }),
  check(
    'ds_write2st64_b64 v1, v[2:3], v[4:5] offset1:1; ds_read_b64 v[0:1], v1 offset:512',
    { v1: [8, 1, 2, 3, 4] },
    { v0: [3, 4] },
  ),
  check('ds_read_b96 v[0:2], v60', { lds: cell }, { v0: (lane) => cell(lane).slice(0, 3) }),
  check('ds_write_b8_d16_hi v60, v1 offset:1', { lds: 0, v1: BYTES }, { lds: 0xc300 }),
  check('ds_read_addtid_b32 v0 offset:4', { lds: cell, m0: 8 }, { v0: (lane) => lane + 3 }),
  check(
    'ds_append v0 offset:16',
    { lds: 7, m0: 0, exec: (l) => l < 5 },
    { v0: (l) => (l < 5 ? 7 : OLD), lds: (l) => (l === 1 ? 12 : 7) },
  ),

  global('inc', 5, 5, 0),
  global('dec_x2', 0n, 2n ** 40n, 2n ** 40n),
  global('sub_x2', 2n ** 32n, 1n, 0xffff_ffffn),
  global('smin', 1, -1, -1),
  global('umax_x2', 1n, -1n, -1n),
  global('swap_x2', 1n, -2n, -2n),
  global('cmpswap', 3, [9, 3], 9),
  global('cmpswap_x2', 3n, [9n, 2n ** 32n + 3n], 3n),
  global('csub', 3, 5, 0),
  global('cond_sub_u32', 7, 5, 2),
  global('add_f32', f32(1.5), f32(2), f32(3.5)),
  global('add_f64', f64(1.5), f64(2), f64(3.5)),
  global('fmin', f32(-1), f32(-2), f32(-2)),
  global('max_f64', f64(-2), f64(-1), f64(-1)),
  global('fmax_x2', f64(-2), f64(-1), f64(-1)),
  global('fcmpswap', 0, [9, f32(-0)], 9),
  global('pk_add_f16', halves(1, 2), halves(3, 4), halves(4, 6)),
  global('pk_add_bf16', packed(bf16(1), bf16(2)), packed(bf16(3), bf16(4)), packed(bf16(4), bf16(6))),
  check('flat_atomic_xor v0, v[62:63], v1 offset:4 RETURN', { global: [1, 6], v1: 3 }, { v0: 6, global: [1, 5] }),

  ...loads,
  check('global_store_short_d16_hi v[62:63], v1, off offset:2', { global: 1, v1: BYTES }, { global: 0x84c3_0001 }),
  check('global_load_dwordx3 v[0:2], v1, s[24:25] offset:-12', { global: cell, v1: 32 }, { v0: [5, 6, 7] }),
  check('global_load_dword_addtid v0, s[24:25] offset:8', { global: cell }, { v0: (lane) => lane + 2 }),
  check('s_load_dwordx4 s[4:7], s[24:25], s8 offset:16', { global: cell, s8: 8 }, { s4: [6, 7, 8, 9] }),
  check('s_load_b96 s[4:6], s[24:25], 4', { global: cell }, { s4: [1, 2, 3] }),
  check('s_load_i8 s4, s[24:25], 1', { global: BYTES }, { s4: -0x7e }),
  check('s_atomic_add s4, s[24:25], 0 glc', { global: 5, s4: 2 }, { s4: 5, global: (lane) => (lane ? 5 : 7) }),
  check('s_atomic_smin s4, s[24:25], 0', { global: 5, s4: -2 }, { s4: -2, global: (lane) => (lane ? 5 : -2) }),
  check(
    's_atomic_cmpswap_x2 s[4:7], s[24:25], 16 glc',
    { global: -5n, s4: [7n, -5n], exec: false },
    { s4: [-5n, -5n], global: (lane) => (lane === 1 ? 7n : -5n) },
  ),
  check(
    's_store_dwordx2 s[4:5], s[24:25], 16',
    { global: 1n, s4: -2n, exec: false },
    { global: (lane) => (lane === 1 ? -2n : 1n), exec: false },
  ),
  check(
    'global_load_block v[4:35], v60, s[24:25]',
    { global: cell, m0: 0b1010, v4: [OLD, OLD, OLD, OLD] },
    { v4: (lane) => [OLD, 4 * lane + 1, OLD, 4 * lane + 3] },
  ),
  check(
    'global_store_block v60, v[4:35], s[24:25]',
    { global: [9, 9, 9, 9], m0: 0b0101, v4: cell },
    { global: (lane) => [4 * lane, 9, 4 * lane + 2, 9] },
  ),

  // Past the end of a buffer, loads give zero and stores are dropped.
  buffer(
    160,
    'buffer_load_dword v0, v60, s[8:11], s4 offen offset:4',
    { global: cell },
    { v0: (l) => (l < 10 ? 4 * l + 1 : 0) },
  ),
  buffer(
    160,
    'buffer_store_dword v1, v60, s[8:11], s4 offen',
    { global: 1, v1: 2 },
    { global: (l) => (l < 10 ? 2 : 1) },
  ),
  buffer(1024, 'buffer_load_dwordx2 v[0:1], off, s[8:11], s4 offset:8', { global: cell, s4: 16 }, { v0: [6, 7] }),
  buffer(1024, 'buffer_atomic_add v0, v60, s[8:11], s4 offen RETURN', { global: 5, v0: 2 }, { v0: 5, global: 7 }),
  buffer(1024, 's_buffer_load_dwordx2 s[4:5], s[8:11], 8', { global: cell }, { s4: [2, 3] }),
];
