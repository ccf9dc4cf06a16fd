// Every pattern of addresses across a wave's lanes, at every width, with all lanes on and with some off.
#include "check.h"

const int LANES = 128, SPAN = 4 * LANES;

template <int WORDS> struct Words {
  u32 at[WORDS];
};

/** In words. No two lanes share a place, so that stores can use these too. */
BOTH int placeOf(int pattern, int lane, int words) {
  const int element[] = {lane, LANES - 1 - lane, lane ^ 12, lane * 37 % LANES, lane == 77 ? 78 : lane == 78 ? 77 : lane};
  return element[pattern % 5] * (pattern < 5 ? words : 4);
}

BOTH bool takesPart(int mask, int lane) { return mask == 0 || (mask == 1 ? lane % 61 != 3 : scramble(lane) & 1); }

template <int WORDS> BOTH void move(int pattern, int mask, int lane, const u32 *from, u32 *to) {
  // The last patterns read one word apart, so that lanes overlap, and from places that lanes share.
  const int shared[] = {lane, lane ^ 8, 9, lane / 16 * 7, lane / 3};
  int source = pattern >= 10 ? shared[pattern - 10] : placeOf(pattern, lane, WORDS);
  if (takesPart(mask, lane)) *(Words<WORDS> *)(to + placeOf((pattern + 1) % 10, lane, WORDS)) = *(Words<WORDS> *)(from + source);
}

template <int WORDS> __global__ void moveBothWays(const u32 *from, u32 *direct, u32 *throughShared) {
  __shared__ u32 in[SPAN], out[SPAN];
  const int pattern = blockIdx.x, mask = blockIdx.y, start = (mask * gridDim.x + pattern) * SPAN;
  move<WORDS>(pattern, mask, threadIdx.x, from, direct + start);
  for (int i = threadIdx.x; i < SPAN; i += LANES) in[i] = from[i], out[i] = 0;
  __syncthreads();
  move<WORDS>(pattern, mask, threadIdx.x, in, out);
  __syncthreads();
  for (int i = threadIdx.x; i < SPAN; i += LANES) throughShared[start + i] = out[SPAN - 1 - i];
}

template <int WORDS> void checkWidth() {
  const int patterns = 15, masks = 3;
  const auto values = tabulate<u32>(SPAN, scramble);
  std::vector<u32> expected(patterns * masks * SPAN);
  Buffer<u32> from(values), direct(expected), throughShared(expected);
  moveBothWays<WORDS><<<dim3(patterns, masks), LANES>>>(from.data, direct.data, throughShared.data);
  for (int group = 0; group < patterns * masks; group++)
    for (int lane = 0; lane < LANES; lane++)
      move<WORDS>(group % patterns, group / patterns, lane, values.data(), &expected[group * SPAN]);
  expectEqual("global", direct.read(), expected);
  expectEqual("shared", throughShared.read(), tabulate<u32>(expected.size(), [&](int i) { return expected[i ^ (SPAN - 1)]; }));
}

__global__ void followPointers(u32 **cells) {
  *cells[threadIdx.x] += 1;
  atomicAdd(cells[threadIdx.x], 2u);
}

void checkSeveralAllocations() {
  // Large enough that the runtime cannot serve them from one block.
  Buffer<u32> even(1 << 20), odd(1 << 20);
  Buffer<u32 *> cells(tabulate<u32 *>(LANES, [&](int i) { return (i % 2 ? odd : even).data + i; }));
  followPointers<<<1, LANES>>>(cells.data);
  expectEqual("even", even.read(), tabulate<u32>(even.count, [](int i) { return i < LANES && i % 2 == 0 ? 3 : 0; }));
  expectEqual("odd", odd.read(), tabulate<u32>(odd.count, [](int i) { return i < LANES && i % 2 == 1 ? 3 : 0; }));
}

int main() {
  checkWidth<1>();
  checkWidth<2>();
  checkWidth<3>();
  checkWidth<4>();
  checkSeveralAllocations();
  return finish("addresses");
}
