KERNEL globalBranch(const int *in, int *out) {
  if (in[TID] > 0) out[TID] = 1; // error uninitialized with +4: branch
}
BUG(global_branch) {
  int *in;
  HIP(hipMalloc(&in, 256));
  if (!bug) HIP(hipMemset(in, 0, 256));
  Buffer<> out(64);
  globalBranch<bug><<<1, 64>>>(in, out);
  HIP(hipFree(in));
}

KERNEL globalIndex(const unsigned *indexes, int *out) {
  unsigned index = indexes[TID] % 64;
  atomicAdd(&out[index], 1); // error uninitialized with -1: address
}
BUG(global_index) {
  Buffer<unsigned> indexes(64, bug ? unset : zeros);
  Buffer<> out(64);
  globalIndex<bug><<<1, 64>>>(indexes, out);
}

KERNEL shortCopy(const float *in, int *out) {
  if (in[TID] * 2 + 1 < 0) out[TID] = 1; // error uninitialized: branch
}
BUG(short_copy) {
  Buffer<float> in(64, unset);
  Buffer<> out(64);
  std::vector<float> host(64);
  HIP(hipMemcpy(in, host.data(), bug ? 64 : 64 * sizeof(float), hipMemcpyHostToDevice));
  shortCopy<bug><<<1, 64>>>(in, out);
}

__global__ void copyAll(const int *in, int *out) { out[TID] = in[TID]; }
KERNEL afterCopies(const int *in, int *out) {
  if (in[TID] == 7) out[TID] = 1; // error uninitialized: branch
}
BUG(after_copies) {
  Buffer<> first(64, bug ? unset : zeros), second(64), third(64), out(64);
  copyAll<<<1, 64>>>(first, second);
  HIP(hipMemcpy(third, second, 256, hipMemcpyDeviceToDevice));
  afterCopies<bug><<<1, 64>>>(third, out);
}

KERNEL sharedBranch(int *out) {
  __shared__ int marks[64];
  if (!bug || TID < 60) marks[TID] = TID;
  __syncthreads();
  if (marks[63 - TID] > 3) out[TID] = 1; // error uninitialized: 'marks'
}
BUG(shared_branch) {
  Buffer<> out(64);
  sharedBranch<bug><<<1, 64>>>(out);
}

KERNEL sharedCounter(int *out) {
  __shared__ unsigned next;
  if (!bug && TID == 0) next = 0;
  __syncthreads();
  unsigned slot = atomicAdd(&next, 1);
  atomicAdd(&out[slot % 64], 1); // error uninitialized: address
}
BUG(shared_counter) {
  Buffer<> out(64);
  sharedCounter<bug><<<1, 64>>>(out);
}

KERNEL privateScalar(int *out) {
  int limit;
  if (!bug || TID > 0) limit = out[TID];
  if (limit > 3) out[TID] = 1; // error uninitialized at -O0: 'limit'
}
BUG(private_scalar) {
  Buffer<> out(64);
  privateScalar<bug><<<1, 64>>>(out);
}

KERNEL privateArray(int *out, int n) {
  int seen[300];
  for (int i = bug; i < n; i++) seen[i] = out[TID] + i;
  if (seen[TID] == 2) out[TID] = 1; // error uninitialized: branch
}
BUG(private_array) {
  Buffer<> out(4);
  privateArray<bug><<<1, 4>>>(out, 300);
}

// The second call finds the first one's numbers on the stack.
NOINLINE __device__ void stale(int *out, int n) {
  volatile int slots[4];
  for (int i = 0; i < n; i++) slots[i] = i;
  if (slots[TID] == 9) out[TID] = 1; // error uninitialized: branch
}
KERNEL staleStack(int *out, int n) {
  stale(out, n);
  stale(out, bug ? n - 1 : n);
}
BUG(stale_stack) {
  Buffer<> out(4);
  staleStack<bug><<<1, 4>>>(out, 4);
}

KERNEL accumulate(float *sum) { atomicAdd((int *)sum + TID, 1); }
BUG(reaches_the_host) {
  Buffer<float> sum(64, bug ? unset : zeros);
  accumulate<bug><<<1, 64>>>(sum);
  float host[64];
  HIP(hipMemcpy(host, sum, sizeof host, hipMemcpyDeviceToHost)); // warning uninitialized: host
}

struct Reading {
  int sensor;
  double value;
  int flags;
};
KERNEL takeReadings(Reading *readings) {
  readings[TID].sensor = TID;
  readings[TID].value = TID;
  if (!bug || TID < 63) readings[TID].flags = 0;
}
// Two words of each are padding. The first copy has no others, and must not hide the second.
BUG(member_among_padding) {
  Buffer<Reading> readings(64, unset);
  takeReadings<bug><<<1, 64>>>(readings);
  Reading host[64];
  HIP(hipMemcpy(host, readings, 63 * sizeof *host, hipMemcpyDeviceToHost));
  HIP(hipMemcpy(host, readings, sizeof host, hipMemcpyDeviceToHost)); // warning uninitialized: host
}

struct Sample {
  char tag;
  unsigned level : 5;
  double value;
  int flags;
};
struct Outputs {
  Sample *samples;
  int *counts;
};
KERNEL takeSamples(Sample *samples) {
  samples[TID].tag = samples[TID].level = TID;
  samples[TID].value = TID;
  if (!bug || TID < 63) samples[TID].flags = 0;
}
KERNEL publishSamples(const Sample *samples, Outputs out) {
  out.samples[TID] = samples[TID]; // warning uninitialized: stored for the host
}
KERNEL publishCount(const int *count, Outputs out) {
  out.counts[1] = *count; // warning uninitialized: stored for the host
}
// Both arrays lie inside one block. The first launch stores only padding, and must not hide the second. If the counts
// were samples too, the one that is stored would be padding.
BUG(pinned_among_padding) {
  Buffer<Sample> samples(64, unset);
  Buffer<> count(1, bug ? unset : zeros);
  char *block;
  HIP(hipHostMalloc(&block, 4096));
  Outputs out = {(Sample *)(block + 8), (int *)(block + 8 + 64 * sizeof(Sample))};
  takeSamples<bug><<<1, 64>>>(samples);
  publishSamples<bug><<<1, 63>>>(samples, out);
  publishSamples<bug><<<1, 64>>>(samples, out);
  publishCount<bug><<<1, 1>>>(count, out);
  HIP(hipDeviceSynchronize());
  HIP(hipHostFree(block));
}
