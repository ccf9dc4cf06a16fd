// Races of copies, fills and the host's own accesses, and the correct programs that resemble them. The kernel's side of a
// race is the same in many cases, so each mark is on the host's line.
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

namespace order {

__global__ void fill(int *values, int value) { values[GID] = value; }
__global__ void twice(const int *in, int *out) { out[GID] = 2 * in[GID]; }
__global__ void setOne(int *values, int index) { values[index] = 1; }
__global__ void sum(int *total) { atomicAdd(total, 1); }
__device__ int table[64];
__global__ void lookUp(int *out) { out[TID] = table[TID]; }

enum Place { pinned, managed };

struct Shared {
  int *data;
  Place place;
  Shared(int count, Place place) : place(place) {
    if (place == pinned) HIP(hipHostMalloc(&data, count * sizeof(int)));
    else HIP(hipMallocManaged(&data, count * sizeof(int)));
    memset(data, 0, count * sizeof(int));
  }
  ~Shared() { HIP(place == pinned ? hipHostFree(data) : hipFree(data)); }
};

struct Event {
  hipEvent_t handle;
  Event() { HIP(hipEventCreate(&handle)); }
  ~Event() { HIP(hipEventDestroy(handle)); }
  operator hipEvent_t() const { return handle; }
};

// Lets the device finish without the program learning of it.
inline void linger() { usleep(20000); }

inline void launch(hipGraph_t graph, hipStream_t stream) {
  hipGraphExec_t executable;
  HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  HIP(hipGraphLaunch(executable, stream));
  HIP(hipDeviceSynchronize());
  HIP(hipGraphExecDestroy(executable));
  HIP(hipGraphDestroy(graph));
}

static int seen;

BUG(null_stream_copy) {
  Buffer<> values(256);
  Stream stream;
  int copy[256];
  fill<<<4, 64, 0, stream>>>(values, 3);
  if (!bug) HIP(hipStreamSynchronize(stream));
  HIP(hipMemcpy(copy, values, sizeof copy, hipMemcpyDeviceToHost)); // error data-race: by hipMemcpy races with a write by a kernel
}

BUG(copy_after_the_kernel_happened_to_end) {
  Buffer<> from(64), to(64);
  Stream first, second;
  Event done;
  fill<<<1, 64, 0, first>>>(from, 3);
  HIP(hipEventRecord(done, first));
  linger();
  if (!bug) HIP(hipStreamWaitEvent(second, done, 0));
  HIP(hipMemcpyAsync(to, from, 256, hipMemcpyDeviceToDevice, second)); // error data-race: read of 256 bytes
}

BUG(fill_before_the_kernel) {
  Buffer<> total(1);
  Stream first, second;
  HIP(hipMemsetAsync(total, 0, 4, first)); // error data-race: with an atomic access by a kernel
  linger();
  sum<<<1, 64, 0, bug ? second : first>>>(total);
}

BUG(copy_and_fill) {
  Buffer<> values(64);
  Shared host(64, pinned);
  Stream first, second;
  HIP(hipMemsetAsync(values, 1, 256, first));
  HIP(hipMemcpyAsync(host.data, values, 256, hipMemcpyDeviceToHost, bug ? second : first)); // error data-race with -1
}

BUG(columns_overlap) {
  Buffer<> matrix(16 * 16);
  Shared host(16 * 16, pinned);
  Stream first, second;
  HIP(hipMemcpy2DAsync(matrix, 64, host.data, 64, bug ? 36 : 32, 16, hipMemcpyHostToDevice, first));
  HIP(hipMemcpy2DAsync(matrix + 8, 64, host.data, 64, 32, 16, hipMemcpyHostToDevice, second)); // error data-race with -1: 32 bytes into
}

BUG(symbol_copy) {
  Buffer<> out(64);
  Stream stream;
  int values[64] = {1};
  lookUp<<<1, 64, 0, stream>>>(out);
  if (!bug) HIP(hipDeviceSynchronize());
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(table), values, sizeof values)); // error data-race: table'
}

BUG(managed_result) {
  Shared result(2048, managed);
  fill<<<8, 256>>>(result.data, 3);
  if (!bug) HIP(hipDeviceSynchronize());
  seen = result.data[2047]; // error data-race: read of 4 bytes by the host races with a write by a kernel
}

BUG(one_element_of_many) {
  Shared values(512, managed);
  setOne<<<1, 1>>>(values.data, 300);
  linger();
  for (int i = 0; i < (bug ? 512 : 300); i++) seen += values.data[i]; // error data-race: 1200 bytes into
}

BUG(counter_read_early) {
  Shared total(1, managed);
  sum<<<2, 64>>>(total.data);
  while (!bug && hipStreamQuery(0) != hipSuccess) usleep(100);
  seen = total.data[0]; // error data-race: with an atomic access
}

