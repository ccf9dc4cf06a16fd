KERNEL noBarrier(int *out) {
  __shared__ int tile[128];
  tile[TID] = TID;
  if (!bug) __syncthreads();
  out[TID] = tile[127 - TID]; // error data-race with -2: 'tile'
}
BUG(no_barrier) {
  Buffer<> out(128);
  noBarrier<bug><<<1, 128>>>(out);
}

KERNEL overwrittenTile(int *out, int rounds) {
  __shared__ int tile[128];
  int sum = 0;
  for (int round = 0; round < rounds; round++) {
    tile[TID] = round + TID;
    __syncthreads();
    sum += tile[TID ^ 64]; // error data-race with -2: 'tile'
    if (!bug) __syncthreads();
  }
  out[TID] = sum;
}
BUG(overwritten_tile) {
  Buffer<> out(128);
  overwrittenTile<bug><<<1, 128>>>(out, 3);
}

KERNEL treeSum(int *out, int half) {
  __shared__ int partial[256];
  partial[TID] = TID;
  __syncthreads();
  for (; half > 0; half /= 2) {
    if (TID < half) partial[TID] += partial[TID + half]; // error data-race with +0: 'partial'
    if (!bug) __syncthreads();
  }
  if (TID == 0) *out = partial[0];
}
BUG(tree_sum) {
  Buffer<> out(1);
  treeSum<bug><<<1, 256>>>(out, 128);
}

KERNEL lateZero(int *out) {
  __shared__ int bins[2];
  if (TID < 2) bins[TID] = 0;
  __syncthreads();
  if (TID < 2) bins[TID] = 1;
  if (!bug) __syncthreads();
  atomicAdd(&bins[TID % 2], 1); // error data-race with -2: 'bins'
  __syncthreads();
  if (TID < 2) out[TID] = bins[TID];
}
BUG(late_zero) {
  Buffer<> out(2);
  lateZero<bug><<<1, 128>>>(out);
}

KERNEL plainCounter(int *counter) {
  if (TID > 0) return;
  if (bug) *counter += 1; // error data-race with +0: 4-byte block
  else atomicAdd(counter, 1);
}
BUG(plain_counter) {
  Buffer<> counter(1);
  plainCounter<bug><<<4, 64>>>(counter);
}

KERNEL sameSlot(int *out) {
  out[bug ? TID : GID] = BID; // error data-race with +0: write
}
BUG(same_slot) {
  Buffer<> out(128);
  sameSlot<bug><<<2, 64>>>(out);
}

KERNEL inPlaceStencil(const int *in, int *out, int n) {
  int right = GID + 1 < n ? in[GID + 1] : 0;
  __syncthreads();
  out[GID] = right + 1; // error data-race with -2
}
BUG(in_place_stencil) {
  Buffer<> in(256, counting), out(256);
  inPlaceStencil<bug><<<4, 64>>>(in, bug ? in.data : out.data, 256);
}

KERNEL globalInGroup(int *values, int *out) {
  values[TID] = TID;
  if (!bug) __syncthreads();
  out[TID] = values[TID ^ 64]; // error data-race with -2
}
BUG(global_in_group) {
  Buffer<> values(128), out(128);
  globalInGroup<bug><<<1, 128>>>(values, out);
}

// A barrier does not reach other work-groups.
KERNEL notGridWide(int *partial, int *out) {
  if (TID == 0) partial[BID] = BID + 1;
  __syncthreads();
  if (TID == 1) out[BID] = partial[bug ? 3 - BID : BID]; // error data-race with -2
}
BUG(not_grid_wide) {
  Buffer<> partial(4), out(4);
  notGridWide<bug><<<4, 64>>>(partial, out);
}

KERNEL resetAndAdd(int *total) {
  if (bug && GID == 0) *total = 0;
  atomicAdd(total, TID); // error data-race with -1
}
BUG(reset_and_add) {
  Buffer<> total(1);
  resetAndAdd<bug><<<4, 64>>>(total);
}

KERNEL outsideTheLock(int *lock, int *total) {
  if (TID > 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  total[0] += 1;
  if (!bug) total[1] += 1;
  __threadfence();
  atomicExch(lock, 0);
  if (bug) total[1] += 1; // error data-race with +0
}
BUG(outside_the_lock) {
  Buffer<> lock(1), total(2);
  outsideTheLock<bug><<<4, 64>>>(lock, total);
}

__global__ void produce(int *values) { values[TID] = TID; }
__global__ void consume(const int *values, int *out) { out[TID] = values[TID]; } // error data-race with -1
BUG(two_streams) {
  Buffer<> values(64), out(64);
  Stream first, second;
  hipEvent_t done;
  HIP(hipEventCreate(&done));
  produce<<<1, 64, 0, first>>>(values);
  HIP(hipEventRecord(done, first));
  if (!bug) HIP(hipStreamWaitEvent(second, done, 0));
  consume<<<1, 64, 0, second>>>(values, out);
  HIP(hipDeviceSynchronize());
  HIP(hipEventDestroy(done));
}

__global__ void fillWith(int *values, int value) { values[TID] = value; } // error data-race with +0
BUG(streams_overwrite) {
  Buffer<> values(64);
  Stream first, second;
  fillWith<<<1, 64, 0, first>>>(values, 1);
  if (!bug) HIP(hipStreamSynchronize(first));
  fillWith<<<1, 64, 0, second>>>(values, 2);
}

typedef unsigned Descriptor __attribute__((ext_vector_type(4)));
__device__ void storeToBuffer(int, Descriptor, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.store.i32");
KERNEL pairsOfLanes(int *out) {
  Descriptor buffer = {unsigned(size_t(out)), unsigned(size_t(out) >> 32), 100, 0x31027000};
  storeToBuffer(TID, buffer, 4 * (bug ? TID / 2 : TID), 0, 0); // warning data-race: by another lane
}
BUG(lanes_in_a_buffer) {
  Buffer<> out(25);
  pairsOfLanes<bug><<<1, 32>>>(out);
}

KERNEL firstVisit(int *visited, int *count) {
  if (TID > 0) return;
  if (bug && !*visited) { // error data-race with +1
    *visited = 1;
    atomicAdd(count, 1);
  }
  if (!bug && !*visited) *visited = 1;
}
BUG(test_and_set) {
  Buffer<> visited(1), count(1);
  firstVisit<bug><<<2, 64>>>(visited, count);
}

__global__ void untilFound(const int *values, int *found) {
  if (*found) return; // warning data-race with +1
  if (values[GID] % 64 == 5) *found = 1;
}
__global__ void toTheEnd(const int *values, int *found) {
  if (values[GID] % 64 == 5) *found = 1;
}
BUG(early_exit) {
  Buffer<> values(128, counting), found(1);
  (bug ? untilFound : toTheEnd)<<<2, 64>>>(values, found);
}

__global__ void raiseFlags(const int *values, int *flags, char *seen, int level) {
  __shared__ bool any;
  if (TID == 0) any = false;
  __syncthreads();
  if (!*flags)
    *flags = 1;
  if (values[GID] > 3 && !any) any = true;
  flags[1] |= 4;
  int old = flags[2];
  if (old != level) flags[2] = level;
  int bin = values[GID] % 8;
  if (!seen[bin]) {
    seen[bin] = true;
    flags[3] = level + 1;
  }
  __syncthreads();
  if (GID == 0) flags[4] = any;
}
CORRECT(all_raise_one_flag) {
  Buffer<> values(256, counting), flags(5);
  Buffer<char> seen(8);
  raiseFlags<<<2, 128>>>(values, flags, seen, 7);
}
