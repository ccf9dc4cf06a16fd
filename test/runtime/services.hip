// Each function uses one service of the HIP runtime and checks the result. The arguments name those to run.
// The other headers need this one first.
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>
#include <hip/hiprtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <thread>

#include "arrays.h"
#include "check.h"
#include "managed.h"
#include "mappings.h"

__global__ void add(int *values, int amount) { values[globalIndex()] += amount; }

std::vector<int> counting(int count, int from = 0) {
  return tabulate<int>(count, [=](int i) { return from + i; });
}

__global__ void measure(int *out) { *out = warpSize; }

void properties() {
  // HIP 6 fills a longer struct under another name, and keeps this function for the old one.
  hipDeviceProp_t device;
  HIP(hipGetDeviceProperties(&device, 0));
  Buffer<int> size(1);
  measure<<<1, 1>>>(size.data);
  EXPECT(size.read()[0] == device.warpSize);
  EXPECT(device.multiProcessorCount > 0);
  EXPECT(device.totalGlobalMem >= 3ull << 30);
  printf("%s, waves of %d, groups of %d, %zu bytes shared\n", device.gcnArchName, device.warpSize,
         device.maxThreadsPerBlock, device.sharedMemPerBlock);
}

__global__ void greet(double ratio) {
  if (threadIdx.x == 65) printf("item %d of %s has %.2f\n", (int)threadIdx.x, "the group", ratio);
}

void printing() {
  hipStream_t other;
  HIP(hipStreamCreate(&other));
  // HIP 5.2 by itself serves only the queue that was the last to begin printing.
  double ratio = 0;
  for (hipStream_t stream : {hipStream_t(), other, hipStream_t()}) {
    greet<<<1, 70, 0, stream>>>(ratio += 0.25);
    EXPECT(hipStreamSynchronize(stream) == hipSuccess);
  }
  HIP(hipStreamDestroy(other));
}

__global__ void allocate(int **blocks) {
  int *block = blocks[threadIdx.x] = (int *)malloc(40 * sizeof(int));
  for (int i = 0; i < 40; i++) block[i] = threadIdx.x * i;
}

__global__ void release(int **blocks, int *last) {
  last[threadIdx.x] = blocks[threadIdx.x][39];
  free(blocks[threadIdx.x]);
}

void heap() {
  Buffer<int *> blocks(3);
  Buffer<int> last(3);
  allocate<<<1, 3>>>(blocks.data);
  release<<<1, 3>>>(blocks.data, last.data);
  expectEqual("heap", last.read(), {0, 39, 78});
}

