// Sleeping and waking, on the futex words that the device shares.
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

// A plain store by a kernel wakes nobody, so a sleeper looks again: soon at first, then so rarely that it costs nothing.
#define FIRST_NAP_NS 200000
#define LONGEST_NAP_NS 50000000

// This is about what sleeping and waking take.
#define SPIN_NS 20000

typedef struct {
  uint32_t epoch;
  uint32_t sleepers;
} wakeup_t;

ASSERT_AT(wakeup_t, sleepers, WAKEUP_DEVICE_SLEEPERS - WAKEUP_DEVICE_EPOCH);
ASSERT_AT(wakeup_t, sleepers, WAKEUP_HOST_SLEEPERS - WAKEUP_HOST_EPOCH);

static wakeup_t *const device = IN_ARENA(WAKEUP_DEVICE_EPOCH);
static wakeup_t *const host = IN_ARENA(WAKEUP_HOST_EPOCH);

uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void wake(wakeup_t *side, uint32_t sleepers) {
  __atomic_add_fetch(&side->epoch, 1, ORDER);
  if (__atomic_load_n(&side->sleepers, ORDER) & sleepers) syscall(SYS_futex, &side->epoch, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void wake_device(bool has_packet) { wake(device, has_packet ? UINT32_MAX : IDLE_SLEEPER - 1); }
void wake_host(void) { wake(host, UINT32_MAX); }

uint32_t host_epoch(void) { return __atomic_load_n(&host->epoch, ORDER); }

static void nap(uint32_t epoch, uint64_t nanoseconds) {
  __atomic_add_fetch(&host->sleepers, 1, ORDER);
  syscall(SYS_futex, &host->epoch, FUTEX_WAIT, epoch, &(struct timespec){.tv_nsec = nanoseconds}, NULL, 0);
  __atomic_sub_fetch(&host->sleepers, 1, ORDER);
}

// Spinning is in vain when the other thread needs this core, so each failure doubles the number of waits without it.
bool spin_until(bool (*ready)(void *), void *data) {
  static __thread unsigned pause, skipped;
  if (skipped++ < pause) return false;
  skipped = 0;
  for (uint64_t start = now(); now() - start < SPIN_NS; __builtin_ia32_pause()) {
    if (!ready(data)) continue;
    pause = 0;
    return true;
  }
  pause = (2 * pause + 1) & LONGEST_PAUSE;
  return false;
}

static bool was_woken(void *epoch) { return host_epoch() != *(uint32_t *)epoch; }

bool wait_until(bool (*ready)(void *), void *data, uint64_t timeout) {
  uint64_t start = now();
  for (bool is_noted = false;;) {
    uint32_t epoch = host_epoch();
    if (ready(data)) return true;
    uint64_t waited = now() - start;
    if (waited >= timeout) return false;
    if (traces_host && !is_noted && waited > LONGEST_NAP_NS) {
      hsa_wavebreak_note("wait", NULL, 0);
      is_noted = true;
    }
    if (waited < SPIN_NS && spin_until(was_woken, &epoch)) continue;
    uint64_t length = waited < FIRST_NAP_NS ? FIRST_NAP_NS : waited > LONGEST_NAP_NS ? LONGEST_NAP_NS : waited;
    // A wait with a limit looks again when that runs out, which is soon enough if the limit is short.
    nap(epoch, timeout - waited <= LONGEST_NAP_NS ? timeout - waited : length);
  }
}
