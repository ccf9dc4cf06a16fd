// Lets a newer clang compile against the HIP 5.2 headers, which are the only ones that Debian 12 has.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
#ifdef _LIBCPP_VERSION
namespace std {
template <class> struct __numeric_type;
}
#endif
#include <hip/hip_runtime.h>

#ifdef __HIP_DEVICE_COMPILE__
extern "C" __device__ inline void __atomic_work_item_fence(unsigned, __memory_order, __memory_scope scope) {
  if (scope == __memory_scope_work_group) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  else if (scope == __memory_scope_device) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
#endif
