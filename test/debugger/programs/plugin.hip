// A library that is opened at run time. gdb slides a line of its kernel on to the host function below.
#include <hip/hip_runtime.h>

__global__ void answer(int *out) {
  *out = 42;
}

extern "C" void launch(int *out) {
  answer<<<1, 1>>>(out);
}
