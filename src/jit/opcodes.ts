/** The WebAssembly instructions that we generate, under the specification's names. */

const SIMD = 0xfd_0000;
const ATOMIC = 0xfe_0000;

export const SELECT = 0x1b;
export const FENCE = ATOMIC | 0x03;

export const i32 = {
  load: 0x28, load8_s: 0x2c, load8_u: 0x2d, load16_s: 0x2e, load16_u: 0x2f, store: 0x36, store8: 0x3a, store16: 0x3b,
  eqz: 0x45, eq: 0x46, ne: 0x47, lt_s: 0x48, lt_u: 0x49, gt_s: 0x4a, gt_u: 0x4b, le_s: 0x4c, le_u: 0x4d, ge_u: 0x4f,
  clz: 0x67, ctz: 0x68, popcnt: 0x69, add: 0x6a, sub: 0x6b, mul: 0x6c, div_s: 0x6d,
  and: 0x71, or: 0x72, xor: 0x73, shl: 0x74, shr_s: 0x75, shr_u: 0x76, wrap_i64: 0xa7,
  atomic_add: ATOMIC | 0x1e, atomic_sub: ATOMIC | 0x25, atomic_xchg: ATOMIC | 0x41, atomic_cmpxchg: ATOMIC | 0x48,
} as const;

export const i64 = {
  load: 0x29, load32_u: 0x35, store: 0x37,
  load8_u: 0x31, load16_u: 0x33, store8: 0x3c, store16: 0x3d, store32: 0x3e,
  eqz: 0x50, eq: 0x51, ne: 0x52, lt_s: 0x53, lt_u: 0x54, gt_u: 0x56, le_s: 0x57, le_u: 0x58,
  clz: 0x79, ctz: 0x7a, popcnt: 0x7b, add: 0x7c, sub: 0x7d, mul: 0x7e,
  and: 0x83, or: 0x84, xor: 0x85, shl: 0x86, shr_u: 0x88, rotl: 0x89, rotr: 0x8a, extend_i32_s: 0xac, extend_i32_u: 0xad,
  atomic_add: ATOMIC | 0x1f, atomic_sub: ATOMIC | 0x26, atomic_xchg: ATOMIC | 0x42, atomic_cmpxchg: ATOMIC | 0x49,
} as const;

export const f64 = { store: 0x39, convert_i64_s: 0xb9 } as const;

function simd<Name extends string>(opcodes: Record<Name, number>): Readonly<Record<Name, number>> {
  return Object.fromEntries(Object.entries<number>(opcodes).map(([name, code]) => [name, SIMD | code])) as Record<
    Name,
    number
  >;
}

export const v128 = simd({
  load: 0x00, load32_splat: 0x09, load64_splat: 0x0a, store: 0x0b, const: 0x0c, shuffle: 0x0d,
  not: 0x4d, and: 0x4e, andnot: 0x4f, or: 0x50, xor: 0x51, any_true: 0x53, load32_lane: 0x56,
  load64_lane: 0x57, store32_lane: 0x5a, store64_lane: 0x5b, load32_zero: 0x5c, load64_zero: 0x5d,
  load16x4_s: 0x03, load16x4_u: 0x04, load8_lane: 0x54, load16_lane: 0x55,
});

export const i8x16 = simd({ eq: 0x23, gt_u: 0x28, popcnt: 0x62, relaxed_swizzle: 0x100, bitmask: 0x64, narrow_i16x8_s: 0x65 });
export const i16x8 = simd({ shr_s: 0x8c, narrow_i32x4_s: 0x85, extend_low_i8x16_s: 0x87, extend_low_i8x16_u: 0x89 });

export const i32x4 = simd({
  splat: 0x11, extract_lane: 0x1b, replace_lane: 0x1c, eq: 0x37, lt_s: 0x39, lt_u: 0x3a, le_u: 0x3e, bitmask: 0xa4,
  extend_low_i16x8_s: 0xa7, shl: 0xab, shr_s: 0xac, shr_u: 0xad, add: 0xae, sub: 0xb1, mul: 0xb5,
  min_s: 0xb6, min_u: 0xb7, max_s: 0xb8, max_u: 0xb9,
  trunc_sat_f32x4_s: 0xf8, trunc_sat_f32x4_u: 0xf9, trunc_sat_f64x2_s_zero: 0xfc, trunc_sat_f64x2_u_zero: 0xfd,
  dot_i16x8_s: 0xba, relaxed_trunc_f32x4_s: 0x101, relaxed_laneselect: 0x10b,
});

export const i64x2 = simd({
  extmul_low_i32x4_s: 0xdc, extmul_high_i32x4_s: 0xdd, extmul_low_i32x4_u: 0xde, extmul_high_i32x4_u: 0xdf,
});

export const f32x4 = simd({
  eq: 0x41, ne: 0x42, lt: 0x43, le: 0x45, demote_f64x2_zero: 0x5e, ceil: 0x67, floor: 0x68, trunc: 0x69, nearest: 0x6a,
  abs: 0xe0, neg: 0xe1, sqrt: 0xe3, add: 0xe4, sub: 0xe5, mul: 0xe6, div: 0xe7,
  convert_i32x4_s: 0xfa, convert_i32x4_u: 0xfb, pmin: 0xea, pmax: 0xeb, relaxed_madd: 0x105, relaxed_nmadd: 0x106,
});

export const f64x2 = simd({
  eq: 0x47, ne: 0x48, lt: 0x49, le: 0x4b, promote_low_f32x4: 0x5f, ceil: 0x74, floor: 0x75, trunc: 0x7a, nearest: 0x94,
  abs: 0xec, neg: 0xed, sqrt: 0xef, add: 0xf0, sub: 0xf1, mul: 0xf2, div: 0xf3,
  convert_low_i32x4_s: 0xfe, convert_low_i32x4_u: 0xff, pmin: 0xf6, pmax: 0xf7, relaxed_madd: 0x107, relaxed_nmadd: 0x108,
});

/** The immediate of a `v128.shuffle` that picks four words from the eight of its operands. */
export function wordShuffle(...words: readonly number[]): number[] {
  return words.flatMap((word) => [word * 4, word * 4 + 1, word * 4 + 2, word * 4 + 3]);
}
