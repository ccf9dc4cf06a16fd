// One operation at a time, with the exception flags that it leaves. It is also C, and then gives those of the CPU,
// whose MXCSR has the same six bits. Each case has its own operands and rounding mode.
#ifndef __AMDGCN__
#include <immintrin.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long ulong;
typedef unsigned uint;
#endif

enum { DENORMAL = 2, UNDERFLOWED = 16, INEXACT = 32, ALL = 63, OPERATIONS = 32 };

static ulong mixed(ulong x) {
  for (int round = 0; round < 3; round++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
  return x ^ x >> 29;
}

// Exponents crowd at both ends and around 1, and short fractions make exact results, zeros and infinities.
static ulong operand(ulong seed, int fractionBits, int top) {
  ulong choice = mixed(seed), all = (1UL << fractionBits) - 1, fraction = mixed(choice) & all;
  uint size = choice >> 40, cut = (choice >> 8 & 255) % (fractionBits + 1), near = size % 4;
  ulong exponents[8] = {0, near, top, top - 1 - near, top / 2 + near, top / 2 - near, top - 1 - size % (fractionBits + 3), size % top};
  ulong fractions[4] = {0, fraction >> cut << cut, fraction, choice & 64 ? all : fraction >> cut};
  return (exponents[choice & 7] | (choice & 32 ? top + 1 : 0)) << fractionBits | fractions[choice >> 3 & 3];
}

#define OPERANDS(at)                                                                                  \
  uint h = operand(at, 10, 31), i = operand(at + 1, 10, 31), j = operand(at + 2, 10, 31);             \
  uint a = operand(at, 23, 255), b = operand(at + 1, 23, 255), c = operand(at + 2, 23, 255);          \
  ulong x = operand(at, 52, 2047), y = operand(at + 1, 52, 2047), z = operand(at + 2, 52, 2047);      \
  int power = (int)(mixed(at) % 600) - 300, rounding = at / 3 % 4

// Each line has the result's type, the instruction, its operands, the CPU's expression, and the flags to compare.
#define EACH(X)                                                                          \
  X(float, "v_add_f32 %0, %1, %2", a, b, c, F(a) + F(b), ALL)                            \
  X(float, "v_sub_f32 %0, %1, %2", a, b, c, F(a) - F(b), ALL)                            \
  X(float, "v_mul_f32 %0, %1, %2", a, b, c, F(a) * F(b), ALL)                            \
  X(float, "v_fma_f32 %0, %1, %2, %3", a, b, c, fmaf(F(a), F(b), F(c)), ALL)             \
  X(float, "v_ldexp_f32 %0, %1, %2", a, power, c, F(a) * ldexp(1, power), ALL & ~DENORMAL) \
  X(float, "v_floor_f32 %0, %1", a, b, c, floorf(F(a)), ALL & ~DENORMAL)                 \
  X(float, "v_rcp_f32 %0, %1", a | NORMAL(a), b, c, 1 / F(a | NORMAL(a)), NEAREST & ~UNDERFLOWED & ~INEXACT) \
  X(float, "v_sqrt_f32 %0, %1", a | NORMAL(a), b, c, sqrtf(F(a | NORMAL(a))), ALL)       \
  X(float, "v_log_f32 %0, %1", a | NORMAL(a), b, c, log2f(F(a | NORMAL(a))), ALL & ~INEXACT) \
  X(float, "v_cvt_f32_f64 %0, %1", x, y, z, D(x), ALL)                                   \
  X(float, "v_cvt_f32_i32 %0, %1", a, b, c, (int)a, ALL)                                 \
  X(float, "v_cvt_f32_f16 %0, %1", h, i, j, H(h), ALL & ~DENORMAL)                       \
  X(int, "v_cvt_i32_f32_e64 %0, %1 clamp", a, b, c, _mm_cvttss_si32(_mm_set_ss(F(a))), ALL & ~DENORMAL) \
  X(int, "v_cvt_i32_f64 %0, %1", x, y, z, _mm_cvttsd_si32(_mm_set_sd(D(x))), ALL & ~DENORMAL & ~INEXACT) \
  X(int, "v_cmp_eq_f32_e32 " VCC ", %1, %2", a, b, c, F(a) == F(b), ALL)                 \
  X(int, "v_cmp_lt_f64_e64 " VCC ", %1, %2 clamp", x, y, z, D(x) < D(y), ALL)            \
  X(double, "v_add_f64 %0, %1, %2", x, y, z, D(x) + D(y), ALL)                           \
  X(double, "v_mul_f64 %0, %1, %2", x, y, z, D(x) * D(y), ALL)                           \
  X(double, "v_fma_f64 %0, %1, %2, %3", x, y, z, fma(D(x), D(y), D(z)), ALL)             \
  X(double, "v_rcp_f64 %0, %1", x, y, z, 1 / D(x), NEAREST)                              \
  X(double, "v_sqrt_f64 %0, %1", x, y, z, sqrt(D(x)), ALL)                               \
  X(double, "v_cvt_f64_f32 %0, %1", a, b, c, F(a), ALL)                                  \
  X(short, "v_add_f16 %0, %1, %2", h, i, j, HALF(H(h) + H(i)), ALL & ~DENORMAL)          \
  X(short, "v_mul_f16 %0, %1, %2", h, i, j, HALF(H(h) * H(i)), ALL & ~DENORMAL)          \
  X(short, "v_fma_f16 %0, %1, %2, %3", h, i, j, HALF(fmaf(H(h), H(i), H(j))), ALL & ~DENORMAL & ~UNDERFLOWED) \
  X(short, "v_cvt_f16_f32 %0, %1", a, b, c, HALF(F(a)), ALL)                             \
  X(short, "v_pk_mul_f16 %0, %1, %2", h | j << 16, i | i << 16, j, HALF(H(h) * H(i)) | HALF(H(j) * H(i)), ALL & ~DENORMAL & ~UNDERFLOWED)

// The transcendental unit flushes denormal floats, and always rounds to nearest.
#define NORMAL(bits) ((bits) << 1 ? 1 << 24 : 0)
#define NEAREST (rounding == 0 ? ALL : 0)

#ifdef __AMDGCN__
#ifdef __GFX9__
#define VCC "vcc"
#else
#define VCC "vcc_lo"
#endif
#ifdef __GFX12__
#define FLAGS "hwreg(18, 0, 7)"
#define MODE "hwreg(1, 0, 8)"
#else
#define FLAGS "hwreg(3, 0, 7)"
#define MODE "hwreg(1, 0, 9)"
#endif
#define REGISTER_short uint
#define REGISTER_int uint
#define REGISTER_float uint
#define REGISTER_double ulong

#define ON_DEVICE(type, text, first, second, third, expression, compared)                       \
  {                                                                                             \
    REGISTER_##type result;                                                                     \
    uint raised;                                                                                \
    __asm volatile("s_setreg_imm32_b32 " FLAGS ", 0\n" text : "=v"(result) : "v"(first), "v"(second), "v"(third) : "vcc"); \
    __asm volatile("s_getreg_b32 %0, " FLAGS : "=s"(raised));                                   \
    *flags++ = raised;                                                                          \
  }

kernel void raise(global uchar *flags) {
  OPERANDS(3 * get_group_id(0));
  flags += OPERATIONS * get_group_id(0);
  // This keeps denormals, and clears DX10_CLAMP.
  __asm volatile("s_setreg_b32 " MODE ", %0" : : "s"(0xf0 | rounding * 5));
  EACH(ON_DEVICE)
}
#else
#pragma STDC FENV_ACCESS ON
static float F(uint bits) { return *(volatile float *)&bits; }
static double D(ulong bits) { return *(volatile double *)&bits; }
static float H(uint bits) { return _cvtsh_ss(*(volatile unsigned short *)&bits); }
#define HALF(value) _cvtss_sh(value, _MM_FROUND_CUR_DIRECTION)
#define VCC "vcc"

// x86 can call a result tiny that is rounded up to the smallest normal number. AMD's GPUs do not.
#define IS_SMALLEST_short(value) (((value) & 0x7fff) == 0x400)
#define IS_SMALLEST_int(value) 0
#define IS_SMALLEST_float(value) (fabsf(value) == 0x1p-126f)
#define IS_SMALLEST_double(value) (fabs(value) == 0x1p-1022)

#define ON_CPU(type, text, first, second, third, expression, compared)                                 \
  {                                                                                                    \
    _mm_setcsr(0x1f80 | (int[]){0, 2, 1, 3}[rounding] << 13);                                          \
    volatile type result = expression;                                                                 \
    uint raised = _mm_getcsr() & ALL;                                                                  \
    printf("%d;%d;%d;%s with %lx %lx %lx, rounding %d\n", at / 3 * OPERATIONS + operation++, raised,   \
           (compared) & ~(IS_SMALLEST_##type(result) ? UNDERFLOWED : 0), text, (ulong)(first), (ulong)(second), (ulong)(third), rounding); \
  }

int main(int argc, char **argv) {
  for (int at = 0, operation = 0; at < 3 * atoi(argv[1]); at += 3, operation = 0) {
    OPERANDS(at);
    EACH(ON_CPU)
  }
}
#endif
