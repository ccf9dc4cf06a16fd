// 64-bit and 128-bit arithmetic, which the GPU builds from carries and 32-bit halves.
#include "operands.h"

using u128 = unsigned __int128;

BOTH u64 fold(u128 x) { return u64(x) ^ u64(x >> 64) * 3; }

int main() {
  AGREE(u64, a + b - c);
  AGREE(u64, a * b + c);
  AGREE(u64, u64(u32(a)) * u32(b) + c);
  AGREE(i64, u64(i64(i32(a)) * i32(b)) + c);
  AGREE(u64, (a << (b & 63)) ^ (a >> (c & 63)));
  AGREE(i64, a >> (b & 63));
  AGREE(u64, (a << 3) + b + __builtin_rotateleft64(c, 13));
  AGREE(u64, __builtin_popcountll(a) | __builtin_clzll(b | 1) << 8 | (c ? __builtin_ctzll(c) : 64) << 16);
  AGREE(u64, __builtin_bitreverse64(a) ^ __builtin_bswap64(b));
  AGREE(i64, std::min(a, b) ^ std::max(u64(a), u64(c)));
  AGREE(i64, comparisons(a, b) | comparisons(u64(a), u64(c)) << 8);
  AGREE(u64, fold(u128(a) * b + c));
  AGREE(u64, fold((u128(a) << 64 | b) >> (c & 127)));

  AGREE_UNIFORM(u64, a * b - c + a);
  AGREE_UNIFORM(u64, (a << (b & 63)) ^ (~b & a >> (c & 63)) ^ u64(i64(c) >> (a & 63)));
  AGREE_UNIFORM(u64, __builtin_popcountll(a) + __builtin_ctzll(b | 1ull << 63) * 128 + __builtin_bitreverse64(c));
  AGREE_UNIFORM(i64, comparisons(a, b) | comparisons(u64(a), u64(c)) << 8);
  return finish("wide-integers");
}
