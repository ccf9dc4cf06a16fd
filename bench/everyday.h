// Everyday kernels, each as what one work-item does. everyday.hip runs the same source on the device and on the CPU.
#pragma once
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdint>

#define BOTH __host__ __device__ __attribute__((always_inline)) static inline

/** `random` turns 32 random bits into one of the `IN` inputs that there are for each of the `ITEMS` work-items. */
template <class Input, int IN, class Output, int ITEMS> struct Kernel {
  using In = Input;
  using Out = Output;
  static constexpr int items = ITEMS, inputs = ITEMS * IN;
  /** How many work-items one call stands for on the CPU. */
  static constexpr int together = 1;
  /** As a share of the result, or of 1 if that is more. */
  static constexpr double tolerance = 0;
  static In random(uint32_t bits, int) { return std::is_integral_v<In> ? In(bits) : In(0.5 + (bits >> 8) * 0x1p-24); }
};

#define WORK_ITEM BOTH void run(unsigned i, const In *__restrict in, Out *__restrict out)

struct lookup : Kernel<uint8_t, 1, uint8_t, 1 << 21> {
  WORK_ITEM { out[i] = in[in[in[i]] + 256]; }
};

struct sobel : Kernel<uint8_t, 2, uint8_t, 1 << 20> {
  WORK_ITEM {
    const uint8_t *a = in + i, *b = a + 1024, *c = b + 1024;
    const int x = a[2] + 2 * b[2] + c[2] - a[0] - 2 * b[0] - c[0], y = c[0] + 2 * c[1] + c[2] - a[0] - 2 * a[1] - a[2];
    const int sum = (x < 0 ? -x : x) + (y < 0 ? -y : y);
    out[i] = sum > 255 ? 255 : sum;
  }
};

struct roots : Kernel<double, 1, double, 1 << 17> {
  static constexpr double tolerance = 1e-12;
  WORK_ITEM {
    double x = in[i];
    for (int k = 1; k <= 8; k++) x = sqrt(x + k) / (x + 0.5);
    out[i] = x;
  }
};

struct hamming : Kernel<uint32_t, 1, uint32_t, 1 << 17> {
  WORK_ITEM {
    uint32_t sum = 0;
    for (int k = 0; k < 32; k++) {
      const uint32_t differing = in[i] ^ in[k];
      sum += __builtin_popcount(differing) + __builtin_clz(differing | 1);
    }
    out[i] = sum;
  }
};

struct tally : Kernel<uint32_t, 32, uint32_t, 1 << 15> {
  WORK_ITEM {
    uint32_t counts[64] = {}, most = 0;
    for (int k = 0; k < 32; k++) {
      const uint32_t word = in[k * items + i];
      counts[word & 63]++;
      counts[word >> 26] += 2;
    }
    for (int k = 0; k < 64; k++) most = counts[k] * 64 + k > most ? counts[k] * 64 + k : most;
    out[i] = most;
  }
};

struct median : Kernel<float, 9, float, 1 << 16> {
  WORK_ITEM {
    float sorted[9];
    for (int k = 0; k < 9; k++) {
      const float value = in[k * items + i];
      int at = k;
      for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
      sorted[at] = value;
    }
    out[i] = sorted[4];
  }
};

