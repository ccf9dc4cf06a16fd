// Matrix products. The places of the elements are those that AMD's matrix instruction calculator gives.
#pragma once
#include "formats.h"

struct Product {
  int size, depth, blocks;
  Format a, b, c;
  bool sparse = false;
  /** Which set of a sparse product's indices is used. */
  int key = 0;
  int cbsz = 0, abid = 0, blgp = 0;
  /** A bit for each of A, B and C. */
  int negated = 0;
  bool clamp = false, high = false, xf32 = false;
};

struct Place {
  int lane, element;
};

#if GFX < 0x1000
inline Place inputPlace(const Product &p, int depth, int row, int k, int block) {
  int perLane = depth * p.size * p.blocks / 64;
  return {(k / perLane * p.blocks + block) * p.size + row, k % perLane};
}

inline Place placeInA(const Product &p, int i, int k, int block) {
  return inputPlace(p, p.sparse ? p.depth / 2 : p.depth, i, k, (block >> p.cbsz << p.cbsz) + p.abid);
}

inline Place placeInB(const Product &p, int j, int k, int block) {
  const int quarters[8][4] = {{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
                              {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}};
  auto [lane, element] = inputPlace(p, p.depth, j, k, block);
  return {quarters[p.blgp][lane / 16] * 16 + lane % 16, element};
}

inline Place placeInC(const Product &p, int i, int j, int block) {
  int n = p.size, height = p.c.bits == 64 ? 1 : 4, sideBySide = std::max(1, 64 * height / (n * n));
  return {block % sideBySide * n + i / height % (64 / n) * sideBySide * n + j,
          block * (n * n / 64) + i / (height * 64 / n) * height + i % height};
}
#elif GFX == 0x1100
inline Place placeInA(const Product &, int i, int k, int) { return {i, k}; }
inline Place placeInB(const Product &, int j, int k, int) { return {j, k}; }

inline Place placeInC(const Product &p, int i, int j, int) {
  int row = i / (WAVE / 16);
  return {(16 * i + j) % WAVE, p.c.bits == 16 ? 2 * row + p.high : row};
}
#else
inline Place placeInB(const Product &p, int j, int k, int) {
  int half = p.depth / 2, quarter = p.depth / 4;
  if (p.b.bits == 16 && WAVE == 32) return {k / quarter % 2 * 16 + j, k / half * quarter + k % quarter};
  if (p.b.bits == 16) return {k / quarter * 16 + j, k % quarter};
  if (WAVE == 32 || (p.b.bits == 4 && p.depth == 16)) return {k / half * 16 + j, k % half};
  return {k / quarter % 2 * 32 + k / half * 16 + j, k % quarter};
}

inline Place placeInA(Product p, int i, int k, int) {
  if (p.sparse) p.depth /= 2;
  return placeInB(p, i, k, 0);
}

inline Place placeInC(const Product &, int i, int j, int) {
  return WAVE == 32 ? Place{i / 8 * 16 + j, i % 8} : Place{i / 4 % 2 * 32 + i / 8 * 16 + j, i % 4};
}
#endif

inline Registers randomMatrix(Format f, bool exactOnly, bool replicated) {
  Registers matrix;
  for (int lane = 0; lane < 64; lane++)
    for (int element = 0; element < std::min(32, 32 * Registers::DWORDS / f.bits); element++) {
      u64 fresh = exactOnly ? smallNumber(f) : fullNumber(f);
      matrix.set(lane, element, f.bits, replicated && lane >= 16 ? matrix.get(lane % 16, element, f.bits) : fresh);
    }
  return matrix;
}

/** Two of every four columns, in rising order. */
inline Registers randomIndices() {
  const int pairs[] = {0x4, 0x8, 0xc, 0x9, 0xd, 0xe};
  Registers indices;
  for (int lane = 0; lane < 64; lane++)
    for (int group = 0; group < 8; group++) indices.set(lane, group, 4, pairs[nextRandom() % 6]);
  return indices;
}

inline double expectedElement(const Product &p, const Registers &a, const Registers &b, const Registers &c,
                              const Registers &indices, int i, int j, int block) {
  auto read = [&](const Registers &matrix, Format f, Place place, int which) {
    u64 raw = matrix.get(place.lane, place.element, f.bits);
    return valueOf(f, p.xf32 && which < 2 ? raw & ~0x1fff : raw) * (p.negated >> which & 1 ? -1 : 1);
  };
  int depth = p.sparse ? p.depth / 2 : p.depth, perLane = placeInA(p, 0, depth - 1, 0).element + 1;
  double sum = read(c, p.c, placeInC(p, i, j, block), 2);
  for (int k = 0; k < depth; k++) {
    Place inA = placeInA(p, i, k, block);
    int row = p.sparse ? k / 2 * 4 + indices.get(inA.lane, p.key * perLane + inA.element, 2) : k;
    double x = read(a, p.a, inA, 0), y = read(b, p.b, placeInB(p, j, row, block), 1);
    sum = p.a.bits == 32 && !p.xf32 ? std::fmaf(x, y, sum) : std::fma(x, y, sum);
  }
  return p.c.fractionBits == 0 ? wrapOrClamp(p.c, sum, p.clamp) : sum;
}

template <class F> void checkProduct(const char *what, F operation, Product p) {
  // The order in which narrow floats are summed is not documented.
  bool exactOnly = p.xf32 || (p.a.fractionBits > 0 && p.a.bits < 32);
  Registers a = randomMatrix(p.a, exactOnly, GFX == 0x1100), b = randomMatrix(p.b, exactOnly, GFX == 0x1100);
  Registers c = randomMatrix(p.c, exactOnly, false), indices = randomIndices();
  if (p.xf32)
    for (u32 &word : a.words) word |= word ? nextRandom() & 0x3fff : 0;
  Registers d = apply(operation, a, b, c, indices);
  std::vector<double> device, cpu;
  for (int block = 0; block < p.blocks; block++)
    for (int i = 0; i < p.size; i++)
      for (int j = 0; j < p.size; j++) {
        auto [lane, element] = placeInC(p, i, j, block);
        device.push_back(valueOf(p.c, d.get(lane, element, p.c.bits)));
        cpu.push_back(expectedElement(p, a, b, c, indices, i, j, block));
        if (GFX != 0x1100 || p.c.bits != 16) continue;
        device.push_back(d.get(lane, element ^ 1, 16));
        cpu.push_back(c.get(lane, element ^ 1, 16));
      }
  expectEqual(what, device, cpu);
}

#define PRODUCT(call, size, depth, blocks, a, b, c, ...) \
  checkProduct(OPERATION(call), [] { Product p{size, depth, blocks, a, b, c}; __VA_ARGS__; return p; }())

#define MFMA(result, size, depth, name, blocks, in, out) \
  PRODUCT(mfma_##result##_##size##x##size##x##depth##name(a, b, c, 0, 0, 0), size, depth, blocks, in, in, out)
#define EACH_FP8(CHECK, ...) \
  CHECK(fp8_fp8, FP8, FP8, __VA_ARGS__), CHECK(fp8_bf8, FP8, BF8, __VA_ARGS__), \
  CHECK(bf8_fp8, BF8, FP8, __VA_ARGS__), CHECK(bf8_bf8, BF8, BF8, __VA_ARGS__)
