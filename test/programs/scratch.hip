// Private arrays that are indexed at run time, so that they cannot live in registers.
#include "check.h"

template <class T, int COUNT> BOTH u64 sortAndHash(u32 seed) {
  T values[COUNT];
  for (int i = 0; i < COUNT; i++) {
    T value = T(scramble64(seed * COUNT + i));
    int place = i;
    for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
  u64 hash = 0;
  for (T value : values) hash = hash * 31 + value;
  return hash;
}

/** Far enough into the frame that no instruction's offset field reaches. */
BOTH u32 largeFrame(u32 seed) {
  u32 table[1500];
  for (u32 i = 0; i < 1500; i += 50) table[i + seed % 50] = scramble(seed + i);
  return table[scramble(seed) % 30 * 50 + seed % 50] + table[1450 + seed % 50];
}

struct Record {
  u8 tag;
  u16 parts[3];
  double weight;
  u32 words[4];
};

BOTH NOINLINE void fill(Record *record, u32 seed) {
  *record = {u8(seed), {u16(seed * 3), 7, u16(~seed)}, seed * 0.5, {seed, scramble(seed), 1, 2}};
}

BOTH u32 throughPointers(u32 seed) {
  Record records[5];
  for (int i = 0; i < 5; i++) fill(&records[(i + seed) % 5], seed + i);
  Record chosen = records[scramble(seed) % 5];
  return chosen.tag + chosen.parts[seed % 3] + u32(chosen.weight) + chosen.words[seed % 4];
}

/** Loads one word from each of the three memories, by bytes, through a pointer that may be any of them. */
__global__ void anyAddressSpace(u32 *words) {
  __shared__ u32 shared[100];
  u32 i = threadIdx.x, own = scramble(i) + 1;
  shared[i] = scramble(i) + 2;
  u32 *volatile chosen = i % 3 == 0 ? &words[i] : i % 3 == 1 ? &own : &shared[i];
  ((u8 *)chosen)[1] ^= 0x5a;
  words[i] = *chosen;
}

int main() {
  agreeByIndex("bytes", [] BOTH(int i) { return sortAndHash<i8, 37>(i); });
  agreeByIndex("halves", [] BOTH(int i) { return sortAndHash<u16, 21>(i); });
  agreeByIndex("words", [] BOTH(int i) { return sortAndHash<i32, 8>(i); });
  agreeByIndex("wide words", [] BOTH(int i) { return sortAndHash<u64, 40>(i); });
  agreeByIndex("large frame", [] BOTH(int i) { return largeFrame(i); });
  agreeByIndex("pointers", [] BOTH(int i) { return throughPointers(i); });

  Buffer<u32> words(tabulate<u32>(100, scramble));
  anyAddressSpace<<<1, 100>>>(words.data);
  expectEqual("any space", words.read(), tabulate<u32>(100, [](int i) { return (scramble(i) + i % 3) ^ 0x5a00; }));
  return finish("scratch");
}
