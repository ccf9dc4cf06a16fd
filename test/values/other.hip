#include <hip/hip_runtime.h>

static __device__ int own = 100;

__global__ void second(int *out) {
  own++;
  *out = own; // in second
}

int launchOther(int *out) {
  second<<<1, 1>>>(out);
  return hipDeviceSynchronize();
}
