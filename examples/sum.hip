// Adds up the numbers from 1 to 96 in one work-group, and gets it wrong. `npm run demo` finds out why.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <numeric>

constexpr int COUNT = 96;

__global__ void sum(const int *numbers, int *total) {
  __shared__ int partial[COUNT];
  int i = threadIdx.x;
  partial[i] = numbers[i];
  __syncthreads();
  for (int left = COUNT; left > 1; left /= 2) {
    int half = left / 2;
    if (i < half)
      partial[i] += partial[i + half];
    __syncthreads();
  }
  if (i == 0)
    *total = partial[0];
}

int main() {
  int *numbers, *total;
  if (hipMallocManaged(&numbers, COUNT * sizeof(int)) || hipMallocManaged(&total, sizeof(int))) return 2;
  std::iota(numbers, numbers + COUNT, 1);
  sum<<<1, COUNT>>>(numbers, total);
  if (hipDeviceSynchronize()) return 2;
  int expected = std::accumulate(numbers, numbers + COUNT, 0);
  printf("The GPU says %d, the CPU says %d.\n", *total, expected);
  return *total != expected;
}
