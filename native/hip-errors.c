// `catch hiperr` is a breakpoint in this file, which alone is built with debug info, so that gdb can read the error.
#include "hip-library.h"

enum { SUCCESS = 0, NOT_READY = 600, PAST_ALL_STATUSES = 4096 };

extern const char *hip_names[];
void note_hip_error(unsigned status);

// A call of HIP's has failed. It has the name of the hook that newer releases of HIP have for ROCgdb.
__attribute__((noinline, used)) void __hipOnError(const char *hip_call, int hip_error, const char *hip_name, const char *hip_text) {
  __asm__ volatile("nop" : : "r"(hip_call), "r"(hip_error), "r"(hip_name), "r"(hip_text) : "memory");
}

// A query that answers "not ready" has not failed, and a large number is no status.
__attribute__((used)) void hip_returned(size_t function, unsigned status) {
  if (status == SUCCESS || status == NOT_READY || status >= PAST_ALL_STATUSES) return;
  note_hip_error(status);
  const char *(*name_of)(int) = hip_function("hipGetErrorName"), *(*text_of)(int) = hip_function("hipGetErrorString");
  __hipOnError(hip_names[function], status, name_of(status), text_of(status));
}
