// What the self-checking programs share. Each ends with `return finish("name")`, which prints its one line.
#pragma once
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

// Only the GPU would fuse a * b + c, and the two sides would round differently.
#pragma clang fp contract(off)

#define BOTH __host__ __device__
#define NOINLINE __attribute__((noinline))

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = long long;
using u64 = unsigned long long;

static int checks, failures;

#define HIP(call) requireSuccess(call, #call, __LINE__)
inline void requireSuccess(hipError_t status, const char *call, int line) {
  if (status == hipSuccess) return;
  printf("line %d: %s: %s\n", line, call, hipGetErrorName(status));
  exit(1);
}

#define EXPECT(condition) expectTrue(condition, #condition, __LINE__)
inline void expectTrue(bool holds, const char *condition, int line) {
  checks++;
  if (holds) return;
  failures++;
  printf("line %d: %s is false\n", line, condition);
}

inline int finish(const char *name) {
  bool passed = checks > 0 && failures == 0;
  if (passed) printf("%s: all %d checks passed\n", name, checks);
  else printf("%s: %d of %d checks FAILED\n", name, failures, checks);
  fflush(stdout);
  checks = failures = 0;
  return passed ? 0 : 1;
}

BOTH inline u32 scramble(u32 x) {
  x = (x + 0x9e3779b9u) * 0x85ebca6bu;
  x = (x ^ x >> 15) * 0xc2b2ae35u;
  return x ^ x >> 13;
}

BOTH inline u64 scramble64(u32 x) { return u64(scramble(x)) << 32 | scramble(~x); }

__device__ inline int globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> u64 bitsOf(T value) {
  u64 bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T, class F> std::vector<T> tabulate(int count, F valueAt) {
  std::vector<T> values(count);
  for (int i = 0; i < count; i++) values[i] = valueAt(i);
  return values;
}

/** An array in device memory. */
template <class T> struct Buffer {
  T *data;
  size_t count;

  Buffer(const std::vector<T> &values) : count(values.size()) {
    HIP(hipMalloc(&data, count * sizeof(T)));
    HIP(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }
  explicit Buffer(size_t zeros) : Buffer(std::vector<T>(zeros)) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { HIP(hipFree(data)); }

  std::vector<T> read() const {
    std::vector<T> values(count);
    HIP(hipGetLastError());
    HIP(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }
};

/** Equal bits, or two NaNs, whose payloads the CPU and the GPU choose differently. */
template <class T> bool identical(T x, T y) { return bitsOf(x) == bitsOf(y) || (x != x && y != y); }

template <class T> void expectEqual(const char *what, const std::vector<T> &device, const std::vector<T> &cpu) {
  EXPECT(device.size() == cpu.size());
  for (size_t i = 0; i < cpu.size(); i++) {
    if (identical(device[i], cpu[i])) continue;
    failures++;
    printf("%s: [%zu] is %#llx on the device and %#llx on the CPU\n", what, i, bitsOf(device[i]), bitsOf(cpu[i]));
    return;
  }
}

template <class T, class F> __global__ void tabulateKernel(T *out, int count, F valueAt) {
  int i = globalIndex();
  if (i < count) out[i] = valueAt(i);
}

/** Evaluates a function of the index on both sides. 96 and 200 leave partial waves and a partial work-group. */
template <class F> void agreeByIndex(const char *what, F valueAt) {
  using T = decltype(valueAt(0));
  const int count = 200, block = 96;
  Buffer<T> out(count);
  tabulateKernel<<<(count + block - 1) / block, block>>>(out.data, count, valueAt);
  expectEqual(what, out.read(), tabulate<T>(count, valueAt));
}
