// Built with no host program, and with no debug info: only the mangled names tell the parameters' types.
#include <hip/hip_runtime.h>

namespace tiles {
template <class T> __global__ void shift(T *values, T amount) {
  extern __shared__ char tile[];
  ((T *)tile)[threadIdx.x] = values[threadIdx.x] + amount;
  __syncthreads();
  values[threadIdx.x] = ((T *)tile)[(threadIdx.x + 1) % blockDim.x];
}
template __global__ void shift<int>(int *, int);
template __global__ void shift<float>(float *, float);
}  // namespace tiles

__global__ void speak(double x) {
  if (threadIdx.x % 64 == 1) printf("item %d says that %s is %*.2f\n", (int)threadIdx.x, "half of the given number", 6, x / 2);
}
