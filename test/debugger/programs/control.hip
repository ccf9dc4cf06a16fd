#include "scenes.h"

#include <thread>

__global__ void fill(int *out) {
  int id = blockIdx.x * 64 + threadIdx.x;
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

void replayGraph(int *out) {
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

int main(int argc, char **argv) {
  int *out = deviceArray<int>(1024);
  SCENE("fill") fill<<<16, 64>>>(out);
  SCENE("meet") meet<<<1, 128>>>(out);
  SCENE("hand-over") handOver<<<2, 1>>>(out);
  SCENE("spin") spin<<<1, 69>>>(out);
  SCENE("speak") speak<<<1, 1>>>();
  SCENE("graph") replayGraph(out);
  SCENE("twice") for (int round = 0; round < 2; round++) add<<<1, 1>>>(out);
  SCENE("streams") {
    hipStream_t first, second;
    hipStreamCreate(&first);
    hipStreamCreate(&second);
    deep::aKernelWithALongName<int><<<1, 1, 0, first>>>(out);
    spin<<<1, 1, 0, second>>>(out);
  }
  hipDeviceSynchronize();
  SCENE("fill") std::thread(count).join();
  SCENE("echo") return getchar() - '0';
  printf("out[0] = %d, out[100] = %d\n", fetch(out), fetch(out + 100));
  return 0;
}