struct collatz : Kernel<uint32_t, 1, uint32_t, 1 << 15> {
  WORK_ITEM {
    uint32_t steps = 0;
    for (uint32_t n = in[i] % 100000 + 1; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    out[i] = steps;
  }
};

struct gcd : Kernel<uint32_t, 2, uint32_t, 1 << 16> {
  WORK_ITEM {
    uint32_t a = in[i], b = in[items + i];
    while (b != 0) {
      const uint32_t rest = a % b;
      a = b;
      b = rest;
    }
    out[i] = a;
  }
};

struct search : Kernel<uint32_t, 2, uint32_t, 1 << 16> {
  static In random(uint32_t bits, int at) { return at < items ? at * 16 + bits % 16 : bits % (items * 16); }
  WORK_ITEM {
    uint32_t low = 0, high = items;
    while (low < high) {
      const uint32_t middle = (low + high) / 2;
      if (in[middle] < in[items + i]) low = middle + 1;
      else high = middle;
    }
    out[i] = low;
  }
};

struct options : Kernel<float, 3, float, 1 << 17> {
  static constexpr double tolerance = 1e-5;
  WORK_ITEM {
    const float price = in[i], strike = in[items + i], years = in[2 * items + i], rate = 0.02f;
    const float spread = 0.3f * sqrtf(years), d = (logf(price / strike) + (rate + 0.045f) * years) / spread;
    const float first = 0.5f + 0.5f * erff(d * 0.70710678f), second = 0.5f + 0.5f * erff((d - spread) * 0.70710678f);
    out[i] = price * first - strike * expf(-rate * years) * second;
  }
};

struct fourier : Kernel<float, 1, float, 1 << 15> {
  static constexpr double tolerance = 1e-4;
  WORK_ITEM {
    float sum = 0;
    for (int k = 1; k <= 16; k++) sum += in[k] * sinf(k * in[i]) + in[16 + k] * cosf(k * in[i]);
    out[i] = sum;
  }
};

struct softplus : Kernel<double, 4, double, 1 << 16> {
  static constexpr double tolerance = 1e-12;
  WORK_ITEM {
    double sum = 0;
    for (int k = 0; k < 4; k++) sum += log(1 + exp(3 * in[k * items + i] - 2));
    out[i] = sum;
  }
};

struct splitmix : Kernel<uint64_t, 1, uint64_t, 1 << 17> {
  WORK_ITEM {
    uint64_t state = in[i], sum = 0;
    for (int k = 0; k < 16; k++) {
      uint64_t z = state += 0x9e3779b97f4a7c15;
      z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
      z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
      sum += z ^ (z >> 31);
    }
    out[i] = sum;
  }
};

struct modpow : Kernel<uint32_t, 2, uint32_t, 1 << 14> {
  WORK_ITEM {
    const uint64_t modulus = in[items + i] | 1;
    uint64_t base = in[i], power = 1;
    for (uint32_t exponent = in[0] | 1 << 31; exponent != 0; exponent /= 2) {
      if (exponent & 1) power = power * base % modulus;
      base = base * base % modulus;
    }
    out[i] = power;
  }
};

struct philox : Kernel<uint32_t, 1, uint32_t, 1 << 16> {
  WORK_ITEM {
    uint32_t inside = 0;
    for (uint32_t draw = 0; draw < 8; draw++) {
      uint32_t x = in[i], y = draw;
      for (uint32_t round = 0; round < 10; round++) {
        const uint64_t product = uint64_t(x) * 0xd256d193;
        x = (product >> 32) ^ y ^ (round * 0x9e3779b9);
        y = product;
      }
      inside += (x >> 17) * (x >> 17) + (y >> 17) * (y >> 17) < 1u << 30;
    }
    out[i] = inside;
  }
};

struct halves : Kernel<_Float16, 8, _Float16, 1 << 17> {
  static constexpr double tolerance = 1e-2;
  WORK_ITEM {
    _Float16 sum = 0;
    for (int k = 0; k < 8; k++) {
      const _Float16 x = in[k * items + i], scaled = x * _Float16(0.75) - _Float16(0.5);
      sum += scaled > 0 ? scaled * x : scaled * _Float16(0.125);
    }
    out[i] = sum;
  }
};

/** The numbers are bfloat16, which is the high half of a float. */
struct gelu : Kernel<uint16_t, 1, float, 1 << 19> {
  static constexpr double tolerance = 1e-5;
  static In random(uint32_t bits, int) { return (bits & 0x81ff) + 0x3e80; }
  WORK_ITEM {
    const float x = __builtin_bit_cast(float, uint32_t(in[i]) << 16);
    out[i] = 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
  }
};

struct kmeans : Kernel<float, 4, uint32_t, 1 << 16> {
  // Sums of squares of these are exact, so fused and unfused arithmetic find the same centre.
  static In random(uint32_t bits, int) { return bits % 1024; }
  WORK_ITEM {
    float least = INFINITY;
    uint32_t nearest = 0;
    for (int centre = 0; centre < 32; centre++) {
      float distance = 0;
      for (int axis = 0; axis < 4; axis++) {
        const float offset = in[axis * items + i] - in[centre * 4 + axis];
        distance += offset * offset;
      }
      if (distance < least) least = distance, nearest = centre;
    }
    out[i] = nearest;
  }
};

/** Weights of four bits, eight to a word, times a vector of small integers. */
struct quantized : Kernel<uint32_t, 16, float, 1 << 16> {
  WORK_ITEM {
    float sum = 0;
    for (int k = 0; k < 16; k++) {
      const uint32_t weights = in[k * items + i];
      for (int at = 0; at < 8; at++) sum += (int(weights >> 4 * at & 15) - 8) * float(in[k * 8 + at] & 255);
    }
    out[i] = sum;
  }
};

/** A value in each of 32 lanes. On the CPU, one call does the work of all of them in a vector. */
#ifdef __HIP_DEVICE_COMPILE__
using Lanes = int;
__device__ inline Lanes laneNumbers(unsigned i) { return i % 32; }
template <int MASK> __device__ inline Lanes shuffleXor(Lanes value) { return __shfl_xor(value, MASK, 32); }
#else
using Lanes = int __attribute__((ext_vector_type(32)));
#define FOUR(f, n) f(n), f(n + 1), f(n + 2), f(n + 3)
#define ALL(f) FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12), FOUR(f, 16), FOUR(f, 20), FOUR(f, 24), FOUR(f, 28)
#define PARTNER(lane) (lane) ^ MASK
BOTH Lanes laneNumbers(unsigned) { return Lanes{ALL(int)}; }
template <int MASK> BOTH Lanes shuffleXor(Lanes value) { return __builtin_shufflevector(value, value, ALL(PARTNER)); }
#endif

/** The sums of each 32 values up to every lane, by a butterfly of shuffles. */
struct scan : Kernel<int, 1, int, 1 << 20> {
  static constexpr int together = 32;
  static In random(uint32_t bits, int) { return bits % 1000; }
  template <int MASK> BOTH Lanes from(Lanes lane, Lanes prefix, Lanes total) {
    const Lanes other = shuffleXor<MASK>(total);
    prefix += (lane & MASK) != 0 ? other : Lanes(0);
    if constexpr (MASK == 16) return prefix;
    else return from<MASK * 2>(lane, prefix, total + other);
  }
  WORK_ITEM {
    Lanes value;
    __builtin_memcpy(&value, in + i, sizeof value);
    value = from<1>(laneNumbers(i), value, value);
    __builtin_memcpy(out + i, &value, sizeof value);
  }
};

#define EVERY_KERNEL(f)                                                                                                \
  f(lookup) f(sobel) f(roots) f(hamming) f(tally) f(median) f(collatz) f(gcd) f(search) f(options) f(fourier)          \
  f(softplus) f(splitmix) f(modpow) f(philox) f(halves) f(gelu) f(kmeans) f(quantized) f(scan)
