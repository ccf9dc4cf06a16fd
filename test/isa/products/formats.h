// The number formats of matrix and dot products, as the CPU reads them.
#pragma once
#include "../../programs/check.h"

struct Format {
  int bits;
  /** 0 for an integer. */
  int fractionBits;
  int bias;
  enum { UNSIGNED, SIGNED, IEEE, NO_INFINITY, NO_MINUS_ZERO } kind;
};

constexpr Format F64{64, 52, 1023, Format::IEEE}, F32{32, 23, 127, Format::IEEE};
constexpr Format F16{16, 10, 15, Format::IEEE}, BF16{16, 7, 127, Format::IEEE};
constexpr Format I32{32, 0, 0, Format::SIGNED}, I16{16, 0, 0, Format::SIGNED};
constexpr Format I8{8, 0, 0, Format::SIGNED}, I4{4, 0, 0, Format::SIGNED};
constexpr Format U32{32, 0, 0, Format::UNSIGNED}, U16{16, 0, 0, Format::UNSIGNED};
constexpr Format U8{8, 0, 0, Format::UNSIGNED}, U4{4, 0, 0, Format::UNSIGNED};
#if GFX == 0x942
constexpr Format FP8{8, 3, 8, Format::NO_MINUS_ZERO}, BF8{8, 2, 16, Format::NO_MINUS_ZERO};
#else
constexpr Format FP8{8, 3, 7, Format::NO_INFINITY}, BF8{8, 2, 15, Format::IEEE};
#endif

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

inline u64 lowBits(u64 value, int count) { return count == 64 ? value : value & ((1ull << count) - 1); }

/** As if no pattern were infinite or NaN. */
inline double finiteMagnitude(Format f, u64 magnitude) {
  int exponent = magnitude >> f.fractionBits;
  double significand = lowBits(magnitude, f.fractionBits) | u64(exponent > 0) << f.fractionBits;
  return std::ldexp(significand, std::max(exponent, 1) - f.bias - f.fractionBits);
}

inline double valueOf(Format f, u64 raw) {
  raw = lowBits(raw, f.bits);
  bool negative = raw >> (f.bits - 1);
  if (f.kind == Format::UNSIGNED) return raw;
  if (f.kind == Format::SIGNED) return raw - std::ldexp(negative, f.bits);
  u64 magnitude = lowBits(raw, f.bits - 1), ones = lowBits(~0ull, f.bits - 1);
  u64 infinity = ones >> f.fractionBits << f.fractionBits;
  if (f.kind == Format::NO_MINUS_ZERO && negative && magnitude == 0) return NAN;
  if (f.kind == Format::NO_INFINITY && magnitude == ones) return NAN;
  if (f.kind == Format::IEEE && magnitude > infinity) return NAN;
  double value = f.kind == Format::IEEE && magnitude == infinity ? INFINITY : finiteMagnitude(f, magnitude);
  return negative ? -value : value;
}

inline u32 nextRandom() {
  static u32 state;
  return scramble(state++);
}

/** From -2 to 2, so that sums are exact in any order and in any format. */
inline u64 smallNumber(Format f) {
  int magnitude = nextRandom() % 3;
  return magnitude == 0 ? 0 : u64(nextRandom() & 1) << (f.bits - 1) | u64(f.bias + magnitude - 1) << f.fractionBits;
}

/** Any integer, often one near a limit; or a float that has all of its digits. */
inline u64 fullNumber(Format f) {
  u64 random = scramble64(nextRandom());
  if (f.fractionBits == 0) return lowBits(nextRandom() % 2 ? random : (random % 2 << (f.bits - 1)) + random % 5 - 2, f.bits);
  return (random >> 63 << (f.bits - 1)) | u64(f.bias + nextRandom() % 4) << f.fractionBits | lowBits(random, f.fractionBits);
}

inline double wrapOrClamp(Format f, double sum, bool clamp) {
  if (!clamp) return valueOf(f, i64(sum));
  return f.kind == Format::SIGNED ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : std::clamp<double>(sum, 0, UINT32_MAX);
}

/** One operand's registers in every lane. Elements are packed from the lowest bit of the first. */
struct Registers {
  static constexpr int DWORDS = 32;
  std::vector<u32> words = tabulate<u32>(64 * DWORDS, [](int) { return nextRandom(); });

  u64 get(int lane, int element, int bits) const {
    const u32 *word = &words[lane * DWORDS + element * bits / 32];
    return bits == 64 ? word[0] | u64(word[1]) << 32 : lowBits(*word >> element * bits % 32, bits);
  }

  void set(int lane, int element, int bits, u64 value) {
    u32 *word = &words[lane * DWORDS + element * bits / 32];
    if (bits == 64) word[1] = value >> 32;
    int shift = element * bits % 32;
    *word = (*word & ~(lowBits(~0ull, bits) << shift)) | value << shift;
  }
};

/** Converts to whatever type a builtin takes. */
struct Operand {
  const u32 *words;
  template <class T> __device__ operator T() const { return *reinterpret_cast<const T *>(words); }
};

template <class F> __global__ void applyKernel(const u32 *a, const u32 *b, const u32 *k, u32 *c, F operation) {
  int at = threadIdx.x * Registers::DWORDS;
  auto result = operation(Operand{a + at}, Operand{b + at}, Operand{c + at}, Operand{k + at});
  *reinterpret_cast<decltype(result) *>(c + at) = result;
}

/** Runs an operation in one wave, and returns its result in place of `c`. */
template <class F> Registers apply(F operation, const Registers &a, const Registers &b, const Registers &c, const Registers &k) {
  Buffer<u32> onA(a.words), onB(b.words), onC(c.words), onK(k.words);
  applyKernel<<<1, WAVE>>>(onA.data, onB.data, onK.data, onC.data, operation);
  return {onC.read()};
}

#define OPERATION(call) #call, [] __device__(Operand a, Operand b, Operand c, Operand k) { return __builtin_amdgcn_##call; }
