// Operations that IEEE 754 defines to the last bit, on denormals, infinities and NaNs too.
#include "operands.h"

/** `x`, unless converting it to an integer would be undefined. */
template <class T> BOTH T between(T low, T x, T high) { return x > low && x < high ? x : T(0); }

template <class T> BOTH u32 classes(T x) {
  return !!__builtin_isnan(x) | !!__builtin_isinf(x) << 1 | !!__builtin_isfinite(x) << 2 | !!__builtin_isnormal(x) << 3;
}

template <class T> void arithmetic() {
  AGREE(T, a + b);
  AGREE(T, a * b - c);
  AGREE(T, -std::fabs(a) * 2 + std::fabs(b));
  AGREE(T, std::fma(a, b, c));
  // Adding zero hides the sign of a zero, which C leaves open for fmin and fmax.
  AGREE(T, std::fmax(std::fmin(a, b), c) + T(0));
  AGREE(T, std::copysign(a, b));
  AGREE(T, std::floor(a));
  AGREE(T, std::ceil(a));
  AGREE(T, std::trunc(a));
  AGREE(T, std::rint(a));
  // Clang 15 drops the sign of a zero result on the device.
  AGREE(T, std::round(a) + T(0));
  AGREE(T, std::ldexp(a, int(between<T>(-2000, b, 2000))));
  AGREE(T, comparisons(a, b) | classes(c) << 8);
  AGREE(T, i32(between<T>(-2e9, a, 2e9)) ^ u32(between<T>(0, b, 4e9)));
  AGREE(T, i64(between<T>(-9e18, a, 9e18)) ^ u64(between<T>(0, b, 1.8e19)));
  AGREE(i32, T(a) - T(u32(b)));
  AGREE(i64, T(a));
  AGREE(u64, T(a));
  AGREE_UNIFORM(T, a < c ? a * b : a - c);
}

int main() {
  arithmetic<float>();
  arithmetic<double>();
  AGREE(float, double(a));
  AGREE(double, float(a));
  AGREE(u32, float(a & 255) + float(a >> 8 & 255) * float(b >> 24));
  return finish("floats");
}
