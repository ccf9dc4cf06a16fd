// What these kernels need of HIP. Its own headers would take twenty times as long to compile as they do.
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

struct ThreadIdx {
  __declspec(property(get = getX)) unsigned x;
  static __device__ inline __attribute__((always_inline)) unsigned getX() { return __builtin_amdgcn_workitem_id_x(); }
};
extern const __device__ __attribute__((weak)) ThreadIdx threadIdx;

__device__ inline __attribute__((always_inline)) void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
