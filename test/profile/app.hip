#include <hip/hip_runtime.h>
#include <stdlib.h>

__device__ __forceinline__ int square(int value) {
  return value * value; // [inlined]
}

template <typename T> __global__ void tally(T *bins, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x; // [all]
  if (i < count)
    atomicAdd(&bins[16 * i], square(i)); // [counted]
}

__global__ void clear(int *bins) {
  int i = threadIdx.x;
  bins[16 * i] = 0; // [cleared]
}

__global__ void unused(int *bins) {
  bins[0] = 1; // [never]
}

int main(int, char **words) {
  int *bins;
  if (hipMalloc(&bins, 1 << 16) != hipSuccess || hipMemset(bins, 0, 1 << 16) != hipSuccess) return 1;
  clear<<<1, 64>>>(bins);
  for (int turn = 0; turn < 2; turn++) tally<<<2, 64>>>(bins, atoi(words[1]));
  int sum;
  if (hipMemcpy(&sum, bins + 16 * 3, sizeof sum, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  printf("%d\n", sum);
  return 7;
}
