// The results of HIP's calls are heard from the first one on, also where HIP is loaded late, as Python's modules do.
#include "hip-calls.h"

__attribute__((constructor)) static void hear_from_start(void) { hsa_wavebreak_hear_results(); }

// A library with kernels calls this as it is loaded.
EXPORT void *__hipRegisterFatBinary(const void *code) {
  hsa_wavebreak_hear_results();
  void *(*real)(const void *) = hip_function("__hipRegisterFatBinary");
  return real ? real(code) : NULL;
}
