// The harder parts of C++, on the host and on the device.
#include <hip/hip_runtime.h>
#include <array>
#include <utility>

#define BOTH __host__ __device__

struct Shape {
  int id;
  BOTH Shape(int id) : id(id) {}
  BOTH virtual int area() const { return 0; }
  BOTH int doubled() const { return 2 * area(); }
};
struct Labelled {
  char label = 'q';
  BOTH virtual char initial() const { return label; }
};
struct Square : Shape, Labelled {
  int side;
  BOTH Square(int side) : Shape(4), side(side) {}
  BOTH int area() const override { return side * side; }
  BOTH char initial() const override { return 's' + side; }
};

struct Root { int root = 1; };
struct Left : virtual Root { int left = 2; };
struct Right : virtual Root { int right = 3; };
struct Diamond : Left, Right { int own = 4; };

struct Complex {
  float re, im;
  BOTH Complex operator+(const Complex &other) const { return {re + other.re, im + other.im}; }
  BOTH bool operator==(const Complex &other) const { return re == other.re && im == other.im; }
  BOTH float operator()(int part) const { return part ? im : re; }
  BOTH static Complex unit() { return {1, 0}; }
};
BOTH Complex operator*(float by, Complex z) { return {by * z.re, by * z.im}; }

struct Bits { unsigned long low : 40; long high : 20; bool flag : 1; int more; int last; };
struct __attribute__((packed)) Tight { char tag; int value; double real; };
struct Tail { int count; short items[]; };
union Either { int whole; unsigned char bytes[4]; };
struct Node { int value; Node *next; };
struct Nested { struct Inner { enum Kind { PLAIN, FANCY } kind; typedef long Size; Size size; } inner[2]; };

namespace outer {
namespace {
BOTH int secret(int x) { return x + 1; }
}
inline namespace v2 {
template <typename T> BOTH T larger(T a, T b) { return a > b ? a : b; }
}
constexpr int answer = 42;
using Real = double;
}
namespace shorter = outer;

BOTH int increment(int x) { return x + 1; }
BOTH Bits bits(int n) { return {1ul << 39, -n, true, n, 2 * n}; }
BOTH int moreOf(Bits given) { return given.more + given.high; }
BOTH Tight tight(int n) { return {'t', n, 0.5}; }
BOTH Either either(int n) { return {n}; }
BOTH int &pick(int *cells, int at) { return cells[at]; }
BOTH bool isEven(long n) { return n % 2 == 0; }
template <typename... T> BOTH int total(T... parts) {
  return (parts + ...); // in a pack
}

BOTH int objects(int n, int &&moved) {
  Square square(3);
  Shape *shape = &square;
  Labelled &labelled = square;
  Diamond diamond;
  Right *right = &diamond;
  Complex z = {1, 2}, w = {3, 4};
  Bits packed = bits(n);
  Tight small = tight(n);
  Either both = either(0x41424344);
  Node last = {2, nullptr}, head = {1, &last};
  Nested nested = {{{Nested::Inner::FANCY, 5}, {Nested::Inner::PLAIN, 6}}};
  std::array<int, 3> array = {7, 8, 9};
  std::pair<int, float> pair(1, 2.5f);
  auto [key, weight] = pair;
  int (*pointer)(int) = increment;
  __int128 vast = (__int128)1 << 100;
  const volatile int guarded = 5;
  static int calls = 3;
  const char *words[2] = {"one", "two"};
  char rows[2][4] = {"ab", "cde"};
  bool truths[3] = {true, false, true};
  signed char signs[2] = {-1, 1};
  Complex same[12] = {};
  outer::Real real = 1.0 / 3;
  int cells[3] = {1, 2, 3};
  int (&alias)[3] = cells;
  int *__restrict restricted = cells;
  auto scaled = [=](int by) { return n * by; };
  int sum = shape->doubled() + labelled.initial() + right->root + (z + w == 2 * z) + z(1) + Complex::unit().re;
  sum += outer::secret(1) + outer::larger(1, 2) + outer::larger(1.5, 2.5) + outer::answer + pointer(1) + total(1, 2L);
  sum += moreOf(packed) + pick(cells, 1) + isEven(n) + scaled(2) + array[1] + calls;
  return sum; // all is set
}

__global__ void compare(int *out) { out[threadIdx.x] = objects(7, 11); }

int main() {
  int *device;
  objects(7, 11);
  (void)hipMalloc(&device, 8);
  compare<<<1, 2>>>(device);
  return hipDeviceSynchronize();
}
