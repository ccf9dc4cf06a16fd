// What the files share that tell wavebreak's checks of the order among a program's work.
#pragma once

#include "internal.h"

// order-log.c. An entry is dropped if nobody reads the log.
bool has_log(void);
void log_entry(log_kind_t kind, const char *text, const uint64_t *values, uint32_t count);
#define LOG(kind, text, ...) \
  log_entry(kind, text, (uint64_t[]){__VA_ARGS__}, sizeof (uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

typedef struct {
  uint64_t is_busy, watches_host, is_debugged;
} order_state_t;

// Has wavebreak read the log. `reason` is one of PAUSE_*.
order_state_t flush_log(uint64_t reason);
// Does so only for a debugger, which may stop the thread here.
void pause_for_debugger(uint64_t reason);
extern bool is_debugged;

// The thread is in a call that enqueues work, or in a host function of a stream.
extern __thread bool is_enqueuing, is_in_callback;

// Calls one of HIP's functions, which does not count as a call of the program's.
#define HIP(name, ...)                    \
  ({                                      \
    static int (*real)();                 \
    if (!real) real = unheard_hip_function(#name); \
    real ? real(__VA_ARGS__) : -1;        \
  })

// queue.c. A kernel has faulted, so the device will not finish.
extern bool has_queue_error;

// order-graphs.c
void log_changed_kernel(uint64_t executable, uint64_t node, uint64_t parameters);
void log_graph(uint64_t executable, uint64_t graph);
void log_captured_node(uint64_t stream, const char *function, uint64_t to, uint64_t from, uint64_t size);

// host-watch.c. The host's accesses to these blocks are logged while the watch is on.
void watch_block(uint64_t start, size_t size);
void unwatch_block(uint64_t start);
// Call this once work has been enqueued. `call` is what `callers` gave. A copy or a fill may have been waited for.
void begin_watch(const char *call, bool may_be_done);
// Ends the watch if the host has waited for all work, which the caller may know already.
void review_watch(bool is_idle);

// segv-handler.c. `claim` returns false for a fault that is the program's own.
void handle_faults(bool (*claim)(uint64_t address, void *context));
