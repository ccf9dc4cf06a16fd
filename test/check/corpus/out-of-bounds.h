KERNEL pastTheEnd(int *out, int n) {
  if (bug ? GID <= n : GID < n) out[GID] = 1; // error out-of-bounds with +4: write of 4 bytes, 0 bytes after a 400-byte block
}
BUG(past_the_end) {
  int *out;
  HIP(hipMalloc(&out, 400));
  pastTheEnd<bug><<<2, 64>>>(out, 100);
  HIP(hipFree(out));
}

KERNEL beforeTheStart(const int *in, int *out) {
  if (bug || GID > 0) out[GID] = in[GID - 1]; // error out-of-bounds: read of 4 bytes, 4 bytes before a 256-byte block
}
BUG(before_the_start) {
  Buffer<> in(64), out(64);
  beforeTheStart<bug><<<1, 64>>>(in, out);
}

KERNEL oneByte(char *text, int length) {
  text[length] = 0; // error out-of-bounds: write of 1 byte, 0 bytes after a 13-byte block
}
BUG(one_byte) {
  Buffer<char> text(bug ? 13 : 14);
  oneByte<bug><<<1, 1>>>(text, 13);
}

typedef float Four __attribute__((ext_vector_type(4)));
KERNEL wideStore(Four *out) {
  out[TID] = Four{1, 2, 3, 4}; // error out-of-bounds: 120-byte block
}
BUG(wide_store) {
  Buffer<float> out(bug ? 30 : 32);
  wideStore<bug><<<1, 8>>>((Four *)out.data);
}

KERNEL farAway(int *out, int pitch) {
  out[BID * pitch + TID] = 1; // error out-of-bounds: after a 16384-byte block
}
BUG(far_away) {
  Buffer<> out(64 * 64), next(64 * 64);
  farAway<bug><<<64, 64>>>(out, bug ? 64 * sizeof(int) : 64);
}

KERNEL atomicBin(int *bins, const int *values) {
  atomicAdd(&bins[values[TID] % (bug ? 17 : 16)], 1); // error out-of-bounds: 0 bytes after a 64-byte block
}
BUG(atomic_bin) {
  Buffer<> bins(16), values(64, counting);
  atomicBin<bug><<<1, 64>>>(bins, values);
}

KERNEL uniformRead(const int *__restrict__ in, int *__restrict__ out, int n) {
  out[TID] = in[bug ? n : n - 1]; // error out-of-bounds: read of 4 bytes, 0 bytes after a 40-byte block
}
BUG(uniform_read) {
  Buffer<> in(10), out(64);
  uniformRead<bug><<<1, 64>>>(in, out, 10);
}

KERNEL nullPointer(int *out) {
  out[TID] = 1; // error out-of-bounds: null
}
BUG(null_pointer) {
  Buffer<> out(64);
  nullPointer<bug><<<1, 64>>>(bug ? nullptr : out.data);
}

KERNEL hostPointer(const int *in, int *out) {
  out[TID] = in[TID]; // error out-of-bounds: read of 4 bytes
}
BUG(host_pointer) {
  std::vector<int> host(64);
  Buffer<> in(64), out(64);
  hostPointer<bug><<<1, 64>>>(bug ? host.data() : in.data, out);
}

KERNEL pinnedOverrun(int *out) {
  out[TID] = 1; // error out-of-bounds with +4: 0 bytes after a 240-byte block
}
BUG(pinned_overrun) {
  int *out;
  HIP(hipHostMalloc(&out, bug ? 240 : 256));
  pinnedOverrun<bug><<<1, 64>>>(out);
  HIP(hipDeviceSynchronize());
  HIP(hipHostFree(out));
}

KERNEL managedOverrun(double *out) {
  out[TID] = 1; // error out-of-bounds with +4: 0 bytes after a 504-byte block
}
BUG(managed_overrun) {
  double *out;
  HIP(hipMallocManaged(&out, bug ? 504 : 512));
  managedOverrun<bug><<<1, 64>>>(out);
  HIP(hipDeviceSynchronize());
  HIP(hipFree(out));
}

