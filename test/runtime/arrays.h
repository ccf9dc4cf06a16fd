// Cases of services.hip for HIP's arrays.
#pragma once
#include "check.h"

enum class Place { array, device, pinned, pageable };

// Elements in one of the places that hipMemcpy3D can reach.
template <class T> struct Volume {
  static constexpr size_t WIDTH = 21, HEIGHT = 6, DEPTH = 4, COUNT = WIDTH * HEIGHT * DEPTH;
  Place place;
  hipArray_t array = nullptr;
  hipPitchedPtr memory = {};

  Volume(Place place, unsigned flags = 0) : place(place) {
    hipChannelFormatDesc format = hipCreateChannelDesc<T>();
    if (place != Place::array) memory = make_hipPitchedPtr(nullptr, WIDTH * sizeof(T), WIDTH * sizeof(T), HEIGHT);
    if (place == Place::array) HIP(hipMalloc3DArray(&array, &format, make_hipExtent(WIDTH, HEIGHT, DEPTH), flags));
    if (place == Place::device) HIP(hipMalloc3D(&memory, make_hipExtent(WIDTH * sizeof(T), HEIGHT, DEPTH)));
    if (place == Place::pinned) HIP(hipHostMalloc(&memory.ptr, COUNT * sizeof(T)));
    if (place == Place::pageable) memory.ptr = malloc(COUNT * sizeof(T));
  }

  ~Volume() {
    if (place == Place::array) HIP(hipFreeArray(array));
    if (place == Place::device) HIP(hipFree(memory.ptr));
    if (place == Place::pinned) HIP(hipHostFree(memory.ptr));
    if (place == Place::pageable) free(memory.ptr);
  }

  u8 *bytes() { return (u8 *)memory.ptr; }
  bool isOnHost() const { return place == Place::pinned || place == Place::pageable; }

  // HIP counts in elements where an array is concerned, and elsewhere in bytes.
  void take(const Volume &from, hipPos source = {}, hipPos target = {}, hipExtent extent = {WIDTH, HEIGHT, DEPTH},
            hipStream_t stream = nullptr) {
    if (!from.array) source.x *= sizeof(T);
    if (!array) target.x *= sizeof(T);
    if (!array && !from.array) extent.width *= sizeof(T);
    const hipMemcpyKind kinds[2][2] = {{hipMemcpyDeviceToDevice, hipMemcpyDeviceToHost}, {hipMemcpyHostToDevice, hipMemcpyHostToHost}};
    hipMemcpy3DParms copy = {from.array, source, from.memory, array, target, memory, extent, kinds[from.isOnHost()][isOnHost()]};
    HIP(stream ? hipMemcpy3DAsync(&copy, stream) : hipMemcpy3D(&copy));
    if (stream) HIP(hipStreamSynchronize(stream));
  }
};

// Copies a box between two volumes, and compares the whole target with the same copy made by a loop.
template <class T> void copyBox(Place source, Place target, hipStream_t stream, unsigned flags = 0) {
  using V = Volume<T>;
  V first(Place::pageable), second(Place::pageable), result(Place::pageable), from(source, flags), to(target, flags);
  for (size_t i = 0; i < V::COUNT * sizeof(T); i++) first.bytes()[i] = scramble(i), second.bytes()[i] = scramble(~i);
  from.take(first);
  to.take(second);
  to.take(from, {3, 1, 2}, {5, 2, 1}, {13, 3, 2}, stream);
  result.take(to);
  auto at = [](size_t x, size_t y, size_t z) { return ((z * V::HEIGHT + y) * V::WIDTH + x) * sizeof(T); };
  for (int z = 0; z < 2; z++) {
    for (int y = 0; y < 3; y++) memcpy(second.bytes() + at(5, 2 + y, 1 + z), first.bytes() + at(3, 1 + y, 2 + z), 13 * sizeof(T));
  }
  bool isSame = memcmp(result.bytes(), second.bytes(), V::COUNT * sizeof(T)) == 0;
  if (!isSame) printf("from place %d to %d, with elements of %zu bytes:\n", int(source), int(target), sizeof(T));
  EXPECT(isSame);
}

