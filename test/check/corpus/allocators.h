// The allocators besides hipMalloc: HIP's pools and graphs, the device's malloc, registered memory and mappings.
#include <unistd.h>

// HIP 5.2 never returns from destroying a stream while its pool holds a free block.
struct PoolStream : Stream {
  ~PoolStream() {
    hipMemPool_t pool;
    HIP(hipDeviceSynchronize());
    HIP(hipDeviceGetDefaultMemPool(&pool, 0));
    HIP(hipMemPoolTrimTo(pool, 0));
  }
};

KERNEL putAsync(int *out) {
  out[TID] = TID; // error out-of-bounds with +7: write of 4 bytes, 0 bytes after a 240-byte block
}
// The pool hands out its larger block again.
BUG(async_overrun) {
  PoolStream stream;
  int *block;
  for (int bytes : {256, 240}) {
    HIP(hipMallocAsync((void **)&block, bytes, stream));
    putAsync<bug><<<1, bytes / 4 + (bug && bytes == 240), 0, stream>>>(block);
    HIP(hipFreeAsync(block, stream));
  }
}

__global__ void count(int *out) { out[TID] = TID; }

KERNEL putLate(int *out) {
  out[TID] = 1; // error use-after-free with +12: write of 4 bytes, 0 bytes into a 256-byte block
}
BUG(async_use_after_free) {
  PoolStream stream;
  hipMemPool_t pool;
  uint64_t keepsAll = ~0ull, keepsNone = 0;
  int *block;
  HIP(hipDeviceGetDefaultMemPool(&pool, 0));
  HIP(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &keepsAll));
  HIP(hipMallocFromPoolAsync((void **)&block, 256, pool, stream));
  if (!bug) putLate<bug><<<1, 64, 0, stream>>>(block);
  // Waiting gives nothing back to the device.
  HIP(hipFreeAsync(block, stream));
  HIP(hipStreamSynchronize(stream));
  if (bug) putLate<bug><<<1, 64, 0, stream>>>(block);
  HIP(hipStreamSynchronize(stream));
  HIP(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &keepsNone));
}

KERNEL putElsewhere(int *out) {
  out[TID] = 2; // error use-after-free with +13: is not ordered before the free
}
BUG(async_free_on_another_stream) {
  PoolStream owner, user;
  hipEvent_t used;
  int *block;
  HIP(hipEventCreate(&used));
  HIP(hipMallocAsync((void **)&block, 256, owner));
  HIP(hipStreamSynchronize(owner));
  putElsewhere<bug><<<1, 64, 0, user>>>(block);
  HIP(hipEventRecord(used, user));
  // Only the event orders the free, although the kernel has most likely ended by now.
  if (!bug) HIP(hipStreamWaitEvent(owner, used, 0));
  HIP(hipFreeAsync(block, owner));
  HIP(hipStreamSynchronize(user));
  HIP(hipEventDestroy(used));
}

BUG(async_free_before_copy) {
  PoolStream owner, user;
  int *block;
  HIP(hipMallocAsync((void **)&block, 256, owner));
  HIP(hipStreamSynchronize(owner));
  HIP(hipMemsetAsync(block, 0, 256, user)); // error use-after-free with +1: is not ordered before the free
  HIP(hipFreeAsync(block, bug ? owner : user));
}

KERNEL readReused(const int *in, int *out) {
  if (in[TID | 1] > 3) out[TID] = 1; // error uninitialized with +9: read from a 256-byte block
}
BUG(async_stale_contents) {
  PoolStream stream;
  Buffer<> out(64);
  int *block;
  HIP(hipMallocAsync((void **)&block, 256, stream));
  count<<<1, 64, 0, stream>>>(block);
  HIP(hipFreeAsync(block, stream));
  HIP(hipMallocAsync((void **)&block, 256, stream));
  if (!bug) HIP(hipMemsetAsync(block, 0, 256, stream));
  readReused<bug><<<1, 64, 0, stream>>>(block, out);
  HIP(hipFreeAsync(block, stream));
}

