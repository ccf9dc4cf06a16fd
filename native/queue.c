// Queues live in the arena, where the device reads their packets itself.
#include <stdio.h>
#include <stdlib.h>

#include "order.h"

enum { LAST_QUEUE_TYPE = 2 };

typedef void (*error_callback_t)(status_t, queue_t *, void *);

typedef struct listener {
  struct listener *next;
  queue_t *queue;
  handle_t agent;
  error_callback_t callback;
  void *data;
} listener_t;

static pthread_mutex_t listeners_lock = PTHREAD_MUTEX_INITIALIZER;
static listener_t *listeners;

static listener_t **link_to(queue_t *queue) {
  listener_t **link = &listeners;
  while (*link && (*link)->queue != queue) link = &(*link)->next;
  return link;
}

bool is_queue(queue_t *queue) {
  pthread_mutex_lock(&listeners_lock);
  bool is_listed = *link_to(queue) != NULL;
  pthread_mutex_unlock(&listeners_lock);
  return is_listed;
}

HSA_API status_t hsa_queue_create(handle_t agent, uint32_t packets, uint32_t type, error_callback_t callback, void *data,
                                  uint32_t private_bytes, uint32_t group_bytes, queue_t **queue) {
  REQUIRE_AGENT(agent);
  REQUIRE(queue && type <= LAST_QUEUE_TYPE, HSA_INVALID_ARGUMENT);
  listener_t *listener = malloc(sizeof *listener);
  signal_t *doorbell = listener ? create_signal(SIGNAL_DOORBELL, 0) : NULL;
  status_t status =
      doorbell ? ask(REQUEST(OP_CREATE_QUEUE, agent, packets, type, WORD(doorbell)), queue) : HSA_OUT_OF_RESOURCES;
  if (status != HSA_SUCCESS) {
    if (doorbell) release_signal(doorbell);
    free(listener);
    return status;
  }
  doorbell->queue = *queue;
  await_kernels_at_exit();
  pthread_mutex_lock(&listeners_lock);
  *listener = (listener_t){listeners, *queue, agent, callback, data};
  listeners = listener;
  pthread_mutex_unlock(&listeners_lock);
  return HSA_SUCCESS;
}

// hsa_amd_queue_create_desc_t, with the parameters of a compute queue.
typedef struct {
  uint16_t version, flags;
  uint8_t engine;
  uint32_t bytes, priority;
  error_callback_t callback;
  void *data;
  queue_t *queue;
  const uint32_t *cu_mask;
  uint32_t type, private_bytes, cu_mask_bits, reserved[3];
  uint32_t traffic_class, more_reserved[5];
} queue_description_t;

static status_t create_as_described(handle_t agent, queue_description_t *wanted) {
  enum { VERSION = 1, COMPUTE_ENGINE = 0, LAST_ENGINE = 2 };
  wanted->queue = NULL;
  REQUIRE(wanted->version == VERSION && wanted->engine <= LAST_ENGINE && wanted->traffic_class == 0, HSA_INVALID_ARGUMENT);
  REQUIRE(wanted->engine == COMPUTE_ENGINE, HSA_INVALID_QUEUE_CREATION);
  REQUIRE(wanted->bytes % PACKET_BYTES == 0 && wanted->priority <= LAST_PRIORITY && wanted->cu_mask_bits % 32 == 0, HSA_INVALID_ARGUMENT);
  return hsa_queue_create(agent, wanted->bytes / PACKET_BYTES, wanted->type, wanted->callback, wanted->data, 0, 0, &wanted->queue);
}

HSA_API status_t hsa_amd_queue_create(handle_t agent, queue_description_t *descriptions, uint32_t count) {
  REQUIRE_AGENT(agent);
  REQUIRE(descriptions && count > 0, HSA_INVALID_ARGUMENT);
  status_t first_failure = HSA_SUCCESS;
  for (uint32_t i = 0; i < count; i++) {
    status_t status = create_as_described(agent, &descriptions[i]);
    if (first_failure == HSA_SUCCESS) first_failure = status;
  }
  return first_failure;
}

