#include <hip/hip_runtime.h>
#include <optional>
#include <string_view>
#include <tuple>
#include <variant>

struct Angle { int degrees; };
struct Held { int count; Angle items[3]; };
struct Pointed { int count; int *items; };
struct Total { int *items; };
struct Broken { int kept; };
struct Uneven {
#ifdef __HIP_DEVICE_COMPILE__
  int before;
#endif
  int degrees;
};
struct Outer { Angle angle; std::optional<int> maybe; };

// These have the names and the layouts that HIP 7 gives them.
struct __hip_fp8_e4m3 { unsigned char __x; };
struct __hip_fp8_e5m2_fnuz { unsigned char __x; };
struct __hip_fp8x4_e5m2 { unsigned __x; };
struct __hip_fp6x2_e3m2 { unsigned short __x; };
struct __hip_fp4x4_e2m1 { unsigned short __x; };
struct __hipext_ocp_fp6x32_e2m3 { unsigned __x[6]; };
typedef signed char __amd_scale_t;

__host__ __device__ void show(Angle turn, int *global, int *shared, int i) {
  int own[2] = {i, 7};
  Outer outer{{90 + i}, i};
  Held held{2, {{10}, {20}, {30}}};
  Pointed inGlobal{2, global}, inShared{2, shared}, inOwn{2, own};
  Total ofGlobal{global}, ofOwn{own};
  Broken broken{5};
  Uneven uneven{};
  std::tuple<int, float> pair{i, 0.5f};
  std::variant<int, float> either{1.5f};
  std::string_view word("wave", 4);
  int matrix[2][3] = {{1, 200, 3}, {40, 5, 6}};
  __hip_fp8_e4m3 bytes[3] = {{0x7e}, {0x81}, {0x7f}};
  __hip_fp8_e5m2_fnuz fnuz[3] = {{0x7f}, {0x40}, {0x80}};
  __hip_fp8x4_e5m2 four{0x807dfc3e};
  __hip_fp6x2_e3m2 six{0x211f};
  __hip_fp4x4_e2m1 nibbles{0xf721};
  __hipext_ocp_fp6x32_e2m3 packed{{0x1f | 0x21 << 6 | 3u << 30, 2}};
  __amd_scale_t scale = -2;
  global[0] = 100; // all is set
  global[1] = 200; // one is changed
}

__global__ void kernel(int *global) {
  __shared__ int shared[2];
  shared[0] = 31, shared[1] = 32;
  show({45}, global, shared, threadIdx.x);
}

int main() {
  int *global, plain[2] = {1, 2};
  hipMalloc(&global, sizeof plain);
  hipMemcpy(global, plain, sizeof plain, hipMemcpyHostToDevice);
  kernel<<<1, 4>>>(global);
  hipDeviceSynchronize();
  show({45}, plain, plain, 0);
}