__global__ void expectCounting(const int *in, int *wrong) {
  if (in[TID] != TID) atomicAdd(wrong, 1);
}
__global__ void dawdle() {
  for (int turn = 0; turn < 2000; turn++) __builtin_amdgcn_s_sleep(1);
}
// The block gets its next owner before the last one's work has run.
CORRECT(async_reuse_ahead_of_device) {
  PoolStream stream;
  Buffer<> wrong(1);
  int *pinned, *block;
  HIP(hipHostMalloc(&pinned, 4 * 256));
  dawdle<<<1, 1, 0, stream>>>();
  for (int round = 0; round < 4; round++) {
    int lanes = 64 - round;
    HIP(hipMallocAsync((void **)&block, 4 * lanes, stream));
    if (round % 2) HIP(hipMemcpyAsync(block, pinned + 64 * (round - 1), 4 * lanes, hipMemcpyHostToDevice, stream));
    else count<<<1, lanes, 0, stream>>>(block);
    expectCounting<<<1, lanes, 0, stream>>>(block, wrong);
    HIP(hipMemcpyAsync(pinned + 64 * round, block, 4 * lanes, hipMemcpyDeviceToHost, stream));
    HIP(hipFreeAsync(block, stream));
  }
  EXPECT(wrong.at(0) == 0);
  HIP(hipHostFree(pinned));
}

// HIP may give one stream what another has freed, once it has seen that stream's work end.
CORRECT(async_reuse_across_streams) {
  PoolStream streams[2];
  for (int round = 0; round < 12; round++) {
    int *block;
    HIP(hipMallocAsync((void **)&block, 256, streams[round % 2]));
    HIP(hipMemsetAsync(block, 0, 256, streams[round % 2]));
    count<<<1, 64, 0, streams[round % 2]>>>(block);
    HIP(hipFreeAsync(block, streams[round % 2]));
    usleep(2000);
  }
}

// HIP 5.2, which the corpus uses at -O0, has neither allocations in graphs nor mappings.
static bool hasHip6() {
  int version;
  HIP(hipRuntimeGetVersion(&version));
  return version >= 60000000;
}

template <class Work> void launchTwice(hipStream_t stream, Work work) {
  hipGraph_t graph;
  hipGraphExec_t executable;
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  work();
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (int round = 0; round < 2; round++) HIP(hipGraphLaunch(executable, stream));
  HIP(hipStreamSynchronize(stream));
  HIP(hipGraphExecDestroy(executable));
  HIP(hipGraphDestroy(graph));
}

KERNEL putInGraph(int *out) {
  out[TID] = 3; // error out-of-bounds at -O2 with +7: 0 bytes after a 200-byte block
}
KERNEL readInGraph(const int *in, int *out) {
  out[TID] = in[TID]; // error use-after-free at -O2 with +7: 0 bytes into a 200-byte block
}
template <bool bug> void useGraphBlock(hipStream_t stream, int *out) {
  int *block;
  HIP(hipMallocAsync((void **)&block, 200, stream));
  putInGraph<bug><<<1, 50 + bug, 0, stream>>>(block);
  if (!bug) readInGraph<bug><<<1, 50, 0, stream>>>(block, out);
  HIP(hipFreeAsync(block, stream));
  if (bug) readInGraph<bug><<<1, 50, 0, stream>>>(block, out);
}
BUG(graph_allocation) {
  Stream stream;
  Buffer<> out(50);
  if (hasHip6()) launchTwice(stream, [&] { useGraphBlock<bug>(stream, out); });
}

