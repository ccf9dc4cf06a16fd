// `catch hiperr` is a breakpoint in this file, which alone is built with debug info, so that gdb can read the error.
#include "hip-library.h"

extern const char *hip_names[];
extern bool hears_results;
void note_hip_error(unsigned status);
void hear_result(const char *function, unsigned status, const uint64_t *registers, const uint64_t *stack);

// A call of HIP's has failed. It has the name of the hook that newer releases of HIP have for ROCgdb.
__attribute__((noinline, used)) void __hipOnError(const char *hip_call, int hip_error, const char *hip_name, const char *hip_text) {
  __asm__ volatile("nop" : : "r"(hip_call), "r"(hip_error), "r"(hip_name), "r"(hip_text) : "memory");
}

// A query that answers "not ready" has not failed, and a large number is no status.
__attribute__((used)) void hip_returned(size_t function, unsigned status, const uint64_t *registers,
                                        const uint64_t *stack) {
  if (hears_results) hear_result(hip_names[function], status, registers, stack);
  if (status == SUCCESS || status == NOT_READY || status >= PAST_ALL_STATUSES) return;
  if (gives_last_error(hip_names[function])) return;
  note_hip_error(status);
  const char *(*name_of)(int) = hip_function("hipGetErrorName"), *(*text_of)(int) = hip_function("hipGetErrorString");
  __hipOnError(hip_names[function], status, name_of(status), text_of(status));
}
