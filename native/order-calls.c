// While wavebreak checks a program, the calls of HIP's that enqueue work or wait for it pass through here, and are
// logged. src/check/order/streams.ts gives them their meaning.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loaded-objects.h"
#include "order.h"

#define MOST_HEARD 512

enum { SUCCESS = 0, PER_THREAD_STREAM = 2, IN_REGISTERS = 6 };

// No call has more arguments than these.
typedef struct {
  uint64_t words[10];
} on_stack_t;

typedef int (*function_t)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, on_stack_t);

typedef struct call call_t;

// An argument is given by its position, which counts from 1 over the registers and then the stack. 0 is none.
typedef struct {
  const char *name;
  int (*hear)(call_t *);
  int stream, work, to, from, events;
  // The third argument of a copy or a fill of one dimension counts elements of this size.
  int unit;
} row_t;

// A negative position stands for one of these.
enum { DEVICE = -(int)COPY_END_DEVICE, UNKNOWN = -(int)COPY_END_UNKNOWN };

typedef struct {
  const row_t *row;
  function_t real;
  bool is_per_thread;
} heard_t;

struct call {
  const heard_t *function;
  uint64_t stream, device;
  union {
    uint64_t args[1 + IN_REGISTERS + sizeof(on_stack_t) / sizeof(uint64_t)];
    struct {
      uint64_t none, registers[IN_REGISTERS];
      on_stack_t stack;
    };
  };
};

static heard_t heard[MOST_HEARD];
static bool has_captured;

static int pass_on(const call_t *call) {
  const uint64_t *in = call->registers;
  return call->function->real(in[0], in[1], in[2], in[3], in[4], in[5], call->stack);
}

static uint64_t argument(const call_t *call, int position) {
  return position < 0 ? (uint64_t)-position : call->args[position];
}

static uint64_t to_of(const call_t *call) { return argument(call, call->function->row->to); }
static uint64_t from_of(const call_t *call) { return argument(call, call->function->row->from); }
static uint64_t word_at(uint64_t address, size_t offset) { return address ? *(uint64_t *)(address + offset) : 0; }

static bool is_captured(const call_t *call) {
  int status = 0;
  return has_captured && call->stream > 1 && HIP(hipStreamIsCapturing, call->stream, &status) == SUCCESS && status != 0;
}

// Since the host last waited for all work, it has enqueued on this device and stream alone, unless they are SEVERAL.
enum { NONE = -1, SEVERAL = -2 };
static int64_t busy_device = NONE, busy_stream = NONE;

static void note_use(int64_t *only, int64_t used) {
  int64_t known = NONE;
  if (!__atomic_compare_exchange_n(only, &known, used, false, ORDER, ORDER) && known != used) *only = SEVERAL;
}

// Most waits are plainly for all work, and so wavebreak need not be asked.
static bool has_waited_for_all(const call_t *call, log_kind_t kind) {
  bool is_only_stream = busy_stream == (int64_t)call->stream && call->stream != PER_THREAD_STREAM;
  bool is_for_device = kind == LOG_DEVICE_DONE || (kind == LOG_STREAM_DONE && is_only_stream);
  if (kind != LOG_ALL_DONE && !(is_for_device && busy_device == (int64_t)call->device)) return false;
  busy_device = busy_stream = NONE;
  return true;
}

static int hip_release(void) {
  static int version;
  if (!version) HIP(hipRuntimeGetVersion, &version);
  return version / 10000000;
}

static int enqueue_as(call_t *call, uint64_t to, uint64_t from) {
  const row_t *row = call->function->row;
  uint64_t work = row->work, start = call->args[row->events], stop = row->events ? call->args[row->events + 1] : 0;
  uint64_t size = call->args[3] * row->unit;
  if (is_captured(call)) {
    int status = pass_on(call);
    if (status == SUCCESS && work & (WORK_COPIES | WORK_FILLS)) {
      log_captured_node(call->stream, row->name, to, from, row->to > 0 ? size : 0);
    }
    return status;
  }
  // Since HIP 6, a call that only changes device memory returns at once. Since 7, so does a small upload of pageable
  // memory.
  if (hip_release() < (work & WORK_SYNCHRONOUS ? 6 : 7)) work &= ~WORK_MAY_RETURN_EARLY;
  char text[CALLERS_BYTES], *whole = NULL, *python = work & (WORK_COPIES | WORK_FILLS) ? python_stack() : NULL;
  callers(row->name, text);
  if (python && asprintf(&whole, "%s\n%s", text, python) < 0) whole = NULL;
  LOG(LOG_ENQUEUED, whole ?: text, call->stream, call->device, work, to, from, size, start, stop);
  free(whole);
  free(python);
  // A host function may start before the call has returned.
  if (work & WORK_CALLBACK) begin_watch(text, false);
  note_use(&busy_device, call->device);
  note_use(&busy_stream, call->stream);
  is_enqueuing = true;
  int status = pass_on(call);
  is_enqueuing = false;
  LOG(LOG_RETURNED, "", status);
  pause_for_debugger(PAUSE_ACCESSED);
  begin_watch(text, work & (WORK_COPIES | WORK_FILLS));
  return status;
}

