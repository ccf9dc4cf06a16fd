// The structs that the stand-in and wavebreak exchange. Their numbers come from src/runtime/native-header.ts.
#pragma once

#include <stddef.h>

#include "numbers.h"

#define IN_ARENA(offset) ((void *)(ARENA_ADDRESS + (offset)))
#define ASSERT_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #type "." #field)

// A note has an address, a size and a thread before these.
enum { NOTE_VALUES = ARG_COUNT - 3 };

// A name follows it.
typedef struct {
  uint32_t operation;
  uint32_t name_bytes;
  uint64_t args[ARG_COUNT];
} request_t;

// The answer follows it.
typedef struct {
  uint32_t status;
  uint32_t bytes;
} reply_t;

// What wavebreak sends, at any time, on a connection that has asked OP_LISTEN. EVENT_ALLOW_TRACER has a pid in the place
// of the queue, or 0 for any, and is answered with one byte.
typedef struct {
  uint64_t kind;
  uint64_t queue;
  uint64_t status;
} event_t;

// The range is to show a file of wavebreak's, from that offset on.
typedef struct {
  uint64_t start, end, fd, offset;
} remap_t;

// `data` holds what is stored, or an update's operand and then what it compares with. It gets what was read.
typedef struct {
  uint64_t address;
  uint32_t bytes;
  _Alignas(16) uint64_t data[2];
} proxy_access_t;

typedef struct {
  uint32_t pid, is_asked, proxy_sleeps, worker_sleeps, operation, count, reached;
  _Alignas(64) proxy_access_t accesses[64];
} proxy_mailbox_t;

_Static_assert(sizeof(proxy_access_t) == PROXY_ACCESS_BYTES, "proxy_access_t");
ASSERT_AT(proxy_access_t, bytes, PROXY_ACCESS_AT_BYTES);
ASSERT_AT(proxy_access_t, data, PROXY_ACCESS_AT_DATA);
ASSERT_AT(proxy_mailbox_t, is_asked, MAILBOX_IS_ASKED - MAILBOX_PID);
ASSERT_AT(proxy_mailbox_t, proxy_sleeps, MAILBOX_PROXY_SLEEPS - MAILBOX_PID);
ASSERT_AT(proxy_mailbox_t, worker_sleeps, MAILBOX_WORKER_SLEEPS - MAILBOX_PID);
ASSERT_AT(proxy_mailbox_t, operation, MAILBOX_OPERATION - MAILBOX_PID);
ASSERT_AT(proxy_mailbox_t, count, MAILBOX_COUNT - MAILBOX_PID);
ASSERT_AT(proxy_mailbox_t, reached, MAILBOX_REACHED - MAILBOX_PID);
ASSERT_AT(proxy_mailbox_t, accesses, MAILBOX_ACCESSES - MAILBOX_PID);
