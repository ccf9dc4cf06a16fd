// Waiting for signals, in the caller's thread or in the thread of the asynchronous handlers.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

bool signal_meets(signal_t *signal, condition_t condition, int64_t operand, int64_t *seen) {
  int64_t value = hsa_signal_load_relaxed(signal);
  if (seen) *seen = value;
  switch (condition) {
    case CONDITION_EQ: return value == operand;
    case CONDITION_NE: return value != operand;
    case CONDITION_LT: return value < operand;
    default: return value >= operand;
  }
}

typedef struct {
  uint32_t count;
  signal_t **signals;
  const condition_t *conditions;
  const int64_t *operands;
  int64_t *seen;
  uint32_t index;
} wait_t;

static bool any_met(void *data) {
  wait_t *wait = data;
  for (uint32_t i = wait->index = 0; i < wait->count; i = ++wait->index) {
    if (wait->signals[i] && signal_meets(wait->signals[i], wait->conditions[i], wait->operands[i], wait->seen)) return true;
  }
  return false;
}

// A signal that has met its condition once counts from then on.
static bool all_met(void *data) {
  wait_t *wait = data;
  for (uint32_t i = wait->index; i < wait->count; i = ++wait->index) {
    int64_t *seen = wait->seen ? &wait->seen[i] : NULL;
    if (wait->signals[i] && !signal_meets(wait->signals[i], wait->conditions[i], wait->operands[i], seen)) return false;
  }
  return true;
}

HSA_API uint32_t hsa_amd_signal_wait_any(uint32_t count, signal_t **signals, const condition_t *conditions,
                                         const int64_t *operands, uint64_t timeout, int hint, int64_t *seen) {
  wait_t wait = {count, signals, conditions, operands, seen, 0};
  return wait_until(any_met, &wait, timeout) ? wait.index : UINT32_MAX;
}

HSA_API uint32_t hsa_amd_signal_wait_all(uint32_t count, signal_t **signals, const condition_t *conditions,
                                         const int64_t *operands, uint64_t timeout, int hint, int64_t *seen) {
  wait_t wait = {count, signals, conditions, operands, seen, 0};
  return wait_until(all_met, &wait, timeout) ? 0 : UINT32_MAX;
}

typedef struct {
  signal_t *doorbell;
  int64_t value;
  uint32_t epoch;
} listening_t;

static bool any_doorbell_rang(void *data) {
  listening_t *last = data;
  return host_epoch() != last->epoch || signal_meets(last->doorbell, CONDITION_NE, last->value, NULL);
}

// HIP 5's thread for printf and malloc gets a new doorbell with each queue that uses them, and stops listening to the
// earlier ones, whose kernels would wait for ever. Any other value makes it look at every queue, so each interrupt gives one.
static int64_t wait_for_hostcalls(signal_t *doorbell, int64_t value, uint64_t timeout) {
  static __thread uint32_t epoch;
  if (!wait_until(any_doorbell_rang, &(listening_t){doorbell, value, epoch}, timeout)) return value;
  epoch = host_epoch();
  int64_t seen;
  return signal_meets(doorbell, CONDITION_NE, value, &seen) ? seen : value + 1;
}

// The program's own waits must get the signal's true value.
static bool is_in_hip(void *code) {
  static __thread void *last;
  static __thread bool answer;
  Dl_info place;
  if (code != last) answer = dladdr(last = code, &place) && strstr(place.dli_fname, "libamdhip64");
  return answer;
}

HSA_API int64_t hsa_signal_wait_relaxed(signal_t *signal, condition_t condition, int64_t operand, uint64_t timeout,
                                        int hint) {
  if (has_hip_5 && condition == CONDITION_NE && timeout != FOREVER && is_in_hip(__builtin_return_address(0))) {
    return wait_for_hostcalls(signal, operand, timeout);
  }
  int64_t seen = 0;
  hsa_amd_signal_wait_any(1, &signal, &condition, &operand, timeout, hint, &seen);
  return seen;
}
LOAD_ORDERS(hsa_signal_wait)

static worker_t handlers = WORKER("hsa-handlers");
__thread bool is_in_handler;

typedef struct {
  task_t task;
  signal_t *signal;
  condition_t condition;
  int64_t operand;
  int64_t seen;
  bool (*callback)(int64_t, void *);
  void *data;
} handler_t;

static bool handler_ready(task_t *task) {
  handler_t *handler = (handler_t *)task;
  return signal_meets(handler->signal, handler->condition, handler->operand, &handler->seen);
}

static bool run_handler(task_t *task) {
  handler_t *handler = (handler_t *)task;
  is_in_handler = true;
  bool again = handler->callback(handler->seen, handler->data);
  if (!again) release_signal(handler->signal);
  return again;
}

HSA_API status_t hsa_amd_signal_async_handler(signal_t *signal, condition_t condition, int64_t operand,
                                              bool (*callback)(int64_t, void *), void *data) {
  REQUIRE_INIT();
  REQUIRE(is_signal(signal), HSA_INVALID_SIGNAL);
  if (!callback) return HSA_INVALID_ARGUMENT;
  handler_t *handler = malloc(sizeof *handler);
  if (!handler) return HSA_OUT_OF_RESOURCES;
  *handler = (handler_t){{NULL, handler_ready, run_handler}, signal, condition, operand, 0, callback, data};
  retain_signal(signal);
  return submit(&handlers, &handler->task);
}

typedef struct {
  task_t task;
  void (*callback)(void *);
  void *data;
} call_t;

static bool always(task_t *task) { return true; }

static bool run_call(task_t *task) {
  call_t *call = (call_t *)task;
  call->callback(call->data);
  return false;
}

HSA_API status_t hsa_amd_async_function(void (*callback)(void *), void *data) {
  REQUIRE_INIT();
  if (!callback) return HSA_INVALID_ARGUMENT;
  call_t *call = malloc(sizeof *call);
  if (!call) return HSA_OUT_OF_RESOURCES;
  *call = (call_t){{NULL, always, run_call}, callback, data};
  return submit(&handlers, &call->task);
}
