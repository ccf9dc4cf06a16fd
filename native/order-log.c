// The log in which wavebreak's checks learn of the order among the program's work. src/runtime/order-log.ts reads it.
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "order.h"

typedef struct {
  uint32_t written, read;
  char bytes[LOG_BYTES];
} log_t;

static log_t *order_log;
bool is_debugged = true;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

__thread bool is_enqueuing, is_in_callback;

static void open_log(void) { ask(REQUEST(OP_OPEN_LOG, 0), &order_log); }

bool has_log(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  return has_arena && pthread_once(&once, open_log) == 0 && order_log;
}

static uint32_t thread_id(void) {
  static __thread uint32_t id;
  return id ?: (id = syscall(SYS_gettid));
}

order_state_t flush_log(uint64_t reason) {
  order_state_t state = {0};
  if (has_log()) ask(REQUEST(OP_FLUSH_LOG, reason, thread_id()), &state);
  is_debugged = state.is_debugged;
  return state;
}

void pause_for_debugger(uint64_t reason) {
  if (is_debugged) flush_log(reason);
}

static char *append(char *at, const void *bytes, size_t size) { return (char *)memcpy(at, bytes, size) + size; }

void log_entry(log_kind_t kind, const char *text, const uint64_t *values, uint32_t count) {
  if (!has_log()) return;
  uint32_t head[] = {kind, thread_id(), count, strnlen(text, LOG_BYTES / 2)};
  pthread_mutex_lock(&lock);
  if (order_log->written + sizeof head + count * sizeof *values + head[3] > LOG_BYTES) {
    // wavebreak reads the log only while it answers a request, so no other thread's may come between these steps.
    hold_requests(true);
    flush_log(PAUSE_NONE);
    order_log->written = order_log->read = 0;
    hold_requests(false);
  }
  char *at = append(order_log->bytes + order_log->written, head, sizeof head);
  at = append(append(at, values, count * sizeof *values), text, head[3]);
  __atomic_store_n(&order_log->written, at - order_log->bytes, ORDER);
  pthread_mutex_unlock(&lock);
}

// The device may start on a packet as soon as it is written, and has to know by then whose it is.
void log_packets(const queue_t *queue, uint64_t first, uint64_t count) {
  if (!is_enqueuing) return;
  LOG(LOG_PACKETS, "", queue->id, first, count);
  flush_log(PAUSE_NONE);
}

void log_transfer(const request_t *request) {
  if (is_enqueuing) log_entry(LOG_TRANSFER, "", request->args, ARG_COUNT);
}
