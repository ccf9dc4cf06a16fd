#include "hip/hip_runtime.h"
#include <array>
#include <tuple>

#include "functors.h"

template <class Body> __device__ __forceinline__ void repeat(int count, const Body &body) {
#pragma nounroll
  for (int j = 0; j < count; j++) body(j);
}

template <class Body> __global__ void each(int n, const Body body) { body(threadIdx.x + n); }
template <class Body> __global__ void both(const Body first, const Body second) { first(0), second(1); }

struct Model {
  int *out, gain;
  void launch() {
    each<<<1, 2>>>(0, [=, *this] __device__(int i) {
      out[i] = gain; // in a copy of this
    });
  }
};

__device__ int halved(int n, const int kept) {
  n /= 2;
  return n + kept; // has changed
}

__global__ void steps(int *out, int n) {
  std::array<int, 2> pair{n, 2}; // first step
  nothing();
  inlinedNothing();
  n += pair[1] + threadIdx.x;
  auto add = [&](int a, int b) {
    return twice(a) + b;
  };
  AT(1, 2) = std::apply(add, pair);
#undef WIDTH
#define WIDTH 8
  out[0] = halved(n, 3);
}

template <class T> void fill(int *out, T value);

int main() {
  int *out, scale = 3, count = 2;
  hipMalloc(&out, 256);
  hipMemset(out, 0, 256);
  each<<<1, 2>>>(0, [=] __device__(int i) {
    int row = i * scale, sum = out[9], shift = out[10] + 1;
    repeat(count, [&, shift = shift + 5](int j) {
      sum += j + out[8];
      out[row + j] = scale + sum + shift; // nested
    });
    out[20 + i] = row + shift + sum;
  });
  Model{out, 7}.launch();
  auto adding = [out](int amount) {
    return [=] __device__(int i) {
      out[i] = amount; // one of two
    };
  };
  both<<<1, 1>>>(adding(1), adding(2));
  steps<<<1, 1>>>(out, 5);
  fill(out, 1.5f);
  fill(out, 2.5);
  return hipDeviceSynchronize();
}

// Only the host constructs this, so the device's debug info only declares it. Both of its instances have one name.
template <class Body> struct Driver {
  int count;
  Body body;
  Driver(Body given) : count(1), body(given) {}
  __device__ void operator()() const { body(threadIdx.x); }
};

template <class T> __global__ void drive(const T driver) { driver(); }

template <class T> void fill(int *out, T value) {
  drive<<<1, 1>>>(Driver([=] __device__(int i) {
    repeat(out[11] + 2, [&](int j) {
      out[30 + j] = value * j; // in two instances
    });
  }));
}
