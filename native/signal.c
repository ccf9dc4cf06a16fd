// Signals live in the arena, where the device completes them itself.
#include "internal.h"

#define SIGNALS_PER_BLOCK 1024

static pthread_mutex_t free_lock = PTHREAD_MUTEX_INITIALIZER;
static signal_t *free_signals;

signal_t *create_signal(int64_t kind, int64_t value) {
  pthread_mutex_lock(&free_lock);
  signal_t *block;
  if (!free_signals && ask(REQUEST(OP_ALLOCATE_SIGNALS, SIGNALS_PER_BLOCK * sizeof *block), &block) == HSA_SUCCESS) {
    for (int i = 0; i + 1 < SIGNALS_PER_BLOCK; i++) block[i].next_free = &block[i + 1];
    free_signals = block;
  }
  signal_t *signal = free_signals;
  if (signal) {
    free_signals = signal->next_free;
    // Device code that changes a signal sends the interrupt that wakes us only if the signal has a mailbox.
    *signal = (signal_t){.kind = kind, .value = value, .mailbox = &signal->mailbox_word, .event_id = 1, .references = 1};
  }
  pthread_mutex_unlock(&free_lock);
  return signal;
}

static uint32_t *references_of(const signal_t *signal) {
  ipc_signal_t *shared = as_ipc_signal(signal);
  return shared ? &shared->references : (uint32_t *)&signal->references;
}

bool is_signal(const signal_t *signal) {
  uint64_t offset = WORD(signal) - ARENA_ADDRESS;
  bool is_placed = has_arena && offset >= HOST_VISIBLE_START && offset < HOST_VISIBLE_END && offset % sizeof *signal == 0;
  return is_placed && *references_of(signal) > 0;
}

void retain_signal(signal_t *signal) { __atomic_add_fetch(references_of(signal), 1, ORDER); }

void release_signal(signal_t *signal) {
  if (__atomic_sub_fetch(references_of(signal), 1, ORDER) != 0) return;
  ipc_signal_t *shared = as_ipc_signal(signal);
  if (shared) return free_ipc_signal(shared);
  pthread_mutex_lock(&free_lock);
  signal->next_free = free_signals;
  free_signals = signal;
  pthread_mutex_unlock(&free_lock);
}

