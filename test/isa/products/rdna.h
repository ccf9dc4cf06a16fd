#pragma once
#include "matrices.h"

#if GFX == 0x1100 && WAVE == 32
#define WMMA(name) wmma_##name##_w32
#elif GFX == 0x1100
#define WMMA(name) wmma_##name##_w64
#elif WAVE == 32
#define WMMA(name) wmma_##name##_w32_gfx12
#define SWMMAC(name) swmmac_##name##_w32
#else
#define WMMA(name) wmma_##name##_w64_gfx12
#define SWMMAC(name) swmmac_##name##_w64
#endif

#define DENSE_FP8(name, inA, inB, depth) PRODUCT(WMMA(f32_16x16x16_##name)(a, b, c), 16, depth, 1, inA, inB, F32)
#define SPARSE(call, depth, inA, inB, out, ...) PRODUCT(call, 16, depth, 1, inA, inB, out, p.sparse = true; __VA_ARGS__)
#define SPARSE_FP8(name, inA, inB, depth) SPARSE(SWMMAC(f32_16x16x32_##name)(a, b, c, k), depth, inA, inB, F32)

constexpr int RESULTS = 256 / WAVE, HALVES = GFX == 0x1100 ? 16 : RESULTS;
using Floats = Vector<float, RESULTS>;
/** Inline assembly takes no vector of one element. */
template <int N> using Dwords = std::conditional_t<N == 1, u32, Vector<u32, N>>;

#if GFX == 0x1201
/** Loads B from a matrix that is stored row by row. The upper half of a wave64 gives null pointers. */
template <class T> __global__ void loadColumns(const T *rows, T *out) {
  int lane = threadIdx.x, row = sizeof(T) == 2 ? lane / 16 * 8 + lane % 8 : lane / 8 * 4 + lane % 4;
  const T *address = lane < 32 ? rows + 16 * row + lane / (4 * sizeof(T)) % 2 * 8 : nullptr;
  using Words = Dwords<sizeof(T) * RESULTS / 4>;
  Words loaded;
  if constexpr (sizeof(T) == 2) asm("global_load_tr_b128 %0, %1, off\n s_wait_loadcnt 0" : "=v"(loaded) : "v"(address));
  else asm("global_load_tr_b64 %0, %1, off\n s_wait_loadcnt 0" : "=v"(loaded) : "v"(address));
  reinterpret_cast<Words *>(out)[lane] = loaded;
}

template <class T> void checkTransposedLoad() {
  Buffer<T> rows(tabulate<T>(256, [](int i) { return i * 0x101; })), out(256);
  loadColumns<<<1, WAVE>>>(rows.data, out.data);
  expectEqual("transposed load", out.read(), tabulate<T>(256, [](int i) {
    int lane = i / RESULTS, row = lane / 16 % 2 * 8 + lane / 32 * 4 + i % RESULTS;
    return (16 * row + lane % 16) * 0x101;
  }));
}
#endif

inline void checkMatrices() {
  PRODUCT(WMMA(f32_16x16x16_f16)(a, b, c), 16, 16, 1, F16, F16, F32);
  PRODUCT(WMMA(f32_16x16x16_bf16)(a, b, c), 16, 16, 1, BF16, BF16, F32);
  PRODUCT(WMMA(i32_16x16x16_iu8)(true, a, false, b, c, false), 16, 16, 1, I8, U8, I32);
  PRODUCT(WMMA(i32_16x16x16_iu8)(true, a, true, b, c, true), 16, 16, 1, I8, I8, I32, p.clamp = true);
  PRODUCT(WMMA(i32_16x16x16_iu4)(false, a, true, b, c, false), 16, 16, 1, U4, I4, I32);

  // No builtin reaches the negations.
  auto negated = [] __device__(Operand a, Operand b, Operand c, Operand) {
    Vector<u32, HALVES / 2> inA = a, inB = b;
    Floats sum = c;
    asm("v_wmma_f32_16x16x16_f16 %0, %1, %2, %0 neg_lo:[0,1,1] neg_hi:[0,1,0]" : "+v"(sum) : "v"(inA), "v"(inB));
    return sum;
  };
  Product withNegations{16, 16, 1, F16, F16, F32};
  withNegations.negated = 6;
  checkProduct("negated", negated, withNegations);

#if GFX == 0x1100
  PRODUCT(WMMA(f16_16x16x16_f16_tied)(a, b, c, false), 16, 16, 1, F16, F16, F16);
  PRODUCT(WMMA(f16_16x16x16_f16_tied)(a, b, c, true), 16, 16, 1, F16, F16, F16, p.high = true);
  PRODUCT(WMMA(bf16_16x16x16_bf16_tied)(a, b, c, true), 16, 16, 1, BF16, BF16, BF16, p.high = true);
#else
  PRODUCT(WMMA(f16_16x16x16_f16)(a, b, c), 16, 16, 1, F16, F16, F16);
  PRODUCT(WMMA(bf16_16x16x16_bf16)(a, b, c), 16, 16, 1, BF16, BF16, BF16);
  PRODUCT(WMMA(i32_16x16x32_iu4)(true, a, false, b, c, false), 16, 32, 1, I4, U4, I32);
  EACH_FP8(DENSE_FP8, 16), EACH_FP8(SPARSE_FP8, 32);
  SPARSE(SWMMAC(f32_16x16x32_f16)(a, b, c, k), 32, F16, F16, F32);
  SPARSE(SWMMAC(f32_16x16x32_bf16)(a, b, c, k), 32, BF16, BF16, F32);
  SPARSE(SWMMAC(f16_16x16x32_f16)(a, b, c, k), 32, F16, F16, F16);
  SPARSE(SWMMAC(bf16_16x16x32_bf16)(a, b, c, k), 32, BF16, BF16, BF16);
  SPARSE(SWMMAC(i32_16x16x32_iu8)(true, a, false, b, c, k, true), 32, I8, U8, I32, p.clamp = true);
  SPARSE(SWMMAC(i32_16x16x32_iu4)(true, a, true, b, c, k, false), 32, I4, I4, I32);

  // In a wave32, clang 19's builtin passes only half of the indices.
  auto deepest = [] __device__(Operand a, Operand b, Operand c, Operand k) {
    Dwords<RESULTS / 4> inA = a;
    Vector<u32, RESULTS / 2> inB = b;
    Vector<i32, RESULTS> sum = c;
    asm("v_swmmac_i32_16x16x64_iu4 %0, %1, %2, %3 neg_lo:[0,1,0]" : "+v"(sum) : "v"(inA), "v"(inB), "v"(u32(k)));
    return sum;
  };
  checkProduct("deepest", deepest, {16, 64, 1, U4, I4, I32, true});

  checkTransposedLoad<u16>(), checkTransposedLoad<u8>();

  auto keyed = [] __device__(Operand a, Operand b, Operand c, Operand k) {
    Vector<u32, HALVES / 2> inA = a;
    Vector<u32, HALVES> inB = b;
    Floats sum = c;
    asm("v_swmmac_f32_16x16x32_f16 %0, %1, %2, %3 index_key:%4" : "+v"(sum) : "v"(inA), "v"(inB), "v"(u32(k)), "n"(WAVE / 16 - 1));
    return sum;
  };
  checkProduct("keyed", keyed, {16, 32, 1, F16, F16, F32, true, WAVE / 16 - 1});
#endif
}