static int enqueue(call_t *call) { return enqueue_as(call, to_of(call), from_of(call)); }

// The stream is a member of the launch's configuration.
static int launch_by_configuration(call_t *call) {
  call->stream = word_at(call->args[1], 32);
  return enqueue(call);
}

// hipMemcpy3DParms has an array, a position and a pointer for the source, and then the same for the target.
static int copy_3d(call_t *call) {
  uint64_t copy = call->args[1];
  return enqueue_as(call, word_at(copy, 96) ?: COPY_END_DEVICE, word_at(copy, 32) ?: COPY_END_DEVICE);
}

typedef struct {
  void (*function)();
  uint64_t data;
} callback_t;

static void call_back(callback_t *callback, uint64_t first, uint64_t second, uint64_t third) {
  LOG(LOG_CALLBACK_BEGAN, "", WORD(callback));
  is_in_callback = true;
  callback->function(first, second, third);
  is_in_callback = false;
  LOG(LOG_CALLBACK_ENDED, "", WORD(callback));
  free(callback);
}

static void run_host_function(callback_t *callback) { call_back(callback, callback->data, 0, 0); }

static void run_stream_callback(uint64_t stream, int status, callback_t *callback) {
  call_back(callback, stream, status, callback->data);
}

static int enqueue_callback(call_t *call, void *runner) {
  callback_t *callback = call->args[2] && !is_captured(call) ? malloc(sizeof *callback) : NULL;
  if (!callback) return pass_on(call);
  *callback = (callback_t){(void *)call->args[2], call->args[3]};
  call->args[2] = WORD(runner);
  call->args[3] = WORD(callback);
  int status = enqueue_as(call, WORD(callback), 0);
  if (status != SUCCESS) free(callback);
  return status;
}

static int host_function(call_t *call) { return enqueue_callback(call, run_host_function); }
static int stream_callback(call_t *call) { return enqueue_callback(call, run_stream_callback); }

// Another thread may use the event as soon as HIP has recorded it, so these are logged first.
static int on_event(call_t *call) {
  if (!is_captured(call)) LOG(call->function->row->work, "", call->stream, call->device, to_of(call));
  return pass_on(call);
}

static int wait_for(call_t *call) {
  int status = pass_on(call);
  if (status != SUCCESS) return status;
  LOG(call->function->row->work, "", call->stream, call->device, to_of(call), from_of(call));
  pause_for_debugger(PAUSE_WAITED);
  review_watch(has_waited_for_all(call, call->function->row->work));
  return status;
}

static int make_stream(call_t *call) {
  int status = pass_on(call);
  if (status == SUCCESS) LOG(LOG_STREAM_MADE, "", word_at(call->args[1], 0), call->device, (uint32_t)to_of(call));
  return status;
}

static int allocate_on_host(call_t *call) {
  int status = pass_on(call);
  if (status == SUCCESS) watch_block(word_at(call->args[1], 0), call->args[2]);
  return status;
}

static int release(call_t *call) { return call->args[1] ? wait_for(call) : pass_on(call); }

static int register_memory(call_t *call) {
  int status = pass_on(call);
  if (status == SUCCESS) LOG(LOG_REGISTERED, "", call->args[1], call->args[2]);
  return status;
}

static int unregister_memory(call_t *call) {
  LOG(LOG_UNREGISTERED, "", call->args[1]);
  return wait_for(call);
}

static int begin_capture(call_t *call) {
  has_captured = true;
  return pass_on(call);
}

static int instantiate(call_t *call) {
  int status = pass_on(call);
  if (status == SUCCESS) log_graph(word_at(call->args[1], 0), call->args[2]);
  return status;
}

