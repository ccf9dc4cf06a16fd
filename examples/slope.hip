// Smooths a straight line, and takes its slope. That should be 3 everywhere, but it is not.
#include <hip/hip_runtime.h>
#include <stdio.h>

constexpr int BLOCK = 64, COUNT = 3 * BLOCK;

// Each result is the mean of three samples, so there are two samples more than results.
__global__ void smooth(const int *samples, int *means) {
  __shared__ int tile[BLOCK + 2];
  int t = threadIdx.x;
  int first = blockIdx.x * BLOCK;
  tile[t] = samples[first + t];
  if (t < 2)
    tile[BLOCK + t] = samples[first + BLOCK];
  __syncthreads();
  means[first + t] = (tile[t] + tile[t + 1] + tile[t + 2]) / 3;
}

__global__ void slope(const int *means, int *slopes) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i + 1 < COUNT)
    slopes[i] = means[i + 1] - means[i];
}

int main() {
  int line[COUNT + 2], result[COUNT], *samples, *means, *slopes;
  for (int i = 0; i < COUNT + 2; i++) line[i] = 3 * i;
  hipMalloc(&samples, sizeof line);
  hipMalloc(&means, sizeof result);
  hipMalloc(&slopes, sizeof result);
  hipMemcpy(samples, line, sizeof line, hipMemcpyHostToDevice);
  smooth<<<COUNT / BLOCK, BLOCK>>>(samples, means);
  slope<<<COUNT / BLOCK, BLOCK>>>(means, slopes);
  hipMemcpy(result, slopes, sizeof result, hipMemcpyDeviceToHost);
  for (int i = 0; i + 1 < COUNT; i++) {
    if (result[i] != 3) {
      printf("slope %d is %d\n", i, result[i]);
      return 1;
    }
  }
}
