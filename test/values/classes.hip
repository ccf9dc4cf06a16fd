// Classes that convert themselves, classes that only the host constructs, and pointers to members.
#include <hip/hip_runtime.h>

struct Fixed {
  short raw;
  __device__ Fixed(float value) : raw(value * 256) {}
  __device__ operator float() const { return raw / 256.f; }
};
struct Signed : Fixed {
  using Fixed::Fixed;
};
struct Handle {
  int index;
  __device__ explicit operator bool() const { return index >= 0; }
};
struct Both {
  int whole;
  __device__ operator int() const { return whole; }
  __device__ operator float() const { return whole + 0.5f; }
};
struct Inlined {
  int tenths;
  __device__ __forceinline__ operator float() const { return tenths / 10.f; }
};
struct Clamped {
  int value;
  __device__ Clamped &operator=(int wanted) {
    value = wanted < 9 ? wanted : 9;
    return *this;
  }
};
struct Pair {
  int size;
  float weight;
  __device__ int twice() { return 2 * size; }
};
struct Pointer {
  int size;
  Pair *pair;
  __device__ Pair *operator->() const { return pair; }
};
struct Root { int id; };
struct Left : Root {};
struct Right : Root {};
struct Diamond : Left, Right {};
struct Opaque;
struct Stride {
  int at;
  __device__ int operator++() { return at += 2; }
  __device__ int operator++(int) { return (at += 2) - 2; }
};
__device__ int operator*(int2 a, int2 b) { return a.x * b.x + a.y * b.y; }
__device__ __forceinline__ int operator*(int3 a, int3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Debian's HIP is older than its 8-bit floats, which have these names and this member.
struct __hip_fp8_e4m3_fnuz { unsigned char __x; };
struct __hip_fp8_e5m2_fnuz { unsigned char __x; };
struct __hip_fp8_e4m3 { unsigned char __x; };
struct __hip_fp8_e5m2 { unsigned char __x; };

// As Kokkos' and RAJA's views are, these are described only where they are constructed.
struct Shape {
  static constexpr int rank = 2; int rows, columns;
  Shape(int rows, int columns) : rows(rows), columns(columns) {}
};
template <class T> struct View {
  T *data;
  Shape shape;
  View(int rows, int columns) : shape(rows, columns) { (void)hipMalloc(&data, sizeof(T) * rows * columns); }
  __device__ T &operator()(int row, int column) const { return data[row * shape.columns + column]; }
};
struct Views { View<double> all[2]; };

__device__ float halved(float value) { return value / 2; }
__device__ int rawOf(const Fixed &value) { return value.raw; }

__global__ void classes(Views views, Opaque *opaque) {
  const View<double> *view = views.all;
  view[1](1, 2) = 7.5;
  Fixed fixed(1.5f);
  Signed derived(-2.25f);
  Handle first{0}, none{-1};
  Both both{3};
  Inlined inlined{25};
  Clamped clamped;
  clamped = 1;
  Pair pair{4, 0.5f};
  Pointer pointer{1, &pair};
  Diamond diamond{{{1}}, {{2}}};
  float2 zero{0.f, 1.f}, negated{-0.f, 1.f};
  __hip_fp8_e4m3_fnuz fnuz4[] = {{0x7f}, {0x81}, {0x80}};
  __hip_fp8_e5m2_fnuz fnuz5[] = {{0x7f}, {0x81}, {0x80}};
  __hip_fp8_e4m3 ocp4[] = {{0x7e}, {0x81}, {0x7f}};
  __hip_fp8_e5m2 ocp5[] = {{0x7b}, {0x81}, {0x7c}};
  int Pair::*size = &Pair::size, Pair::*nothing = nullptr;
  float Pair::*weight = &Pair::weight;
  int (Pair::*method)() = &Pair::twice;
  float sum = halved(fixed) + rawOf(2.f) + (first ? (int)both : (float)both) + inlined + pointer->twice();
  Right *right = &diamond;
  Diamond *whole = &diamond;
  Stride stride{0};
  int2 two{2, 3};
  int3 three{1, 2, 3};
  sum += ++stride, sum += stride++, sum += two * two + three * three;
  view[0](0, 0) = sum; // all is set
}

int main() {
  classes<<<1, 1>>>({{{2, 3}, {4, 5}}}, (Opaque *)64);
  return hipDeviceSynchronize();
}