static int update_graph(call_t *call) {
  int status = pass_on(call);
  if (status == SUCCESS) log_graph(call->args[1], call->args[2]);
  else LOG(LOG_GRAPH_CHANGED, "", call->args[1], 0);
  return status;
}

static int update_kernel(call_t *call) {
  int status = pass_on(call);
  if (status == SUCCESS) log_changed_kernel(call->args[1], call->args[2], call->args[3]);
  return status;
}

static int add_node(call_t *call) {
  const row_t *row = call->function->row;
  char text[CALLERS_BYTES];
  int status = pass_on(call);
  if (status != SUCCESS) return status;
  uint64_t node = word_at(call->args[1], 0), size = row->to ? call->args[row->from + 1] : 0;
  LOG(LOG_NODE_MADE, callers(row->name, text), call->args[2], node, to_of(call), from_of(call), size);
  return status;
}

static int change_graph(call_t *call) {
  LOG(call->function->row->work, "", to_of(call), from_of(call));
  return pass_on(call);
}

#define LAUNCH(name, stream, events) {name, enqueue, stream, 0, 0, 0, events}
#define COPY(name, to, from) {name, enqueue, 0, WORK_COPIES | WORK_SYNCHRONOUS, to, from}
#define COPIES(name, stream, to, from) COPY(name, to, from), {name "Async", enqueue, stream, WORK_COPIES, to, from}
#define LINEAR_COPY(name, stream, work) {name, enqueue, stream, WORK_COPIES | (work), 1, 2, .unit = 1}
#define LINEAR_COPIES(name, stream, work) \
  LINEAR_COPY(name, 0, WORK_SYNCHRONOUS | (work)), LINEAR_COPY(name "Async", stream, WORK_MAY_RETURN_EARLY)
#define FILL(name, stream, work, to, bytes) {name, enqueue, stream, WORK_FILLS | (work), to, .unit = bytes}
#define FILLS(name, stream, to, bytes) \
  FILL(name, 0, WORK_SYNCHRONOUS | WORK_MAY_RETURN_EARLY, to, bytes), FILL(name "Async", stream, 0, to, bytes)