void registered() {
  std::vector<int> values = counting(2048);
  int *alias;
  HIP(hipHostRegister(values.data(), values.size() * sizeof(int), hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer((void **)&alias, values.data(), 0));
  add<<<8, 256>>>(alias, 3);
  add<<<8, 256>>>(values.data(), 4);
  HIP(hipDeviceSynchronize());
  HIP(hipHostUnregister(values.data()));
  expectEqual("registered", values, counting(2048, 7));
}

__global__ void count(int *total) { atomicAdd(total, 1); }

void registeredAtomics() {
  static int total;
  HIP(hipHostRegister(&total, sizeof total, hipHostRegisterMapped));
  // Enough work to start every worker.
  Buffer<int> load(1 << 22);
  for (int i = 0; i < 3; i++) add<<<1 << 14, 256>>>(load.data, 1);
  count<<<4000, 1>>>(&total);
  HIP(hipDeviceSynchronize());
  EXPECT(total == 4000);
  HIP(hipHostUnregister(&total));
}

// HIP has a kernel for each alignment of a copy or a fill.
void transfers() {
  const int size = 1 << 15;
  auto expected = tabulate<u8>(2 * size, scramble);
  Buffer<u8> bytes(expected);
  u32 state = 0;
  for (int round = 0; round < 400; round++) {
    int unit = 1 << scramble(state++) % 5;
    auto pick = [&](int limit) { return unit * int(scramble(state++) % (limit / unit)); };
    // HIP 5.2 overruns a fill that lies inside one 8-byte word.
    int to = pick(size / 2), from = size + pick(size / 2), width = 16 + pick(400), kind = round % 6;
    int toPitch = width + pick(200), fromPitch = width + pick(200), rows = kind < 4 ? 1 : 1 + round % 7;
    u32 value = scramble(round);
    int patternBytes = kind == 2 && unit >= 2 ? 2 : kind == 3 && unit >= 4 ? 4 : 1;
    bool isCopy = kind == 0 || kind == 4;
    u8 *target = bytes.data + to, *source = bytes.data + from;
    if (kind == 0) HIP(hipMemcpy(target, source, width, hipMemcpyDeviceToDevice));
    else if (kind == 4) HIP(hipMemcpy2D(target, toPitch, source, fromPitch, width, rows, hipMemcpyDeviceToDevice));
    else if (kind == 5) HIP(hipMemset2D(target, toPitch, u8(value), width, rows));
    else if (patternBytes == 4) HIP(hipMemsetD32(target, value, width / 4));
    else if (patternBytes == 2) HIP(hipMemsetD16(target, value, width / 2));
    else HIP(hipMemset(target, u8(value), width));
    for (int i = 0; i < rows * width; i++) {
      int x = i % width, y = i / width;
      expected[to + y * toPitch + x] = isCopy ? expected[from + y * fromPitch + x] : value >> x % patternBytes * 8;
    }
    expectEqual("transfers", bytes.read(), expected);
    if (failures) return (void)printf("kind %d, %d rows of %d bytes, from %d to %d\n", kind, rows, width, from, to);
  }

  // A box inside a volume of 64 x 8 x 6 bytes goes to another place in a second one.
  for (int x : {1, 4, 16}) {
    hipMemcpy3DParms copy = {};
    copy.srcPtr = make_hipPitchedPtr(bytes.data + size, 64, 64, 8);
    copy.dstPtr = make_hipPitchedPtr(bytes.data, 64, 64, 8);
    copy.srcPos = make_hipPos(x, 2, 1);
    copy.dstPos = make_hipPos(2 * x, 1, 2);
    copy.extent = make_hipExtent(32, 5, 3);
    copy.kind = hipMemcpyDeviceToDevice;
    HIP(hipMemcpy3D(&copy));
    for (int i = 0; i < 32 * 5 * 3; i++) {
      int at = i % 32 + i / 32 % 5 * 64 + i / 160 * 512;
      expected[at + 2 * x + 64 + 2 * 512] = expected[size + at + x + 2 * 64 + 512];
    }
    expectEqual("box", bytes.read(), expected);
  }
}

void largeCopies() {
  std::vector<int> values = counting(3 << 20);
  Buffer<int> first(values), second(values.size());
  HIP(hipMemsetD32(first.data + 1, 0x01020304, 2 << 20));
  HIP(hipMemcpy(second.data, first.data, values.size() * sizeof(int), hipMemcpyDeviceToDevice));
  std::fill_n(&values[1], 2 << 20, 0x01020304);
  expectEqual("large", second.read(), values);
}

void pitchedCopies() {
  const int width = 20, height = 6, depth = 3, rowBytes = width * sizeof(int);
  std::vector<int> in = counting(width * height * depth), out(in.size());
  int *plane, *pinned;
  size_t pitch;
  HIP(hipMallocPitch((void **)&plane, &pitch, rowBytes, height));
  HIP(hipHostMalloc(&pinned, rowBytes * height));
  HIP(hipMemcpy2D(plane, pitch, in.data(), rowBytes, rowBytes, height, hipMemcpyHostToDevice));
  HIP(hipMemcpy2D(pinned, 16, plane + 5, pitch, 16, height, hipMemcpyDeviceToHost));
  for (int i = 0; i < 4 * height; i++) EXPECT(pinned[i] == i / 4 * width + 5 + i % 4);

  hipPitchedPtr volume;
  hipMemcpy3DParms copy = {};
  copy.extent = make_hipExtent(rowBytes, height, depth);
  HIP(hipMalloc3D(&volume, copy.extent));
  copy.srcPtr = make_hipPitchedPtr(in.data(), rowBytes, width, height);
  copy.dstPtr = volume;
  copy.kind = hipMemcpyHostToDevice;
  HIP(hipMemcpy3D(&copy));
  copy.srcPtr = volume;
  copy.dstPtr = make_hipPitchedPtr(out.data(), rowBytes, width, height);
  copy.kind = hipMemcpyDeviceToHost;
  HIP(hipMemcpy3D(&copy));
  expectEqual("3-D", out, in);
}

__managed__ int managedAmount;

__global__ void addManaged(int *values) { values[globalIndex()] += managedAmount; }

void managed() {
  int *values;
  HIP(hipMallocManaged(&values, 64 * sizeof(int)));
  std::iota(values, values + 64, 0);
  managedAmount = 6;
  HIP(hipMemPrefetchAsync(values, 64 * sizeof(int), 0, nullptr));
  addManaged<<<1, 64>>>(values);
  HIP(hipDeviceSynchronize());
  expectEqual("managed", {values, values + 64}, counting(64, 6));
  HIP(hipFree(values));
}

// One stream waits for a value and a second for an event behind it, until a third writes the value.
void waits() {
  hipStream_t streams[3];
  for (hipStream_t &stream : streams) HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  hipEvent_t before, after;
  HIP(hipEventCreate(&before));
  HIP(hipEventCreate(&after));
  uint64_t *gate;
  HIP(hipExtMallocWithFlags((void **)&gate, 8, hipMallocSignalMemory));
  *gate = 0;
  Buffer<int> values(counting(64));
  // The first launch loads the code, which waits for every stream.
  add<<<1, 64>>>(values.data, 1);
  HIP(hipDeviceSynchronize());

  HIP(hipEventRecord(before, streams[0]));
  HIP(hipEventSynchronize(before));
  HIP(hipStreamWaitValue64(streams[0], gate, 5, hipStreamWaitValueGte, ~0ull));
  HIP(hipEventRecord(after, streams[0]));
  HIP(hipStreamWaitEvent(streams[1], after, 0));
  add<<<1, 64, 0, streams[1]>>>(values.data, 1);
  usleep(50000);
  EXPECT(hipStreamQuery(streams[1]) == hipErrorNotReady);
  HIP(hipStreamWriteValue64(streams[2], gate, 7, 0));
  HIP(hipStreamSynchronize(streams[1]));
  float milliseconds;
  HIP(hipEventElapsedTime(&milliseconds, before, after));
  EXPECT(milliseconds >= 50);
  (void)hipGetLastError();
  expectEqual("waits", values.read(), counting(64, 2));
  for (hipStream_t stream : streams) HIP(hipStreamDestroy(stream));
}

void graphs() {
  Buffer<int> values(counting(64));
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t launchable;
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  add<<<1, 64, 0, stream>>>(values.data, 1);
  add<<<1, 64, 0, stream>>>(values.data, 10);
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&launchable, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 3; i++) HIP(hipGraphLaunch(launchable, stream));
  HIP(hipStreamSynchronize(stream));
  expectEqual("graph", values.read(), counting(64, 33));
}