HSA_API status_t hsa_amd_queue_get_info(queue_t *queue, uint32_t attribute, void *value) {
  enum { AGENT, DOORBELL_ID, USE_COUNT, HW_ID, FIRST_METADATA_VERSION, METADATA_RING = 8, PROPERTIES };
  REQUIRE(value, HSA_INVALID_ARGUMENT);
  pthread_mutex_lock(&listeners_lock);
  handle_t agent = *link_to(queue) ? (*link_to(queue))->agent : 0;
  pthread_mutex_unlock(&listeners_lock);
  REQUIRE(agent, HSA_INVALID_QUEUE);
  if (attribute == AGENT || attribute == DOORBELL_ID) *(uint64_t *)value = attribute == AGENT ? agent : queue->id;
  // No queue is shared, and none prefetches metadata.
  else if (attribute == USE_COUNT || attribute == HW_ID) *(uint32_t *)value = attribute == HW_ID ? queue->id : UINT32_MAX;
  else if (attribute < METADATA_RING) *(uint8_t *)value = UINT8_MAX;
  else if (attribute <= PROPERTIES) *(uint64_t *)value = 0;
  else return HSA_INVALID_ARGUMENT;
  return HSA_SUCCESS;
}

HSA_API status_t hsa_queue_destroy(queue_t *queue) {
  REQUIRE(queue, HSA_INVALID_ARGUMENT);
  pthread_mutex_lock(&listeners_lock);
  listener_t **link = link_to(queue);
  listener_t *listener = *link;
  if (listener) *link = listener->next;
  pthread_mutex_unlock(&listeners_lock);
  if (!listener) return HSA_INVALID_QUEUE;
  free(listener);
  release_signal(queue->doorbell);
  return ask(REQUEST(OP_DESTROY_QUEUE, WORD(queue)), NULL);
}

bool has_queue_error;

void report_queue_error(queue_t *queue, status_t status) {
  has_queue_error = true;
  pthread_mutex_lock(&listeners_lock);
  listener_t *found = *link_to(queue);
  listener_t listener = found ? *found : (listener_t){0};
  pthread_mutex_unlock(&listeners_lock);
  if (listener.callback) {
    listener.callback(status, queue, listener.data);
    return;
  }
  const char *text = "";
  hsa_status_string(status, &text);
  fprintf(stderr, "Queue %p failed: %s\n", (void *)queue, text);
  abort();
}

static bool is_open_barrier(const packet_t *packet) {
  if ((__atomic_load_n(&packet->header, ORDER) & 0xff) != PACKET_BARRIER_AND) return false;
  for (int i = 0; i < 5; i++) {
    signal_t *signal = packet->dependencies[i];
    if (signal && !(is_signal(signal) && signal_meets(signal, CONDITION_EQ, 0, NULL))) return false;
  }
  return is_signal(packet->completion);
}

// HIP 6 follows each copy with such a barrier and waits for it, and waking the device takes longer than a small copy.
bool pass_barrier(queue_t *queue, uint64_t index) {
  uint32_t reader = READER_NOBODY;
  if (!is_unobserved() || queue->packets == 0) return false;
  packet_t *packet = &queue->ring[index % queue->packets];
  if (!is_open_barrier(packet) || !__atomic_compare_exchange_n(&queue->reader, &reader, READER_HOST, false, ORDER, ORDER)) return false;
  bool passes = queue->read_index == index && index < queue->write_index && is_open_barrier(packet);
  signal_t *completion = packet->completion;
  if (passes) {
    __atomic_store_n(&packet->header, PACKET_INVALID, ORDER);
    __atomic_store_n(&queue->read_index, index + 1, ORDER);
    completion->start_time = completion->end_time = now();
    hsa_signal_subtract_relaxed(completion, 1);
  }
  __atomic_store_n(&queue->reader, READER_NOBODY, ORDER);
  // The device may have been turned away from another thread's packet.
  return passes && __atomic_load_n(&queue->write_index, ORDER) == index + 1;
}

#define INDEX(name)                                                                                         \
  HSA_API uint64_t hsa_queue_load_##name##_relaxed(queue_t *queue) { return __atomic_load_n(&queue->name, ORDER); } \
  LOAD_ORDERS(hsa_queue_load_##name)                                                                        \
  HSA_API void hsa_queue_store_##name##_relaxed(queue_t *queue, uint64_t value) {                           \
    __atomic_store_n(&queue->name, value, ORDER);                                                           \
  }                                                                                                         \
  STORE_ORDERS(hsa_queue_store_##name)

INDEX(read_index)
INDEX(write_index)

HSA_API uint64_t hsa_queue_add_write_index_relaxed(queue_t *queue, uint64_t value) {
  uint64_t first = __atomic_fetch_add(&queue->write_index, value, ORDER);
  log_packets(queue, first, value);
  return first;
}
UPDATE_ORDERS(hsa_queue_add_write_index)

HSA_API uint64_t hsa_queue_cas_write_index_relaxed(queue_t *queue, uint64_t expected, uint64_t value) {
  __atomic_compare_exchange_n(&queue->write_index, &expected, value, false, ORDER, ORDER);
  return expected;
}
UPDATE_ORDERS(hsa_queue_cas_write_index)