BUG(download_not_awaited) {
  Buffer<> values(64, counting);
  Shared host(64, pinned);
  Stream stream;
  Event done;
  if (bug) HIP(hipEventRecord(done, stream));
  HIP(hipMemcpyAsync(host.data, values, 256, hipMemcpyDeviceToHost, stream));
  if (!bug) HIP(hipEventRecord(done, stream));
  HIP(hipEventSynchronize(done));
  seen = host.data[63]; // error data-race with -3: a write by hipMemcpyAsync
}

BUG(source_overwritten) {
  Buffer<> values(2 * 4096);
  Shared staging(4096, pinned);
  Stream stream;
  for (int part = 0; part < 2; part++) {
    memset(staging.data, part, 4 * 4096); // error data-race with +1: a read by hipMemcpyAsync
    HIP(hipMemcpyAsync(values + part * 4096, staging.data, 4 * 4096, hipMemcpyHostToDevice, stream));
    if (!bug) HIP(hipStreamSynchronize(stream));
  }
}

BUG(written_to_a_file_early) {
  Shared result(64, pinned);
  int file = open("/dev/null", O_WRONLY);
  fill<<<1, 64>>>(result.data, 3);
  if (!bug) HIP(hipStreamSynchronize(0));
  EXPECT(write(file, result.data, 256) == 256); // error data-race: read of 256 bytes by the host
  close(file);
}

template <bool bug> void readResult(hipStream_t, hipError_t, void *result) {
  seen = *(int *)result; // error data-race: by the host
}
BUG(callback_on_the_wrong_stream) {
  Shared result(64, pinned);
  Stream first, second;
  fill<<<1, 64, 0, first>>>(result.data, 3);
  HIP(hipStreamAddCallback(bug ? second : first, readResult<bug>, result.data, 0));
}

__global__ void produceMany(int *values) { values[TID] = TID; }
__global__ void consumeMany(const int *values, int *out) { out[TID] = values[TID]; } // error data-race with -1: kernel launch
BUG(streams_on_one_queue) {
  Buffer<> values(64), out(64);
  Stream streams[65];
  produceMany<<<1, 64, 0, streams[0]>>>(values);
  linger();
  consumeMany<<<1, 64, 0, streams[bug ? 64 : 0]>>>(values, out);
}

__global__ void produceNode(int *values) { values[TID] = TID; }
__global__ void consumeNode(const int *values, int *out) { out[TID] = values[TID]; } // error data-race with -1: kernel launch
BUG(missing_edge) {
  Buffer<> values(64), other(64), out(64);
  Stream stream;
  hipGraph_t graph;
  hipGraphNode_t nodes[3];
  HIP(hipGraphCreate(&graph, 0));
  void *args[][2] = {{&values.data}, {&other.data}, {&values.data, &out.data}};
  for (int i = 0; i < 3; i++) {
    hipKernelNodeParams kernel = {dim3(64), nullptr, i < 2 ? (void *)produceNode : (void *)consumeNode, dim3(1), args[i], 0};
    HIP(hipGraphAddKernelNode(&nodes[i], graph, &nodes[bug], i == 2, &kernel));
  }
  launch(graph, stream);
}

