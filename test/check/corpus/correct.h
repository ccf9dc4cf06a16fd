// Correct programs that look like bugs.
#include <hip/hip_cooperative_groups.h>
#include <unistd.h>

__global__ void waveSynchronous(int *out) {
  __shared__ volatile int partial[128];
  partial[TID] = TID;
  __syncthreads();
  for (int half = 64; half > 16; half /= 2) {
    if (TID < half) partial[TID] += partial[TID + half];
    __syncthreads();
  }
  if (TID >= 16) return;
  for (int half = 16; half > 0; half /= 2) partial[TID] += partial[TID + half];
  if (TID == 0) *out = partial[0];
}
CORRECT(wave_synchronous) {
  Buffer<> out(1);
  waveSynchronous<<<1, 128>>>(out);
  EXPECT(out.at(0) == 127 * 64);
}

// The lanes that have nothing to give hold no defined value, and their sums are not used.
__global__ void shuffleSum(int *out) {
  __shared__ int sums[32];
  int value = TID;
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down(value, step);
  if (TID % warpSize == 0) sums[TID / warpSize] = value;
  __syncthreads();
  if (TID >= warpSize) return;
  value = sums[TID % 32];
  for (int step = 128 / warpSize / 2; step > 0; step /= 2) value += __shfl_down(value, step);
  if (TID == 0) *out = value;
}
CORRECT(shuffle_sum) {
  Buffer<> out(1);
  shuffleSum<<<1, 128>>>(out);
  EXPECT(out.at(0) == 127 * 64);
}

__global__ void spinLock(int *lock, int *total) {
  if (TID % 64 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}
CORRECT(spin_lock) {
  Buffer<> lock(1), total(1);
  spinLock<<<4, 128>>>(lock, total);
  EXPECT(total.at(0) == 8);
}

__global__ void ticketLock(int *tickets, int *total) {
  int mine = __atomic_fetch_add(&tickets[0], 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(&tickets[1], __ATOMIC_ACQUIRE) != mine) {}
  *total += 1;
  __atomic_store_n(&tickets[1], mine + 1, __ATOMIC_RELEASE);
}
CORRECT(ticket_lock) {
  Buffer<> tickets(2), total(1);
  ticketLock<<<6, 1>>>(tickets, total);
  EXPECT(total.at(0) == 6);
}

__global__ void volatileFlag(volatile int *flag, int *message, int *out) {
  if (BID == 1) {
    *message = 42;
    __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) {}
    __threadfence();
    *out = *message;
  }
}
CORRECT(volatile_flag) {
  Buffer<> flag(1), message(1, unset), out(1);
  volatileFlag<<<2, 1>>>(flag, message, out);
  EXPECT(out.at(0) == 42);
}

__global__ void relaxedAtomics(int *latest, int *out) {
  __atomic_store_n(latest, BID, __ATOMIC_RELAXED);
  out[BID] = __atomic_load_n(latest, __ATOMIC_RELAXED);
}
CORRECT(relaxed_atomics) {
  Buffer<> latest(1), out(4);
  relaxedAtomics<<<4, 1>>>(latest, out);
}

__global__ void lastBlock(int *partial, unsigned *done, int *out) {
  __shared__ bool isLast;
  if (TID == 0) {
    partial[BID] = BID + 1;
    __threadfence();
    isLast = atomicAdd(done, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!isLast) return;
  if (TID >= 64 && TID < 64 + gridDim.x) atomicAdd(out, partial[TID - 64]);
  if (TID == 0) *done = 0;
}
CORRECT(last_block) {
  Buffer<> partial(8, unset), out(1);
  Buffer<unsigned> done(1);
  lastBlock<<<8, 128>>>(partial, done, out);
  EXPECT(out.at(0) == 36);
}

__global__ void compareAndSwap(unsigned *largest, float *sum, double *wideSum) {
  unsigned seen = *largest, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(largest, assumed, max(assumed, (unsigned)GID));
  } while (seen != assumed);
  atomicAdd(sum, 1.0f);
  atomicAdd(wideSum, 1.0);
}
CORRECT(compare_and_swap) {
  Buffer<unsigned> largest(1);
  Buffer<float> sum(1);
  Buffer<double> wideSum(1);
  compareAndSwap<<<3, 4>>>(largest, sum, wideSum);
  EXPECT(largest.at(0) == 11 && sum.at(0) == 12 && wideSum.at(0) == 12);
}

__global__ void addOne(int *values) { values[TID] += 1; }
CORRECT(ordered_streams) {
  Buffer<> values(64);
  Stream first, second;
  hipStream_t blocking;
  hipEvent_t done;
  HIP(hipStreamCreate(&blocking));
  HIP(hipEventCreate(&done));
  addOne<<<1, 64, 0, first>>>(values);
  HIP(hipEventRecord(done, first));
  HIP(hipEventSynchronize(done));
  addOne<<<1, 64, 0, second>>>(values);
  addOne<<<1, 64, 0, second>>>(values);
  while (hipStreamQuery(second) == hipErrorNotReady) usleep(100);
  // The null stream waits for the streams that block, and they for it.
  addOne<<<1, 64, 0, blocking>>>(values);
  addOne<<<1, 64>>>(values);
  addOne<<<1, 64, 0, blocking>>>(values);
  EXPECT(values.at(0) == 6);
  HIP(hipEventDestroy(done));
  HIP(hipStreamDestroy(blocking));
}

