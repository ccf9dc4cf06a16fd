// Puts a handler of ours in front of the program's own for SIGSEGV. hip-calls-system.c keeps the program from noticing.
#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#include "order.h"

// This is sigaction, by a name that nobody replaces.
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

static bool (*claims)(uint64_t address, void *context);
static struct sigaction programs;

static void on_fault(int signal, siginfo_t *info, void *context);

static void install(void) {
  struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESTART};
  ours.sa_flags |= programs.sa_flags & SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  __sigaction(SIGSEGV, &ours, NULL);
}

static void pass_to_program(siginfo_t *info, ucontext_t *context) {
  struct sigaction action = programs;
  bool is_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && is_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A fault comes again when this handler returns.
    __sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (is_sent) raise(SIGSEGV);
    return;
  }
  if (action.sa_flags & SA_RESETHAND) programs.sa_handler = SIG_DFL;
  sigset_t mask;
  sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  action.sa_sigaction(SIGSEGV, info, context);
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  int error = errno;
  bool is_ours = info->si_code == SEGV_ACCERR && claims(WORD(info->si_addr), context);
  errno = error;
  if (!is_ours) pass_to_program(info, context);
}

void handle_faults(bool (*claim)(uint64_t address, void *context)) {
  if (claims) return;
  __sigaction(SIGSEGV, NULL, &programs);
  claims = claim;
  install();
}

// Does what sigaction does for SIGSEGV. Returns false while the program's handler is still the real one.
HSA_API bool hsa_wavebreak_swap_handler(const struct sigaction *action, struct sigaction *old) {
  struct sigaction before = programs;
  if (!claims) return false;
  if (action) {
    programs = *action;
    install();
  }
  if (old) *old = before;
  return true;
}
