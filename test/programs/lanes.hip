// Shuffles and ballots, against a model of a wave on the CPU.
#include "check.h"

const int THREADS = 192;

/** `onCpu` gets the lane and the values of its whole wave. */
template <class Device, class Cpu> void agreeByLane(const char *what, int size, Device onDevice, Cpu onCpu) {
  Buffer<u64> out(THREADS);
  tabulateKernel<<<1, THREADS>>>(out.data, THREADS, onDevice);
  const auto values = tabulate<u32>(THREADS, scramble);
  expectEqual(what, out.read(), tabulate<u64>(THREADS, [&](int i) { return onCpu(i % size, &values[i - i % size]); }));
}

#define LANES(onDevice, onCpu)                                                                                         \
  agreeByLane(                                                                                                         \
      #onDevice, size,                                                                                                 \
      [] __device__(int i) -> u64 {                                                                                    \
        u32 own = scramble(i);                                                                                         \
        return onDevice;                                                                                               \
      },                                                                                                               \
      [=](int lane, const u32 *wave) -> u64 { return onCpu; })

__device__ u32 butterflySum(u32 value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_xor(value, distance);
  return value;
}

u32 sumOf(const u32 *wave, int size) { return size ? wave[size - 1] + sumOf(wave, size - 1) : 0; }

u64 lanesWith(u32 bits, const u32 *wave, int size) {
  u64 mask = 0;
  for (int lane = 0; lane < size; lane++) mask |= u64((wave[lane] & bits) == bits) << lane;
  return mask;
}

__global__ void reportWaveSize(int *size) { *size = warpSize; }

int main() {
  Buffer<int> reported(1);
  reportWaveSize<<<1, 1>>>(reported.data);
  const int size = reported.read()[0];
  // In wave64 mode, RDNA permutes within each half of the wave, so no shuffle here reaches farther than 32 lanes.
  LANES(__lane_id(), lane);
  LANES(__shfl(own, 5, 32), wave[lane / 32 * 32 + 5]);
  LANES(__shfl(own, own % 32, 32), wave[lane / 32 * 32 + wave[lane] % 32]);
  LANES(__shfl_up(own, 3, 16), wave[lane % 16 < 3 ? lane : lane - 3]);
  LANES(__shfl_down(own, 7, 32), wave[lane % 32 + 7 < 32 ? lane + 7 : lane]);
  LANES(__shfl_xor(own * 0x100000001ull, 9), wave[lane ^ 9] * 0x100000001ull);
  LANES(u32(__builtin_amdgcn_readfirstlane(own)), wave[0]);
  LANES(u32(__builtin_amdgcn_readlane(own, warpSize - 1)), wave[size - 1]);
  LANES(__ballot(own & 1), lanesWith(1, wave, size));
  LANES(own & 2 ? __ballot(own & 1) : 0, wave[lane] & 2 ? lanesWith(3, wave, size) : 0);
  LANES(__any((own & 63) == 63), lanesWith(63, wave, size) != 0);
  LANES(__all((own & 63) != 63), lanesWith(63, wave, size) == 0);

  hipDeviceProp_t properties;
  HIP(hipGetDeviceProperties(&properties, 0));
  if (properties.warpSize == size) LANES(butterflySum(own), sumOf(wave, size));
  return finish("lanes");
}
