#include "scenes.h"
#include <hip/hip_cooperative_groups.h>
#include <thread>

__global__ void fill(int *out) {
  int id = blockIdx.x * 32 + threadIdx.x;
  int value = id;
  for (int round = 0; round < 3; round++)
    value += round;
  out[id] = value;
}

__global__ void meet(int *out) {
  __shared__ int gift;
  if (threadIdx.x == 0) {
    for (int nap = 0; nap < 50; nap++) __builtin_amdgcn_s_sleep(4);
    gift = 42;
  }
  __syncthreads();
  out[threadIdx.x] = gift;
}

__device__ void ready() {
}

__global__ void handOver(volatile int *baton) {
  while (*baton == 0) {
    if (blockIdx.x == 0) {
      ready();
      *baton = 1;
    }
    __builtin_amdgcn_s_sleep(1);
  }
}

__global__ void spin(volatile int *flag) {
  if (threadIdx.x % 2 == 0)
    while (*flag == 0) __builtin_amdgcn_s_sleep(1);
}

__global__ void speak() {
  printf("from the device\n");
  printf("and again\n");
}

__global__ void add(int *out) {
  out[0] += 10;
}

__global__ void scale(int *out) {
  out[0] *= 2;
}

namespace deep {
template <typename T> __global__ void aKernelWithALongName(volatile T *flag) {
  while (*flag == 0) __builtin_amdgcn_s_sleep(1);
}
}

int counter;

void count() {
  counter++;
}

SCENE(graph) {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t plan;
  hipStreamCreate(&stream);
  hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(out);
  scale<<<1, 1, 0, stream>>>(out);
  hipStreamEndCapture(stream, &graph);
  hipGraphInstantiate(&plan, graph, nullptr, nullptr, 0);
  for (int round = 0; round < 3; round++) hipGraphLaunch(plan, stream);
  hipStreamSynchronize(stream);
}

SCENE(streams) {
  hipStream_t first, second;
  hipStreamCreate(&first);
  hipStreamCreate(&second);
  deep::aKernelWithALongName<int><<<1, 1, 0, first>>>(out);
  spin<<<1, 1, 0, second>>>(out);
}

SCENE(fill) { fill<<<16, 32>>>(out); }
SCENE(meet) { meet<<<1, 128>>>(out); }
SCENE(handOver) { handOver<<<2, 1>>>(out); }
SCENE(spin) { spin<<<1, 69>>>(out); }
SCENE(speak) { speak<<<1, 1>>>(); }
SCENE(twice) { for (int round = 0; round < 2; round++) add<<<1, 1>>>(out); }
SCENE(helper) { std::thread(count).join(); }
SCENE(digit) { exit(getchar() - '0'); }

__global__ void gather(int *out) {
  out[blockIdx.x] = blockIdx.x + 1;
#ifndef __gfx1201__  // clang 19 cannot compile this for it at -O0.
  cooperative_groups::this_grid().sync();
#endif
  int neighbour = out[1 - blockIdx.x];
  out[7 * blockIdx.x + 2 * (1 - blockIdx.x)] = neighbour;
}

SCENE(gather) {
  void *arguments[] = {&out};
  hipLaunchCooperativeKernel((void *)gather, dim3(2), dim3(32), arguments, 0, nullptr);
}

__device__ void tripwire() {
}

__global__ void crowd() {
  int naps = 0;
  while (naps < 20) {
    __builtin_amdgcn_s_sleep(1);
    naps++;
  }
  tripwire();
}

SCENE(crowd) { crowd<<<4096, 256>>>(); }
