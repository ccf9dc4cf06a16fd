// Globals of every kind, in a program of two files.
#include <hip/hip_runtime.h>
#include <stdio.h>

static __device__ int own = 1;
__device__ int exported = 2;
__constant__ float weights[3] = {0.5f, 1.5f, 2.5f};
__managed__ int managed = 30;
__device__ int *pointer = &exported;
int launchOther(int *out);

__device__ int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }
__device__ int meets() {
  __syncthreads();
  return 1;
}
__device__ __attribute__((used)) int staged(int n) {
  __shared__ int stage[4];
  stage[n] = n;
  return stage[0];
}
__device__ int reads(const int *from) { return *from; }
__device__ int greets(int n) { return printf("hello %d\n", n); }

__global__ void first(int *out) {
  int sum = own + depth(1) + meets() + reads(pointer) + weights[0] + managed;
  if (sum < 0) own = greets(sum);
  out[threadIdx.x] = sum; // in first
}

int main() {
  int *out;
  const float changed = 7;
  (void)hipMalloc(&out, 128 * sizeof(int));
  (void)hipMemcpyToSymbol(HIP_SYMBOL(weights), &changed, sizeof changed, sizeof changed);
  managed = 31;
  first<<<1, 128>>>(out);
  (void)hipDeviceSynchronize();
  return launchOther(out); // on the host
}
