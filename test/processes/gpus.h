// The modes of family.hip that need two GPUs.
#include <hip/hip_cooperative_groups.h>

__device__ int visits;

__global__ void add(int *to, int amount) {
  visits += amount;
  *to += amount;
}

// Each GPU reads what the other wrote before the barrier.
__global__ void swap_ranks(int *ranks) {
  auto all = cooperative_groups::this_multi_grid();
  int rank = all.grid_rank();
  ranks[rank] = 10 + rank;
  all.sync();
  ranks[2 + rank] = ranks[1 - rank];
}

inline int fetch(const int *from) {
  int value;
  hipMemcpy(&value, from, sizeof value, hipMemcpyDeviceToHost);
  return value;
}

inline void peers() {
  int count, can, *cells[2], seen[2];
  hipGetDeviceCount(&count);
  hipDeviceCanAccessPeer(&can, 0, 1);
  for (int gpu = 0; gpu < 2; gpu++) {
    hipSetDevice(gpu);
    if (hipDeviceEnablePeerAccess(1 - gpu, 0) != hipSuccess) can = 0;
    hipMalloc(&cells[gpu], 4096);
    hipMemset(cells[gpu], 0, 4096);
  }
  // Each GPU adds to the other's memory.
  for (int gpu = 0; gpu < 2; gpu++) {
    hipSetDevice(gpu);
    add<<<1, 1>>>(cells[1 - gpu], 5 + gpu);
    hipMemcpyFromSymbol(&seen[gpu], HIP_SYMBOL(visits), sizeof(int));
  }
  hipMemcpyPeer(cells[0] + 1, 0, cells[1], 1, sizeof(int));
  hipMemcpyPeerAsync(cells[1] + 1, 1, cells[0], 0, sizeof(int));
  hipMemcpy2D(cells[1] + 64, 256, cells[0], 4, 4, 2, hipMemcpyDeviceToDevice);
  hipDeviceSynchronize();
  hipPointerAttribute_t owner;
  hipPointerGetAttributes(&owner, cells[1]);
  printf("%d GPUs, peers %d, owner %d, visits %d %d, ", count, can, owner.device, seen[0], seen[1]);
  printf("copies %d %d %d\n", fetch(cells[0] + 1), fetch(cells[1] + 1), fetch(cells[1] + 128));
}

inline void grids() {
  int *ranks;
  hipHostMalloc(&ranks, 4 * sizeof(int));
  void *arguments[] = {&ranks};
  hipLaunchParams launches[2];
  for (int gpu = 0; gpu < 2; gpu++) {
    hipSetDevice(gpu);
    launches[gpu] = {(void *)swap_ranks, dim3(1), dim3(1), arguments, 0, nullptr};
    hipStreamCreate(&launches[gpu].stream);
  }
  int status = hipLaunchCooperativeKernelMultiDevice(launches, 2, 0);
  for (auto &launch : launches) hipStreamSynchronize(launch.stream);
  printf("status %d, swapped %d %d\n", status, ranks[2], ranks[3]);
}
