// A softmax over each row of a matrix. One row overflows and ends up with a NaN: the lane view shows where.
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr int ROWS = 48, COLUMNS = 256;

__global__ void score(float *scores) {
  int row = blockIdx.x, column = threadIdx.x;
  float ripple = 3 * sinf(column / 24.0f + row / 7.0f);
  bool spike = row == 5 && column == 19;
  scores[row * COLUMNS + column] = spike ? 100 : ripple;
}

__global__ void softmax(const float *scores, float *out) {
  __shared__ float partial[COLUMNS];
  int i = threadIdx.x;
  int at = blockIdx.x * COLUMNS + i;
  float weight = expf(scores[at]);
  partial[i] = weight;
  __syncthreads();
  for (int half = COLUMNS / 2; half > 0; half /= 2) {
    if (i < half)
      partial[i] += partial[i + half];
    __syncthreads();
  }
  out[at] = weight / partial[0];
}

int main() {
  float *scores, *out;
  size_t bytes = ROWS * COLUMNS * sizeof(float);
  if (hipMalloc(&scores, bytes) || hipMallocManaged(&out, bytes)) return 2;
  score<<<ROWS, COLUMNS>>>(scores);
  softmax<<<ROWS, COLUMNS>>>(scores, out);
  if (hipDeviceSynchronize()) return 2;
  int nans = 0;
  for (int at = 0; at < ROWS * COLUMNS; at++) nans += out[at] != out[at];
  printf("%d of the results are NaN.\n", nans);
  return nans > 0;
}
