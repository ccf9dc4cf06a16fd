// AMD's maths library against the C library. The tolerances are OpenCL's, which it is written to, plus one for the CPU.
#include "operands.h"

template <class T> void functions() {
  AGREE_WITHIN(4, T, std::sqrt(a));
  AGREE_WITHIN(3, T, std::cbrt(a));
  AGREE_WITHIN(4, T, std::exp(a));
  AGREE_WITHIN(4, T, std::exp2(a));
  AGREE_WITHIN(4, T, std::log(a));
  AGREE_WITHIN(3, T, std::log1p(a));
  AGREE_WITHIN(5, T, std::sin(a));
  AGREE_WITHIN(5, T, std::cos(a));
  AGREE_WITHIN(5, T, std::asin(a));
  AGREE_WITHIN(7, T, std::atan2(a, b));
  AGREE_WITHIN(6, T, std::tanh(a));
  AGREE_WITHIN(17, T, std::pow(a, b));
  AGREE_WITHIN(5, T, std::hypot(a, b));
  AGREE_WITHIN(17, T, std::erf(a));
  AGREE(T, std::fmod(a, b));
}

int main() {
  functions<float>();
  functions<double>();
  return finish("maths");
}