__global__ void scale(int *values, int by) { values[TID] = by * TID; } // error data-race with +0: kernel launch
BUG(updated_node) {
  Buffer<> first(64), second(64);
  Stream stream;
  hipGraph_t graph;
  hipGraphNode_t node;
  hipGraphExec_t executable;
  int *values = first, by = 2;
  void *args[] = {&values, &by};
  hipKernelNodeParams kernel = {dim3(64), nullptr, (void *)scale, dim3(1), args, 0};
  HIP(hipGraphCreate(&graph, 0));
  HIP(hipGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  values = second;
  HIP(hipGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  values = bug ? first : second, by = 3;
  HIP(hipGraphExecKernelNodeSetParams(executable, node, &kernel));
  HIP(hipGraphLaunch(executable, stream));
  HIP(hipDeviceSynchronize());
  HIP(hipGraphExecDestroy(executable));
  HIP(hipGraphDestroy(graph));
}

BUG(fill_node_on_another_branch) {
  Buffer<> in(64), out(64), other(64);
  Stream stream;
  hipGraph_t graph;
  hipGraphNode_t clear, copy, compute;
  HIP(hipGraphCreate(&graph, 0));
  hipMemsetParams zeros = {in.data, 4, 1, 0, 0, 64};
  HIP(hipGraphAddMemsetNode(&clear, graph, nullptr, 0, &zeros)); // error data-race: by hipGraphAddMemsetNode
  HIP(hipGraphAddMemcpyNode1D(&copy, graph, &clear, 1, other, in, 256, hipMemcpyDeviceToDevice));
  void *args[] = {&in.data, &out.data};
  hipKernelNodeParams kernel = {dim3(64), nullptr, (void *)twice, dim3(1), args, 0};
  HIP(hipGraphAddKernelNode(&compute, graph, &clear, !bug, &kernel));
  launch(graph, stream);
}

__global__ void publish(int *data, volatile int *ready) {
  *data = 7;
  __threadfence_system();
  *ready = 1;
}
BUG(data_before_the_flag) {
  Shared box(2, pinned);
  volatile int *ready = box.data + 1;
  publish<<<1, 1>>>(box.data, ready);
  if (bug) seen = box.data[0]; // error data-race: by the host
  while (!*ready) {}
  EXPECT(box.data[0] == 7);
}

__global__ void serve(volatile int *asked, int *answered, const int *question, int *answer) {
  for (int round = 1; round <= 3; round++) {
    while (*asked != round) {}
    __threadfence_system();
    *answer = 2 * *question;
    __threadfence_system();
    atomicAdd_system(answered, 1);
  }
}
CORRECT(mailbox) {
  Shared flags(2, pinned), data(2, managed);
  serve<<<1, 1>>>(flags.data, flags.data + 1, data.data, data.data + 1);
  for (int round = 1; round <= 3; round++) {
    data.data[0] = round;
    __atomic_store_n(flags.data, round, __ATOMIC_RELEASE);
    while (__atomic_load_n(flags.data + 1, __ATOMIC_ACQUIRE) != round) {}
    EXPECT(data.data[1] == 2 * round);
  }
}

CORRECT(launched_once_a_flag_is_up) {
  Buffer<> in(64), out(64);
  Shared flag(1, pinned);
  Stream first, second;
  volatile int *ready = flag.data;
  publish<<<1, 1, 0, first>>>(in, ready);
  while (!*ready) {}
  twice<<<1, 64, 0, second>>>(in, out);
}

__global__ void untilStopped(volatile int *stop) {
  while (!*stop) {}
}
CORRECT(stopped_by_a_copy) {
  Buffer<> stop(1);
  Stream first, second;
  int one = 1;
  HIP(hipMemcpyAsync(stop, &one, 4, hipMemcpyHostToDevice, second));
  untilStopped<<<1, 1, 0, first>>>(stop);
}

CORRECT(null_stream_between_blocking_streams) {
  Buffer<> a(64), b(64);
  hipStream_t first, second;
  HIP(hipStreamCreate(&first));
  HIP(hipStreamCreate(&second));
  fill<<<1, 64, 0, first>>>(a, 1);
  HIP(hipMemcpyAsync(b, a, 256, hipMemcpyDeviceToDevice, 0));
  twice<<<1, 64, 0, second>>>(b, a);
  int last;
  HIP(hipMemcpy(&last, a + 63, 4, hipMemcpyDeviceToHost));
  EXPECT(last == 2);
  HIP(hipStreamDestroy(first));
  HIP(hipStreamDestroy(second));
}

CORRECT(double_buffering) {
  Buffer<> in(2 * 64), out(2 * 64);
  Shared host(2 * 64, pinned);
  Stream streams[2];
  Event done[2];
  for (int part = 0; part < 6; part++) {
    int side = part % 2, *half = host.data + 64 * side;
    HIP(hipEventSynchronize(done[side]));
    EXPECT(part < 2 || half[5] == 2 * (part - 2));
    for (int i = 0; i < 64; i++) half[i] = part;
    HIP(hipMemcpyAsync(in + 64 * side, half, 256, hipMemcpyHostToDevice, streams[side]));
    twice<<<1, 64, 0, streams[side]>>>(in + 64 * side, out + 64 * side);
    HIP(hipMemcpyAsync(half, out + 64 * side, 256, hipMemcpyDeviceToHost, streams[side]));
    HIP(hipEventRecord(done[side], streams[side]));
  }
}

CORRECT(callback_between_kernels) {
  Shared values(64, managed);
  Stream stream;
  fill<<<1, 64, 0, stream>>>(values.data, 3);
  HIP(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void *first) { ++*(int *)first; }, values.data, 0));
  twice<<<1, 64, 0, stream>>>(values.data, values.data);
  HIP(hipStreamSynchronize(stream));
  EXPECT(values.data[0] == 8);
}

// The host uses the rest of a kernel's page in every way that could notice that it is watched.
CORRECT(rest_of_the_page) {
  static sigjmp_buf back;
  Shared page(1024, managed);
  int *own = page.data + 64, ends[2];
  struct sigaction catching = {}, before, now;
  catching.sa_handler = [](int) { siglongjmp(back, 1); };
  fill<<<1, 64>>>(page.data, 3);
  sigaction(SIGSEGV, &catching, &before);
  own[0] = 5;
  if (!sigsetjmp(back, 1)) EXPECT(*(volatile int *)8 && false);
  sigaction(SIGSEGV, &before, &now);
  EXPECT(now.sa_handler == catching.sa_handler);
  pthread_t thread;
  auto blocking = [](void *word) -> void * {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    return (void *)(long)++*(int *)word;
  };
  EXPECT(pthread_create(&thread, nullptr, blocking, own) == 0 && pthread_join(thread, nullptr) == 0);
  EXPECT(pipe(ends) == 0 && write(ends[1], own, 4) == 4);
  fill<<<1, 64>>>(page.data, 4);
  EXPECT(read(ends[0], own + 1, 4) == 4 && own[1] == 6);
  close(ends[0]);
  close(ends[1]);
}

} // namespace order
