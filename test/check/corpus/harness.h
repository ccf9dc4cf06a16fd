// What the cases share. A case with a bug is a template, whose other instance is its fixed twin.
#pragma once
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define NOINLINE __attribute__((noinline))
#define KERNEL template <bool bug> __global__ void

struct Case {
  const char *name;
  void (*planted)(), (*fixed)();
  // A deadlock ends the program, so it runs only when it is named.
  bool hangs;
};

static std::vector<Case> cases;

#define REGISTER(name, ...) static int name##_registered = (cases.push_back({#name, __VA_ARGS__}), 0)
#define TWINS(name, hangs)                            \
  template <bool bug> void name##_case();             \
  REGISTER(name, name##_case<true>, name##_case<false>, hangs); \
  template <bool bug> void name##_case()
#define BUG(name) TWINS(name, false)
#define HANG(name) TWINS(name, true)
#define CORRECT(name)                          \
  void name##_case();                          \
  REGISTER(name, nullptr, name##_case, false); \
  void name##_case()

#define HIP(call) require((call) == hipSuccess, #call, __FILE__, __LINE__)
#define EXPECT(condition) require(condition, #condition, __FILE__, __LINE__)
inline void require(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  printf("%s:%d: %s failed\n", file, line, what);
  exit(3);
}

enum Start { unset, zeros, counting };

// Device memory that is freed once the device is done with it.
template <class T = int> struct Buffer {
  T *data;
  int count;

  Buffer(int count, Start start = zeros) : count(count) {
    HIP(hipMalloc(&data, count * sizeof(T)));
    std::vector<T> values(count);
    if constexpr (std::is_arithmetic_v<T>) {
      for (int i = 0; start == counting && i < count; i++) values[i] = i;
    }
    if (start != unset) HIP(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() {
    HIP(hipDeviceSynchronize());
    HIP(hipFree(data));
  }
  operator T *() const { return data; }
  T at(int index) const {
    T value;
    HIP(hipDeviceSynchronize());
    HIP(hipMemcpy(&value, data + index, sizeof value, hipMemcpyDeviceToHost));
    return value;
  }
};

struct Stream {
  hipStream_t handle;
  Stream() { HIP(hipStreamCreateWithFlags(&handle, hipStreamNonBlocking)); }
  ~Stream() {
    HIP(hipStreamSynchronize(handle));
    HIP(hipStreamDestroy(handle));
  }
  operator hipStream_t() const { return handle; }
};

#define TID ((int)__builtin_amdgcn_workitem_id_x())
#define BID ((int)__builtin_amdgcn_workgroup_id_x())
#define GID ((int)(blockIdx.x * blockDim.x + threadIdx.x))
