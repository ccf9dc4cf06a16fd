// This side waits for a copy's dependencies. wavebreak moves the bytes, unless they are few and nothing observes them.
#include <stdlib.h>

#include "internal.h"

typedef struct {
  task_t task;
  request_t request;
  signal_t *completion;
  uint32_t pending;
  char callers[CALLERS_BYTES];
  signal_t *dependencies[];
} copy_t;

typedef struct {
  char *base;
  size_t pitch;
  size_t slice;
} pitched_t;

typedef struct {
  uint32_t x, y, z;
} dim3_t;

static worker_t engine = WORKER("hsa-copies");

#define LINEAR_COPY(to, from, size) REQUEST(OP_COPY, WORD(to), WORD(from), size, 1, 1)

static bool copy_ready(task_t *task) {
  copy_t *copy = (copy_t *)task;
  while (copy->pending > 0 && signal_meets(copy->dependencies[copy->pending - 1], CONDITION_EQ, 0, NULL)) {
    release_signal(copy->dependencies[--copy->pending]);
  }
  return copy->pending == 0;
}

static status_t carry_out(copy_t *copy) {
  signal_t *completion = copy->completion;
  completion->start_time = now();
  bool is_done = copy->request.args[2] == 0 || copy_unobserved(&copy->request);
  status_t status = is_done ? HSA_SUCCESS : ask_by_name(&copy->request, copy->callers, NULL);
  completion->end_time = now();
  if (status == HSA_SUCCESS) hsa_signal_subtract_relaxed(completion, 1);
  release_signal(completion);
  return status;
}

// Nobody is left to take an error. wavebreak has said what was wrong, and hardware aborts here too.
static bool run_copy(task_t *task) {
  if (carry_out((copy_t *)task) != HSA_SUCCESS) abort();
  return false;
}

static status_t start_copy(const request_t *request, uint32_t count, signal_t *const *dependencies, signal_t *completion) {
  REQUIRE(completion && (dependencies || count == 0), HSA_INVALID_ARGUMENT);
  REQUIRE(is_signal(completion), HSA_INVALID_SIGNAL);
  for (uint32_t i = 0; i < count; i++) REQUIRE(is_signal(dependencies[i]), HSA_INVALID_SIGNAL);
  copy_t *copy = malloc(sizeof *copy + count * sizeof *dependencies);
  if (!copy) return HSA_OUT_OF_RESOURCES;
  *copy = (copy_t){{NULL, copy_ready, run_copy}, *request, completion, count};
  callers("", copy->callers);
  log_transfer(request);
  retain_signal(completion);
  for (uint32_t i = 0; i < count; i++) retain_signal(copy->dependencies[i] = dependencies[i]);
  if (!copy_ready(&copy->task) || !is_idle(&engine)) return submit(&engine, &copy->task);

  // Done at once, a copy needs no other thread, and a debugger finds its caller on the stack.
  status_t status = carry_out(copy);
  free(copy);
  return status;
}

status_t complete_after(uint32_t count, signal_t *const *dependencies, signal_t *completion) {
  return start_copy(LINEAR_COPY(NULL, NULL, 0), count, dependencies, completion);
}

HSA_API status_t hsa_memory_copy(void *to, const void *from, size_t size) {
  REQUIRE(to && from, HSA_INVALID_ARGUMENT);
  request_t *request = LINEAR_COPY(to, from, size);
  log_transfer(request);
  return copy_unobserved(request) ? HSA_SUCCESS : ask_with_callers(request, NULL);
}

HSA_API status_t hsa_amd_memory_async_copy(void *to, handle_t to_agent, const void *from, handle_t from_agent, size_t size,
                                           uint32_t count, signal_t *const *dependencies, signal_t *completion) {
  REQUIRE_AGENT(to_agent);
  REQUIRE_AGENT(from_agent);
  REQUIRE(to && from, HSA_INVALID_ARGUMENT);
  return start_copy(LINEAR_COPY(to, from, size), count, dependencies, completion);
}

// Its last two parameters choose among engines, and there is one.
ALIAS(hsa_amd_memory_async_copy_on_engine, hsa_amd_memory_async_copy)

static uint64_t corner(const pitched_t *area, const dim3_t *offset) {
  return WORD(area->base) + offset->x + offset->y * area->pitch + offset->z * area->slice;
}

HSA_API status_t hsa_amd_memory_async_copy_rect(const pitched_t *to, const dim3_t *to_offset, const pitched_t *from,
                                                const dim3_t *from_offset, const dim3_t *size, handle_t agent, int direction,
                                                uint32_t count, signal_t *const *dependencies, signal_t *completion) {
  REQUIRE_AGENT(agent);
  if (!to || !to_offset || !from || !from_offset || !size) return HSA_INVALID_ARGUMENT;
  request_t *request = REQUEST(OP_COPY, corner(to, to_offset), corner(from, from_offset), size->x, size->y, size->z,
                               to->pitch, to->slice, from->pitch, from->slice);
  return start_copy(request, count, dependencies, completion);
}

HSA_API status_t hsa_amd_memory_copy_engine_status(handle_t to_agent, handle_t from_agent, uint32_t *free_engines) {
  if (!free_engines) return HSA_INVALID_ARGUMENT;
  *free_engines = 1;
  return HSA_SUCCESS;
}
ALIAS(hsa_amd_memory_get_preferred_copy_engine, hsa_amd_memory_copy_engine_status)

HSA_API status_t hsa_amd_memory_fill(void *to, uint32_t value, size_t words) {
  REQUIRE(to && WORD(to) % sizeof value == 0, HSA_INVALID_ARGUMENT);
  log_transfer(LINEAR_COPY(to, NULL, words * sizeof value));
  return ask_with_callers(REQUEST(OP_FILL, WORD(to), value, words), NULL);
}
