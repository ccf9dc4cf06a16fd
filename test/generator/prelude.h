// Makes one generated source both OpenCL for the GPU and C for the CPU, with the same defined result in each.
#include "shape.h"

#pragma clang fp contract(off)

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

// A kernel has two phases with a barrier between. The first writes its own row of LDS, and the second reads any row.
#define PHASE_PARAMETERS u32 group, u32 item, GLOBAL u8 *row, GLOBAL u8 *common, LOCAL u8 *lds
#define PHASE_ARGUMENTS group, item, out + (group * ITEMS + item) * ROW_BYTES, out + GROUPS * ITEMS * ROW_BYTES, lds

#ifdef __AMDGCN__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half f16;
#define GLOBAL global
#define LOCAL local
#define CONSTANT constant
#define KERNEL(name)                                                                                                   \
  kernel void name(global u8 *out) {                                                                                   \
    local u8 lds[ITEMS * ROW_BYTES] __attribute__((aligned(16)));                                                      \
    u32 group = __builtin_amdgcn_workgroup_id_x(), item = __builtin_amdgcn_workitem_id_x();                            \
    name##_first(PHASE_ARGUMENTS);                                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                      \
    name##_second(PHASE_ARGUMENTS);                                                                                    \
  }
#define FUSED_f16 fma
#else
#include <stdio.h>
#include <tgmath.h>
typedef _Float16 f16;
#define GLOBAL
#define LOCAL
#define CONSTANT const
#define KERNEL(name)                                                                                                   \
  static void name(void) {                                                                                             \
    _Alignas(16) u8 out[OUTPUT_BYTES] = {0}, lds[ITEMS * ROW_BYTES];                                                   \
    for (u32 group = 0; group < GROUPS; group++) {                                                                     \
      for (u32 item = 0; item < ITEMS; item++) name##_first(PHASE_ARGUMENTS);                                          \
      for (u32 item = 0; item < ITEMS; item++) name##_second(PHASE_ARGUMENTS);                                         \
    }                                                                                                                  \
    fwrite(out, 1, sizeof out, stdout);                                                                                \
  }
// A double holds enough of the exact result that rounding twice does no harm.
#define FUSED_f16(a, b, c) (f16)((f64)a * b + c)
#endif
#define FUSED_f32 fma
#define FUSED_f64 fma

// Clang 19 divides an unsigned number with many leading ones as if it were small, so a dividend never has them.
#define INTEGER(T, Unsigned)                                                                                           \
  typedef T T##x2 __attribute__((ext_vector_type(2)));                                                                 \
  INLINE T divisor_##T(T a, T b) { return b == 0 || (b == (T)-1 && (Unsigned)a == (Unsigned)(0 - (Unsigned)a)) ? 1 : b; } \
  INLINE T dividend_##T(T a) { return (T)-1 > 0 && sizeof a >= 4 ? a & ~((T)1 << (8 * sizeof a - 2)) : a; }            \
  INLINE T divide_##T(T a, T b) { return dividend_##T(a) / divisor_##T(a, b); }                                        \
  INLINE T remainder_##T(T a, T b) { return dividend_##T(a) % divisor_##T(a, b); }                                     \
  INLINE T min_##T(T a, T b) { return a < b ? a : b; }                                                                 \
  INLINE T max_##T(T a, T b) { return a > b ? a : b; }                                                                 \
  INLINE T distance_##T(T a, T b) { return a > b ? (Unsigned)a - (Unsigned)b : (Unsigned)b - (Unsigned)a; }            \
  INLINE T addSaturating_##T(T a, T b) { T sum; return !__builtin_add_overflow(a, b, &sum) ? sum : extreme_##T(b > 0); } \
  INLINE T subtractSaturating_##T(T a, T b) { T rest; return !__builtin_sub_overflow(a, b, &rest) ? rest : extreme_##T(b < 0); } \
  INLINE u64 bits_##T(T a) { return (Unsigned)a; }
#define INTEGERS(width)                                                                                                \
  INLINE u##width extreme_u##width(int high) { return high ? ~0ul : 0; }                                               \
  INLINE i##width extreme_i##width(int high) { return (1ul << (width - 1)) - high; }                                   \
  INTEGER(u##width, u##width)                                                                                          \
  INTEGER(i##width, u##width)
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)

INLINE u32 leadingZeros32(u32 a) { return a ? __builtin_clz(a) : 32; }
INLINE u32 leadingZeros64(u64 a) { return a ? __builtin_clzl(a) : 64; }
INLINE u32 trailingZeros32(u32 a) { return a ? __builtin_ctz(a) : 32; }
INLINE u32 trailingZeros64(u64 a) { return a ? __builtin_ctzl(a) : 64; }

// C leaves open the bits of a NaN, and the sign of a zero from fmin and fmax, so none of these lets them show.
#define FLOAT(T, Bits, Wide)                                                                                           \
  typedef T T##x2 __attribute__((ext_vector_type(2)));                                                                 \
  typedef union { T value; Bits bits; } T##Bits;                                                                       \
  INLINE T number_##T(T a) { return a == a ? a : (T)1.5f; }                                                            \
  INLINE u64 bits_##T(T a) { return a == a ? (T##Bits){.value = a}.bits : 1; }                                         \
  INLINE T fromBits_##T(Bits bits) { return number_##T((T##Bits){.bits = bits}.value); }                               \
  INLINE T min_##T(T a, T b) { return (T)fmin((Wide)a, (Wide)b) + (T)0; }                                              \
  INLINE T max_##T(T a, T b) { return (T)fmax((Wide)a, (Wide)b) + (T)0; }                                              \
  INLINE T fma_##T(T a, T b, T c) { return FUSED_##T(a, b, c); }                                                       \
  INLINE T between_##T(Wide low, T a, Wide high) { return a > low && a < high ? a : (T)0; }
FLOAT(f16, u16, f32)
FLOAT(f32, u32, f32)
FLOAT(f64, u64, f64)

#define MIX(T, value) hash = (hash ^ hash >> 29) * 0x1003f + bits_##T(value)