KERNEL putOnBranch(int *out) {
  out[TID] = 8; // error use-after-free at -O2: 0 bytes into a 64-byte block
}
BUG(graph_free_on_another_branch) {
  if (!hasHip6()) return;
  Stream trunk, branch;
  hipEvent_t forked, joined;
  HIP(hipEventCreate(&forked));
  HIP(hipEventCreate(&joined));
  launchTwice(trunk, [&] {
    int *block;
    HIP(hipMallocAsync((void **)&block, 64, trunk));
    HIP(hipEventRecord(forked, trunk));
    HIP(hipStreamWaitEvent(branch, forked, 0));
    putOnBranch<bug><<<1, 16, 0, branch>>>(block);
    HIP(hipEventRecord(joined, branch));
    if (!bug) HIP(hipStreamWaitEvent(trunk, joined, 0));
    HIP(hipFreeAsync(block, trunk));
    HIP(hipStreamWaitEvent(trunk, joined, 0));
  });
  HIP(hipEventDestroy(forked));
  HIP(hipEventDestroy(joined));
}

// At -O0 the device's allocator takes seconds to translate, so only CORPUS_TARGETS tries it there.
static bool triesHeap() { return hasHip6() || getenv("CORPUS_TARGETS"); }

KERNEL makeRows(int **rows) {
  int *row = (int *)malloc(32);
  for (int i = 0; i < 7; i++) row[i] = i;
  ((volatile int *)row)[7 + bug] = 7; // error out-of-bounds at -O2 with -2: write of 4 bytes, 0 bytes after a 32-byte block
  rows[TID] = row;
}
KERNEL freeRows(int **rows, int *out) {
  volatile int *row = rows[TID];
  if (!bug) out[TID] = row[2];
  free(rows[TID]);
  if (bug) out[TID] = row[2]; // error use-after-free at -O2 with -1: read of 4 bytes, 8 bytes into a 32-byte block
  if (bug) free(rows[TID]); // error use-after-free at -O2 with -2: frees again a 32-byte block
}
BUG(device_malloc) {
  if (!triesHeap()) return;
  Buffer<int *> rows(4);
  Buffer<> out(4);
  makeRows<bug><<<1, 4>>>(rows);
  freeRows<bug><<<1, 4>>>(rows, out);
}

struct Node {
  int value, weight;
};
KERNEL makeNode(Node **node) {
  *node = new Node;
  (*node)->value = 1;
  if (!bug) (*node)->weight = 2;
}
KERNEL weighNode(Node **node, int *out) {
  if ((*node)->weight > 1) *out = 1; // error uninitialized at -O2 with -5: read from an 8-byte block
  delete *node;
}
BUG(device_new) {
  if (!triesHeap()) return;
  Buffer<Node *> node(1);
  Buffer<> out(1);
  makeNode<bug><<<1, 1>>>(node);
  weighNode<bug><<<1, 1>>>(node, out);
}

// Slots pass from wave to wave, and the largest blocks come from the host.
__global__ void churnHeap(int *wrong) {
  for (int words : {3, 16, 3, 1000}) {
    if (words > 100 && TID > 0) break;
    volatile int *own = new int[words];
    own[0] = own[words - 1] = GID;
    if (own[0] + own[words - 1] != 2 * GID) atomicAdd(wrong, 1);
    delete[] own;
  }
}
CORRECT(device_heap_reuse) {
  if (!triesHeap()) return;
  Buffer<> wrong(1);
  churnHeap<<<3, 5>>>(wrong);
  EXPECT(wrong.at(0) == 0);
}

struct Registered {
  int *host = (int *)calloc(160, 4), *device;
  Registered() {
    HIP(hipHostRegister(host, 256, 0));
    HIP(hipHostGetDevicePointer((void **)&device, host, 0));
  }
  ~Registered() { free(host); }
};
KERNEL putRegistered(int *out) {
  out[TID] = 4; // error out-of-bounds with -6: write of 4 bytes, 0 bytes after a 256-byte range registered
}
KERNEL readUnregistered(const int *in, int *out) {
  out[TID] = in[TID]; // error use-after-free with +7: and unregistered
}
BUG(registered_memory) {
  Registered memory;
  Buffer<> out(64);
  putRegistered<bug><<<1, 64 + bug>>>(memory.device);
  if (!bug) readUnregistered<bug><<<1, 64>>>(memory.device, out);
  HIP(hipHostUnregister(memory.host));
  if (bug) readUnregistered<bug><<<1, 64>>>(memory.device, out);
  HIP(hipDeviceSynchronize());
}