HSA_API status_t hsa_signal_create(int64_t value, uint32_t consumer_count, const handle_t *consumers, signal_t **signal) {
  REQUIRE_INIT();
  REQUIRE(signal && (consumers || consumer_count == 0), HSA_INVALID_ARGUMENT);
  for (uint32_t i = 0; i < consumer_count; i++) {
    for (uint32_t j = 0; j < i; j++) REQUIRE(consumers[i] != consumers[j], HSA_INVALID_ARGUMENT);
  }
  *signal = create_signal(SIGNAL_USER, value);
  return *signal ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

HSA_API status_t hsa_amd_signal_create(int64_t value, uint32_t consumer_count, const handle_t *consumers,
                                       uint64_t attributes, signal_t **signal) {
  enum { FOR_IPC = 2 };
  if (!(attributes & FOR_IPC)) return hsa_signal_create(value, consumer_count, consumers, signal);
  REQUIRE_INIT();
  REQUIRE(signal, HSA_INVALID_ARGUMENT);
  return create_ipc_signal(value, signal);
}

HSA_API status_t hsa_signal_destroy(signal_t *signal) {
  REQUIRE(signal, HSA_INVALID_ARGUMENT);
  REQUIRE(is_signal(signal) && signal->kind == SIGNAL_USER, HSA_INVALID_SIGNAL);
  // A handler or a copy may still hold it, and another process may go on using one that is shared.
  if (!as_ipc_signal(signal)) signal->kind = SIGNAL_DESTROYED;
  release_signal(signal);
  return HSA_SUCCESS;
}

HSA_API status_t hsa_amd_signal_value_pointer(signal_t *signal, int64_t **pointer) {
  REQUIRE(is_signal(signal), HSA_INVALID_SIGNAL);
  REQUIRE(pointer, HSA_INVALID_ARGUMENT);
  *pointer = &signal->value;
  return HSA_SUCCESS;
}

static void announce(const signal_t *signal) {
  wake_device(signal->kind == SIGNAL_DOORBELL);
  if (signal->kind != SIGNAL_DOORBELL) wake_host();
}

// The mark is cleared only afterwards, so that no other thread acts on the value before wavebreak knows.
HSA_API int64_t hsa_signal_load_relaxed(signal_t *signal) {
  int64_t value = __atomic_load_n(&signal->value, ORDER);
  uint32_t mark = __atomic_load_n(&signal->mark, ORDER);
  if (mark == 0) return value;
  // The mark on a shared signal may be for another process to see, and so it stays.
  ipc_signal_t *shared = as_ipc_signal(signal);
  if (shared && __atomic_load_n(&shared->seen_mark, ORDER) == mark) return value;
  ask(REQUEST(OP_SAW_MARK, mark), NULL);
  if (shared) __atomic_store_n(&shared->seen_mark, mark, ORDER);
  else __atomic_compare_exchange_n(&signal->mark, &mark, 0, false, ORDER, ORDER);
  return value;
}
LOAD_ORDERS(hsa_signal_load)

HSA_API void hsa_signal_silent_store_relaxed(signal_t *signal, int64_t value) {
  __atomic_store_n(&signal->value, value, ORDER);
}
ALIAS(hsa_signal_silent_store_screlease, hsa_signal_silent_store_relaxed)

HSA_API void hsa_signal_store_relaxed(signal_t *signal, int64_t value) {
  if (signal->kind == SIGNAL_DOORBELL) note_packet(signal->queue, value);
  __atomic_store_n(&signal->value, value, ORDER);
  if (signal->kind != SIGNAL_DOORBELL || !pass_barrier(signal->queue, value)) announce(signal);
}
STORE_ORDERS(hsa_signal_store)

HSA_API int64_t hsa_signal_exchange_relaxed(signal_t *signal, int64_t value) {
  int64_t old = __atomic_exchange_n(&signal->value, value, ORDER);
  announce(signal);
  return old;
}
UPDATE_ORDERS(hsa_signal_exchange)

HSA_API int64_t hsa_signal_cas_relaxed(signal_t *signal, int64_t expected, int64_t value) {
  if (__atomic_compare_exchange_n(&signal->value, &expected, value, false, ORDER, ORDER)) announce(signal);
  return expected;
}
UPDATE_ORDERS(hsa_signal_cas)

#define ARITHMETIC(name, builtin)                                \
  HSA_API void name##_relaxed(signal_t *signal, int64_t value) { \
    builtin(&signal->value, value, ORDER);                       \
    announce(signal);                                            \
  }                                                              \
  UPDATE_ORDERS(name)

ARITHMETIC(hsa_signal_add, __atomic_fetch_add)
ARITHMETIC(hsa_signal_subtract, __atomic_fetch_sub)
ARITHMETIC(hsa_signal_and, __atomic_fetch_and)
ARITHMETIC(hsa_signal_or, __atomic_fetch_or)
ARITHMETIC(hsa_signal_xor, __atomic_fetch_xor)

// Dispatches and copies are stamped with the system's clock, so there is nothing to convert.
HSA_API status_t hsa_amd_profiling_get_async_copy_time(signal_t *signal, uint64_t times[2]) {
  REQUIRE(is_signal(signal), HSA_INVALID_SIGNAL);
  REQUIRE(times, HSA_INVALID_ARGUMENT);
  times[0] = signal->start_time;
  times[1] = signal->end_time;
  return HSA_SUCCESS;
}

HSA_API status_t hsa_amd_profiling_get_dispatch_time(handle_t agent, signal_t *signal, uint64_t times[2]) {
  REQUIRE_AGENT(agent);
  return hsa_amd_profiling_get_async_copy_time(signal, times);
}

HSA_API status_t hsa_amd_profiling_convert_tick_to_system_domain(handle_t agent, uint64_t tick, uint64_t *converted) {
  REQUIRE_AGENT(agent);
  REQUIRE(converted, HSA_INVALID_ARGUMENT);
  *converted = tick;
  return HSA_SUCCESS;
}
