// Every kind of atomic, on global memory, on LDS, and through a pointer that may be either.
#include "check.h"

const int THREADS = 200;

/** The end state does not depend on the order of the updates. */
struct Cells {
  u32 sum, difference, all, any, parity, least, most, increments, decrements, product;
  i32 signedLeast, signedMost;
  u64 wideSum, wideAll, wideAny, wideParity, wideLeast, wideMost, wideProduct;
  i64 wideSignedLeast, wideSignedMost;
  double doubleSum;
  float floatSum;
  u32 padding;
  // Each value that is swapped in is either swapped out, and added to the total, or stays.
  u32 swapped, swappedTotal, tickets, ticketTotal;
  u64 wideSwapped, wideSwappedTotal;
};

BOTH Cells initialCells() {
  Cells cells = {};
  cells.all = cells.least = ~0u;
  cells.wideAll = cells.wideLeast = ~0ull;
  cells.product = cells.wideProduct = 1;
  return cells;
}

#define INLINE __attribute__((always_inline)) inline
#define FETCH(operation, cell, value) __atomic_fetch_##operation(&cell, value, __ATOMIC_RELAXED)

template <class T> BOTH INLINE void multiplyAtomically(T *cell, T factor) {
  T seen = __atomic_load_n(cell, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(cell, &seen, seen * factor, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
}

__device__ INLINE void updateGpuKinds(Cells &cells, u32 i) {
  __builtin_amdgcn_atomic_inc32(&cells.increments, 16, __ATOMIC_RELAXED, "agent");
  __builtin_amdgcn_atomic_dec32(&cells.decrements, 16, __ATOMIC_RELAXED, "agent");
  atomicAdd(&cells.floatSum, i * 0.25f);
  atomicAdd(&cells.doubleSum, i * 0.125);
}

__host__ void updateGpuKinds(Cells &cells, u32 i) {
  cells.increments = cells.increments >= 16 ? 0 : cells.increments + 1;
  cells.decrements = cells.decrements == 0 ? 16 : cells.decrements - 1;
  cells.floatSum += i * 0.25f;
  cells.doubleSum += i * 0.125;
}

BOTH INLINE void update(Cells &cells, u32 i) {
  const u32 word = scramble(i);
  const u64 wide = scramble64(i);
  FETCH(add, cells.sum, word);
  FETCH(sub, cells.difference, word);
  FETCH(and, cells.all, ~(1u << word % 23));
  FETCH(or, cells.any, 1u << word % 23);
  FETCH(xor, cells.parity, word);
  FETCH(min, cells.least, word);
  FETCH(max, cells.most, word);
  FETCH(min, cells.signedLeast, i32(word));
  FETCH(max, cells.signedMost, i32(word));
  FETCH(add, cells.wideSum, wide);
  FETCH(and, cells.wideAll, ~(1ull << word % 47));
  FETCH(or, cells.wideAny, 1ull << word % 47);
  FETCH(xor, cells.wideParity, wide);
  FETCH(min, cells.wideLeast, wide);
  FETCH(max, cells.wideMost, wide);
  FETCH(min, cells.wideSignedLeast, i64(wide));
  FETCH(max, cells.wideSignedMost, i64(wide));
  FETCH(add, cells.ticketTotal, scramble(FETCH(add, cells.tickets, 1)));
  FETCH(add, cells.swappedTotal, __atomic_exchange_n(&cells.swapped, word, __ATOMIC_RELAXED));
  FETCH(add, cells.wideSwappedTotal, __atomic_exchange_n(&cells.wideSwapped, wide, __ATOMIC_RELAXED));
  multiplyAtomically(&cells.product, word | 1);
  multiplyAtomically(&cells.wideProduct, wide | 1);
  updateGpuKinds(cells, i);
}

__global__ void inGlobalMemory(Cells *cells) { update(*cells, globalIndex()); }

__global__ void inSharedMemory(Cells *result) {
  __shared__ Cells cells;
  if (threadIdx.x == 0) cells = *result;
  __syncthreads();
  update(cells, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) *result = cells;
}

__device__ NOINLINE void updateAnywhere(Cells *cells, u32 i) { update(*cells, i); }

/** Neighbouring lanes of one instruction go to different address spaces. */
__global__ void inBoth(Cells *results) {
  __shared__ Cells cells;
  if (threadIdx.x == 0) cells = results[1];
  __syncthreads();
  updateAnywhere(threadIdx.x % 2 ? &cells : &results[0], threadIdx.x / 2);
  __syncthreads();
  if (threadIdx.x == 0) results[1] = cells;
}

std::vector<u32> settledWords(Cells cells) {
  cells.swappedTotal += cells.swapped;
  cells.wideSwappedTotal += cells.wideSwapped;
  cells.swapped = cells.wideSwapped = 0;
  std::vector<u32> words(sizeof cells / 4);
  memcpy(words.data(), &cells, sizeof cells);
  return words;
}

int main() {
  Cells cpu = initialCells();
  for (int i = 0; i < THREADS; i++) update(cpu, i);

  Buffer<Cells> cells(std::vector<Cells>(4, initialCells()));
  inGlobalMemory<<<2, THREADS / 2>>>(&cells.data[0]);
  inSharedMemory<<<1, THREADS>>>(&cells.data[1]);
  inBoth<<<1, 2 * THREADS>>>(&cells.data[2]);
  const char *places[] = {"global", "LDS", "flat global", "flat LDS"};
  const auto device = cells.read();
  for (int i = 0; i < 4; i++) expectEqual(places[i], settledWords(device[i]), settledWords(cpu));
  return finish("atomics");
}
