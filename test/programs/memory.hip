// Allocations, copies and fills, in device, pinned and managed memory.
#include "check.h"

__global__ void triple(u32 *values, int count) {
  int i = globalIndex();
  if (i < count) values[i] = values[i] * 3 + i;
}

struct __attribute__((packed)) Unaligned {
  u8 tag;
  u32 word;
  i16 half;
  u64 wide;
};

BOTH void update(Unaligned &record) { record.wide += record.word * i64(record.half) + i8(record.tag); }

__global__ void updateAll(Unaligned *records) { update(records[threadIdx.x]); }

__global__ void rotate(uint4 *quads) {
  uint4 quad = quads[threadIdx.x];
  quads[threadIdx.x] = make_uint4(quad.y, quad.z, quad.w, quad.x);
}

const int COUNT = 1003;

std::vector<u8> someBytes(int count) { return tabulate<u8>(count, scramble); }

void copies() {
  // The runtime takes a different path for each of these sizes.
  for (int size : {1, 61, 4096, 70001, 2 << 20}) {
    auto expected = someBytes(size);
    Buffer<u8> from(expected), to(size + 5);
    HIP(hipMemcpy(to.data + 3, from.data, size, hipMemcpyDeviceToDevice));
    expected.insert(expected.begin(), 3, 0);
    expected.resize(size + 5);
    expectEqual("device to device", to.read(), expected);
  }
}

void fills() {
  auto expected = someBytes(5000);
  Buffer<u8> bytes(expected);
  HIP(hipMemset(bytes.data + 3, 0xa5, 1001));
  HIP(hipMemsetD16(bytes.data + 2002, 0x1234, 77));
  HIP(hipMemsetD32(bytes.data + 3000, 0x0badf00d, 300));
  std::fill_n(&expected[3], 1001, 0xa5);
  for (int i = 0; i < 2 * 77; i++) expected[2002 + i] = 0x1234 >> i % 2 * 8;
  for (int i = 0; i < 4 * 300; i++) expected[3000 + i] = 0x0badf00d >> i % 4 * 8;
  expectEqual("fills", bytes.read(), expected);
}

void pitched() {
  const int width = 100, height = 7;
  auto expected = someBytes(width * height);
  std::vector<u8> back(width * height);
  u8 *rows;
  size_t pitch;
  HIP(hipMallocPitch((void **)&rows, &pitch, width, height));
  HIP(hipMemcpy2D(rows, pitch, expected.data(), width, width, height, hipMemcpyHostToDevice));
  HIP(hipMemset2D(rows + pitch + 4, pitch, 9, 20, 3));
  HIP(hipMemcpy2D(back.data(), width, rows, pitch, width, height, hipMemcpyDeviceToHost));
  for (int row = 1; row < 4; row++) std::fill_n(&expected[row * width + 4], 20, 9);
  expectEqual("pitched", back, expected);
  HIP(hipFree(rows));
}

void tripleInPlace(const char *what, u32 *host, u32 *device) {
  for (int i = 0; i < COUNT; i++) host[i] = scramble(i);
  triple<<<8, 128>>>(device, COUNT);
  HIP(hipDeviceSynchronize());
  expectEqual(what, {host, host + COUNT}, tabulate<u32>(COUNT, [](int i) { return scramble(i) * 3 + i; }));
}

void hostVisible() {
  u32 *pinned, *managed, *alias;
  HIP(hipHostMalloc(&pinned, COUNT * 4, hipHostMallocMapped));
  HIP(hipHostGetDevicePointer((void **)&alias, pinned, 0));
  tripleInPlace("pinned", pinned, alias);
  HIP(hipHostFree(pinned));

  HIP(hipMallocManaged(&managed, COUNT * 4));
  tripleInPlace("managed", managed, managed);
  HIP(hipFree(managed));

  std::vector<u32> ordinary(COUNT);
  HIP(hipHostRegister(ordinary.data(), COUNT * 4, hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer((void **)&alias, ordinary.data(), 0));
  tripleInPlace("registered", ordinary.data(), alias);
  HIP(hipHostUnregister(ordinary.data()));
}

void accessWidths() {
  auto expected = someBytes(70 * sizeof(Unaligned));
  Buffer<u8> records(expected);
  updateAll<<<1, 70>>>((Unaligned *)records.data);
  for (int i = 0; i < 70; i++) update(((Unaligned *)expected.data())[i]);
  expectEqual("unaligned", records.read(), expected);

  Buffer<u32> quads(tabulate<u32>(280, scramble));
  rotate<<<1, 70>>>((uint4 *)quads.data);
  expectEqual("quads", quads.read(), tabulate<u32>(280, [](int i) { return scramble(i / 4 * 4 + (i + 1) % 4); }));
}

int main() {
  copies();
  fills();
  pitched();
  hostVisible();
  accessWidths();
  void *tooMuch;
  EXPECT(hipMalloc(&tooMuch, 1ull << 40) == hipErrorOutOfMemory);
  EXPECT(hipGetLastError() == hipErrorOutOfMemory);
  return finish("memory");
}