// A name that ends in a star stands for all that start so, and the first row that fits counts.
static const row_t ROWS[] = {
    LAUNCH("hipLaunchKernel", 8, 0),
    LAUNCH("hipLaunchCooperativeKernel", 8, 0),
    LAUNCH("hipExtLaunchKernel", 8, 9),
    LAUNCH("hipModuleLaunchKernel", 9, 0),
    LAUNCH("hipModuleLaunchCooperativeKernel", 9, 0),
    LAUNCH("hipExtModuleLaunchKernel", 9, 12),
    LAUNCH("hipHccModuleLaunchKernel", 9, 12),
    LAUNCH("_Z24hipExtModuleLaunchKernel*", 9, 12),
    LAUNCH("_Z24hipHccModuleLaunchKernel*", 9, 12),
    {"hipLaunchKernelExC", launch_by_configuration},
    {"hipDrvLaunchKernelEx", launch_by_configuration},
    {"hipGraphLaunch", enqueue, 2, WORK_GRAPH, 1},
    {"hipLaunchHostFunc", host_function, 1, WORK_CALLBACK},
    {"hipStreamAddCallback", stream_callback, 1, WORK_CALLBACK},

    LINEAR_COPIES("hipMemcpy", 5, WORK_MAY_RETURN_EARLY),
    LINEAR_COPIES("hipMemcpyDtoD", 4, WORK_MAY_RETURN_EARLY),
    LINEAR_COPIES("hipMemcpyHtoD", 4, 0),
    LINEAR_COPIES("hipMemcpyDtoH", 4, 0),
    LINEAR_COPY("hipMemcpyWithStream", 5, WORK_SYNCHRONOUS),
    COPIES("hipMemcpyPeer", 6, 1, 3),
    COPY("hipMemcpyToSymbol", DEVICE, 2),
    {"hipMemcpyToSymbolAsync", enqueue, 6, WORK_COPIES | WORK_MAY_RETURN_EARLY, DEVICE, 2, .unit = 1},
    COPIES("hipMemcpyFromSymbol", 6, 1, DEVICE),
    COPIES("hipMemcpy2D", 8, 1, 3),
    COPIES("hipMemcpy2DToArray", 9, DEVICE, 4),
    COPIES("hipMemcpy2DFromArray", 9, 1, DEVICE),
    COPIES("hipMemcpyAtoH", 5, 1, DEVICE),
    COPIES("hipMemcpyHtoA", 5, DEVICE, 3),
    COPIES("hipMemcpyParam2D", 2, UNKNOWN, UNKNOWN),
    COPIES("hipDrvMemcpy3D", 2, UNKNOWN, UNKNOWN),
    COPIES("hipMemcpy3DPeer", 2, DEVICE, DEVICE),
    COPY("hipMemcpy3D", UNKNOWN, UNKNOWN),
    {"hipMemcpy3DAsync", copy_3d, 2, WORK_COPIES},
    {"hipMemcpyBatchAsync", enqueue, 9, WORK_COPIES, UNKNOWN, UNKNOWN},
    {"hipMemcpy3DBatchAsync", enqueue, 5, WORK_COPIES, UNKNOWN, UNKNOWN},
    COPY("hipMemcpyAtoA", DEVICE, DEVICE),
    COPY("hipMemcpyAtoD", 1, DEVICE),
    COPY("hipMemcpyDtoA", DEVICE, 3),
    COPY("hipMemcpyToArray", DEVICE, 4),
    COPY("hipMemcpyFromArray", 1, DEVICE),
    COPY("hipMemcpy2DArrayToArray", DEVICE, DEVICE),
    COPY("hipDrvMemcpy2DUnaligned", UNKNOWN, UNKNOWN),
    FILLS("hipMemset", 4, 1, 1),
    FILLS("hipMemsetD8", 4, 1, 1),
    FILLS("hipMemsetD16", 4, 1, 2),
    FILLS("hipMemsetD32", 4, 1, 4),
    FILLS("hipMemset2D", 6, 1, 0),
    FILLS("hipMemsetD2D8", 6, 1, 0),
    FILLS("hipMemsetD2D16", 6, 1, 0),
    FILLS("hipMemsetD2D32", 6, 1, 0),
    // Its two structs travel on the stack.
    FILLS("hipMemset3D", 2, UNKNOWN, 0),

    LAUNCH("hipMallocAsync", 3, 0),
    LAUNCH("hipMallocFromPoolAsync", 4, 0),
    LAUNCH("hipFreeAsync", 2, 0),
    LAUNCH("hipMemPrefetchAsync", 4, 0),
    LAUNCH("hipMemPrefetchAsync_v2", 5, 0),
    LAUNCH("hipSignalExternalSemaphoresAsync", 4, 0),
    {"hipStreamWriteValue*", enqueue, 1, WORK_SIGNALS, 2},
    {"hipStreamWaitValue*", enqueue, 1, WORK_GATE},
    {"hipStreamBatchMemOp", enqueue, 1, WORK_GATE},
    {"hipWaitExternalSemaphoresAsync", enqueue, 4, WORK_GATE},

    {"hipEventRecord", on_event, 2, LOG_RECORDED, 1},
    {"hipEventRecordWithFlags", on_event, 2, LOG_RECORDED, 1},
    {"hipStreamWaitEvent", on_event, 1, LOG_AWAITED, 2},
    {"hipStreamSynchronize", wait_for, 1, LOG_STREAM_DONE},
    {"hipStreamQuery", wait_for, 1, LOG_STREAM_DONE},
    {"hipStreamDestroy", wait_for, 1, LOG_STREAM_DONE},
    {"hipEventSynchronize", wait_for, 0, LOG_EVENT_DONE, 1},
    {"hipEventQuery", wait_for, 0, LOG_EVENT_DONE, 1},
    {"hipEventElapsedTime", wait_for, 0, LOG_EVENT_DONE, 2, 3},
    {"hipDeviceSynchronize", wait_for, 0, LOG_DEVICE_DONE},
    {"hipCtxSynchronize", wait_for, 0, LOG_DEVICE_DONE},
    {"hipDeviceReset", wait_for, 0, LOG_ALL_DONE},
    {"hipFree", release, 0, LOG_ALL_DONE},
    {"hipFreeHost", release, 0, LOG_ALL_DONE},
    {"hipHostFree", release, 0, LOG_ALL_DONE},
    {"hipFreeArray", release, 0, LOG_ALL_DONE},
    {"hipArrayDestroy", release, 0, LOG_ALL_DONE},
    {"hipHostUnregister", unregister_memory, 0, LOG_ALL_DONE},

    {"hipStreamCreate", make_stream},
    {"hipExtStreamCreateWithCUMask", make_stream},
    {"hipStreamCreateWith*", make_stream, 0, 0, 2},
    {"hipHostMalloc", allocate_on_host},
    {"hipHostAlloc", allocate_on_host},
    {"hipMallocHost", allocate_on_host},
    {"hipMemAllocHost", allocate_on_host},
    {"hipMallocManaged", allocate_on_host},
    {"hipHostRegister", register_memory},

    {"hipStreamBeginCapture*", begin_capture},
    {"hipGraphInstantiate*", instantiate},
    {"hipGraphExecUpdate", update_graph},
    {"hipGraphExecKernelNodeSetParams", update_kernel},
    {"hipGraphAddMemcpyNode1D", add_node, 0, 0, 5, 6},
    {"hipGraphAddMemcpyNode", add_node},
    {"hipGraphAddMemsetNode", add_node},
    {"hipGraphDestroy", change_graph, 0, LOG_NODE_CHANGED, 1},
    {"hipGraphDestroyNode", change_graph, 0, LOG_NODE_CHANGED, 0, 1},
    {"hipGraphMemcpyNodeSetParams*", change_graph, 0, LOG_NODE_CHANGED, 0, 1},
    {"hipGraphNodeSetParams", change_graph, 0, LOG_NODE_CHANGED, 0, 1},
    {"hipGraphExecDestroy", change_graph, 0, LOG_GRAPH_DESTROYED, 1},
    {"hipGraphExecEvent*", change_graph, 0, LOG_GRAPH_CHANGED, 1, 3},
    {"hipGraphExec*", change_graph, 0, LOG_GRAPH_CHANGED, 1},
    {"hipDrvGraphExec*", change_graph, 0, LOG_GRAPH_CHANGED, 1},
    {"hipGraphNodeSetEnabled", change_graph, 0, LOG_GRAPH_CHANGED, 1},

    // Any other call that may give order, such as one of a later release, is taken to order everything.
    {"hipMemcpy*", wait_for, 0, LOG_ALL_DONE},
    {"hipMemset*", wait_for, 0, LOG_ALL_DONE},
    {"hipDrvMem*", wait_for, 0, LOG_ALL_DONE},
    {"hipLaunch*", wait_for, 0, LOG_ALL_DONE},
    {"hipExtLaunch*", wait_for, 0, LOG_ALL_DONE},
    {"hipModuleLaunch*", wait_for, 0, LOG_ALL_DONE},
    {"hipStreamWait*", wait_for, 0, LOG_ALL_DONE},
    {"hipEventRecord*", wait_for, 0, LOG_ALL_DONE},
};

