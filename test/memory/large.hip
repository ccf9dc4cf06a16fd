// Buffers that are larger than a 32-bit index reaches. Each scene touches only a few pages of them.
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "../programs/check.h"

const size_t GIB = 1ull << 30;

template <class T> T *allocate(size_t bytes) {
  T *pointer;
  HIP(hipMalloc(&pointer, bytes));
  return pointer;
}

template <class T> T fetch(const T *pointer) {
  T value;
  HIP(hipMemcpy(&value, pointer, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

__global__ void number(u32 *data, size_t first, size_t step) {
  size_t index = first + globalIndex() * step;
  data[index] = index / 3;
}

__global__ void twice(u32 *data, size_t first) {
  size_t index = first + globalIndex();
  data[index] = 2 * data[index] + 1;
}

__global__ void narrowIndex(u32 *data, size_t first) {
  int index = first + globalIndex();
  data[index] = 1;
}

__global__ void collide(u32 *data, size_t index) { data[index] = blockIdx.x + 1; }

__global__ void branch(u32 *data, size_t index) {
  if (data[index] > 5) data[0] = 1;
}

__global__ void branchOnUnset(u32 *data, size_t index) {
  if (data[index] > 6) data[0] = 1;
}

template <class T> __global__ void move(T *to, const T *from, size_t step) { to[globalIndex() * step] = from[globalIndex() * step]; }

__global__ void count(u32 *small, u64 *wide, size_t step) {
  atomicAdd(small + threadIdx.x % 4 * step, threadIdx.x);
  atomicAdd(wide, 1ull << 32 | 1);
}

// Its address is the same in all lanes, so it is read by a scalar load.
__global__ void spread(u32 *__restrict__ to, const uint4 *__restrict__ from) { to[threadIdx.x] = from->x + from->w; }

// One instruction reaches LDS, scratch, a small buffer and a large one.
__global__ void generic(u32 *small, u32 *large, u32 *out) {
  __shared__ u32 tile[64];
  u32 own, t = threadIdx.x;
  u32 *volatile pointer = t % 4 == 0 ? &tile[t] : t % 4 == 1 ? &own : t % 4 == 2 ? small + t : large + t;
  *pointer = t + 100;
  out[t] = *pointer;
}

using Descriptor = int __attribute__((ext_vector_type(4)));
__device__ int loadFromBuffer(Descriptor, int offset, int base, int flags) __asm("llvm.amdgcn.raw.buffer.load.i32");
__device__ void storeToBuffer(int, Descriptor, int offset, int base, int flags) __asm("llvm.amdgcn.raw.buffer.store.i32");

// The descriptor's 40 bytes leave out the lanes from 10 on.
__global__ void throughDescriptor(u32 *data) {
#ifdef __GFX9__
  const int format = 0x20000;
#else
  const int format = 0x31014000;
#endif
  Descriptor descriptor = {int(size_t(data)), int(size_t(data) >> 32), 40, format};
  storeToBuffer(loadFromBuffer(descriptor, 4 * threadIdx.x, 0, 0) + 1, descriptor, 4 * threadIdx.x, 0, 0);
}

template <int bytes, int alignment> struct alignas(alignment) Chunk {
  u8 values[bytes];
};

// The 64 lanes lie on both sides of `middle`, or with a large step all over the buffer. The host reaches device memory
// directly, as through a large BAR.
template <int bytes, int alignment> void moveChunks(u8 *buffer, size_t middle) {
  using T = Chunk<bytes, alignment>;
  for (size_t step : {size_t(1), size_t(3), GIB / 4 / bytes}) {
    T *from = (T *)(buffer + middle - alignment) - 31 * step, *to = (T *)(buffer + middle + 32 * GIB - alignment) - 31 * step;
    auto values = tabulate<u8>(64 * bytes, [&](int i) { return scramble(i + step + bytes); });
    for (int lane = 0; lane < 64; lane++) memcpy(from + lane * step, &values[lane * bytes], bytes);
    move<<<1, 64>>>(to, from, step);
    HIP(hipDeviceSynchronize());
    for (int lane = 0; lane < 64; lane++) EXPECT(memcmp(to + lane * step, &values[lane * bytes], bytes) == 0);
  }
}

void accesses() {
  u32 *data = allocate<u32>(64 * GIB);
  const size_t words = 16 * GIB, line = 1ull << 32;
  number<<<2, 100>>>(data, line - 100, 1);
  twice<<<2, 100>>>(data, line - 100);
  for (size_t i = line - 100; i < line + 100; i += 33) EXPECT(fetch(data + i) == u32(i / 3 * 2 + 1));
  number<<<1, 64>>>(data, words / 64 - 1, words / 64);
  EXPECT(fetch(data + words - 1) == u32((words - 1) / 3));

  // The low word of the address wraps here.
  size_t middle = 12 * GIB - (size_t)data % (4 * GIB);
  moveChunks<1, 1>((u8 *)data, middle);
  moveChunks<4, 4>((u8 *)data, middle);
  moveChunks<8, 4>((u8 *)data, middle);
  moveChunks<12, 4>((u8 *)data, middle);
  moveChunks<16, 16>((u8 *)data, middle);

  u32 *counters = data + 7 * GIB + 4096;
  HIP(hipMemset(data, 0, 64 * GIB));
  EXPECT(fetch(data + words - 1) == 0);
  count<<<8, 64>>>(counters, (u64 *)(counters + 2), GIB);
  for (u32 i = 0; i < 4; i++) EXPECT(fetch(counters + i * GIB) == 8 * (480 + 16 * i));
  EXPECT(fetch((u64 *)(counters + 2)) == (512ull << 32 | 512));

  HIP(hipMemsetD32(data + words - 1000, 21, 1000));
  HIP(hipMemcpy(data + line, data + words - 1000, 4000, hipMemcpyDeviceToDevice));
  spread<<<1, 64>>>(counters, (uint4 *)(data + line + 996));
  EXPECT(fetch(counters + 63) == 42);
  throughDescriptor<<<1, 64>>>(counters);
  EXPECT(fetch(counters + 9) == 43 && fetch(counters + 10) == 42);

  Buffer<u32> small(64), out(64);
  generic<<<1, 64>>>(small.data, counters, out.data);
  expectEqual("generic", out.read(), tabulate<u32>(64, [](int t) { return t + 100; }));
  EXPECT(fetch(counters + 3) == 103 && fetch(small.data + 2) == 102);
  HIP(hipFree(data));

  HIP(hipMallocManaged(&data, 20 * GIB));
  data[line + 5] = 20;
  twice<<<1, 64>>>(data, line);
  HIP(hipDeviceSynchronize());
  EXPECT(data[line + 5] == 41);
  HIP(hipFree(data));
}

// What the file behind the device's memory holds. wavebreak is this process's parent.
size_t backedBytes() {
  for (int fd = 3;; fd++) {
    std::string path = "/proc/" + std::to_string(getppid()) + "/fd/" + std::to_string(fd);
    char name[64] = "";
    struct stat file;
    if (readlink(path.c_str(), name, 63) > 0 && strstr(name, "wavebreak-arena") && stat(path.c_str(), &file) == 0) return file.st_blocks * 512;
  }
}

void capacity() {
  size_t before, after, total;
  void *pinned, *more;
  HIP(hipMemGetInfo(&before, &total));
  EXPECT(total == 65 * GIB);
  HIP(hipHostMalloc(&pinned, GIB));
  HIP(hipMemGetInfo(&after, &total));
  EXPECT(after == before);

  u8 *first = allocate<u8>(64 * GIB);
  EXPECT(hipMalloc(&more, 2 * GIB) == hipErrorOutOfMemory);
  HIP(hipMemset(first + 40 * GIB, 1, 64 << 20));
  HIP(hipDeviceSynchronize());
  size_t backed = backedBytes();
  EXPECT(backed >= 64 << 20 && backed < 128 << 20);
  HIP(hipFree(first));
  EXPECT(backedBytes() <= backed - (64 << 20));
  EXPECT(allocate<u8>(64 * GIB) == first);
  HIP(hipFree(first));

  // Many small buffers add up to more than 4 GiB, and code can still be loaded afterwards.
  std::vector<u32 *> buffers = tabulate<u32 *>(600, [](int) { return allocate<u32>(10 << 20); });
  for (int i = 0; i < 600; i += 59) number<<<1, 64>>>(buffers[i], i, 1);
  for (int i = 0; i < 600; i += 59) EXPECT(fetch(buffers[i] + i + 3) == u32(i / 3 + 1));
}

int main(int, char **argv) {
  std::string scene = argv[1];
  if (scene == "accesses") return accesses(), finish("accesses");
  if (scene == "capacity") return capacity(), finish("capacity");
  u32 *data = allocate<u32>(64 * GIB);
  const size_t far = 10'000'000'000;
  if (scene == "steps") HIP(hipMemset(data, 0, 64 * GIB));
  number<<<1, 64>>>(data, far, 1);
  if (scene == "overflow") narrowIndex<<<1, 64>>>(data, 1ull << 31);
  if (scene == "bugs") {
    // What is set here is defined, and so is a copy of it.
    HIP(hipMemset(data + 8 * GIB - 5, 0, 4 * GIB));
    HIP(hipMemcpy(data + 64, data + 8 * GIB + 64, 64, hipMemcpyDeviceToDevice));
    for (size_t index : {far + 63, 8 * GIB - 5, 9 * GIB - 6, size_t(64)}) branch<<<1, 1>>>(data, index);
    collide<<<2, 1>>>(data, far);
    branchOnUnset<<<1, 1>>>(data, far + (1ull << 32));
    narrowIndex<<<1, 1>>>(data + 16 * GIB, 0);
    HIP(hipFree(data));
    number<<<1, 1>>>(data, far, 1);
  }
  if (scene == "steps") {
    twice<<<1, 32>>>(data, far);
    HIP(hipDeviceSynchronize());
    data[far + 1] = 7;
    twice<<<1, 32>>>(data, far);
    HIP(hipFree(data));
    collide<<<1, 1>>>(allocate<u32>(4), 0);
  }
  return hipDeviceSynchronize();
}
