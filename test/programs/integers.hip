// Arithmetic and bit operations on 8, 16 and 32 bits.
#include "operands.h"

int main() {
  AGREE(u32, a + b - c);
  AGREE(u32, a * b + c);
  AGREE(u32, u32(u64(a) * b >> 32));
  AGREE(i32, i32(i64(a) * b >> 32));
  AGREE(u32, (a & 0xffffff) * (b & 0xffffff) + c);
  AGREE(i32, u32(a >> 8) * u32(b >> 8));
  AGREE(u32, ((a & b) | (~a & c)) ^ ~(b ^ c << 3));
  AGREE(u32, (a << (b & 31)) + (a >> (c & 31)));
  AGREE(i32, a >> (b & 31));
  AGREE(u32, __builtin_rotateright32(a, b));
  AGREE(u32, (a >> 5 & 0x7ff) + u32(i32(b << 7) >> 20));
  AGREE(u32, __builtin_popcount(a) | __builtin_clz(b | 1) << 8 | (c ? __builtin_ctz(c) : 32) << 16);
  AGREE(u32, __builtin_bitreverse32(a) ^ __builtin_bswap32(b));
  AGREE(i32, std::max(std::min(a, b), std::min(std::max(a, b), c)));
  AGREE(u32, std::min(a, std::min(b, c)) ^ std::max(a, b));
  AGREE(u32, (a + b < a ? ~0u : a + b) ^ (a > c ? a - c : 0));
  AGREE(i32, comparisons(a, b) | comparisons(u32(a), u32(c)) << 8);
  AGREE(u16, u16(u32(a) * b + c));
  AGREE(i16, i16((a >> (b & 15)) - std::max(b, c)));
  AGREE(i16, comparisons(a, b) | comparisons(u16(a), u16(c)) << 8);
  AGREE(u8, u32(a) | u32(u8(b + c)) << 8 | u32(u8(a * c)) << 24);
  AGREE(i8, a * b + c);

  AGREE_UNIFORM(u32, a * b - c + u32(u64(a) * c >> 32));
  AGREE_UNIFORM(u32, ((a & ~b) | c >> (a & 31)) ^ (b << (c & 31)) ^ (a >> 5 & 0x7ff));
  AGREE_UNIFORM(i32, std::max(a, b) ^ std::min(a >> (b & 31), c) ^ i8(b) ^ i16(c));
  AGREE_UNIFORM(u32, __builtin_popcount(a) + __builtin_clz(b | 1) * 64 + __builtin_bitreverse32(c));
  AGREE_UNIFORM(i32, comparisons(a, b) | comparisons(u32(a), u32(c)) << 8);
  return finish("integers");
}
