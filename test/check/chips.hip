// The cases of the corpus that want optimised host code, or a CDNA chip that drops float atomics.
#include "corpus/harness.h"

#include "corpus/api-error.h"
#include "corpus/lost-atomic.h"

int main(int argc, char **) {
  for (const Case &each : cases) {
    if (auto run = argc > 1 ? each.planted : each.fixed) run();
    HIP(hipDeviceSynchronize());
  }
}
