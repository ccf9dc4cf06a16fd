// Shared variables that LLVM lays out in every way it has. Each holds numbers that tell it from all the others.
#include <hip/hip_runtime.h>

#define CALLED __device__ __attribute__((noinline))
// The optimiser moves no access to memory across it.
#define STOP asm volatile("s_nop 0" ::: "memory")

struct Pair {
  int first;
  short second;
};

__shared__ int common[32];
extern __shared__ Pair pairs[];

CALLED int byBoth(int id) {
  __shared__ int popular[32];
  popular[id] = 100 + id;
  common[id] = 200 + id;
  __syncthreads();
  STOP; // in byBoth
  return popular[31 - id] + common[31 - id];
}

CALLED int byOthers(int id) {
  __shared__ double rare[32];
  rare[id] = 300 + id;
  __syncthreads();
  STOP; // in byOthers
  return rare[31 - id];
}

__device__ inline int small(int id) {
  __shared__ char letters[33];
  letters[id] = 40 + id;
  __syncthreads();
  STOP; // in small
  return letters[31 - id];
}

__global__ void first(int *out) {
  __shared__ int zebra[32];
  __shared__ int ant[32];
  __shared__ int neverUsed[32];
  __shared__ int count;
  __shared__ Pair pair;
  __shared__ short odd[3];
  int id = threadIdx.x;
  zebra[id] = 400 + id;
  ant[id] = 500 + id;
  odd[id % 3] = 600 + id % 3;
  pairs[id] = Pair{700 + id, 7};
  if (id == 0) {
    count = 0;
    pair = Pair{out[0] + 800, (short)(out[1] + 8)};
  }
  __syncthreads();
  atomicAdd(&count, 1);
  int sum = byBoth(id) + small(id);
  sum += zebra[31 - id] + ant[31 - id] + odd[(id + 1) % 3] + count + pairs[31 - id].first;
  STOP; // end of first
  out[id] = sum + pair.first + pair.second;
}

template <typename T, int N> __global__ void second(int *out) {
  __shared__ T left[N][4], right[N][4];
  extern __shared__ T rest[];
  int id = threadIdx.x;
  left[id / 4][id % 4] = 900 + id;
  right[id / 4][id % 4] = 1000 + id;
  rest[id] = 1100 + id;
  int sum = byBoth(id) + byOthers(id);
#ifdef __OPTIMIZE__
  sum += __syncthreads_count(id % 2);
#endif
  STOP; // end of second
  out[id] = sum + left[id % 8][0] + right[id % 8][1] + rest[31 - id];
}

__global__ void third(int *out) {
  __shared__ float alone[32];
  int id = threadIdx.x;
  alone[id] = 1200 + id;
  int sum = byOthers(id);
  STOP; // end of third
  out[id] = sum + alone[31 - id];
}

int main() {
  int *out;
  if (hipMalloc(&out, 32 * sizeof(int)) != hipSuccess || hipMemset(out, 0, 32 * sizeof(int)) != hipSuccess)
    return 1;
  first<<<1, 32, 32 * sizeof(Pair)>>>(out);
  second<float, 8><<<1, 32, 32 * sizeof(float)>>>(out);
  third<<<1, 32>>>(out);
  return hipDeviceSynchronize() != hipSuccess;
}