// A stub's number arrives in the first register for floats, which none of these functions uses.
extern const char order_stubs[] __attribute__((visibility("hidden")));
__asm__(STUBS(order_stubs, MOST_HEARD, r11d, order_call) "order_call:\n  movd %r11d, %xmm0\n  jmp hear_call\n");

typedef int number_t __attribute__((vector_size(16)));

__attribute__((used)) int hear_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                                    on_stack_t stack, number_t number) {
  // HIP's calls of its own API are not the program's.
  static __thread bool is_in_call;
  call_t call = {&heard[number[0]], .registers = {a, b, c, d, e, f}, .stack = stack};
  int device = 0;
  // Asking for the device also starts HIP, and so connects the process to wavebreak.
  if (is_in_call || HIP(hipGetDevice, &device) != SUCCESS || !has_log()) return pass_on(&call);
  call.device = device;
  call.stream = call.args[call.function->row->stream] ?: call.function->is_per_thread ? PER_THREAD_STREAM : 0;
  is_in_call = true;
  int status = call.function->row->hear(&call);
  is_in_call = false;
  return status;
}

static bool fits(const char *pattern, const char *name) {
  size_t length = strcspn(pattern, "*");
  if (strncmp(pattern, name, length) != 0) return false;
  return pattern[length] || !name[length] || strcmp(name + length, "_spt") == 0;
}

uintptr_t hearing_order(const char *name, uintptr_t function) {
  static size_t count;
  for (const row_t *row = ROWS; row < ROWS + sizeof ROWS / sizeof *ROWS && count < MOST_HEARD; row++) {
    if (!fits(row->name, name)) continue;
    heard[count] = (heard_t){row, (function_t)function, strstr(name, "_spt") != NULL};
    return WORD(order_stubs + STUB_BYTES * count++);
  }
  return function;
}
