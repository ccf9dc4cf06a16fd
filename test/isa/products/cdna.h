#pragma once
#include "matrices.h"

#define SHAPES(result, name, in, out, blocked, deep32, deep16)                                       \
  MFMA(result, 32, blocked, name, 2, in, out), MFMA(result, 16, blocked, name, 4, in, out),          \
  MFMA(result, 4, blocked, name, 16, in, out), MFMA(result, 32, deep32, name, 1, in, out),           \
  MFMA(result, 16, deep16, name, 1, in, out)
#define BROADCAST(name, size, depth, blocks, in, CBSZ, ABID, BLGP) \
  PRODUCT(mfma_f32_##name(a, b, c, CBSZ, ABID, BLGP), size, depth, blocks, in, in, F32, p.cbsz = CBSZ, p.abid = ABID, p.blgp = BLGP)
#define DENSE_FP8(name, inA, inB, size, depth) \
  PRODUCT(mfma_f32_##size##x##size##x##depth##_##name(a, b, c, 0, 0, 0), size, depth, 1, inA, inB, F32)
#define SPARSE(name, inA, inB, size, depth, result, out, KEY) \
  PRODUCT(smfmac_##result##_##size##x##size##x##depth##_##name(a, b, c, k, 0, KEY), size, depth, 1, inA, inB, out, p.sparse = true, p.key = KEY)

/** One lane is on, and all 64 take part. The accumulator is a constant, and the result overwrites both inputs. */
#if GFX != 0x908
__global__ void withOneLane(float *out, u64 *execAfter) {
  asm volatile("v_mov_b32 v10, 2.0\n v_mov_b32 v11, 4.0\n s_mov_b64 exec, 1\n s_nop 7\n"
               "v_mfma_f32_16x16x4f32 v[10:13], v10, v11, 1.0\n"
               "s_nop 15\n s_mov_b64 %1, exec\n s_mov_b64 exec, -1\n v_mov_b32 %0, v13"
               : "=v"(out[threadIdx.x]), "=s"(*execAfter)::"v10", "v11", "v12", "v13");
}
#endif

__global__ void withDenormal(float *out) {
  Vector<_Float16, 4> tiny = 0x1p-20f, one = 1;
  out[threadIdx.x] = __builtin_amdgcn_mfma_f32_4x4x4f16(tiny, one, Vector<float, 4>(0), 0, 0, 0)[0];
}

inline void checkMatrices() {
  SHAPES(f32, f32, F32, F32, 1, 2, 4);
  SHAPES(f32, f16, F16, F32, 4, 8, 16);
#if GFX != 0x908
  SHAPES(f32, bf16_1k, BF16, F32, 4, 8, 16);
  MFMA(f64, 16, 4, f64, 1, F64, F64), MFMA(f64, 4, 4, f64, 4, F64, F64);
#endif
  BROADCAST(32x32x1f32, 32, 1, 2, F32, 1, 1, 1), BROADCAST(32x32x2f32, 32, 2, 1, F32, 0, 0, 2);
  BROADCAST(16x16x1f32, 16, 1, 4, F32, 1, 0, 3), BROADCAST(16x16x4f16, 16, 4, 4, F16, 2, 3, 4);
  BROADCAST(4x4x1f32, 4, 1, 16, F32, 4, 11, 5), BROADCAST(4x4x4f16, 4, 4, 16, F16, 3, 2, 7);
#if GFX != 0x942
  SHAPES(f32, bf16, BF16, F32, 2, 4, 8);
  SHAPES(i32, i8, I8, I32, 4, 8, 16);
#else
  MFMA(i32, 32, 4, i8, 2, I8, I32), MFMA(i32, 16, 4, i8, 4, I8, I32), MFMA(i32, 4, 4, i8, 16, I8, I32);
  MFMA(i32, 32, 16, _i8, 1, I8, I32), MFMA(i32, 16, 32, _i8, 1, I8, I32);
  PRODUCT(mfma_f32_16x16x8_xf32(a, b, c, 0, 0, 0), 16, 8, 1, F32, F32, F32, p.xf32 = true);
  PRODUCT(mfma_f32_32x32x4_xf32(a, b, c, 0, 0, 0), 32, 4, 1, F32, F32, F32, p.xf32 = true);
  PRODUCT(mfma_f64_16x16x4f64(a, b, c, 0, 0, 5), 16, 4, 1, F64, F64, F64, p.negated = 5);
  PRODUCT(mfma_f64_4x4x4f64(a, b, c, 0, 0, 2), 4, 4, 4, F64, F64, F64, p.negated = 2);
  EACH_FP8(DENSE_FP8, 16, 32), EACH_FP8(DENSE_FP8, 32, 16);
  SPARSE(f16, F16, F16, 16, 32, f32, F32, 0), SPARSE(f16, F16, F16, 32, 16, f32, F32, 3);
  SPARSE(bf16, BF16, BF16, 16, 32, f32, F32, 1), SPARSE(bf16, BF16, BF16, 32, 16, f32, F32, 2);
  SPARSE(i8, I8, I8, 16, 64, i32, I32, 0), SPARSE(i8, I8, I8, 32, 32, i32, I32, 1);
  EACH_FP8(SPARSE, 16, 64, f32, F32, 1), EACH_FP8(SPARSE, 32, 32, f32, F32, 0);
#endif

  Buffer<float> out(64);
#if GFX != 0x908
  Buffer<u64> exec(1);
  withOneLane<<<1, 64>>>(out.data, exec.data);
  expectEqual("with one lane", out.read(), std::vector<float>(64, 4 * 2 * 4 + 1));
  EXPECT(exec.read()[0] == 1);
#endif
  withDenormal<<<1, 64>>>(out.data);
  expectEqual("with a denormal", out.read(), std::vector<float>(64, GFX == 0x90a ? 0 : 0x1p-18f));
}
