import { check, f32, GFX9, OLD, WAVE64 } from '../case.ts';

const tag = (lane) => 100 + lane;
const odd = (lane) => lane % 2 === 1;
const inRow = (lane, column) => (column >= 0 && column < 16 ? (lane & ~15) + column : undefined);

/** `from` gives the lane that each lane reads. One that reads none ends with `otherwise`. */
function move(text, from, { otherwise = OLD, only = undefined, ...given } = {}) {
  const v0 = (lane, size) => (from(lane, size) === undefined ? otherwise : tag(from(lane, size)));
  return check(text, { v1: tag, ...given }, { v0 }, only);
}

const dpp = (control, from, options?) => move(`v_mov_b32_dpp v0, v1 ${control}`, from, options);
const swizzle = (pattern, from) => move(`ds_swizzle_b32 v0, v1 offset:${pattern}`, from);
const reversedRow = { s4: 0x0123_4567_89ab_cdefn };
const notFive = (lane) => lane !== 5;

export const CROSS_LANE = [
  dpp('quad_perm:[2,0,3,3]', (lane) => (lane & ~3) + [2, 0, 3, 3][lane % 4]),
  dpp('row_shl:3', (lane) => inRow(lane, (lane % 16) + 3)),
  dpp('row_shr:3', (lane) => inRow(lane, (lane % 16) - 3)),
  dpp('row_shr:3 bound_ctrl:1', (lane) => inRow(lane, (lane % 16) - 3), { otherwise: 0 }),
  dpp('row_ror:3', (lane) => inRow(lane, (lane + 13) % 16)),
  dpp('row_mirror', (lane) => lane ^ 15),
  dpp('row_half_mirror', (lane) => lane ^ 7),
  dpp('wave_shl:1', (lane) => (lane < 63 ? lane + 1 : undefined)),
  dpp('wave_shr:1', (lane) => (lane > 0 ? lane - 1 : undefined)),
  dpp('wave_rol:1', (lane) => (lane + 1) % 64),
  dpp('wave_ror:1', (lane) => (lane + 63) % 64),
  dpp('row_bcast:15 row_mask:0xa', (lane) => (lane & 16 ? (lane & ~15) - 1 : undefined)),
  dpp('row_bcast:31 row_mask:0xc', (lane) => (lane >= 32 ? 31 : undefined)),
  dpp('row_share:5', (lane) => inRow(lane, 5)),
  dpp('row_newbcast:5', (lane) => inRow(lane, 5)),
  dpp('row_xmask:6', (lane) => lane ^ 6),
  dpp('row_mirror row_mask:0x5 bank_mask:0x6 bound_ctrl:1', (lane) =>
    lane % 32 >= 4 && lane % 32 < 12 ? lane ^ 15 : undefined,
  ),
  dpp('dpp8:[7,0,1,1,4,2,6,3]', (lane) => (lane & ~7) + [7, 0, 1, 1, 4, 2, 6, 3][lane % 8]),

  // Lane 5 is off, and lane 10 or lane 2 would read it.
  dpp('row_mirror', (lane) => (lane === 5 || lane === 10 ? undefined : lane ^ 15), { exec: notFive }),
  dpp('row_mirror fi:1', (lane) => (lane === 5 ? undefined : lane ^ 15), { exec: notFive }),
  dpp('row_mirror bound_ctrl:1', (l) => (l === 5 || l === 10 ? undefined : l ^ 15), {
    exec: notFive,
    v0: (l) => (l === 5 ? 0 : OLD),
    otherwise: 0,
  }),
  dpp('dpp8:[7,6,5,4,3,2,1,0]', (l) => (l === 5 || l === 2 ? undefined : l ^ 7), {
    exec: notFive,
    v0: (l) => (l === 5 ? 0 : OLD),
    otherwise: 0,
  }),
  dpp('dpp8:[7,6,5,4,3,2,1,0] fi:1', (lane) => (lane === 5 ? undefined : lane ^ 7), { exec: notFive }),

  check('v_xor_b32_dpp v0, v0, v0 row_ror:1', { v0: tag }, { v0: (l) => tag(l) ^ tag(inRow(l, (l + 15) % 16)) }),
  check('v_sub_f32_dpp v0, -v1, |v2| row_mirror', { v1: (l) => [f32(l), f32(-1)] }, { v0: (l) => f32(-(l ^ 15) - 1) }),
  check('v_add3_u32_e64_dpp v0, v1, v1, 1 row_xmask:1', { v1: tag }, { v0: (lane) => tag(lane ^ 1) + tag(lane) + 1 }),
  check('v_cmp_lt_u32_dpp vcc, v1, v1 row_xmask:1', { v1: tag }, { vcc: odd }),
  check(
    'v_mov_b64_dpp v[0:1], v[2:3] row_newbcast:2',
    { v2: (l) => [l, -l] },
    { v0: (l) => [inRow(l, 2), -inRow(l, 2)] },
  ),

  move('v_permlane16_b32 v0, v1, s4, s5', (lane) => lane ^ 15, reversedRow),
  move('v_permlanex16_b32 v0, v1, s4, s5', (lane) => lane ^ 31, reversedRow),
  move('v_permlanex16_b32 v0, v1, s4, s5 op_sel:[1,0]', (l) => (odd(l) ? l ^ 31 : undefined), {
    ...reversedRow,
    exec: odd,
  }),
  move('v_permlane16_var_b32 v0, v1, v2', (lane) => inRow(lane, (lane * 3) % 16), { v2: (lane) => lane * 3 }),
  move('v_permlanex16_var_b32 v0, v1, v2', (lane) => inRow(lane ^ 16, (lane * 3) % 16), { v2: (lane) => lane * 3 }),
  move('v_permlane64_b32 v0, v1', (lane) => lane ^ 32, { only: WAVE64 }),

  swizzle('swizzle(QUAD_PERM,2,0,3,3)', (lane) => (lane & ~3) + [2, 0, 3, 3][lane % 4]),
  swizzle('swizzle(SWAP,16)', (lane) => lane ^ 16),
  swizzle('swizzle(BROADCAST,8,3)', (lane) => (lane & ~7) + 3),
  swizzle('swizzle(BITMASK_PERM,"01pip")', (lane) => ((lane & 0b100111) | 0b01000) ^ 0b00010),
  // Rotates each 32 lanes left by one.
  swizzle('0xc020', (lane) => (lane & 32) + ((lane + 1) % 32)),

  // RDNA before gfx12 permutes within each 32 lanes.
  ...[
    { span: 64, only: GFX9 },
    { span: 32, only: /gfx1[01]|wave32/ },
  ].flatMap(({ span, only }) => {
    const within = (lane, index) => lane - (lane % span) + (index % span);
    return [
      move('ds_bpermute_b32 v0, v2, v1 offset:8', (lane) => within(lane, lane * 5 + 2), { v2: (l) => l * 20, only }),
      move('ds_permute_b32 v0, v2, v1', (lane) => within(lane, lane + span - 3), { v2: (l) => 4 * (l + 3), only }),
    ];
  }),
  check('ds_bpermute_b32 v0, v2, v1', { v1: tag, v2: 0, exec: odd }, { v0: (lane) => (odd(lane) ? 0 : OLD) }),
  check(
    'ds_permute_b32 v0, v2, v1',
    { v1: tag, v2: 4, exec: (l) => l < 9 },
    { v0: (l) => (l === 1 ? tag(8) : l < 9 ? 0 : OLD) },
  ),

  check('v_readfirstlane_b32 s4, v1', { v1: tag, exec: (lane) => lane > 20 }, { s4: tag(21) }),
  check('v_readfirstlane_b32 s4, v1', { v1: tag, exec: false }, { s4: tag(0) }),
  check('v_readlane_b32 s4, v1, s5', { v1: tag, s5: 64 + 40, exec: false }, { s4: (_, size) => tag(40 % size) }),
  check('v_writelane_b32 v0, s4, m0', { s4: 7, m0: 64 + 5, exec: false }, { v0: (lane) => (lane === 5 ? 7 : OLD) }),
  check(
    'v_mbcnt_lo_u32_b32 v0, s4, 1; v_mbcnt_hi_u32_b32 v0, s4, v0',
    { s4: 0xaaaa_aaaa },
    { v0: (l) => 1 + (l >> 1) },
  ),
];
