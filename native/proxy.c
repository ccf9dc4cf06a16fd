// Makes the device's accesses to registered memory. A system call of wavebreak's would copy the bytes in any pieces, and
// could not be atomic with the program's own updates, so the instructions have to run in this address space.
//
// The proxy is a process that shares that space. A thread would stop whenever a debugger stops the program, and leave the
// device halfway through an instruction. It has no thread-local storage of its own, and so must call nothing in libc.
#include <emmintrin.h>
#include <linux/futex.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "internal.h"

// The next access mostly comes within this many cycles, which is less than sleeping and waking take.
#define SPIN_CYCLES 60000
#define PAGE_BYTES 4096

static proxy_mailbox_t *const mailbox = IN_ARENA(MAILBOX_PID);
static _Alignas(16) char proxy_stack[1 << 16];
static pid_t program;
static pid_t proxy;
static sem_t started;

static long system_call(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}

// The program may have unmapped or protected a page, and a fault here then only ends the request.
static void *after_fault[5];

static void on_fault(int number) { __builtin_longjmp(after_fault, 1); }

// The proxy's handlers are its own. This one never returns, and so must not block its signal.
static void catch_faults(void) {
  enum { HAS_RESTORER = 0x4000000 };
  struct { void *handler; uint64_t flags; void *restorer; uint64_t mask; } action = {on_fault, SA_NODEFER | HAS_RESTORER, on_fault, 0};
  system_call(SYS_rt_sigaction, SIGSEGV, (long)&action, 0, sizeof action.mask, 0, 0);
  system_call(SYS_rt_sigaction, SIGBUS, (long)&action, 0, sizeof action.mask, 0, 0);
}

// Faults at the first access that would, before any has changed memory.
static void touch_pages(void) {
  uint64_t known_page = UINT64_MAX;
  for (uint32_t i = 0; i < mailbox->count; i++) {
    const proxy_access_t *access = &mailbox->accesses[i];
    const uint64_t ends[] = {access->address, access->address + access->bytes - 1};
    __atomic_store_n(&mailbox->reached, i, __ATOMIC_RELAXED);
    for (int end = 0; end < 2; end++) {
      if (ends[end] / PAGE_BYTES != known_page) __asm__ volatile("lock orb $0, (%0)" : : "r"(ends[end]) : "memory", "cc");
      known_page = ends[end] / PAGE_BYTES;
    }
  }
}

#define MOVE(type) (*(volatile type *)to = *(const volatile type *)from)

// Each size but 12 takes one instruction.
static void move(char *to, const char *from, uint64_t bytes) {
  if (bytes == 16) MOVE(__m128i_u);
  else if (bytes >= 8) MOVE(uint64_t);
  else if (bytes == 4) MOVE(uint32_t);
  else if (bytes == 2) MOVE(uint16_t);
  else MOVE(uint8_t);
  if (bytes == 12) move(to + 8, from + 8, 4);
}

#define UPDATE(type)                                                                   \
  ({                                                                                   \
    type *place = (type *)access->address, operand = access->data[0];                  \
    operation == PROXY_ADD    ? __atomic_fetch_add(place, operand, ORDER)              \
    : operation == PROXY_SUB  ? __atomic_fetch_sub(place, operand, ORDER)              \
    : operation == PROXY_AND  ? __atomic_fetch_and(place, operand, ORDER)              \
    : operation == PROXY_OR   ? __atomic_fetch_or(place, operand, ORDER)               \
    : operation == PROXY_XOR  ? __atomic_fetch_xor(place, operand, ORDER)              \
    : operation == PROXY_SWAP ? __atomic_exchange_n(place, operand, ORDER)             \
                              : __sync_val_compare_and_swap(place, access->data[1], operand); \
  })

static void carry_out(proxy_operation_t operation, proxy_access_t *access) {
  if (operation == PROXY_LOAD) move((char *)access->data, (char *)access->address, access->bytes);
  else if (operation == PROXY_STORE) move((char *)access->address, (char *)access->data, access->bytes);
  else access->data[0] = access->bytes == 8 ? UPDATE(uint64_t) : UPDATE(uint32_t);
}

static __attribute__((noinline)) void carry_out_all(void) {
  if (mailbox->operation != PROXY_LOAD) touch_pages();
  for (uint32_t i = 0; i < mailbox->count; i++) {
    __atomic_store_n(&mailbox->reached, i, __ATOMIC_RELAXED);
    __atomic_signal_fence(ORDER);
    carry_out(mailbox->operation, &mailbox->accesses[i]);
    __atomic_signal_fence(ORDER);
  }
  mailbox->reached = mailbox->count;
}

static bool is_asked(void) { return __atomic_load_n(&mailbox->is_asked, ORDER); }

// As in spin_until, each spin that is in vain doubles the number of waits without one.
static void wait_for_request(void) {
  static unsigned pause, skipped;
  if (skipped++ >= pause) {
    for (uint64_t start = __builtin_ia32_rdtsc(); !is_asked() && __builtin_ia32_rdtsc() - start < SPIN_CYCLES;) _mm_pause();
    skipped = 0;
    pause = is_asked() ? 0 : (2 * pause + 1) & LONGEST_PAUSE;
  }
  if (is_asked()) return;
  __atomic_store_n(&mailbox->proxy_sleeps, 1, ORDER);
  while (!is_asked()) system_call(SYS_futex, (long)&mailbox->is_asked, FUTEX_WAIT, 0, 0, 0, 0);
  __atomic_store_n(&mailbox->proxy_sleeps, 0, ORDER);
}

static void serve(void) {
  system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0, 0);
  if (system_call(SYS_getppid, 0, 0, 0, 0, 0, 0) != program) system_call(SYS_exit, 0, 0, 0, 0, 0, 0);
  // What stops the program's process group must not stop the proxy.
  system_call(SYS_setpgid, 0, 0, 0, 0, 0, 0);
  catch_faults();
  for (;;) {
    wait_for_request();
    if (__builtin_setjmp(after_fault) == 0) carry_out_all();
    __atomic_store_n(&mailbox->is_asked, 0, ORDER);
    if (__atomic_load_n(&mailbox->worker_sleeps, ORDER)) system_call(SYS_futex, (long)&mailbox->is_asked, FUTEX_WAKE, 1, 0, 0, 0);
  }
}

// The sanitizers take libc's clone for a fork. With no exit signal, the program's own waits never see this child.
static pid_t clone_proxy(void) {
  long result = SYS_clone;
  __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; call *%%rbx; 1:"
                   : "+a"(result)
                   : "D"(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED), "S"(proxy_stack + sizeof proxy_stack), "b"(serve)
                   : "rcx", "r11", "memory", "cc");
  return result;
}

// The proxy dies with the thread that made it, and so with the program, or when the program calls exec.
static void *keep_proxy(void *unused) {
  prctl(PR_SET_NAME, TASK_PROXY);
  proxy = clone_proxy();
  if (proxy > 0) __atomic_store_n(&mailbox->pid, proxy, ORDER);
  sem_post(&started);
  for (;;) pause();
  return unused;
}

static void start_once(void) {
  program = getpid();
  sem_init(&started, 0, 0);
  if (start_thread(TASK_PROXY, keep_proxy, NULL)) while (sem_wait(&started) != 0) {}
}

bool start_proxy(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  return proxy > 0;
}

// In a container, there may be no init to reap an orphan.
__attribute__((destructor(101))) static void reap_proxy(void) {
  if (proxy <= 0 || getpid() != program) return;
  kill(proxy, SIGKILL);
  waitpid(proxy, NULL, __WCLONE);
}
