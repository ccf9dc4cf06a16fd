// Lanes of one wave that take different paths.
#include "check.h"

BOTH u32 collatzSteps(u32 n) {
  u32 steps = 0;
  for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

BOTH u32 nestedExits(u32 seed) {
  u32 value = seed;
  for (u32 outer = 0; outer < seed % 7; outer++) {
    if (scramble(value) % 5 == 0) continue;
    for (u32 inner = 0;; inner++) {
      value = scramble(value + inner);
      if (value % 29 == 0) return value + outer;
      if (value % 4 == 0) break;
      if (value % 31 == 0) goto done;
    }
    value ^= outer;
  }
done:
  return ~value;
}

BOTH u32 interpret(u32 seed) {
  u32 value = seed;
  for (u32 step = 0; step < 12; step++) {
    switch (scramble(seed * 12 + step) % 9) {
    case 0: value += 17; break;
    case 1: value *= 3; [[fallthrough]];
    case 2: value ^= value >> 3; break;
    case 4: step++; break;
    case 5: if (value & 1) return value; break;
    case 7: value = collatzSteps(value % 20 + 1); break;
    default: value--;
    }
  }
  return value;
}

/** A loop with two ways in, which the compiler has to restructure. */
BOTH u32 irreducible(u32 seed) {
  u32 value = seed, rounds = seed % 6;
  if (seed & 8) goto second;
first:
  value = value * 5 + 1;
second:
  value ^= value << 7;
  if (rounds-- > 0) goto first;
  return value;
}

/** Whole waves leave early, and the others still meet at the barrier. */
__global__ void someWavesLeave(u32 *out) {
  __shared__ u32 steps[128];
  u32 i = threadIdx.x;
  if (i >= 128) return;
  steps[i] = collatzSteps(i + 1);
  __syncthreads();
  out[i] = steps[127 - i];
}

int main() {
  agreeByIndex("collatz", [] BOTH(int i) { return collatzSteps(i + 1); });
  agreeByIndex("nested exits", [] BOTH(int i) { return nestedExits(i); });
  agreeByIndex("switch", [] BOTH(int i) { return interpret(i); });
  agreeByIndex("irreducible", [] BOTH(int i) { return irreducible(i); });
  agreeByIndex("short circuits", [] BOTH(int i) { return i % 3 && (i > 150 || collatzSteps(i) > 20) ? i : -i; });

  Buffer<u32> out(128);
  someWavesLeave<<<1, 256>>>(out.data);
  expectEqual("early exit", out.read(), tabulate<u32>(128, [](int i) { return collatzSteps(128 - i); }));
  return finish("divergence");
}
