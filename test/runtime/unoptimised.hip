// What HIP 6 itself gets wrong for kernels that are built at -O0. The arguments name the cases to run.
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#include "check.h"

// The headers of HIP 5.2 have neither.
extern "C" hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
const hipLimit_t STACK_SIZE = hipLimit_t(0);

__global__ void meet(int *arrived, int *seen) {
  atomicAdd(arrived, 1);
  cooperative_groups::this_grid().sync();
  seen[globalIndex()] = *arrived;
}

// The first launch is the one that sets up the heap. Those that are queued behind it take more of HIP's arguments.
void cooperative(int groups, int size) {
  const int launches = 3, items = groups * size;
  Buffer<int> arrived(launches), seen(launches * items);
  for (int launch = 0; launch < launches; launch++) {
    int *counter = arrived.data + launch, *out = seen.data + launch * items;
    void *args[] = {&counter, &out};
    HIP(hipLaunchCooperativeKernel((void *)meet, dim3(groups), dim3(size), args, 0, nullptr));
  }
  expectEqual("arrivals", seen.read(), std::vector<int>(seen.count, items));
}

__device__ int descend(int levels) {
  volatile int frame[250];
  frame[249] = levels;
  return levels == 0 ? 0 : descend(levels - 1) + frame[249];
}

__global__ void recurse(int *values, int levels) { values[globalIndex()] = descend(levels); }

// A level takes a little over 1,000 bytes.
void stack(size_t limit, int levels) {
  HIP(hipDeviceSetLimit(STACK_SIZE, limit));
  Buffer<int> values(128);
  recurse<<<2, 64>>>(values.data, levels);
  expectEqual("sums", values.read(), std::vector<int>(128, levels * (levels + 1) / 2));
}

int main(int argc, char **argv) {
  int status = 0;
  for (int i = 1; i + 2 < argc; i += 3) {
    if (!strcmp(argv[i], "cooperative")) cooperative(atoi(argv[i + 1]), atoi(argv[i + 2]));
    else stack(atoi(argv[i + 1]), atoi(argv[i + 2]));
    status |= finish(argv[i]);
  }
  return status;
}
