// Which NaN comes out: the first among the operands, made quiet, or the negative one for an invalid operation.
import { check, f32, f64, inMode, packed, vector } from '../case.ts';

const [A, B, C, INVALID] = [0x7fc0_0001, 0xffc0_0002, 0x7fc0_0003, 0xffc0_0000];
const [SIGNALLING, QUIETED] = [0x7f80_0004, 0x7fc0_0004];
const [ONE, INF] = [f32(1), f32(Infinity)];

/** Factors, addend and result. Most lanes have no NaN, so that a wave meets its first one midway. */
const SUMS = [
  [A, B, C, A],
  [B, A, C, B],
  [A, SIGNALLING, ONE, A],
  [ONE, SIGNALLING, C, QUIETED],
  [ONE, ONE, C, C],
  [0, INF, C, INVALID],
  [ONE, INF, f32(-Infinity), INVALID],
];
const sumIn = (lane) =>
  lane > 9 && lane % 3 === 0 ? SUMS[(lane / 3) % SUMS.length] : [lane, 2, 1, 2 * lane + 1].map(f32);

/** The same bits, in the top of a double's fraction. */
function widened(bits: number): bigint {
  const value = new Float32Array(Uint32Array.of(bits).buffer)[0];
  return Number.isNaN(value)
    ? (BigInt(bits >>> 31) << 63n) | (0x7ffn << 52n) | (BigInt(bits & 0x7f_ffff) << 29n)
    : f64(value);
}

const inEachRounding = (each) => [0, 1, 2, 3].map((mode) => inMode(0, mode, each));

export const NANS = [
  ...['v_add_f32', 'v_sub_f32', 'v_mul_f32'].flatMap((name) => [
    ...inEachRounding(vector(name, [ONE, B], B)),
    vector(name, [A, B], A),
    vector(name, [B, SIGNALLING], B),
    vector(name, [SIGNALLING, B], QUIETED),
  ]),
  vector('v_sub_f32', [INF, INF], INVALID),
  vector('v_mul_f32', [0, INF], INVALID),
  vector('v_pk_add_f16', [packed(0x7e01, 0x7c00), packed(0xfe02, 0xfc00)], packed(0x7e01, 0xfe00)),

  ...inEachRounding(check('v_fma_f32 v0, v1, v2, v3', { v1: (l) => sumIn(l).slice(0, 3) }, { v0: (l) => sumIn(l)[3] })),
  // The result replaces a source, so no lane may be worked out twice.
  check(
    'v_fma_f32 v3, v1, v2, v3; v_cmp_u_f32 vcc, v3, v3',
    { v1: (l) => sumIn(l).slice(0, 3), exec: (l) => l !== 5 },
    { v3: (l) => sumIn(l)[l === 5 ? 2 : 3], vcc: (l) => l > 9 && l % 3 === 0 },
  ),
  // An accumulator's NaN is corrected afterwards: a later product wins, and a lane with no NaN keeps its sum.
  check(
    'v_fma_f32 v3, v1, v2, v3; v_fma_f32 v3, v4, v5, v3; v_fma_f32 v6, v1, v2, v6',
    {
      v1: (l) => [...sumIn(l).slice(0, 3), l % 4 ? 0 : B, ONE, sumIn(l)[2]],
      exec: (l) => l !== 12,
    },
    {
      v3: (l) => (l === 12 ? sumIn(l)[2] : l % 4 ? sumIn(l)[3] : B),
      v6: (l) => sumIn(l)[l === 12 ? 2 : 3],
    },
  ),
  // Only the last result is looked at for a NaN, and the first one's reaches it through a choice and a root.
  check(
    'v_fma_f32 v4, v1, v2, v3; v_rsq_f32 v4, v4; v_mov_b32 v5, 0; v_fma_f32 v4, v5, v4, 1.0',
    { v1: (l) => sumIn(l).slice(0, 3) },
    { v4: (l) => (l > 9 && l % 3 === 0 ? sumIn(l)[3] : ONE) },
  ),
  // A factor is overwritten, so nothing can be corrected afterwards.
  check('v_fma_f32 v1, v1, v2, v3', { v1: (l) => sumIn(l).slice(0, 3) }, { v1: (l) => sumIn(l)[3] }),
  // The bits of the NaN decide a comparison.
  check(
    'v_fma_f32 v0, v1, v2, v3; v_cmp_eq_u32 vcc, v0, v4',
    { v1: sumIn },
    { v0: (l) => sumIn(l)[3], vcc: () => true },
  ),
  check(
    'v_fma_f64 v[0:1], v[2:3], v[4:5], v[6:7]',
    { v2: (l) => sumIn(l).slice(0, 3).map(widened) },
    { v0: (l) => widened(sumIn(l)[3]) },
  ),
  check('v_fma_f32 v0, -s4, s4, 1.0', { s4: A }, { v0: A + 2 ** 31 }),
  // The loop runs for long enough that V8 optimises it.
  check(
    [
      's_mov_b32 s4, 200000; 1:; v_add_f32 v4, v1, v2; v_mul_f32 v5, v1, v2; v_fma_f32 v6, v1, v2, v3',
      'v_add_f32 v7, s5, v2; v_mul_f32_e64 v8, v2, s5; s_sub_u32 s4, s4, 1; s_cbranch_scc0 1b',
    ].join('; '),
    { v1: [A, B, C], s5: C },
    { v4: [A, A, A, C, B] },
    /gfx906/,
  ),

  ...'rcp rsq sqrt exp log sin cos fract floor'
    .split(' ')
    .flatMap((stem) => [vector(`v_${stem}_f32`, [SIGNALLING], QUIETED), vector(`v_${stem}_f32`, [B], B)]),
  ...['rsq', 'sqrt', 'log'].map((stem) => vector(`v_${stem}_f32`, [f32(-1)], INVALID)),
  ...['sin', 'cos'].map((stem) => vector(`v_${stem}_f32`, [INF], INVALID)),
  vector('v_cvt_f32_f16', [0xfc01], 0xffc0_2000),
];
