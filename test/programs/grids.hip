// Each work-item of a 3-D grid runs once and knows where it is, whatever part of its last wave is empty.
#include "check.h"

struct Arguments {
  u8 byte;
  double real;
  i16 halves[3];
};

BOTH u32 digest(dim3 v) { return v.x + 1031 * v.y + 1000003 * v.z; }

BOTH u32 flatten(dim3 at, dim3 size) { return (at.z * size.y + at.y) * size.x + at.x; }

BOTH void visit(u32 *cells, dim3 grid, dim3 block, dim3 group, dim3 item) {
  u32 index = flatten(group, grid) * block.x * block.y * block.z + flatten(item, block);
  cells[index] += scramble(scramble(scramble(digest(grid)) + digest(block)) + digest(group)) + digest(item);
}

__global__ void visitAll(u32 *cells) {
  visit(cells, dim3(gridDim.x, gridDim.y, gridDim.z), dim3(blockDim.x, blockDim.y, blockDim.z),
        dim3(blockIdx.x, blockIdx.y, blockIdx.z), dim3(threadIdx.x, threadIdx.y, threadIdx.z));
}

BOTH double total(i8 first, Arguments rest, bool flag, u64 wide, float last) {
  return first + rest.byte + rest.real + rest.halves[2] + flag + (wide >> 30) + last;
}

__global__ void receive(i8 first, Arguments rest, bool flag, u64 wide, float last, double *out) {
  *out = total(first, rest, flag, wide, last);
}

BOTH dim3 unflatten(u32 index, dim3 size) { return dim3(index % size.x, index / size.x % size.y, index / size.x / size.y); }

void launch(dim3 grid, dim3 block) {
  const u32 groups = grid.x * grid.y * grid.z, items = block.x * block.y * block.z;
  std::vector<u32> expected(groups * items + 64);
  Buffer<u32> cells(expected);
  visitAll<<<grid, block>>>(cells.data);
  for (u32 i = 0; i < groups * items; i++)
    visit(expected.data(), grid, block, unflatten(i / items, grid), unflatten(i % items, block));
  expectEqual("grid", cells.read(), expected);
}

__global__ void locate(u32 *unit) { *unit = __smid(); }

int main() {
  launch(1, 1);
  launch(3, 65);
  launch(dim3(2, 3), dim3(33, 3));
  launch(dim3(3, 2, 4), dim3(5, 3, 7));
  launch(dim3(1, 1, 2), dim3(1, 1, 63));
  launch(dim3(1, 2), dim3(2, 512));
  launch(dim3(2), dim3(8, 8, 16));
  // More work-groups than the device has wave slots.
  launch(dim3(50, 40, 3), 2);

  const Arguments rest = {200, 0.125, {1, 2, -300}};
  Buffer<double> out(1);
  receive<<<1, 1>>>(-7, rest, true, 0x123456789abcull, 2.5f, out.data);
  EXPECT(out.read()[0] == total(-7, rest, true, 0x123456789abcull, 2.5f));

  Buffer<u32> unit(std::vector<u32>{~0u});
  locate<<<1, 1>>>(unit.data);
  EXPECT(unit.read()[0] < 64);
  return finish("grids");
}
