// The results of HIP's calls are heard from the first one on, also where HIP is loaded late, as Python's modules do.
#include "hip-calls.h"

__attribute__((constructor)) static void hear_from_start(void) { hsa_wavebreak_hear_results(); }

void hsa_wavebreak_will_share(const char *function, const uint64_t *words, uint64_t bytes);
void hsa_wavebreak_will_launch_on(uint64_t stream);

// A dim3 takes two registers, and the later arguments lie on the stack.
typedef uint64_t word_t;

EXPORT int hipLaunchKernel(word_t a, word_t b, word_t c, word_t d, word_t e, word_t f, word_t shared, word_t stream) {
  hsa_wavebreak_will_share("hipLaunchKernel", (word_t[10]){a, b, c, d, e, f, shared}, shared);
  hsa_wavebreak_will_launch_on(stream);
  return CALL_REAL(hipLaunchKernel, a, b, c, d, e, f, shared, stream);
}

EXPORT int hipModuleLaunchKernel(word_t a, word_t b, word_t c, word_t d, word_t e, word_t f, word_t g, word_t shared,
                                 word_t stream, word_t arguments, word_t extra) {
  hsa_wavebreak_will_share("hipModuleLaunchKernel", (word_t[10]){a, b, c, d, e, f, g, shared}, (uint32_t)shared);
  hsa_wavebreak_will_launch_on(stream);
  return CALL_REAL(hipModuleLaunchKernel, a, b, c, d, e, f, g, shared, stream, arguments, extra);
}

// A library with kernels calls this as it is loaded.
EXPORT void *__hipRegisterFatBinary(const void *code) {
  hsa_wavebreak_hear_results();
  void *(*real)(const void *) = hip_function("__hipRegisterFatBinary");
  return real ? real(code) : NULL;
}
