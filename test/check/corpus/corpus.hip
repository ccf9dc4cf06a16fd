// corpus planted|fixed [CASE...]
//
// `planted` runs the cases that have a bug. `fixed` runs their twins, and the correct programs. A comment marks each
// line where a finding is expected:
//
//   // SEVERITY KIND [at -O0|-O2] [on CDNA|RDNA] [on CHIP,...] [in CASE] [with LINES-AWAY][: WORDS OF THE MESSAGE]
//
// `in` names a case that runs alone. `with` names another line that the finding must give. The two lines of a
// race may come in either order.
#include "harness.h"

#include "allocators.h"
#include "api-error.h"
#include "barrier-divergence.h"
#include "correct.h"
#include "data-race.h"
#include "deadlock.h"
#include "inactive-lane.h"
#include "lifetime.h"
#include "lost-atomic.h"
#include "missing-wait.h"
#include "order.h"
#include "out-of-bounds.h"
#include "pools.h"
#include "uninitialized-results.h"
#include "uninitialized.h"
#include "within-objects.h"

int main(int argc, char **argv) {
  bool planted = argc > 1 && !strcmp(argv[1], "planted");
  int count = 0;
  for (const Case &each : cases) {
    bool wanted = argc <= 2 && !(planted && each.hangs);
    for (int i = 2; i < argc; i++) wanted |= !strcmp(argv[i], each.name);
    void (*run)() = planted ? each.planted : each.fixed;
    if (!wanted || !run) continue;
    run();
    HIP(hipDeviceSynchronize());
    count++;
  }
  if (getenv("CORPUS_CRASHES")) abort();
  printf("ran %d cases\n", count);
}
