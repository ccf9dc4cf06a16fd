// While wavebreak checks a program, it is told of each call of HIP's that fails, and of what hipGetLastError then says.
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hip-library.h"
#include "internal.h"

enum { IN_REGISTERS = 6, ON_STACK = 4 };

bool hears_results;

// A call of this thread's has failed, and HIP may still hold its error.
static __thread bool has_failure;
static __thread bool has_succeeded_since;
// The compiler's code for <<<>>> takes the configuration, launches, and drops the result.
static __thread bool is_in_chevrons;
// This is the return address of the call that has given the configuration.
static __thread uint64_t configured_at;

HSA_API void hsa_wavebreak_hear_results(void) {
  hears_results = true;
  redirect_hip_calls();
}

// src/runtime/call-results.ts reads this.
static void tell(const char *function, unsigned status, const uint64_t *registers, const uint64_t *stack) {
  const char *(*name_of)(int) = hip_function("hipGetErrorName");
  const char *(*text_of)(int) = hip_function("hipGetErrorString");
  uint64_t words[IN_REGISTERS + ON_STACK];
  memcpy(words, registers, IN_REGISTERS * sizeof *words);
  memcpy(words + IN_REGISTERS, stack, ON_STACK * sizeof *words);
  char text[CALLERS_BYTES], *whole;
  char *python = python_stack(), *use = python && status != SUCCESS ? python_use_of_result(function) : NULL;
  const char *format = "%s\n%s\n%s\n%s\n%s\n%s", *returns = callers("", text);
  if (asprintf(&whole, format, returns, python ?: "", use ?: "", function, name_of(status), text_of(status)) >= 0) {
    uint64_t thread = syscall(SYS_gettid), chevrons = is_in_chevrons ? configured_at : 0;
    ask_by_name(REQUEST(OP_CALL_RESULT, status, thread, has_succeeded_since, chevrons, WORD(words), sizeof words),
                whole, NULL);
    free(whole);
  }
  free(python);
  free(use);
}

// These are the streams that were destroyed last, unless a new one has the same handle.
enum { STREAMS_KEPT = 64 };
static uint64_t destroyed[STREAMS_KEPT];

static void follow_streams(const char *function, uint64_t argument) {
  static unsigned count;
  if (strcmp(function, "hipStreamDestroy") == 0) {
    __atomic_store_n(&destroyed[__atomic_fetch_add(&count, 1, ORDER) % STREAMS_KEPT], argument, ORDER);
  } else if (strstr(function, "StreamCreate")) {
    for (int i = 0; i < STREAMS_KEPT; i++) __sync_bool_compare_and_swap(&destroyed[i], *(uint64_t *)argument, 0);
  }
}

// Some releases of HIP abort inside such a launch, and so return no error.
HSA_API void hsa_wavebreak_will_launch_on(uint64_t stream) {
  static const uint64_t none[IN_REGISTERS];
  for (int i = 0; stream && i < STREAMS_KEPT; i++) {
    if (__atomic_load_n(&destroyed[i], __ATOMIC_RELAXED) == stream) return tell("destroyedStream", SUCCESS, none, none);
  }
}

// The wrappers of hip-calls*.c ask this before some calls of the program's.
static bool is_own_question(const char *function, uint64_t caller) {
  Dl_info place;
  return strstr(function, "IsCapturing") && dladdr((void *)caller, &place) && strstr(place.dli_fname, "/libwavebreak");
}

// HIP 6 and 7 let a launch pass whose static and dynamic shared memory are too much only together. The process then
// aborts at any moment, so wavebreak hears of the launch first. One with no more bytes than the last is no news.
HSA_API void hsa_wavebreak_will_share(const char *function, const uint64_t *words, uint64_t bytes) {
  static __thread struct { uint64_t kernel, bytes; } told[61];
  __auto_type last = &told[words[0] % (sizeof told / sizeof *told)];
  if (bytes == 0 || (last->kernel == words[0] && last->bytes >= bytes)) return;
  last->kernel = words[0];
  last->bytes = bytes;
  tell(function, SUCCESS, words, words + IN_REGISTERS);
}

void hear_result(const char *function, unsigned status, const uint64_t *registers, const uint64_t *stack) {
  if (function[0] == '_' && function[1] == '_') {
    is_in_chevrons = strstr(function, "Pop");
    if (!is_in_chevrons) configured_at = stack[-1];
    return;
  }
  if (gives_last_error(function)) {
    if (has_failure) tell(function, status, registers, stack);
    has_failure &= status != SUCCESS;
  } else if (status == SUCCESS || status >= PAST_ALL_STATUSES || (status == NOT_READY && strstr(function, "Query"))) {
    // The handle of a kernel is known by its name only here.
    if (status == SUCCESS && strcmp(function, "hipModuleGetFunction") == 0) tell(function, status, registers, stack);
    if (status == SUCCESS) follow_streams(function, registers[0]);
    has_succeeded_since = true;
  } else if (!is_own_question(function, stack[-1])) {
    tell(function, status, registers, stack);
    has_failure = true;
    has_succeeded_since = false;
  }
  is_in_chevrons = false;
}
