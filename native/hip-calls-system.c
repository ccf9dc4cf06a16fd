// The C library's functions that would let a program notice host-watch.c: those that hand memory to the kernel, and
// those that set a handler for SIGSEGV or block it.
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "hip-calls.h"

bool hsa_wavebreak_lend(uint64_t address, size_t size);
void hsa_wavebreak_end_loan(uint64_t address, size_t size, bool has_written);
bool hsa_wavebreak_swap_handler(const struct sigaction *action, struct sigaction *old);
void hsa_wavebreak_will_abort(void);

enum { ARGS = 7, WHOLE_BLOCK = -1, MOST_PARTS = 1024 };

// All of these functions take integers and pointers alone, and passing on more than one has does no harm.
typedef long (*function_t)(long, long, long, long, long, long, long);

#define REAL(name)                             \
  ({                                           \
    static void *real;                         \
    if (!real) real = dlsym(RTLD_NEXT, #name); \
    real;                                      \
  })

// The name is given in assembly, since the C library's headers declare other types.
#define REPLACE(name, ...)                                                                 \
  EXPORT long our_##name(long a, long b, long c, long d, long e, long f, long g) __asm__(#name); \
  long our_##name(long a, long b, long c, long d, long e, long f, long g) {                \
    const long args[ARGS] = {a, b, c, d, e, f, g};                                         \
    function_t real = REAL(name);                                                          \
    return __VA_ARGS__;                                                                    \
  }

static long call(function_t real, const long *args) {
  return real(args[0], args[1], args[2], args[3], args[4], args[5], args[6]);
}

static void end_loan(long address, long size, bool has_written) {
  int error = errno;
  hsa_wavebreak_end_loan(address, size, has_written);
  errno = error;
}

// The result counts the units that the call has moved.
static long with_buffer(function_t real, const long *args, long address, long units, long unit, bool writes) {
  if (!hsa_wavebreak_lend(address, units * unit)) return call(real, args);
  long result = call(real, args);
  end_loan(address, result > 0 ? (result < units ? result : units) * unit : 0, writes);
  return result;
}

#define DESCRIPTOR(name, writes) REPLACE(name, with_buffer(real, args, b, c, 1, writes))
#define STREAM(name, writes) REPLACE(name, with_buffer(real, args, a, c, b, writes))

DESCRIPTOR(read, true)
DESCRIPTOR(pread, true)
DESCRIPTOR(pread64, true)
DESCRIPTOR(recv, true)
DESCRIPTOR(recvfrom, true)
DESCRIPTOR(__read_chk, true)
DESCRIPTOR(write, false)
DESCRIPTOR(pwrite, false)
DESCRIPTOR(pwrite64, false)
DESCRIPTOR(send, false)
DESCRIPTOR(sendto, false)
STREAM(fread, true)
STREAM(fread_unlocked, true)
STREAM(fwrite, false)
STREAM(fwrite_unlocked, false)
REPLACE(__fread_chk, with_buffer(real, args, a, d, c, true))
REPLACE(getrandom, with_buffer(real, args, a, b, 1, true))

// Any of the words may be a pointer, and what the call does there is not known.
static long with_pointers(function_t real, const long *args, const long *words, size_t count, size_t stride) {
  bool is_lent[MOST_PARTS];
  if (count > MOST_PARTS) count = 0;
  for (size_t i = 0; i < count; i++) is_lent[i] = hsa_wavebreak_lend(words[i * stride], WHOLE_BLOCK);
  long result = call(real, args);
  for (size_t i = 0; i < count; i++) {
    if (is_lent[i]) end_loan(words[i * stride], 0, false);
  }
  return result;
}

#define PARTS(name) REPLACE(name, with_pointers(real, args, (long *)b, b ? (unsigned)c : 0, 2))
// A msghdr has its parts and their count after two words.
#define MESSAGE(name) REPLACE(name, with_pointers(real, args, b ? ((long **)b)[2] : NULL, b ? ((long *)b)[3] : 0, 2))
#define ANY(name, count) REPLACE(name, with_pointers(real, args, args, count, 1))

