// Evaluates an expression of a, b and c on both sides: on every pair of edge values, and on scattered ones.
#pragma once
#include "check.h"

using f16 = _Float16;

constexpr int EDGES = 16, CASES = EDGES * EDGES + 190;

template <class T> constexpr bool IS_FLOAT = !std::is_integral_v<T>;

template <class T> T fromBits(u64 bits) {
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T> T edgeValue(int index) {
  const u64 sign = 1ull << (8 * sizeof(T) - 1);
  if constexpr (IS_FLOAT<T>) {
    const u64 smallestNormal = 1ull << (sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52);
    const u64 infinity = sign - smallestNormal, quietNan = infinity | smallestNormal / 2;
    const u64 special[] = {0, sign, 1, sign | (smallestNormal - 1), smallestNormal, infinity - 1, infinity,
                           sign | infinity, quietNan};
    const float plain[] = {1, -1, 0.5f, -2.5f, 3, 0.1f, 1000.5f};
    return index < 9 ? fromBits<T>(special[index]) : T(plain[index - 9]);
  } else {
    const u64 middle = 1ull << 4 * sizeof(T);
    const u64 values[EDGES] = {0, 1, 2, 3, 7, 31, 32, 63, ~0ull, ~1ull, sign, sign - 1, sign + 1, middle, middle - 1,
                               0x5555555555555555};
    return T(values[index]);
  }
}

/** Integers of every length and both signs. Floats are any bits at all, or of a size that people compute with. */
template <class T> T scatteredValue(u32 seed) {
  const u64 bits = scramble64(seed);
  if constexpr (IS_FLOAT<T>) {
    if (seed % 4 == 0) {
      T value = fromBits<T>(bits);
      if (value == value) return value;
    }
    const double value = std::ldexp(double(i64(bits)), int(bits % 11) - 66);
    if constexpr (sizeof(T) == 2) return T(float(value));
    else return T(value);
  } else {
    return T(std::make_signed_t<T>(bits) >> (seed % 2 ? scramble(seed + 7) % (8 * sizeof(T)) : 0));
  }
}

template <class T> struct Operands {
  T a, b, c;
};

template <class T> std::vector<Operands<T>> operandsOf() {
  return tabulate<Operands<T>>(CASES, [](int i) -> Operands<T> {
    if (i < EDGES * EDGES) return {edgeValue<T>(i / EDGES), edgeValue<T>(i % EDGES), edgeValue<T>(scramble(i) % EDGES)};
    return {scatteredValue<T>(3 * i), scatteredValue<T>(3 * i + 1), scatteredValue<T>(3 * i + 2)};
  });
}

template <class T, class R, class F> __global__ void perLane(const Operands<T> *in, R *out, F function) {
  u32 i = __builtin_amdgcn_workgroup_id_x() * 128 + __builtin_amdgcn_workitem_id_x();
  if (i < CASES) out[i] = function(in[i].a, in[i].b, in[i].c);
}

/** The operands are the same in every lane, so an optimising compiler picks scalar instructions. */
template <class T, class R, class F>
__global__ void perWave(const Operands<T> *__restrict__ in, R *__restrict__ out, F function) {
  u32 i = __builtin_amdgcn_workgroup_id_x();
  out[i] = function(in[i].a, in[i].b, in[i].c);
}

template <class R> bool within(int ulps, R x, R y) {
  if (identical(x, y)) return true;
  if (ulps == 0 || x != x || y != y) return false;
  return x == y || u64(std::llabs(i64(bitsOf(x) - bitsOf(y)))) <= u64(ulps);
}

template <class T, bool UNIFORM, class F> void agree(const char *what, int ulps, F function) {
  using R = decltype(function(T(), T(), T()));
  const auto cases = operandsOf<T>();
  Buffer<Operands<T>> in(cases);
  Buffer<R> out(CASES);
  if constexpr (UNIFORM) perWave<<<CASES, 1>>>(in.data, out.data, function);
  else perLane<<<(CASES + 127) / 128, 128>>>(in.data, out.data, function);
  const auto device = out.read();
  checks++;
  for (int i = 0; i < CASES; i++) {
    const auto [a, b, c] = cases[i];
    const R cpu = function(a, b, c);
    if (within(ulps, device[i], cpu)) continue;
    failures++;
    printf("%s with a=%#llx b=%#llx c=%#llx is %#llx on the device and %#llx on the CPU\n", what, bitsOf(a), bitsOf(b),
           bitsOf(c), bitsOf(device[i]), bitsOf(cpu));
    return;
  }
}

#define OF_OPERANDS(T, ...) [] BOTH(T a, T b, T c) { return __VA_ARGS__; }
#define AGREE(T, ...) agree<T, false>(#T " " #__VA_ARGS__, 0, OF_OPERANDS(T, __VA_ARGS__))
#define AGREE_UNIFORM(T, ...) agree<T, true>("uniform " #T " " #__VA_ARGS__, 0, OF_OPERANDS(T, __VA_ARGS__))
#define AGREE_WITHIN(ulps, T, ...) agree<T, false>(#T " " #__VA_ARGS__, ulps, OF_OPERANDS(T, __VA_ARGS__))

/** Every ordering test of a and b, one to a bit. */
template <class T> BOTH u32 comparisons(T a, T b) {
  return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a >= b) << 4 | (a > b) << 5 | !(a < b) << 6 |
         (a < b || a > b) << 7;
}
