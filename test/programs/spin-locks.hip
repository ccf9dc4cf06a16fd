// Work-groups that wait for one another. These end only if a spinning wave lets the others run.
#include "check.h"

const int GROUPS = 12, ROUNDS = 5;

__device__ u32 acquireLoad(u32 *word) { return __atomic_load_n(word, __ATOMIC_ACQUIRE); }

__global__ void addUnderLock(u32 *lock, volatile u32 *total) {
  if (threadIdx.x % 64) return;
  for (int round = 0; round < ROUNDS; round++) {
    while (atomicCAS(lock, 0u, 1u) != 0) {}
    __threadfence();
    u32 before = *total;
    __builtin_amdgcn_s_sleep(1);
    *total = before + scramble(globalIndex() + round);
    __threadfence();
    atomicExch(lock, 0u);
  }
}

/** The last work-group goes first, which is the opposite of the order in which they start. */
__global__ void passBackwards(u32 *turn, volatile u32 *value) {
  while (acquireLoad(turn) != GROUPS - 1 - blockIdx.x) {}
  *value = scramble(*value + blockIdx.x);
  __atomic_fetch_add(turn, 1, __ATOMIC_RELEASE);
}

__device__ void waitForWholeGrid(u32 *arrivals, u32 phase) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1u);
    while (acquireLoad(arrivals) < phase * GROUPS) __builtin_amdgcn_s_sleep(2);
  }
  __syncthreads();
}

const int CELLS = GROUPS * 96;

__global__ void rotateAcrossGrid(u32 *arrivals, volatile u32 *cells) {
  for (int round = 0; round < ROUNDS; round++) {
    u32 next = cells[(globalIndex() + 100) % CELLS];
    waitForWholeGrid(arrivals, 2 * round + 1);
    cells[globalIndex()] = next + round;
    waitForWholeGrid(arrivals, 2 * round + 2);
  }
}

/** In a grid far larger than the device, most work-groups end at once and a few wait for a later neighbour. */
__global__ void waitForNeighbour(u32 *done) {
  if (blockIdx.x % 100 == 50) while (!acquireLoad(&done[blockIdx.x + 3])) {}
  __atomic_fetch_add(&done[blockIdx.x], 1, __ATOMIC_RELEASE);
}

int main() {
  Buffer<u32> done(3000);
  waitForNeighbour<<<done.count, 1>>>(done.data);
  expectEqual("neighbours", done.read(), std::vector<u32>(done.count, 1));

  Buffer<u32> words(5), cells(tabulate<u32>(CELLS, scramble));
  addUnderLock<<<GROUPS, 128>>>(&words.data[0], &words.data[1]);
  passBackwards<<<GROUPS, 1>>>(&words.data[2], &words.data[3]);
  rotateAcrossGrid<<<GROUPS, 96>>>(&words.data[4], cells.data);

  u32 total = 0, passed = 0;
  for (int i = 0; i < GROUPS * 2 * ROUNDS; i++) total += scramble(i / ROUNDS * 64 + i % ROUNDS);
  for (int group = GROUPS - 1; group >= 0; group--) passed = scramble(passed + group);
  expectEqual("locks", words.read(), {0, total, GROUPS, passed, 2 * ROUNDS * GROUPS});
  const u32 added = ROUNDS * (ROUNDS - 1) / 2;
  expectEqual("grid barrier", cells.read(),
              tabulate<u32>(CELLS, [=](int i) { return scramble((i + 100 * ROUNDS) % CELLS) + added; }));
  return finish("spin-locks");
}