KERNEL shareRegistered(int *out) {
  out[bug ? 0 : BID] = BID + 1; // error data-race: into a 256-byte range registered
}
BUG(registered_race) {
  Registered memory;
  shareRegistered<bug><<<2, 1>>>(memory.device);
  HIP(hipHostUnregister(memory.host));
}

__managed__ int managedTotals[6];
KERNEL putManaged(int first) {
  *(managedTotals + first + TID) = 5; // error out-of-bounds: 0 bytes after the 24-byte __managed__ variable 'managedTotals'
}
KERNEL shareManaged() {
  *(managedTotals + (bug ? 0 : BID)) = BID + 7; // error data-race: into the 24-byte __managed__ variable 'managedTotals'
}
BUG(managed_variable) {
  putManaged<bug><<<1, 6>>>(bug);
  shareManaged<bug><<<2, 1>>>();
}

KERNEL putMapped(int *out) {
  out[TID] = 6; // error out-of-bounds at -O2: 0 bytes after a 65536-byte range mapped
}
KERNEL putUnmapped(int *out) {
  out[TID] = 7; // error use-after-free at -O2 with +20: and unmapped
}
BUG(mapped_range) {
  if (!hasHip6()) return;
  const size_t bytes = 65536;
  hipMemAllocationProp properties = {};
  properties.type = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
  hipMemGenericAllocationHandle_t handle;
  int *range;
  // HIP 5.2's header has the members in another order.
  int asOfHip6[8] = {hipMemAllocationTypePinned, 0, hipMemLocationTypeDevice};
  HIP(hipMemAddressReserve((void **)&range, 2 * bytes, 0, nullptr, 0));
  HIP(hipMemCreate(&handle, bytes, (hipMemAllocationProp *)asOfHip6, 0));
  HIP(hipMemMap(range, bytes, 0, handle, 0));
  HIP(hipMemSetAccess(range, bytes, &access, 1));
  putMapped<bug><<<1, 4 + bug>>>(range + bytes / 4 - 4);
  if (!bug) putUnmapped<bug><<<1, 4>>>(range);
  HIP(hipDeviceSynchronize());
  HIP(hipMemUnmap(range, bytes));
  if (bug) putUnmapped<bug><<<1, 4>>>(range);
  HIP(hipDeviceSynchronize());
  HIP(hipMemRelease(handle));
  HIP(hipMemAddressFree(range, 2 * bytes));
}

struct Cache {
  char *pages;
};
KERNEL putPage(char *pages, int page, int stride) {
  long offset = bug ? page * stride : (long)page * stride;
  pages[offset + TID] = 1; // error out-of-bounds with +8: a 32-bit offset has overflowed
}
KERNEL putCachedPage(const Cache *cache, int page, int stride) {
  long offset = bug ? page * stride : (long)page * stride;
  cache->pages[offset + TID] = 2; // error out-of-bounds with +4: a 32-bit offset has overflowed
}
BUG(overflowed_offset) {
  Cache host;
  HIP(hipMalloc(&host.pages, 2200000000u));
  Buffer<Cache> cache(1);
  HIP(hipMemcpy(cache, &host, sizeof host, hipMemcpyHostToDevice));
  putPage<bug><<<1, 64>>>(host.pages, 66000, 32768);
  putCachedPage<bug><<<1, 64>>>(cache, 66000, 32768);
  HIP(hipDeviceSynchronize());
  HIP(hipFree(host.pages));
}

// The address lies nearer to other blocks than to its own.
KERNEL putHashed(int *table, int key) {
  int slot = bug ? key * 31 / 1024 : (long)key * 31 / 1024 % 64;
  table[slot] = 1; // error out-of-bounds with +4: before a 256-byte block
}
BUG(overflowed_hash) {
  int *table;
  HIP(hipMalloc(&table, 256));
  putHashed<bug><<<1, 1>>>(table, 70000000);
  HIP(hipDeviceSynchronize());
  HIP(hipFree(table));
}
