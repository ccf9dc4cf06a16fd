// HIP accepts a stack limit of up to 128 KiB, and then asks the device for 16 KiB at most. So the device is told here.
#include "hip-library.h"
#include "internal.h"

enum { LIMIT_STACK_SIZE = 0, HIP_SUCCESS = 0, HIP_NOT_INITIALIZED = 3, LARGEST_LIMIT = 128 << 10 };

typedef int (*set_limit_t)(int limit, size_t value);

static uint64_t *const stack_limit = IN_ARENA(STACK_LIMIT);
static pthread_mutex_t limit_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_heard;

// Python's ctypes takes HIP's functions straight from its library, so a limit may be set that is never heard of here.
void assume_stack_limit(void) {
  if (hip_function("hipDeviceSetLimit")) *stack_limit = LARGEST_LIMIT;
}

// The limit only grows, since kernels that were launched under a larger one may still be waiting in their queues.
HSA_API int hipDeviceSetLimit(int limit, size_t value) {
  set_limit_t real = hip_function("hipDeviceSetLimit");
  int status = real ? real(limit, value) : HIP_NOT_INITIALIZED;
  if (status != HIP_SUCCESS || limit != LIMIT_STACK_SIZE || !has_arena) return status;
  pthread_mutex_lock(&limit_lock);
  if (!has_heard || value > *stack_limit) *stack_limit = value;
  has_heard = true;
  pthread_mutex_unlock(&limit_lock);
  return status;
}
