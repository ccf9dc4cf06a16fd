// A program may exit while its kernels run. It waits for them first, or their faults and breakpoints would be lost.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "internal.h"

#define FIRST_NAP_NS 500000
#define LONGEST_NAP_NS 16000000

static bool is_exiting;

// wavebreak says for how long. It is asked again and again, since an open request would shut the other threads out.
static void await_kernels(void) {
  __atomic_store_n(&is_exiting, true, ORDER);
  uint64_t must_wait;
  for (long nap = FIRST_NAP_NS; ask(REQUEST(OP_EXITING), &must_wait) == HSA_SUCCESS && must_wait;) {
    // The wait may be ended by Ctrl-C.
    if (nap == FIRST_NAP_NS) fflush(stdout);
    nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    if (nap < LONGEST_NAP_NS) nap *= 2;
  }
}

void await_kernels_at_exit(void) { atexit(await_kernels); }

void await_kernels_if_exiting(void) {
  if (__atomic_load_n(&is_exiting, ORDER)) await_kernels();
}
