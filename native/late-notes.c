// HIP 7 registers managed variables before it starts HSA, when nobody can be told of them yet.
#include <dlfcn.h>
#include <stdlib.h>

#include "order.h"

typedef struct late_note {
  struct late_note *next;
  char *function;
  void *const *address;
  size_t size;
} late_note_t;

static late_note_t *notes;

// The note takes over `function`, which is from malloc. The address is read once code is loaded, and so before any use.
HSA_API void hsa_wavebreak_note_at_load(char *function, void *const *address, size_t size) {
  late_note_t *note = malloc(sizeof *note);
  if (!note) return free(function);
  *note = (late_note_t){__atomic_load_n(&notes, ORDER), function, address, size};
  while (!__atomic_compare_exchange_n(&notes, &note->next, note, false, ORDER, ORDER)) continue;
}

void send_late_notes(void) {
  for (late_note_t *note = __atomic_exchange_n(&notes, NULL, ORDER), *next; note; note = next) {
    Dl_info library;
    // The library that held the variable may have been unloaded.
    if (dladdr(note->address, &library)) {
      hsa_wavebreak_note(note->function, *note->address, note->size);
      watch_block(WORD(*note->address), note->size);
    }
    next = note->next;
    free(note->function);
    free(note);
  }
}
