// What the files hip-calls*.c share. They make a library of its own, which is preloaded only while wavebreak checks a
// program. A function that one of them exports replaces HIP's, also for those who look it up by name.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

typedef void *(*dlsym_t)(void *, const char *);

static inline dlsym_t real_dlsym(void) {
  static dlsym_t real;
  if (!real) real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return real;
}

// This library replaces dlsym too.
#define dlsym real_dlsym()

#include "hip-library.h"
#include "protocol.h"

#define EXPORT __attribute__((visibility("default")))

// This sends the functions that are looked up from now on through hip-redirect.c, if HIP is loaded.
void hsa_wavebreak_hear_results(void);
void hsa_wavebreak_note(const char *function, const void *address, size_t size);
void hsa_wavebreak_note_values(const char *function, const void *address, size_t size,
                               const uint64_t values[NOTE_VALUES]);

// Like hsa_wavebreak_note, with further numbers, such as a stream or flags.
#define NOTE(function, address, size, ...) \
  hsa_wavebreak_note_values(function, address, size, (uint64_t[NOTE_VALUES]){__VA_ARGS__})

#define CALL_REAL(name, ...)                     \
  ({                                             \
    static __typeof__(name) *real;               \
    if (!real) hsa_wavebreak_hear_results();     \
    if (!real) real = hip_function(#name);       \
    real ? real(__VA_ARGS__) : NOT_INITIALIZED;  \
  })
