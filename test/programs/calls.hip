// Calls that stay calls: recursion, arguments on the stack, function pointers and virtual functions.
#include "check.h"

// The newer runtime gives a recursive kernel 1 KiB of stack unless it is asked for more. The older one gives 16 KiB.
extern "C" __attribute__((weak)) hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
const hipLimit_t STACK_SIZE_LIMIT = hipLimit_t(0);

BOTH NOINLINE u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

BOTH NOINLINE u32 descendOdd(u32 depth, u32 value);
BOTH NOINLINE u32 descendEven(u32 depth, u32 value) { return depth ? descendOdd(depth - 1, value * 3) ^ depth : value; }
BOTH NOINLINE u32 descendOdd(u32 depth, u32 value) { return depth ? descendEven(depth - 1, value + 7) : ~value; }

struct Block {
  u32 words[40];
};

BOTH NOINLINE Block shifted(Block block, u8 by, double scale, i64 offset) {
  Block result;
  // Unrolled, this gets a packed constant from clang 15 that LLVM has since declared wrong.
#pragma nounroll
  for (int i = 0; i < 40; i++) result.words[i] = block.words[(i + by) % 40] + u32(scale * i) + offset;
  return result;
}

BOTH u32 passBlocks(u32 seed) {
  Block block;
  for (int i = 0; i < 40; i++) block.words[i] = scramble(seed + i);
  return shifted(shifted(block, seed, 1.5, -3), 2, 0.25, seed).words[seed % 40];
}

BOTH u32 twice(u32 x) { return 2 * x; }
BOTH u32 squared(u32 x) { return x * x; }
BOTH u32 viaRecursion(u32 x) { return fibonacci(x % 5) + x; }

BOTH u32 callThroughTable(u32 seed) {
  u32 (*const functions[])(u32) = {twice, squared, viaRecursion};
  u32 value = seed;
  for (int step = 0; step < 4; step++) value = functions[scramble(seed + step) % 3](value);
  return value;
}

struct Shape {
  BOTH virtual float area() const = 0;
  BOTH virtual int corners() const { return 0; }
};

struct Circle : Shape {
  float radius;
  BOTH Circle(float radius) : radius(radius) {}
  BOTH float area() const override { return 3.14159f * radius * radius; }
};

struct Rectangle : Shape {
  float width, height;
  BOTH Rectangle(float width, float height) : width(width), height(height) {}
  BOTH float area() const override { return width * height; }
  BOTH int corners() const override { return 4; }
};

BOTH NOINLINE float measure(const Shape &shape) { return shape.area() + shape.corners(); }

BOTH float callVirtually(u32 seed) {
  Circle circle(seed);
  Rectangle rectangle(seed, 0.3f);
  const Shape *shapes[] = {&circle, &rectangle};
  return measure(*shapes[scramble(seed) % 2]);
}

int main() {
  if (hipDeviceSetLimit) HIP(hipDeviceSetLimit(STACK_SIZE_LIMIT, 8192));
  agreeByIndex("recursion", [] BOTH(int i) { return fibonacci(i % 11); });
  agreeByIndex("mutual recursion", [] BOTH(int i) { return descendEven(scramble(i) % 20, i); });
  agreeByIndex("large arguments", [] BOTH(int i) { return passBlocks(i); });
  agreeByIndex("function pointers", [] BOTH(int i) { return callThroughTable(i); });
  agreeByIndex("virtual calls", [] BOTH(int i) { return callVirtually(i); });
  return finish("calls");
}