template <class T> void copyBoxes(hipStream_t stream) {
  int release;
  HIP(hipRuntimeGetVersion(&release));
  for (Place other : {Place::array, Place::device, Place::pinned, Place::pageable}) {
    // HIP 5.2 does not tell its kernels the pitch of device or pinned memory.
    if (release < 60000000 && (other == Place::device || other == Place::pinned)) continue;
    copyBox<T>(Place::array, other, stream);
    copyBox<T>(other, Place::array, stream);
  }
}

inline void flatArrays(hipStream_t stream) {
  const int width = 40, height = 5, row = width * sizeof(int);
  std::vector<int> in = tabulate<int>(width * height, scramble), out(in.size());
  hipChannelFormatDesc format = hipCreateChannelDesc<int>();
  hipArray_t plane, line;
  HIP(hipMallocArray(&plane, &format, width, height));
  HIP(hipMemcpy2DToArray(plane, 0, 0, in.data(), row, row, height, hipMemcpyHostToDevice));
  HIP(hipMemcpy2DToArrayAsync(plane, 8, 3, in.data(), row, 12, 2, hipMemcpyHostToDevice, stream));
  HIP(hipMemcpy2DFromArrayAsync(out.data(), row, plane, 0, 0, row, height, hipMemcpyDeviceToHost, stream));
  HIP(hipStreamSynchronize(stream));
  std::vector<int> wanted = in;
  for (int i = 0; i < 6; i++) wanted[(3 + i / 3) * width + 2 + i % 3] = in[i / 3 * width + i % 3];
  expectEqual("2-D array", out, wanted);

  Buffer<int> packed(in);
  HIP(hipMemcpy2DToArray(plane, 4, 1, packed.data, 8, 8, 2, hipMemcpyDeviceToDevice));
  HIP(hipMemcpy2DFromArray(packed.data, row, plane, 0, 0, row, height, hipMemcpyDeviceToDevice));
  for (int i = 0; i < 4; i++) wanted[(1 + i / 2) * width + 1 + i % 2] = in[i];
  expectEqual("2-D array and device memory", packed.read(), wanted);

  HIP_ARRAY_DESCRIPTOR shape = {width, 0, HIP_AD_FORMAT_SIGNED_INT32, 1};
  HIP(hipArrayCreate(&line, &shape));
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
  HIP(hipMemcpyToArray(line, 0, 0, in.data(), row, hipMemcpyHostToDevice));
  HIP(hipMemcpy2DFromArray(out.data(), row, line, 4, 0, row - 4, 1, hipMemcpyDeviceToHost));
  expectEqual<int>("1-D array", {&out[0], &out[width - 1]}, {&in[1], &in[width]});
  HIP(hipFreeArray(line));
  HIP(hipFreeArray(plane));
}

inline void arrays() {
  hipStream_t stream;
  HIP(hipStreamCreate(&stream));
  flatArrays(stream);
  copyBoxes<u8>(nullptr);
  copyBoxes<short>(stream);
  copyBoxes<float>(nullptr);
  copyBoxes<float4>(stream);
  copyBox<uchar4>(Place::array, Place::array, nullptr, hipArrayLayered);
  HIP(hipStreamDestroy(stream));
}

__global__ void sample(hipTextureObject_t texture, float *out) {
// Not every chip has the instruction.
#if defined(__gfx906__) || defined(__gfx1100__)
  *out = tex2D<float>(texture, 1, 1);
#endif
}

inline void sampling() {
  hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipResourceDesc resource = {hipResourceTypeArray};
  HIP(hipMallocArray(&resource.res.array.array, &format, 4, 4));
  hipTextureDesc modes = {};
  hipTextureObject_t texture;
  HIP(hipCreateTextureObject(&texture, &resource, &modes, nullptr));
  Buffer<float> out(1);
  sample<<<1, 1>>>(texture, out.data);
  HIP(hipDeviceSynchronize());
}
