// The kernel's `out` is not the host's. The last thread comes late to the barrier.
#include <hip/hip_runtime.h>

__global__ void square(const int *out, int *squares, int *nothing) {
  int i = threadIdx.x;
  int own = i * i + out[i];
  if (i == 127)
    own = -1;
  __syncthreads();
  atomicAdd(&squares[i], own);
}

int main() {
  int *zeros, *out;
  if (hipMalloc(&zeros, 800) || hipMalloc(&out, 128 * sizeof(int))) return 2;
  if (hipMemset(zeros, 0, 800) || hipMemset(out, 0, 128 * sizeof(int))) return 2;
  square<<<1, 128>>>(zeros, out, nullptr);
  if (hipDeviceSynchronize()) return 2;
  return 0;
}
