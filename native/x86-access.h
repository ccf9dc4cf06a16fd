// What x86-access.c can tell of an instruction that has accessed memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  // It is 0 unless the instruction can run elsewhere, with a segment added to its one address.
  uint32_t length;
  // It accesses at least this many bytes. One that is repeated does so each time.
  uint32_t bytes;
  bool is_atomic, is_repeated, is_copy, scans_text;
} x86_access_t;

x86_access_t decode_access(const uint8_t *code);
