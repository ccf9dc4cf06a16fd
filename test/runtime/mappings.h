// Memory pools, graphs that allocate, the virtual memory API, and memory that processes share.
#pragma once
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

constexpr int WORDS = 64;

__global__ void countFrom(int *values, int first) { values[threadIdx.x] = first + threadIdx.x; }

/** The host gets the result, so that `check` would report a value that it takes for uninitialized. */
__global__ void countMatches(const int *values, int first, int *matches) {
  if (values[threadIdx.x] == first + (int)threadIdx.x) atomicAdd(matches, 1);
}

inline bool countsFrom(const int *values, int first) {
  Buffer<int> matches(1);
  countMatches<<<1, WORDS>>>(values, first, matches.data);
  int copied[WORDS];
  HIP(hipMemcpy(copied, values, sizeof copied, hipMemcpyDeviceToHost));
  return matches.read()[0] == WORDS && copied[0] == first && copied[WORDS - 1] == first + WORDS - 1;
}

inline void fillFrom(int *values, int first) {
  countFrom<<<1, WORDS>>>(values, first);
  HIP(hipDeviceSynchronize());
}

inline void pools() {
  hipStream_t stream;
  HIP(hipStreamCreate(&stream));
  for (int round = 0; round < 3; round++) {
    int *blocks[2];
    for (int i = 0; i < 2; i++) {
      HIP(hipMallocAsync((void **)&blocks[i], WORDS * sizeof(int) << 10 * i, stream));
      countFrom<<<1, WORDS, 0, stream>>>(blocks[i], round + i);
    }
    HIP(hipStreamSynchronize(stream));
    for (int i = 0; i < 2; i++) {
      EXPECT(countsFrom(blocks[i], round + i));
      HIP(hipFreeAsync(blocks[i], stream));
    }
  }
  // HIP 5.2 never returns from destroying a stream while its pool holds a freed block.
  HIP(hipStreamSynchronize(stream));
}

inline void graphAllocations() {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t runnable;
  Buffer<int> matches(1);
  int *values;
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  HIP(hipMallocAsync((void **)&values, WORDS * sizeof(int), stream));
  countFrom<<<1, WORDS, 0, stream>>>(values, 5);
  countMatches<<<1, WORDS, 0, stream>>>(values, 5, matches.data);
  HIP(hipFreeAsync(values, stream));
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  for (int launches = 1; launches <= 3; launches++) {
    HIP(hipGraphLaunch(runnable, stream));
    HIP(hipStreamSynchronize(stream));
    EXPECT(matches.read()[0] == launches * WORDS);
  }
}

/** A reservation with room for three handles. */
struct Range {
  hipMemAllocationProp properties = {};
  size_t granule;
  char *start;

  Range() {
    // This is the order of the members since HIP 6. The tests have only the headers of HIP 5.2.
    const int pinnedOnDevice[] = {hipMemAllocationTypePinned, hipMemHandleTypePosixFileDescriptor, hipMemLocationTypeDevice};
    memcpy(&properties, pinnedOnDevice, sizeof pinnedOnDevice);
    HIP(hipMemGetAllocationGranularity(&granule, &properties, hipMemAllocationGranularityMinimum));
    HIP(hipMemAddressReserve((void **)&start, 3 * granule, 0, nullptr, 0));
  }

  hipMemGenericAllocationHandle_t create() {
    hipMemGenericAllocationHandle_t handle;
    HIP(hipMemCreate(&handle, granule, &properties, 0));
    return handle;
  }

  int *map(int place, hipMemGenericAllocationHandle_t handle, hipMemAccessFlags flags = hipMemAccessFlagsProtReadWrite) {
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 0}, flags};
    HIP(hipMemMap(start + place * granule, granule, 0, handle, 0));
    HIP(hipMemSetAccess(start + place * granule, granule, &access, 1));
    return (int *)(start + place * granule);
  }

  void unmap(int *values) { HIP(hipMemUnmap(values, granule)); }
};

struct Triple {
  int a, b, c;
};

__global__ void storeTriple(Triple *to, int a) { *to = {a, a + 1, a + 2}; }

inline void mappings() {
  Range range;
  auto one = range.create(), other = range.create();
  int *first = range.map(0, one), *second = range.map(1, other);
  // Kernels, copies and single accesses run on from one mapping into the next.
  fillFrom(second - WORDS / 2, 100);
  storeTriple<<<1, 1>>>((Triple *)(second - 1), 100 + WORDS / 2 - 1);
  EXPECT(countsFrom(second - WORDS / 2, 100));

  fillFrom(first, 0);
  range.unmap(first);
  int *moved = range.map(2, one);
  EXPECT(countsFrom(moved, 0));

  int *alias = range.map(0, one);
  fillFrom(alias + WORDS, 200);
  EXPECT(countsFrom(alias, 0) && countsFrom(moved + WORDS, 200));
  for (int *values : {alias, second, moved}) range.unmap(values);
  EXPECT(countsFrom(range.map(1, one) + WORDS, 200));
  range.unmap(second);
  for (auto handle : {one, other}) HIP(hipMemRelease(handle));
  HIP(hipMemAddressFree(range.start, 3 * range.granule));
}

