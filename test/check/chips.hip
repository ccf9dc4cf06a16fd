// The cases of the corpus that want optimised host code, or a CDNA chip that drops float atomics.
#include "corpus/harness.h"

#include "corpus/api-error.h"
#include "corpus/lost-atomic.h"

__global__ void sharesBoth() {
  __shared__ volatile int fixed[8000];
  fixed[TID] = 1;
}

// The optimiser makes one call of the two launches.
NOINLINE void launchEither(int choice, int *out) {
  if (choice > 1) mark<<<1, 4096>>>((int *)getenv("OUT")); // api-error: 4096 threads
  else mark<<<1, 1>>>(out);
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "aborts")) {
    launchEither(argc, nullptr);
    sharesBoth<<<1, 1, 40000>>>(); // api-error: 40000 bytes of dynamic shared memory and 32000 of static
    return hipDeviceSynchronize();
  }
  if (argc > 1 && !strcmp(argv[1], "stale")) {
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    HIP(hipStreamDestroy(stream));
    sharesBoth<<<1, 1, 0, stream>>>(); // stale: destroyed
    return 0;
  }
  for (const Case &each : cases) {
    if (auto run = argc > 1 ? each.planted : each.fixed) run();
    HIP(hipDeviceSynchronize());
  }
}
