// Buffer instructions that are masked as Triton masks them, by an offset that is out of range. The input is pinned memory,
// whose values a recording has to keep.
#include <hip/hip_runtime.h>
#include <stdio.h>

using Descriptor = int __attribute__((ext_vector_type(4)));
__device__ int load(Descriptor, int offset, int base, int flags) __asm("llvm.amdgcn.raw.buffer.load.i32");
__device__ void store(int, Descriptor, int offset, int base, int flags) __asm("llvm.amdgcn.raw.buffer.store.i32");

__device__ Descriptor describe(int *data) { return {int(size_t(data)), int(size_t(data) >> 32), 0x7ffffffe, 0x20000}; }

__global__ void doubled(int *in, int *out, int count) {
  int offset = threadIdx.x < count ? 4 * threadIdx.x : 0x80000000;
  int value = load(describe(in), offset, 0, 0);
  store(2 * value, describe(out), offset, 0, 0);
  out[64 + threadIdx.x] = value;
}

int main() {
  int *in, *out, results[128];
  hipHostMalloc(&in, 5 * sizeof(int));
  hipMalloc(&out, sizeof results);
  hipMemset(out, 0xff, sizeof results);
  for (int value : {7, 9}) {
    for (int i = 0; i < 5; i++) in[i] = value;
    doubled<<<1, 64>>>(in, out, 5);
    hipMemcpy(results, out, sizeof results, hipMemcpyDeviceToHost);
    printf("%d %d %d %d\n", results[4], results[5], results[64 + 4], results[64 + 5]);
  }
  hipHostFree(in);
  hipFree(out);
}
