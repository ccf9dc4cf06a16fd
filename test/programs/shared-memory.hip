// LDS and barriers: static and dynamic, of every width, in work-groups of up to 1024.
#include "check.h"

const int TILE = 16, SIDE = 32;

__global__ void multiplyTiled(const u32 *a, const u32 *b, u32 *product) {
  __shared__ u32 tileA[TILE][TILE], tileB[TILE][TILE + 1];
  int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
  u32 sum = 0;
  for (int start = 0; start < SIDE; start += TILE) {
    tileA[y][x] = a[row * SIDE + start + x];
    tileB[y][x] = b[(start + y) * SIDE + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += tileA[y][k] * tileB[k][x];
    __syncthreads();
  }
  product[row * SIDE + column] = sum;
}

__global__ void prefixSums(u64 *values) {
  extern __shared__ u64 sums[];
  u32 i = threadIdx.x;
  sums[i] = values[globalIndex()];
  for (u32 distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    u64 before = i >= distance ? sums[i - distance] : 0;
    __syncthreads();
    sums[i] += before;
  }
  values[globalIndex()] = sums[i];
}

template <class T> __global__ void reverse(T *values) {
  __shared__ T staged[200];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[199 - threadIdx.x];
}

void tiles() {
  auto a = tabulate<u32>(SIDE * SIDE, scramble), b = tabulate<u32>(SIDE * SIDE, scramble64);
  Buffer<u32> deviceA(a), deviceB(b), product(SIDE * SIDE);
  multiplyTiled<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(deviceA.data, deviceB.data, product.data);
  std::vector<u32> expected(SIDE * SIDE);
  for (int i = 0; i < SIDE * SIDE; i++)
    for (int k = 0; k < SIDE; k++) expected[i] += a[i / SIDE * SIDE + k] * b[k * SIDE + i % SIDE];
  expectEqual("tiled product", product.read(), expected);
}

void scans(int block) {
  auto expected = tabulate<u64>(3 * block, scramble64);
  Buffer<u64> values(expected);
  prefixSums<<<3, block, block * sizeof(u64)>>>(values.data);
  for (int i = 0; i < 3 * block; i++) expected[i] += i % block ? expected[i - 1] : 0;
  expectEqual("prefix sums", values.read(), expected);
}

template <class T> void reversal() {
  const int size = sizeof(T);
  Buffer<u8> bytes(tabulate<u8>(200 * size, scramble));
  reverse<<<1, 200>>>((T *)bytes.data);
  expectEqual("reversal", bytes.read(),
              tabulate<u8>(200 * size, [](int i) { return scramble((199 - i / size) * size + i % size); }));
}

// Unoptimised, AMD's library for these holds GCN instructions that clang 19 refuses on RDNA.
#ifdef __OPTIMIZE__
__global__ void countVotes(u32 *counts) {
  u32 i = globalIndex();
  counts[i] = __syncthreads_count(scramble(i) % 3 == 0) * 4 + __syncthreads_or(i == 140) * 2 + __syncthreads_and(i > 5);
}

void votes() {
  Buffer<u32> counts(260);
  countVotes<<<2, 130>>>(counts.data);
  u32 expected[2] = {0, 3};
  for (int i = 0; i < 260; i++) expected[i / 130] += scramble(i) % 3 == 0 ? 4 : 0;
  expectEqual("votes", counts.read(), tabulate<u32>(260, [&](int i) { return expected[i / 130]; }));
}
#else
void votes() {}
#endif

int main() {
  tiles();
  for (int block : {1, 100, 1024}) scans(block);
  reversal<i8>();
  reversal<u16>();
  reversal<float3>();
  reversal<uint4>();
  votes();
  return finish("shared-memory");
}