void launchScale(hipModule_t module) {
  hipFunction_t scale;
  HIP(hipModuleGetFunction(&scale, module, "scale"));
  Buffer<int> values(counting(64));
  int factor = 3;
  void *args[] = {&values.data, &factor};
  HIP(hipModuleLaunchKernel(scale, 1, 1, 1, 64, 1, 1, 0, nullptr, args, nullptr));
  expectEqual("scale", values.read(), tabulate<int>(64, [](int i) { return 3 * i; }));
  HIP(hipModuleUnload(module));
}

void modules() {
  for (int round = 0; round < 2; round++) {
    hipModule_t module;
    HIP(hipModuleLoad(&module, getenv("MODULE")));
    launchScale(module);
  }
}

void rtc() {
  const char *source = "extern \"C\" __global__ void scale(int *values, int factor) { values[threadIdx.x] *= factor; }";
  hipDeviceProp_t device;
  HIP(hipGetDeviceProperties(&device, 0));
  std::string target = std::string("--gpu-architecture=") + device.gcnArchName;
  const char *options[] = {target.c_str()};
  hiprtcProgram program;
  size_t size = 0;
  EXPECT(hiprtcCreateProgram(&program, source, "scale.hip", 0, nullptr, nullptr) == HIPRTC_SUCCESS);
  EXPECT(hiprtcCompileProgram(program, 1, options) == HIPRTC_SUCCESS);
  EXPECT(hiprtcGetCodeSize(program, &size) == HIPRTC_SUCCESS);
  std::vector<char> code(size);
  EXPECT(hiprtcGetCode(program, code.data()) == HIPRTC_SUCCESS);
  hipModule_t module;
  HIP(hipModuleLoadData(&module, code.data()));
  launchScale(module);
}

__global__ void rotate(int *values, int count) {
  int next = values[(globalIndex() + 1) % count];
  cooperative_groups::this_grid().sync();
  values[globalIndex()] = next;
}

void cooperative() {
  int count = 4 * 64;
  Buffer<int> values(counting(count));
  void *args[] = {&values.data, &count};
  HIP(hipLaunchCooperativeKernel((void *)rotate, dim3(4), dim3(64), args, 0, nullptr));
  expectEqual("rotate", values.read(), tabulate<int>(count, [=](int i) { return (i + 1) % count; }));
}

__global__ void answer(volatile int *turn, int rounds) {
  for (int round = 0; round < rounds; round++) {
    while (*turn != 2 * round + 1) __builtin_amdgcn_s_sleep(1);
    *turn = 2 * round + 2;
    __threadfence_system();
  }
}

void handshake() {
  volatile int *turn;
  HIP(hipHostMalloc((void **)&turn, sizeof(int), hipHostMallocCoherent));
  *turn = 0;
  answer<<<1, 1>>>(turn, 5);
  for (int round = 0; round < 5; round++) {
    *turn = 2 * round + 1;
    while (*turn != 2 * round + 2) usleep(100);
  }
  EXPECT(hipDeviceSynchronize() == hipSuccess && *turn == 10);
}

