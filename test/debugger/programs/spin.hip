// Each work-group is stuck in a loop of its own. Most of such a loop's code has no line.
#include <hip/hip_runtime.h>

__global__ void spin(volatile int *flag, int *out) {
  int t = threadIdx.x;
  int sum = 0;
  if (blockIdx.x == 0) {
    out[t] = 1;
    sum = t * 2;
    while (*flag == 0) { // first
      sum++;             // first
    }                    // first
  } else {
    int n = t + 1;
    out[t + 128] = n;
    while (n != *flag) { // second
      n = n | 1;         // second
      sum ^= n;          // second
    }                    // second
  }
  out[t] = sum;
}

int main() {
  int *memory;
  hipMalloc(&memory, 4096);
  hipMemset(memory, 0, 4096);
  spin<<<2, 32>>>(memory, memory + 1);
  return hipDeviceSynchronize();
}