__device__ inline void put(int *values, int index) {
  values[index] = index; // error out-of-bounds: after a 200-byte block
}
KERNEL inCallee(int *out) {
  if (bug || TID < 50) put(out, TID);
}
BUG(in_callee) {
  Buffer<> out(50);
  inCallee<bug><<<1, 64>>>(out);
}

__device__ int table[5];
alignas(64) __device__ int afterTable[16];
KERNEL deviceVariable(int n) {
  if (TID < n) table[TID] = afterTable[TID]; // error out-of-bounds: 0 bytes after the 20-byte device variable 'table'
}
BUG(device_variable) { deviceVariable<bug><<<1, 16>>>(bug ? 6 : 5); }

KERNEL sharedSegment(int *out) {
  __shared__ int tile[64];
  if (bug || TID < 64) tile[TID] = TID; // error out-of-bounds: 0 bytes after the 256-byte __shared__ variable 'tile'
  __syncthreads();
  out[TID] = tile[TID % 64 ^ 1];
}
BUG(shared_segment) {
  Buffer<> out(128);
  sharedSegment<bug><<<1, 128>>>(out);
}

KERNEL sharedNeighbour(int *out, int n) {
  __shared__ int first[64];
  __shared__ int second[32];
  second[TID % 32] = 2;
  __syncthreads();
  first[TID] = 1;
  first[TID + 32] = 1;
  __syncthreads();
  int value = first[TID + n]; // error out-of-bounds: 0 bytes after the 256-byte __shared__ variable 'first'
  __syncthreads();
  out[TID] = value + second[31 - TID];
}
BUG(shared_neighbour) {
  Buffer<> out(32);
  sharedNeighbour<bug><<<1, 32>>>(out, bug ? 33 : 32);
}

KERNEL dynamicShared(int *out) {
  extern __shared__ int pool[];
  pool[TID] = TID; // error out-of-bounds: shared memory
  __syncthreads();
  out[TID] = pool[TID % 16];
}
BUG(dynamic_shared) {
  Buffer<> out(64);
  dynamicShared<bug><<<1, 64, bug ? 64 : 64 * sizeof(int)>>>(out);
}

KERNEL privateNeighbour(int *out, int n) {
  int low[300], high[300];
  for (int i = 0; i < n; i++) low[i] = out[TID] + i;
  for (int i = 0; i < n; i++) high[i] = out[TID] - i;
  int sum = high[TID];
  sum += low[TID + n - (bug ? 3 : 4)]; // error out-of-bounds: 0 bytes after the 1200-byte local variable 'low'
  out[TID] = sum;
}
BUG(private_neighbour) {
  Buffer<> out(4);
  privateNeighbour<bug><<<1, 4>>>(out, 300);
}

KERNEL privateSegment(int *out, int index) {
  volatile int scratch[8];
  for (int i = 0; i < 8; i++) scratch[i] = i;
  scratch[index + TID] = 1; // error out-of-bounds: write of 4 bytes
  out[TID] = scratch[TID];
}
BUG(private_segment) {
  Buffer<> out(4);
  privateSegment<bug><<<1, 4>>>(out, bug ? 100000 : 4);
}

KERNEL unsignedIndex(const float *in, float *out, unsigned first) {
  out[TID] = in[first - 1]; // error out-of-bounds: after a 32-byte block
}
BUG(unsigned_index) {
  Buffer<float> in(8), out(1);
  unsignedIndex<bug><<<1, 1>>>(in, out, bug ? 0 : 1);
}

BUG(copy_too_long) {
  Buffer<> values(10);
  int host[11];
  hipError_t status = hipMemcpy(host, values, bug ? 44 : 40, hipMemcpyDeviceToHost); // warning out-of-bounds: hipMemcpy reads 44 bytes, ending 4 bytes after a 40-byte block
  EXPECT((status == hipSuccess) != bug);
}
