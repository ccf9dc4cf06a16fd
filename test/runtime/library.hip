#include <hip/hip_runtime.h>

static __global__ void answer(int *out) { *out = 42; }

// Returns 42, or the negated error of the launch.
extern "C" int launch() {
  int *out;
  hipHostMalloc(&out, sizeof *out);
  answer<<<1, 1>>>(out);
  int error = hipGetLastError();
  hipDeviceSynchronize();
  return error ? -error : *out;
}
