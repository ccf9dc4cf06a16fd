// `sample` runs on the host and on the device, so that gdb's answers on one side can be held against ours on the other.
#include <hip/hip_runtime.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <stdint.h>
#include <stdio.h>

#define BOTH __host__ __device__

enum Flags { READ = 1, WRITE = 2, EXECUTE = 4 };
enum Colour { RED, GREEN = 3, BLUE };
enum class Mode : short { Off, On = 5 };
typedef int *IntPointer;
typedef float Vector4 __attribute__((ext_vector_type(4)));
typedef char Bytes4 __attribute__((ext_vector_type(4)));

namespace geo {
enum Axis { X, Y };
struct Point {
  int x;
  float y;
};
template <typename T, int N> struct Box {
  T items[N];
};
} // namespace geo

struct Empty {};
struct Named {
  char name[6];
};
struct Counted {
  long count;
};
struct Packet {
  char tag;
  unsigned kind : 3;
  int delta : 5;
  geo::Point at;
  union {
    int bits;
    float number;
  };
  struct {
    short low, high;
  } range;
  Packet *next;
};

class Widget : public Named, public Counted {
public:
  static const int limit = 9;
  int scale;
  BOTH int scaled(int by) const {
    return scale * by + secret; // in a method
  }
  BOTH int operator[](int index) const { return scale + index; }
  BOTH void hide(int value) { secret = value; }

private:
  int secret;
};

BOTH int twice(int value) { return 2 * value; }
BOTH double twice(double value) { return 2.5 * value; }
BOTH geo::Point shifted(geo::Point point, const int &by) { return {point.x + by, point.y + by}; }
BOTH void bump(int *counter) { ++*counter; }
BOTH int length(const char *text) {
  int count = 0;
  while (text[count]) count++;
  return count;
}

BOTH int sample(int seed, geo::Point origin, const int &alias) {
  char letter = 'A';
  uint8_t byte = 200;
  short small = -2;
  unsigned natural = 4000000000u;
  long long wide = -(1ll << 60) + 1;
  unsigned long huge = ~0ul;
  bool truth = true;
  float third = 1.0f / 3;
  double tiny = 1e-300;
  Flags flags = Flags(READ | EXECUTE);
  Colour colour = BLUE;
  Mode mode = Mode::On;
  geo::Axis axis = geo::Y;
  char text[24] = "tab\t\"q\" \x01\xff";
  int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  int runs[30] = {7, 7, 7};
  int ramp[210];
  for (int i = 0; i < 210; i++) ramp[i] = i;
  Empty empty;
  Packet packet = {'p', 5, -3, {1, 2.5f}, {0x3f800000}, {-1, 1}, nullptr};
  packet.next = &packet;
  geo::Box<geo::Point, 2> box = {{{1, 1.5f}, {2, 2.5f}}};
  Widget widget = {};
  widget.name[0] = 'w', widget.count = 12, widget.scale = 3, widget.hide(1);
  Widget &same = widget;
  Counted *counted = &widget;
  IntPointer cursor = &grid[1][0];
  const char *greeting = "hello";
  Vector4 vector = {1, 2, 3, 4};
  Bytes4 bytes = {65, 66, 1, 2};
  auto add = [seed, &small](int more) {
    return seed + small + more; // in a lambda
  };
  int total = widget.scaled(2) + widget[1] + add(1) + twice(1) + twice(1.0) + shifted(origin, 1).x + length(greeting);
  bump(&total);
  return total + Widget::limit; // all is set
}

__global__ void compare(int *out) { out[threadIdx.x] = sample(7, {3, 4.5f}, 11); }

__device__ int table[4] = {10, 20, 30, 40};
__device__ int *borrowed;
__device__ unsigned char global_bytes[8];
__device__ int big[100000];
static __device__ int hidden = 1;
int host_only = 77;

__device__ int shadowing(int blockIdx) {
  return blockIdx + threadIdx.x; // shadowed
}

__global__ void lanes(int *out) {
  __shared__ int tile[64];
  __shared__ unsigned char shared_bytes[8];
  int item = threadIdx.x + 8 * (threadIdx.y + 4 * threadIdx.z);
  int own = 100 + item;
  long pair = 0;
  unsigned char private_bytes[8] = {};
  int *generic_private = &own;
  int *generic_local = &tile[item];
  float4 quad = make_float4(1, 2, 3, item);
  int3 triple = make_int3(4, 5, 6);
  __half half = __float2half(1.5f);
  __half2 halves = __floats2half2_rn(0.1f, -2);
  hip_bfloat16 brain(3.14159f);
  float ratio = (item - 5.0f) / (item - 5);
  tile[item] = item * item;
  shared_bytes[item % 8] = 0;
  borrowed = &own;
  big[item] = hidden++ * 0 + global_bytes[0];
  __syncthreads();
  int shadow = shadowing(42); // lanes are set
  if (item % 2) {
    own += 1000; // odd lanes
  }
  if (blockIdx.x + blockIdx.y + blockIdx.z == 0) out[item] = own + pair + tile[63] + table[0];
}

int main() {
  int expected = sample(7, {3, 4.5f}, 11);
  int *device, results[64];
  (void)hipMalloc(&device, sizeof results);
  compare<<<1, 2>>>(device);
  (void)hipMemcpy(results, device, sizeof results, hipMemcpyDeviceToHost);
  printf("sample agrees: %d\n", results[1] == expected);
  lanes<<<dim3(3, 2, 4), dim3(8, 4, 2)>>>(device);
  (void)hipMemcpy(results, device, sizeof results, hipMemcpyDeviceToHost);
  printf("out: %d %d %d\n", results[0], results[1], results[11]); // results are back
  return 0;
}