/** Each kernel has a bug for `check` to find. Without it, only the last is noticed, and faults. */
inline void misusedMappings() {
  Range range;
  Buffer<int> matches(1);
  auto handle = range.create();
  int *values = range.map(0, handle), *pooled;
  HIP(hipMallocAsync((void **)&pooled, (WORDS - 1) * sizeof(int), 0));
  countFrom<<<1, WORDS>>>(pooled, 0);
  countMatches<<<1, WORDS>>>(range.map(1, handle), 0, matches.data);
  HIP(hipFreeAsync(pooled, 0));
  range.unmap(values);
  storeTriple<<<1, 1>>>((Triple *)values, 0);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

/** The last kernel faults. */
inline void readOnlyMapping() {
  Range range;
  auto handle = range.create();
  const int *readOnly = range.map(0, handle, hipMemAccessFlagsProtRead);
  fillFrom(range.map(1, handle), 3);
  EXPECT(countsFrom(readOnly, 3));
  finish("read-only");
  fillFrom((int *)readOnly + 2, 0);
}

/** A process that runs one service of this program, and has the other end of a socket as descriptor `SOCKET`. */
struct Peer {
  static constexpr int SOCKET = 20, MEMORY = 21;
  pid_t pid = 0;
  int socket = SOCKET;

  Peer() = default;
  Peer(const char *service, int memory = -1) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], SOCKET);
    if (memory >= 0) posix_spawn_file_actions_adddup2(&actions, memory, MEMORY);
    const char *words[] = {"peer", service, nullptr};
    posix_spawn(&pid, "/proc/self/exe", &actions, nullptr, (char **)words, environ);
    close(ends[1]);
    socket = ends[0];
  }

  template <class T> void send(T value) { EXPECT(write(socket, &value, sizeof value) == sizeof value); }

  template <class T> T receive() {
    T value;
    if (recv(socket, &value, sizeof value, MSG_WAITALL) != sizeof value) _exit(2);
    return value;
  }

  bool passes() {
    int status;
    return waitpid(pid, &status, 0) == pid && status == 0;
  }
};

inline void leave() {
  fflush(stdout);
  _exit(failures);
}

inline int hipVersion() {
  int version;
  HIP(hipRuntimeGetVersion(&version));
  return version;
}

inline int *open(hipIpcMemHandle_t handle) {
  int *values;
  // HIP 6 changed the value of hipIpcMemLazyEnablePeerAccess.
  HIP(hipIpcOpenMemHandle((void **)&values, handle, hipVersion() >= 60000000));
  return values;
}

inline void exporter() {
  Peer parent;
  int *values;
  hipIpcMemHandle_t handle;
  hipIpcEventHandle_t eventHandle;
  hipEvent_t event;
  HIP(hipMalloc(&values, 3 * WORDS * sizeof(int)));
  fillFrom(values, 1);
  HIP(hipIpcGetMemHandle(&handle, values));
  HIP(hipEventCreateWithFlags(&event, hipEventInterprocess | hipEventDisableTiming));
  HIP(hipIpcGetEventHandle(&eventHandle, event));
  countFrom<<<1, WORDS>>>(values + WORDS, 2);
  HIP(hipEventRecord(event, 0));
  parent.send(handle);
  parent.send(eventHandle);
  parent.receive<bool>();
  // Only another process has written these, and the first of them is a zero.
  EXPECT(countsFrom(values + 2 * WORDS, 0));
  HIP(hipEventDestroy(event));
  leave();
}

inline void importer() {
  int *values = open(Peer().receive<hipIpcMemHandle_t>());
  fillFrom(values + 2 * WORDS, 0);
  HIP(hipIpcCloseMemHandle(values));
  leave();
}

inline void ipc() {
  Peer maker("ipc-exporter"), sibling("ipc-importer");
  auto handle = maker.receive<hipIpcMemHandle_t>();
  int *values = open(handle);
  hipEvent_t event;
  HIP(hipIpcOpenEventHandle(&event, maker.receive<hipIpcEventHandle_t>()));
  HIP(hipEventSynchronize(event));
  EXPECT(countsFrom(values, 1) && countsFrom(values + WORDS, 2));
  sibling.send(handle);
  EXPECT(sibling.passes());
  maker.send(true);
  EXPECT(maker.passes());
  // The memory outlives the process that made it.
  EXPECT(countsFrom(values + 2 * WORDS, 0));
  HIP(hipIpcCloseMemHandle(values));
  HIP(hipEventDestroy(event));
}

inline void handleImporter() {
  Range range;
  hipMemGenericAllocationHandle_t handle;
  int descriptor = Peer::MEMORY;
  // HIP 7.1 takes the descriptor itself in the place of its address.
  void *given = hipVersion() < 70100000 ? (void *)&descriptor : (void *)(intptr_t)descriptor;
  HIP(hipMemImportFromShareableHandle(&handle, given, hipMemHandleTypePosixFileDescriptor));
  int *values = range.map(1, handle);
  EXPECT(countsFrom(values, 7));
  fillFrom(values + WORDS, 0);
  leave();
}

inline void sharedHandles() {
  Range range;
  auto handle = range.create();
  int *values = range.map(0, handle), descriptor;
  fillFrom(values, 7);
  HIP(hipMemExportToShareableHandle(&descriptor, handle, hipMemHandleTypePosixFileDescriptor, 0));
  EXPECT(Peer("handle-importer", descriptor).passes());
  EXPECT(countsFrom(values + WORDS, 0));
}
