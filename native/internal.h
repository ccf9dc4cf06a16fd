// What the files of the stand-in share. None of it is exported.
#pragma once

#include <pthread.h>

#include "hsa.h"

#define ORDER __ATOMIC_SEQ_CST
#define WORD(pointer) ((uint64_t)(uintptr_t)(pointer))
#define REQUEST(op, ...) (&(request_t){.operation = op, .args = {__VA_ARGS__}})

#define REQUIRE(condition, status) do { if (!(condition)) return status; } while (0)
#define REQUIRE_INIT() REQUIRE(is_initialized(), HSA_NOT_INITIALIZED)
#define REQUIRE_AGENT(agent) do { REQUIRE_INIT(); REQUIRE(is_agent(agent), HSA_INVALID_AGENT); } while (0)

// connection.c. HSA gives no size for a result, so `answer` gets as many bytes as the request's result has.
status_t ask(request_t *request, void *answer);
status_t ask_by_name(request_t *request, const char *name, void *answer);
// For a process that may have no device. It does nothing if wavebreak is gone.
void ask_apart(request_t *request, const char *name, void *answer);
// The caller frees the block.
status_t ask_for_block(request_t *request, void **block, size_t *bytes);
status_t ask_by_name_for_block(request_t *request, const char *name, void **block, size_t *bytes);
// Calls back for each handle of a list, until the callback returns anything but success.
status_t ask_each(request_t *request, status_t (*visit)(handle_t, void *), void *data);
// Unless the executable is being destroyed, the handles of its symbols stay valid.
void forget_symbols(handle_t executable, bool destroyed);
// While it holds them, no other thread makes a request.
void hold_requests(bool holds);
// Changes with every request that may have changed what a pointer points at.
extern uint64_t memory_epoch;
// Returns a descriptor of our own for one of wavebreak's, or -1.
int open_servers_file(int fd);
bool is_initialized(void);
bool is_agent(handle_t agent);
extern bool has_hip_5;
extern bool has_arena;
static inline bool is_in_arena(uint64_t address) { return has_arena && address - ARENA_ADDRESS < ARENA_BYTES; }

// callers.c
enum { MAX_CALLERS = 48, CALLERS_BYTES = 64 + MAX_CALLERS * 20 };
extern bool traces_host;
// The function's name and the return addresses, with spaces between. Empty unless wavebreak wants them.
const char *callers(const char *function, char text[CALLERS_BYTES]);
status_t ask_with_callers(request_t *request, void *answer);
void note_packet(const queue_t *queue, uint64_t index);
HSA_API void hsa_wavebreak_note(const char *function, const void *address, size_t size);
HSA_API void hsa_wavebreak_note_values(const char *function, const void *address, size_t size, const uint64_t values[NOTE_VALUES]);

// late-notes.c
void send_late_notes(void);

// python.c. Returns the stack as JSON, which the caller frees, if Python has just called through ctypes.
char *python_stack(void);
// After that, this returns "dropped" or "read" for the result of the function that Python has called.
char *python_use_of_result(const char *function);

// failed-calls.c
extern bool hears_results;

// exit.c. Exit handlers run in reverse order, so the wait is registered anew after whatever a kernel may depend on.
void await_kernels_at_exit(void);
// For kernels that an exit handler has launched.
void await_kernels_if_exiting(void);

// wait.c
#define FOREVER UINT64_MAX
#define LONGEST_PAUSE 63
uint64_t now(void);
void wake_device(bool has_packet);
void wake_host(void);
// Counts the calls of wake_host, and the device's.
uint32_t host_epoch(void);
// Looks for a few microseconds, unless that has lately been in vain in this thread.
bool spin_until(bool (*ready)(void *), void *data);
bool wait_until(bool (*ready)(void *), void *data, uint64_t timeout);

// signal.c
signal_t *create_signal(int64_t kind, int64_t value);
bool is_signal(const signal_t *signal);
void retain_signal(signal_t *signal);
void release_signal(signal_t *signal);
bool signal_meets(signal_t *signal, condition_t condition, int64_t operand, int64_t *seen);
HSA_API int64_t hsa_signal_load_relaxed(signal_t *signal);
HSA_API void hsa_signal_subtract_relaxed(signal_t *signal, int64_t value);

// ipc-signal.c
typedef struct ipc_signal {
  struct ipc_signal *next;
  signal_t *signal;
  uint32_t references;
  uint32_t seen_mark;
} ipc_signal_t;

status_t create_ipc_signal(int64_t value, signal_t **signal);
// Returns NULL for any other signal.
ipc_signal_t *as_ipc_signal(const signal_t *signal);
void free_ipc_signal(ipc_signal_t *entry);

// queue.c
enum { LAST_PRIORITY = 2 };
bool is_queue(queue_t *queue);
// Completes a barrier that is the only packet and is open already. Returns whether the device can be left asleep.
bool pass_barrier(queue_t *queue, uint64_t index);
void report_queue_error(queue_t *queue, status_t status);

// worker.c. A task starts a block from malloc. `run` returns true to stay, or false to be freed.
typedef struct task {
  struct task *next;
  bool (*ready)(struct task *);
  bool (*run)(struct task *);
} task_t;

typedef struct {
  const char *name;
  pthread_mutex_t lock;
  pthread_cond_t has_tasks;
  task_t *tasks;
  bool started;
} worker_t;

#define WORKER(thread_name) {thread_name, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, false}

bool start_thread(const char *name, void *(*body)(void *), void *data);
status_t submit(worker_t *worker, task_t *task);
bool is_idle(worker_t *worker);

// copy.c. Takes one from the signal once all the dependencies are 0.
status_t complete_after(uint32_t count, signal_t *const *dependencies, signal_t *completion);

// small-copy.c
bool is_unobserved(void);
// Returns false if wavebreak has to make the copy.
bool copy_unobserved(const request_t *request);

// memory.c. Returns whether one block of the arena holds all of a range that is not empty.
bool is_allocated(uint64_t address, size_t size);

// managed.c. For when HIP is loaded, and before it allocates.
void serve_managed_memory(void);

// proxy.c. Returns whether the proxy is there.
bool start_proxy(void);

// hip-redirect.c. HIP may be loaded later than the stand-in, and a debugger may attach later still.
void redirect_if_debugged(void);
void redirect_hip_calls(void);
// HIP's own calls of a function go to the replacement, and nobody else's do.
void replace_hip_import(const char *name, void *replacement);
// From now on, wavebreak hears when HIP finds no code for the device.
void watch_for_missing_code(void);
// Returns one of HIP's functions in a way that goes past hip_returned, or NULL.
void *unheard_hip_function(const char *name);

// order-calls.c. Returns what is to be called in the place of one of HIP's functions.
uintptr_t hearing_order(const char *name, uintptr_t function);

// order-log.c. These tell whose work it is that the thread is about to hand to the device.
void log_packets(const queue_t *queue, uint64_t first, uint64_t count);
void log_transfer(const request_t *request);

// signal-wait.c. The thread is the one that runs the asynchronous handlers.
extern __thread bool is_in_handler;

// stack-limit.c. For the start, before any limit is set.
void assume_stack_limit(void);

// unsupported.c. Logs the name unless it is a query's, and returns the error.
status_t unsupported(const char *name);
