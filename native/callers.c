// While wavebreak checks or records a program, it is told where the program allocates, frees, copies and waits.
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "order.h"

bool traces_host;

// wavebreak sets it in the arena, as a recording can begin at any moment.
typedef struct {
  uint64_t is_on, runtime_code_start, runtime_code_end;
} recording_t;

ASSERT_AT(recording_t, runtime_code_start, RECORDING_RUNTIME_CODE_START - RECORDING_IS_ON);
ASSERT_AT(recording_t, runtime_code_end, RECORDING_RUNTIME_CODE_END - RECORDING_IS_ON);

static const volatile recording_t *const recording = IN_ARENA(RECORDING_IS_ON);

const char *callers(const char *function, char text[CALLERS_BYTES]) {
  text[0] = '\0';
  if (!traces_host && !(has_arena && recording->is_on)) return text;
  void *addresses[MAX_CALLERS];
  int count = backtrace(addresses, MAX_CALLERS);
  int length = snprintf(text, CALLERS_BYTES, "%.63s", function);
  for (int i = 0; i < count; i++) length += snprintf(text + length, CALLERS_BYTES - length, " %p", addresses[i]);
  return text;
}

status_t ask_with_callers(request_t *request, void *answer) {
  char text[CALLERS_BYTES];
  operation_t operation = request->operation;
  if (operation == OP_FREE || operation == OP_UNRESERVE || operation == OP_UNMAP_MANAGED) unwatch_block(request->args[0]);
  return ask_by_name(request, callers("", text), answer);
}

HSA_API void hsa_wavebreak_note_values(const char *function, const void *address, size_t size,
                                       const uint64_t values[NOTE_VALUES]) {
  char text[CALLERS_BYTES], *whole = NULL, *python = strstr(function, "hip") ? python_stack() : NULL;
  callers(function, text);
  if (python && asprintf(&whole, "%s\n%s", text, python) < 0) whole = NULL;
  request_t *request = REQUEST(OP_NOTE, WORD(address), size, syscall(SYS_gettid));
  memcpy(request->args + ARG_COUNT - NOTE_VALUES, values, NOTE_VALUES * sizeof *values);
  ask_by_name(request, whole ? whole : text, NULL);
  free(whole);
  free(python);
}

HSA_API void hsa_wavebreak_note(const char *function, const void *address, size_t size) {
  hsa_wavebreak_note_values(function, address, size, (uint64_t[NOTE_VALUES]){0});
}

// HIP makes some copies and fills with kernels of its own.
void note_packet(const queue_t *queue, uint64_t index) {
  if (!recording->is_on) return;
  uint64_t kernel = queue->ring[index % queue->packets].kernel;
  if (kernel < recording->runtime_code_start || kernel >= recording->runtime_code_end) return;
  hsa_wavebreak_note("packet", (void *)queue->id, index);
}

__attribute__((destructor)) static void note_exit(void) {
  if (traces_host) hsa_wavebreak_note("exit", NULL, 0);
}
