// The few types and numbers of the HSA API that the stand-in needs. A handle is a struct of one 64-bit word, which is
// passed as that word is.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HSA_API __attribute__((visibility("default")))

typedef uint64_t handle_t;

typedef enum {
  HSA_SUCCESS = 0,
  HSA_INVALID_POOL = 40,
  HSA_ERROR = 0x1000,
  HSA_INVALID_ARGUMENT = 0x1001,
  HSA_INVALID_AGENT = 0x1004,
  HSA_INVALID_REGION = 0x1005,
  HSA_INVALID_SIGNAL = 0x1006,
  HSA_INVALID_QUEUE = 0x1007,
  HSA_OUT_OF_RESOURCES = 0x1008,
  HSA_NOT_INITIALIZED = 0x100b,
  HSA_INVALID_INDEX = 0x100e,
  HSA_INVALID_CODE_OBJECT = 0x1010,
  HSA_INVALID_SYMBOL_NAME = 0x1013,
  HSA_INVALID_SYMBOL = 0x1019,
  HSA_INVALID_FILE = 0x1020,
  HSA_INVALID_READER = 0x1021,
} status_t;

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

// The start of amd_queue_t, which the runtime fills in.
typedef struct queue {
  uint8_t before_ring[8];
  const struct {
    uint8_t before_kernel[32];
    uint64_t kernel;
    uint8_t after_kernel[24];
  } *ring;
  signal_t *doorbell;
  uint32_t packets;
  uint64_t id;
  uint8_t before_write_index[16];
  uint64_t write_index;
  uint8_t before_read_index[64];
  uint64_t read_index;
} queue_t;

_Static_assert(sizeof(signal_t) == 64, "amd_signal_t");
_Static_assert(offsetof(queue_t, write_index) == 56 && offsetof(queue_t, read_index) == 128, "amd_queue_t");

#define ALIAS(name, original) HSA_API extern __typeof__(original) name __attribute__((alias(#original)));

// Every operation here is sequentially consistent, so one function serves all the memory orders of its name.
#define LOAD_ORDERS(name) ALIAS(name##_acquire, name##_relaxed) ALIAS(name##_scacquire, name##_relaxed)
#define STORE_ORDERS(name) ALIAS(name##_release, name##_relaxed) ALIAS(name##_screlease, name##_relaxed)
#define UPDATE_ORDERS(name) \
  LOAD_ORDERS(name) STORE_ORDERS(name) ALIAS(name##_acq_rel, name##_relaxed) ALIAS(name##_scacq_screl, name##_relaxed)

HSA_API status_t hsa_status_string(status_t status, const char **text);
