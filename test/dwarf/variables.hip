// Variables of every kind, with values that follow from the work-item's index.
#include <hip/hip_runtime.h>

namespace geometry {
enum class Shape { circle, square = 4 };
enum Axis { across = -1, down };
struct Point {
  int x;
  float y;
  static constexpr int dimensions = 2;
  __device__ int sum(int extra) const {
    int total = x + (int)y + extra;
    return total; // in sum
  }
};
__device__ int origin = 17;
template <typename T> __device__ __attribute__((noinline)) T twice(T value) {
  T doubled = value + value;
  return doubled; // in twice
}
} // namespace geometry

struct Flags {
  unsigned ready : 1;
  int level : 5;
};
struct Tagged : geometry::Point {
  char tag;
};
typedef unsigned long Count;

__device__ int table[4] = {10, 20, 30, 40};
__constant__ float ratio = 0.5f;
static __device__ Count launches = 3;

__device__ __attribute__((noinline)) int factorial(int n) {
  if (n <= 1)
    return 1; // in factorial
  int rest = factorial(n - 1);
  return n * rest;
}

__device__ __forceinline__ int square(int side) {
  int area = side * side;
  return area; // in square
}

__device__ __attribute__((noinline)) int staged(int id) {
  __shared__ short stage[64];
  stage[id] = 500 + id;
  __syncthreads();
  return stage[63 - id]; // in staged
}

__global__ void showcase(int *out, int base, geometry::Point start) {
  __shared__ char mark;
  __shared__ int tile[64];
  __shared__ double weights[3];
  __shared__ int mirror[64];
  extern __shared__ float spill[];
  int id = threadIdx.x;
  tile[id] = 100 + id;
  mirror[id] = 200 + id;
  spill[id] = 300 + id;
  if (id < 3)
    weights[id] = id + 0.5;
  mark = 'm';
  __syncthreads();
  Flags flags = {1, -3};
  Tagged tagged;
  tagged.x = id;
  tagged.y = 2;
  tagged.tag = 't';
  geometry::Shape shape = geometry::Shape::square;
  geometry::Axis axis = geometry::across;
  int grid[2][3] = {{1, 2, 3}, {4, 5, id}};
  auto shifted = [base, &id](int by) {
    return base + id + by; // in lambda
  };
  int result = square(id);
  {
    int id = 7;
    result += id; // in block
  }
  if (id % 2 == 0) {
    result += geometry::twice(id); // even lanes
  } else {
    result += geometry::twice(1.5f); // odd lanes
  }
  result += factorial(id % 4 + 1) + tagged.sum(1) + shifted(5);
  result += staged(id);
  result += tile[63 - id] + mirror[63 - id] + spill[63 - id] + weights[id % 3] + mark;
  result += table[id % 4] + ratio + launches++ + geometry::origin + start.x + start.dimensions;
  out[id] = result + flags.level + (int)shape + axis + grid[id % 2][id % 3]; // at end
}

int main() {
  int *out;
  if (hipMalloc(&out, 64 * sizeof(int)) != hipSuccess)
    return 1;
  showcase<<<1, 64, 64 * sizeof(float)>>>(out, 1000, geometry::Point{8, 9}); // on host
  return hipDeviceSynchronize() != hipSuccess;
}
