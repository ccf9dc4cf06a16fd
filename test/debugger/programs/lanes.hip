#include "scenes.h"

struct Pair { short low; float high; };
struct Wide { int parts[40]; };

__device__ int triple(int x) {
  return 3 * x;
}

__device__ int grow(int x) {
  int tripled = triple(x);
  return tripled + 1;
}

__host__ __device__ int halve(int x) {
  return x / 2;
}

__global__ void collatz(int *out) {
  int id = threadIdx.x;
  int next = 0;
  if (id % 2 == 0) {
    next = halve(id);
    next += 100;
  } else {
    next = grow(id);
    next += 200;
  }
  for (int round = 0; round < id % 4; round++) {
    next += 1000;
  }
  out[id] = next;
}

__device__ Pair pairOf(int x) {
  return {short(x), x * 0.5f};
}

__device__ int factorial(int n) {
  if (n <= 1)
    return 1;
  return n * factorial(n - 1);
}

template <unsigned N> __device__ int descend(int x) {
  if constexpr (N == 0) return triple(x);
  else return descend<N - 1>(x + 1);
}

__device__ __forceinline__ int twice(int x) {
  int sum = x + x;
  return sum;
}

__global__ void callers(int *out) {
  int id = threadIdx.x;
  Pair pair = pairOf(id);
  int product = factorial(id % 5);
  int doubled = twice(id);
  out[id] = pair.low + product + doubled + descend<10>(id);
}

__global__ void cube(int *out) {
  int block = blockIdx.x + 3 * (blockIdx.y + 2 * blockIdx.z);
  int item = threadIdx.x + 8 * (threadIdx.y + 4 * threadIdx.z);
  out[block * 64 + item] = block + item;
}

SCENE(collatz) {
  collatz<<<1, 32>>>(out);
  printf("half of 10 is %d\n", halve(fetch(out) / 10));
}

SCENE(ragged) { collatz<<<1, 69>>>(out); }
SCENE(callers) { callers<<<1, 32>>>(out); }
SCENE(cube) { cube<<<dim3(3, 2, 4), dim3(8, 4, 2)>>>(out); }
