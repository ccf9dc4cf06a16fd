// Half precision, alone and packed in pairs.
#include "operands.h"

using f16x2 = f16 __attribute__((ext_vector_type(2)));
using i16x2 = i16 __attribute__((ext_vector_type(2)));
using u16x2 = u16 __attribute__((ext_vector_type(2)));

// A CPU may keep a half expression in single precision. Passing through a parameter rounds it.
BOTH f16 add(f16 a, f16 b) { return a + b; }
BOTH f16 multiply(f16 a, f16 b) { return a * b; }

BOTH f16 packedArithmetic(f16 a, f16 b, f16 c) {
  f16x2 sum = f16x2{a, b} + f16x2{c, -a};
  f16x2 product = sum * sum.yx;
  f16x2 result = product + f16x2{b, c};
  return a < b ? result.x : result.y;
}

BOTH u32 packedIntegers(u32 a, u32 b, u32 c) {
  u16x2 x = __builtin_bit_cast(u16x2, a), y = __builtin_bit_cast(u16x2, b), z = __builtin_bit_cast(u16x2, c);
  i16x2 larger = __builtin_elementwise_max(__builtin_bit_cast(i16x2, a), __builtin_bit_cast(i16x2, c));
  u16x2 shifted = (x * y.yx + z) >> (y & u16(15));
  return __builtin_bit_cast(u32, shifted - __builtin_bit_cast(u16x2, larger));
}

int main() {
  AGREE(f16, add(a, b));
  AGREE(f16, add(multiply(a, b), -c));
  AGREE_WITHIN(1, f16, f16(a / b));
  AGREE(f16, comparisons(a, b));
  AGREE(f16, float(a));
  AGREE(float, f16(a));
  AGREE(f16, std::fma(float(a), float(b), float(c)));
  AGREE(i16, f16(float(a)));
  AGREE(f16, a > f16(-30000.f) && a < f16(30000.f) ? i16(a) : i16(0));
  AGREE(f16, packedArithmetic(a, b, c));
  AGREE(u32, packedIntegers(a, b, c));
  AGREE_UNIFORM(f16, add(multiply(a, b), c));
  return finish("halves");
}