PARTS(readv)
PARTS(preadv)
PARTS(preadv64)
PARTS(preadv2)
PARTS(preadv64v2)
PARTS(writev)
PARTS(pwritev)
PARTS(pwritev64)
PARTS(pwritev2)
PARTS(pwritev64v2)
PARTS(vmsplice)
PARTS(process_vm_readv)
PARTS(process_vm_writev)
MESSAGE(recvmsg)
MESSAGE(sendmsg)
ANY(open, 1)
ANY(open64, 1)
ANY(openat, 2)
ANY(fopen, 1)
ANY(fopen64, 1)
ANY(stat, 2)
ANY(stat64, 2)
ANY(fstat, 2)
ANY(fstat64, 2)
ANY(getcwd, 1)
ANY(readlink, 2)
ANY(getentropy, 1)
ANY(getrusage, 2)
ANY(uname, 1)
ANY(pipe, 1)
ANY(poll, 1)
ANY(nanosleep, 2)
ANY(mlock, 1)

// It is not known how many arguments these have, so stale ones must not open a block.
static long again_if_faulted(function_t real, const long *args) {
  long result = call(real, args);
  return (int)result == -1 && errno == EFAULT ? with_pointers(real, args, args, ARGS, 1) : result;
}

static long system_call(function_t real, const long *args) {
  bool writes = args[0] == SYS_read || args[0] == SYS_pread64;
  bool reads = args[0] == SYS_write || args[0] == SYS_pwrite64;
  return writes || reads ? with_buffer(real, args, args[2], args[3], 1, writes) : again_if_faulted(real, args);
}

REPLACE(ioctl, again_if_faulted(real, args))

static __attribute__((noinline)) long through_system_call(long a, long b, long c, long d, long e, long f, long g) {
  return system_call(REAL(syscall), (long[ARGS]){a, b, c, d, e, f, g});
}

// A wait must leave no frame of ours, since wavebreak looks at who waits when it suspects a deadlock.
EXPORT long our_syscall(long a, long b, long c, long d, long e, long f, long g) __asm__("syscall");
long our_syscall(long a, long b, long c, long d, long e, long f, long g) {
  bool is_own_wait = a == SYS_futex && b - ARENA_ADDRESS >= ARENA_BYTES;
  return (is_own_wait ? (function_t)REAL(syscall) : through_system_call)(a, b, c, d, e, f, g);
}

// A fault in a thread that blocks SIGSEGV ends the process.
static const sigset_t *without_segv(const sigset_t *set, sigset_t *copy) {
  if (!set) return NULL;
  *copy = *set;
  sigdelset(copy, SIGSEGV);
  return copy;
}

#define MASK(name)                                                                          \
  EXPORT int name(int how, const sigset_t *set, sigset_t *old) {                            \
    __typeof__(name) *real = REAL(name);                                                    \
    return real(how, how == SIG_UNBLOCK ? set : without_segv(set, &(sigset_t){0}), old);    \
  }

MASK(sigprocmask)
MASK(pthread_sigmask)

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  if (number == SIGSEGV && hsa_wavebreak_swap_handler(action, old)) return 0;
  struct sigaction own;
  if (action) {
    own = *action;
    sigdelset(&own.sa_mask, SIGSEGV);
  }
  __typeof__(sigaction) *real = REAL(sigaction);
  return real(number, action ? &own : NULL, old);
}

static long set_handler(function_t real, const long *args, int flags) {
  struct sigaction action = {.sa_handler = (sighandler_t)args[1], .sa_flags = flags}, old;
  return (int)args[0] == SIGSEGV && hsa_wavebreak_swap_handler(&action, &old) ? (long)old.sa_handler : call(real, args);
}

REPLACE(signal, set_handler(real, args, SA_RESTART))
REPLACE(__sysv_signal, set_handler(real, args, SA_RESETHAND | SA_NODEFER))

REPLACE(abort, (hsa_wavebreak_will_abort(), call(real, args)))
REPLACE(__assert_fail, (hsa_wavebreak_will_abort(), call(real, args)))
