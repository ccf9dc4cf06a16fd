// The host shares device memory, as it can on a GPU with a large BAR, or registered memory. The argument picks a scene.
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

__global__ void twice(const int *in, int *out) {
  int value = in[threadIdx.x];
  out[threadIdx.x] = 2 * value;
}

__global__ void await(volatile int *ready, volatile int *flag, volatile int *out) {
  *ready = 1;
  while (*flag == 0) *out = 0;
  *out = *flag;
}

int main(int count, char **words) {
  int numbers[] = {1, 2, 3, 4}, *a, *b, *c, *ready;
  for (int **each : {&a, &b, &c}) hipMalloc(each, sizeof numbers);
  hipHostMalloc(&ready, sizeof(int));
  hipMemcpy(a, numbers, sizeof numbers, hipMemcpyHostToDevice);
  twice<<<1, 4>>>(a, b);
  hipDeviceSynchronize();
  if (count == 1) {
    a[1] = 20;
    b[2] = 30;
    twice<<<1, 4>>>(b, c);
    hipDeviceSynchronize();
    b[2] = 40;
    hipFree(a);
  } else if (!strcmp(words[1], "registered")) {
    hipHostRegister(numbers, sizeof numbers, hipHostRegisterMapped);
    twice<<<1, 4>>>(numbers, numbers);
    hipDeviceSynchronize();
  } else {
    hipMemset(c, 0, sizeof numbers);
    await<<<1, 1>>>(ready, c, strcmp(words[1], "beside") ? b : c + 1);
    while (__atomic_load_n(ready, __ATOMIC_SEQ_CST) == 0) {}
    __atomic_store_n(c, 7, __ATOMIC_SEQ_CST);
    twice<<<1, 4>>>(b, c);
    hipDeviceSynchronize();
  }
  printf("%d\n", c[0]);
}
