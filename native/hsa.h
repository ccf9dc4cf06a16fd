// The few types of the HSA API that the stand-in needs. A handle is a struct of one 64-bit word, which is
// passed as that word is.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol.h"

#define HSA_API __attribute__((visibility("default")))

typedef uint64_t handle_t;

typedef enum { CONDITION_EQ, CONDITION_NE, CONDITION_LT, CONDITION_GTE } condition_t;

enum { SIGNAL_DESTROYED = 0, SIGNAL_USER = 1, SIGNAL_DOORBELL = -1 };

// amd_signal_t. Its address is the handle, and device code reads and writes it.
typedef struct signal {
  int64_t kind;
  int64_t value;
  void *mailbox;
  uint32_t event_id;
  uint32_t references;
  uint64_t start_time;
  uint64_t end_time;
  // A device that watches the order of events marks the signals that it completes. No signal has both of these.
  _Alignas(8) uint32_t mailbox_word;
  uint32_t mark;
  union {
    struct signal *next_free;
    // Of a doorbell.
    struct queue *queue;
  };
} signal_t;

// The start of hsa_amd_ipc_memory_t, which is aligned as 32-bit words are.
typedef struct __attribute__((packed)) {
  uint64_t mark, serial;
} ipc_handle_t;

typedef struct {
  // Its low byte is the type.
  uint32_t header;
  union {
    struct {
      uint64_t before_kernel[3];
      uint64_t kernel;
    };
    // Of a barrier.
    signal_t *dependencies[5];
  };
  uint64_t reserved;
  signal_t *completion;
} packet_t;

// amd_queue_t, which the runtime fills in, and a word of our own behind it.
typedef struct queue {
  uint8_t before_ring[8];
  packet_t *ring;
  signal_t *doorbell;
  uint32_t packets;
  uint64_t id;
  uint8_t before_write_index[16];
  uint64_t write_index;
  uint8_t before_read_index[64];
  uint64_t read_index;
  uint8_t before_reader[184];
  uint32_t reader;
} queue_t;

_Static_assert(sizeof(signal_t) == SIGNAL_BYTES && sizeof(packet_t) == PACKET_BYTES, "sizes");
ASSERT_AT(packet_t, kernel, PACKET_AT_DESCRIPTOR);
ASSERT_AT(packet_t, completion, PACKET_AT_COMPLETION_SIGNAL);
ASSERT_AT(signal_t, value, SIGNAL_AT_VALUE);
ASSERT_AT(signal_t, start_time, SIGNAL_AT_START_TIME);
ASSERT_AT(signal_t, end_time, SIGNAL_AT_END_TIME);
ASSERT_AT(signal_t, mark, SIGNAL_AT_MARK);
ASSERT_AT(queue_t, ring, QUEUE_AT_RING);
ASSERT_AT(queue_t, doorbell, QUEUE_AT_DOORBELL);
ASSERT_AT(queue_t, packets, QUEUE_AT_PACKET_COUNT);
ASSERT_AT(queue_t, write_index, QUEUE_AT_WRITE_INDEX);
ASSERT_AT(queue_t, read_index, QUEUE_AT_READ_INDEX);
ASSERT_AT(queue_t, reader, QUEUE_AT_READER);

#define ALIAS(name, original) HSA_API extern __typeof__(original) name __attribute__((alias(#original)));

// Every operation here is sequentially consistent, so one function serves all the memory orders of its name.
#define LOAD_ORDERS(name) ALIAS(name##_acquire, name##_relaxed) ALIAS(name##_scacquire, name##_relaxed)
#define STORE_ORDERS(name) ALIAS(name##_release, name##_relaxed) ALIAS(name##_screlease, name##_relaxed)
#define UPDATE_ORDERS(name) \
  LOAD_ORDERS(name) STORE_ORDERS(name) ALIAS(name##_acq_rel, name##_relaxed) ALIAS(name##_scacq_screl, name##_relaxed)

HSA_API status_t hsa_status_string(status_t status, const char **text);