CORRECT(stream_ordered_memory) {
  Stream stream;
  for (int round = 0; round < 3; round++) {
    int *values;
    HIP(hipMallocAsync((void **)&values, 512 - 100 * round, stream));
    HIP(hipMemsetAsync(values, 0, 256, stream));
    addOne<<<1, 64, 0, stream>>>(values);
    HIP(hipFreeAsync(values, stream));
  }
  // HIP 5.2 hangs when a stream is destroyed while the pool holds blocks.
  hipMemPool_t pool;
  HIP(hipStreamSynchronize(stream));
  HIP(hipDeviceGetDefaultMemPool(&pool, 0));
  HIP(hipMemPoolTrimTo(pool, 0));
}

__global__ void greet(int number) { printf("%s %d\n", "block", number + BID / 4); }
CORRECT(device_printf) { greet<<<2, 1>>>(7); }

struct Packed {
  unsigned low : 3, middle : 7, high : 9;
};
struct Padded {
  char tag;
  double value;
  short count;
};
NOINLINE __device__ Padded padded(int seed) {
  Padded result;
  result.tag = seed;
  result.value = seed;
  result.count = seed;
  return result;
}
__global__ void setFields(Packed *packed, Padded *records) {
  packed[TID].middle = TID;
  records[TID] = padded(TID);
}
__global__ void useFields(const Packed *packed, const Padded *records, int *out) {
  Padded copy = records[TID];
  if (packed[TID].middle == 5 && copy.tag == 5 && copy.count == 5) out[packed[TID].middle] = copy.value;
}
CORRECT(bit_fields_and_padding) {
  Buffer<Packed> packed(64, unset);
  Buffer<Padded> records(64, unset);
  Buffer<> out(64);
  setFields<<<1, 64>>>(packed, records);
  useFields<<<1, 64>>>(packed, records, out);
  EXPECT(out.at(5) == 5 && records.at(7).count == 7);
}

// Work-groups own neighbouring bytes of one word.
__global__ void ownBytes(char *bytes) { bytes[TID * 4 + BID] = BID; }
CORRECT(own_bytes) {
  Buffer<char> bytes(256, unset);
  ownBytes<<<4, 64>>>(bytes);
  EXPECT(bytes.at(7) == 3);
}

__global__ void markOdd(const int *in, int *out) {
  if (in[TID] % 2) out[in[TID]] = 1;
}
CORRECT(written_by_the_host) {
  int *managed;
  HIP(hipMallocManaged(&managed, 256));
  for (int i = 0; i < 64; i++) managed[i] = i;
  Buffer<> out(64);
  markOdd<<<1, 64>>>(managed, out);
  EXPECT(out.at(9) == 1);
  HIP(hipFree(managed));
}

// Each access names one array first, and reaches another.
__global__ void namedOtherwise(int *out, int n) {
  __shared__ int left[64], right[64];
  int mine[4] = {1, 2, 3, 4}, other[4] = {5, 6, 7, 8};
  int *rows[2] = {mine, other};
  left[TID] = TID;
  right[TID] = 63 - TID;
  rows[n][n + 1] = 0;
  *rows[n] = rows[n][n + 2];
  __syncthreads();
  int larger = left[TID] > right[TID] ? left[TID] : right[TID];
  int picked = mine[n] > 5 ? mine[n] : other[n];
  auto sum = [&](int i) { return mine[i] + left[i] + right[i + 60]; };
  out[TID] = larger + picked + sum(TID % 4);
}
CORRECT(named_otherwise) {
  Buffer<> out(64);
  namedOtherwise<<<1, 64>>>(out, 1);
  EXPECT(out.at(0) == 63 + 6 + 1 + 0 + 3);
}

// The grid's barrier is hardware on some targets, and a counter in the runtime's memory on others.
__global__ void rotateGrid(int *values) {
  int next = values[(BID * 64 + TID + 1) % 256];
  cooperative_groups::this_grid().sync();
  values[BID * 64 + TID] = next;
}
CORRECT(grid_barrier) {
  Buffer<> values(256, counting);
  void *args[] = {&values.data};
  HIP(hipLaunchCooperativeKernel((void *)rotateGrid, dim3(4), dim3(64), args, 0, nullptr));
  EXPECT(values.at(63) == 64);
}

__global__ void waitForHost(volatile int *flag) {
  while (*flag == 0) {}
}
CORRECT(host_is_asleep) {
  int *flag;
  HIP(hipHostMalloc(&flag, sizeof *flag, hipHostMallocCoherent));
  *flag = 0;
  waitForHost<<<1, 1>>>(flag);
  usleep(1000000);
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  HIP(hipDeviceSynchronize());
  HIP(hipHostFree(flag));
}
