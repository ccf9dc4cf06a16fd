#include "scenes.h"

__device__ int total;
int onHost;

__global__ void idle() {
}

__device__ void bump(int *slot) {
  int step = 5;
  step += 1;
  *slot += step;
}

__global__ void update(int *out) {
  __shared__ int tile[128];
  int id = threadIdx.x;
  int own[2] = {id, 0};
  bump(&own[1]);
  tile[id] = id + 1;
  __syncthreads();
  if (id == 70) total = tile[3];
  if (id == 70) tile[3] = -1;
  out[id] = own[1] + id;
}

__global__ void increment(int *counter) {
  *counter += 1;
}

SCENE(symbol) {
  idle<<<1, 1>>>();
  hipDeviceSynchronize();
  int *address;
  hipGetSymbolAddress((void **)&address, HIP_SYMBOL(total));
  *(volatile int *)address = 8;
}

SCENE(update) { update<<<1, 128>>>(out); }

SCENE(managed) {
  int *managed;
  hipMallocManaged(&managed, 16 * sizeof(int));
  managed[0] = 0;
  increment<<<1, 1>>>(managed);
  hipDeviceSynchronize();
  managed[0] = 0;
  onHost = 3;
}

SCENE(copies) {
  int seven = 7;
  hipMemcpy(out + 2, &seven, sizeof seven, hipMemcpyHostToDevice);
  increment<<<1, 1>>>(out + 2);
  hipMemset(out, 0xff, 16);
}

__global__ void vote(int *votes) {
  int id = blockIdx.x * 32 + threadIdx.x;
  atomicAdd(votes, 1);
}

SCENE(votes) {
  int *ballots, quorum = 64;
  hipMallocManaged(&ballots, sizeof *ballots);
  *ballots = 0;
  vote<<<10, 32>>>(ballots);
  hipDeviceSynchronize();
  quorum = *ballots;
  *ballots = 0;
}
