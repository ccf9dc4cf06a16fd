// Kernels whose past is hard to bring back. The argument picks a scene.
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

constexpr int BLOCK = 128, COUNT = 2 * BLOCK;

__device__ int launches = 40;

__device__ __noinline__ int triple(int value) {
  int result = 3 * value;
  return result;
}

__global__ void produce(const int *in, int *out) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  int value = in[i];
  if (i % 2 == 1)
    value = triple(value);
  else
    value = -value;
  out[i] = value;
}

__global__ void mirror(const int *in, int *out, int *total) {
  __shared__ int tile[BLOCK];
  int t = threadIdx.x;
  int i = blockIdx.x * BLOCK + t;
  tile[t] = in[i];
  __syncthreads();
  int sum = 0;
  for (int k = 0; k < 3; k++)
    sum += tile[BLOCK - 1 - t];
  out[i] = sum;
  atomicAdd(total, 1);
}

__global__ void chat(volatile int *mailbox, int *out) {
  long began = clock64();
  int polls = 0;
  mailbox[1] = 1;
  while (mailbox[0] == 0) {
    polls++;
    __builtin_amdgcn_s_sleep(8);
  }
  int message = mailbox[0];
  printf("got %d\n", message);
  out[0] = message + launches++;
  out[1] = polls;
  out[2] = clock64() - began;
}

__global__ void churn(int *data, int rounds) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  data[i] += rounds;
}

__global__ void stray(int *const *targets) {
  int *target = targets[threadIdx.x];
  *target = 1;
}

int main(int count, char **words) {
  const char *scene = count > 1 ? words[1] : "";
  int numbers[COUNT], *a, *b, *c, *d, *total, *mailbox;
  for (int i = 0; i < COUNT; i++) numbers[i] = 1000 + i;
  for (int **each : {&a, &b, &c, &d, &total}) hipMalloc(each, sizeof numbers);
  hipMemcpy(a, numbers, sizeof numbers, hipMemcpyHostToDevice);
  hipMemset(total, 0, sizeof(int));
  if (!strcmp(scene, "chain")) {
    produce<<<2, BLOCK>>>(a, b);
    hipMemcpy(c, b, sizeof numbers, hipMemcpyDeviceToDevice);
    hipFree(a);
    mirror<<<2, BLOCK>>>(c, d, total);
  } else if (!strcmp(scene, "chat")) {
    hipHostMalloc(&mailbox, 2 * sizeof(int));
    mailbox[0] = mailbox[1] = 0;
    chat<<<1, 1>>>(mailbox, d);
    while (__atomic_load_n(mailbox + 1, __ATOMIC_SEQ_CST) == 0) {}
    __atomic_store_n(mailbox, 7, __ATOMIC_SEQ_CST);
    hipDeviceSynchronize();
    mailbox[0] = 99;
  } else if (!strcmp(scene, "churn")) {
    for (int round = 1; round <= 200; round++) churn<<<2, BLOCK>>>(d, round);
  } else if (!strcmp(scene, "stray")) {
    stray<<<1, 1>>>((int **)b);
  }
  hipMemcpy(numbers, d, sizeof numbers, hipMemcpyDeviceToHost);
  printf("first %d\n", numbers[0]);
}
