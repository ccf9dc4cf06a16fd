// HIP accepts a stack limit of up to 128 KiB, and then asks the device for 16 KiB at most. So the device is told here.
#include "hip-library.h"
#include "internal.h"

enum { LIMIT_STACK_SIZE = 0, LARGEST_LIMIT = 128 << 10 };
enum { HIP_SUCCESS = 0, HIP_INVALID_VALUE = 1, HIP_NOT_INITIALIZED = 3, HIP_UNSUPPORTED_LIMIT = 215 };

typedef int (*set_limit_t)(int limit, size_t value);

static uint64_t *const stack_limit = IN_ARENA(STACK_LIMIT);
static pthread_mutex_t limit_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_heard;
static uint64_t largest_heard;

// Python's ctypes takes HIP's functions straight from its library, so a limit may be set that is never heard of here.
void assume_stack_limit(void) {
  uint64_t assumed = hip_function("hipDeviceSetLimit") ? LARGEST_LIMIT : 0;
  pthread_mutex_lock(&limit_lock);
  *stack_limit = has_heard ? largest_heard : assumed;
  pthread_mutex_unlock(&limit_lock);
}

// HIP 5.2 has no such function, but a program that looks for it finds ours. The device can keep a stack limit by itself.
static int set_limit_without_hip(int limit, size_t value) {
  if (!has_hip()) return HIP_NOT_INITIALIZED;
  return limit != LIMIT_STACK_SIZE ? HIP_UNSUPPORTED_LIMIT : value > LARGEST_LIMIT ? HIP_INVALID_VALUE : HIP_SUCCESS;
}

// The limit only grows, since kernels that were launched under a larger one may still be waiting in their queues.
HSA_API int hipDeviceSetLimit(int limit, size_t value) {
  set_limit_t real = hip_function("hipDeviceSetLimit");
  int status = (real ? real : set_limit_without_hip)(limit, value);
  if (status != HIP_SUCCESS || limit != LIMIT_STACK_SIZE) return status;
  pthread_mutex_lock(&limit_lock);
  if (value > largest_heard) largest_heard = value;
  if (has_arena) *stack_limit = largest_heard;
  has_heard = true;
  pthread_mutex_unlock(&limit_lock);
  return status;
}
