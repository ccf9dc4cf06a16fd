// A program that goes wrong in the way that its first argument names. Tests find lines by their comments.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <string>

__device__ void put(int *values, int index) {
  values[index] = 1;  // store
}

__global__ void stray(int *values, int distance) {
  bool isCulprit = blockIdx.x == 1 && threadIdx.x == 6 && threadIdx.y == 4;
  if (isCulprit) put(values, distance);  // call
}

__global__ void hang(volatile int *flag) {
  if (threadIdx.x < 64) while (*flag == 0) __builtin_amdgcn_s_sleep(1);  // spin
  __syncthreads();  // barrier
}

__global__ void trap() {
  __builtin_trap();  // trap
}

__global__ void graphics() {
  asm volatile("image_load v0, v[0:3], s[0:7] dmask:0x1" ::: "v0");  // image
}

int main(int argc, char **argv) {
  std::string mode = argv[1];
  int *values;
  if (hipMalloc(&values, 4096) != hipSuccess || hipMemset(values, 0, 4096) != hipSuccess) return 1;
  printf("%d %p\n", getpid(), values);
  if (mode == "freed" && hipFree(values) != hipSuccess) return 1;
  int *neighbour;
  if (mode == "between" && (hipMalloc(&values, 4) != hipSuccess || hipMalloc(&neighbour, 8) != hipSuccess)) return 1;
  if (mode == "null") values = nullptr;

  if (mode == "hang" || mode == "announce") hang<<<2, 256>>>(values);
  else if (mode == "trap") trap<<<1, 1>>>();
  else if (mode == "image") graphics<<<1, 1>>>();
  else stray<<<2, dim3(16, 8)>>>(values, mode == "overrun" || mode == "between" ? 1026 : 2);
  if (mode == "announce") fflush(stdout);
  return hipDeviceSynchronize() == hipSuccess && argc > 2 ? atoi(argv[2]) : 0;
}
