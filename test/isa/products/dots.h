#pragma once
#include "formats.h"

template <class F> void checkDot(const char *what, F operation, Format inA, Format inB, Format out, bool clamp = false) {
  auto number = out.fractionBits > 0 ? smallNumber : fullNumber;
  Registers a, b, c;
  std::vector<double> cpu(WAVE);
  for (int lane = 0; lane < WAVE; lane++) {
    c.set(lane, 0, out.bits, number(out));
    double sum = valueOf(out, c.get(lane, 0, out.bits));
    for (int k = 0; k < 32 / inA.bits; k++) {
      u64 x = number(inA), y = number(inB);
      a.set(lane, k, inA.bits, x), b.set(lane, k, inB.bits, y);
      sum += valueOf(inA, x) * valueOf(inB, y);
    }
    cpu[lane] = out.fractionBits > 0 ? sum : wrapOrClamp(out, sum, clamp);
  }
  Registers d = apply(operation, a, b, c, c);
  expectEqual(what, tabulate<double>(WAVE, [&](int lane) { return valueOf(out, d.get(lane, 0, out.bits)); }), cpu);
}

#define DOT(call, ...) checkDot(OPERATION(call), __VA_ARGS__)
#define INTEGER_DOT(name, in, out) DOT(name(a, b, c, false), in, in, out), DOT(name(a, b, c, true), in, in, out, true)
#define ASSEMBLED_DOT(text, ...)                                                       \
  checkDot(text, [] __device__(Operand a, Operand b, Operand c, Operand) {             \
    u32 sum = c;                                                                       \
    asm(text : "+v"(sum) : "v"(u32(a)), "v"(u32(b)) : "v100", "v101", "v102", "v103"); \
    return sum;                                                                        \
  }, __VA_ARGS__)

inline void checkDots() {
  DOT(fdot2(a, b, c, false), F16, F16, F32);
#if GFX != 0x942
  // Swapping or negating the halves of both factors changes nothing, unless only one is obeyed.
  ASSEMBLED_DOT("v_dot2_f32_f16 %0, %1, %2, %0 op_sel:[1,1,0] op_sel_hi:[0,0,1] neg_lo:[1,1,0]", F16, F16, F32);
#endif
  INTEGER_DOT(udot4, U8, U32), INTEGER_DOT(udot8, U4, U32);
#if GFX < 0x1100
  INTEGER_DOT(sdot2, I16, I32), INTEGER_DOT(udot2, U16, U32), INTEGER_DOT(sdot4, I8, I32), INTEGER_DOT(sdot8, I4, I32);
#else
  DOT(sudot4(true, a, false, b, c, false), I8, U8, I32), DOT(sudot4(true, a, true, b, c, true), I8, I8, I32, true);
  DOT(sudot8(false, a, true, b, c, false), U4, I4, I32), DOT(sudot8(false, a, false, b, c, true), U4, U4, I32, true);
  DOT(fdot2_f32_bf16(a, b, c, false), BF16, BF16, F32);
  DOT(fdot2_f16_f16(a, b, _Float16(c)), F16, F16, F16), DOT(fdot2_bf16_bf16(a, b, c), BF16, BF16, BF16);
#endif
#if GFX == 0x90a || GFX == 0x942
  ASSEMBLED_DOT("v_dot2c_f32_f16 %0, %1, %2", F16, F16, F32), ASSEMBLED_DOT("v_dot2c_i32_i16 %0, %1, %2", I16, I16, I32);
  ASSEMBLED_DOT("v_dot4c_i32_i8 %0, %1, %2", I8, I8, I32), ASSEMBLED_DOT("v_dot8c_i32_i4 %0, %1, %2", I4, I4, I32);
#elif GFX == 0x1100
  ASSEMBLED_DOT("v_dot2acc_f32_f16 %0, %1, %2", F16, F16, F32);
#elif GFX == 0x1201
  DOT(dot4_f32_fp8_fp8(a, b, c), FP8, FP8, F32), DOT(dot4_f32_fp8_bf8(a, b, c), FP8, BF8, F32);
  DOT(dot4_f32_bf8_fp8(a, b, c), BF8, FP8, F32), DOT(dot4_f32_bf8_bf8(a, b, c), BF8, BF8, F32);
#endif
#if GFX == 0x1100 && WAVE == 32
  ASSEMBLED_DOT("v_mov_b32 v100, %0\n v_mov_b32 v101, %1\n v_mov_b32 v102, %2\n"
                "v_dual_dot2acc_f32_f16 v100, v101, v102 :: v_dual_mov_b32 v103, 0\n v_mov_b32 %0, v100", F16, F16, F32);
#endif
}
