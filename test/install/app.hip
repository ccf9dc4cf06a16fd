// The manual's `./app`. It is correct, unless TROUBLE says "fault" or "hang".
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void scale(volatile int *values) {
  int before = values[threadIdx.x];
  while (values[threadIdx.x] < 0) __builtin_amdgcn_s_sleep(1);
  values[threadIdx.x] = 2 * before;
}

int main() {
  const char *trouble = getenv("TROUBLE") ?: "";
  int *values, value = strcmp(trouble, "hang") ? 21 : -1;
  hipMalloc(&values, sizeof value);
  hipMemcpy(values, &value, sizeof value, hipMemcpyHostToDevice);
  scale<<<1, 1>>>(strcmp(trouble, "fault") ? values : nullptr);
  dprintf(1, "launched\n");
  hipMemcpy(&value, values, sizeof value, hipMemcpyDeviceToHost);
  printf("the answer is %d\n", value);
  return hipFree(values);
}
