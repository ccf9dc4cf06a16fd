// The GPU has no divider: each of these is a reciprocal estimate and a run of corrections.
#include "operands.h"

/** `b`, unless dividing `a` by it would be undefined. */
template <class T> BOTH T divisor(T a, T b) {
  bool overflows = std::is_signed_v<T> && b == T(-1) && a == std::numeric_limits<T>::min();
  return b == 0 || overflows ? T(1) : b;
}

int main() {
  AGREE(u8, a / divisor(a, b) | a % divisor(a, c) << 8);
  AGREE(i16, a / divisor(a, b) * 7 + a % divisor(a, c));
  AGREE(u32, a / divisor(a, b));
  AGREE(u32, a % divisor(a, b));
  AGREE(i32, a / divisor(a, b) ^ a % divisor(a, c));
  AGREE(i32, a / 7 + b % 1000);
  AGREE(u64, a / divisor(a, b));
  AGREE(i64, a % divisor(a, b));
  AGREE(u64, a / 10 + b % 1000003);
  AGREE(float, a / b);
  AGREE(float, 1 / a);
  AGREE(double, a / b);
  AGREE(double, 1 / a);

  AGREE_UNIFORM(u32, a / divisor(a, b));
  AGREE_UNIFORM(i64, a / divisor(a, b));
  return finish("division");
}