// The copies must wait for the kernels before them, and the callback for the copy.
void callbacks() {
  int *pinned;
  HIP(hipHostMalloc(&pinned, 1 << 20));
  Buffer<int> values(1 << 18);
  hipStream_t stream;
  HIP(hipStreamCreate(&stream));
  std::pair<int *, int> seen{pinned, 0};
  for (int round = 0; round < 3; round++) {
    add<<<1024, 256, 0, stream>>>(values.data, 5);
    HIP(hipMemcpyAsync(pinned, values.data, 1 << 20, hipMemcpyDeviceToHost, stream));
    auto note = [](hipStream_t, hipError_t, void *data) {
      auto &[from, sum] = *(std::pair<int *, int> *)data;
      sum += from[(1 << 18) - 1];
    };
    HIP(hipStreamAddCallback(stream, note, &seen, 0));
  }
  HIP(hipStreamSynchronize(stream));
  EXPECT(seen.second == 5 + 10 + 15);
}

void threads() {
  std::vector<std::vector<int>> results(4);
  std::vector<std::thread> pool;
  for (int id = 0; id < 4; id++) {
    pool.emplace_back([&, id] {
      Buffer<int> values(counting(64));
      hipStream_t stream;
      HIP(hipStreamCreate(&stream));
      for (int i = 0; i < 50; i++) add<<<1, 64, 0, stream>>>(values.data, id);
      HIP(hipStreamSynchronize(stream));
      results[id] = values.read();
    });
  }
  for (std::thread &thread : pool) thread.join();
  for (int id = 0; id < 4; id++) expectEqual("threads", results[id], counting(64, 50 * id));
}

void forking() {
  Buffer<int> values(counting(64));
  EXPECT(system("exit 3") == 3 << 8);
  pid_t child = fork();
  if (child == 0) _exit(0);
  EXPECT(waitpid(child, nullptr, 0) == child);
  add<<<1, 64>>>(values.data, 1);
  expectEqual("fork", values.read(), counting(64, 1));
}

void exhaustion() {
  const size_t gib = 1 << 30;
  void *blocks[3], *more;
  size_t left, total;
  HIP(hipMemGetInfo(&left, &total));
  EXPECT(total == 3584ull << 20);
  for (void *&block : blocks) HIP(hipMalloc(&block, gib));
  EXPECT(hipMalloc(&more, gib) == hipErrorOutOfMemory);
  EXPECT(hipMalloc(&more, 64 * gib) == hipErrorOutOfMemory);
  (void)hipGetLastError();
  for (void *block : blocks) HIP(hipFree(block));
  HIP(hipMalloc(&more, 2 * gib));
  HIP(hipFree(more));
}

NOINLINE __device__ int sumTo(int last) {
  volatile int kept = last;
  return last == 0 ? 0 : sumTo(last - 1) + kept;
}

__global__ void recurse(int *value) { *value = sumTo(*value); }

void deep() {
  Buffer<int> value(std::vector<int>{100});
  recurse<<<1, 1>>>(value.data);
  EXPECT(value.read()[0] == 5050);
}

void bottomless() {
  Buffer<int> value(std::vector<int>{-1});
  recurse<<<1, 1>>>(value.data);
  HIP(hipDeviceSynchronize());
}

__global__ void insist(int limit) { assert((int)threadIdx.x < limit); }

void assertion() {
  insist<<<1, 4>>>(3);
  HIP(hipDeviceSynchronize());
}

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> services = {
      {"properties", properties}, {"printf", printing},           {"malloc", heap},
      {"registered", registered}, {"large-copies", largeCopies},  {"pitched-copies", pitchedCopies},
      {"graphs", graphs},         {"modules", modules},           {"rtc", rtc},
      {"handshake", handshake},   {"cooperative", cooperative},   {"callbacks", callbacks},
      {"threads", threads},       {"fork", forking},              {"out-of-memory", exhaustion},
      {"assert", assertion},      {"transfers", transfers},       {"managed", managed},
      {"advice", advice},         {"pageable", pageable},
      {"poke-nowhere", pokeNowhere}, {"poke-past-managed", pokePastManaged},
      {"arrays", arrays},         {"sampling", sampling},
      {"deep", deep},             {"bottomless", bottomless},
      {"waits", waits},           {"registered-atomics", registeredAtomics},
      {"pools", pools},           {"graph-allocations", graphAllocations},
      {"mappings", mappings},     {"misused-mappings", misusedMappings},
      {"ipc", ipc},               {"ipc-exporter", exporter},     {"ipc-importer", importer},
      {"shared-handles", sharedHandles}, {"handle-importer", handleImporter},
      {"read-only", readOnlyMapping},
  };
  int status = 0;
  for (int i = 1; i < argc; i++) {
    services.at(argv[i])();
    status |= finish(argv[i]);
  }
  return status;
}
