// __device__ and __constant__ variables: their initial values, relocations, and copies by name.
#include "check.h"

struct Settings {
  u8 shift;
  double scale;
  i16 offsets[3];
};

__constant__ u32 weights[16];
__constant__ Settings settings;
__device__ u32 primes[5] = {2, 3, 5, 7, 11};
__device__ u32 *chosenPrime = &primes[3];
__device__ u32 untouched[300];
__device__ u32 results[100];

BOTH u32 combine(int i, const u32 *weights, const Settings &settings, u32 prime) {
  return (weights[i % 16] >> settings.shift) + u32(i * settings.scale) + settings.offsets[i % 3] + prime * weights[2];
}

__global__ void useSymbols() {
  int i = threadIdx.x;
  results[i] = combine(i, weights, settings, primes[i % 5] + *chosenPrime + untouched[3 * i]);
}

int main() {
  const auto hostWeights = tabulate<u32>(16, scramble);
  const Settings hostSettings = {3, 2.75, {-5, 0, 900}};
  const u32 hostPrimes[5] = {2, 13, 5, 7, 11};
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(weights), hostWeights.data(), sizeof weights));
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(settings), &hostSettings, sizeof settings));
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(primes), &hostPrimes[1], 4, 4));
  useSymbols<<<1, 100>>>();

  const auto expected =
      tabulate<u32>(100, [&](int i) { return combine(i, hostWeights.data(), hostSettings, hostPrimes[i % 5] + 7); });
  std::vector<u32> byName(100), byAddress(100);
  HIP(hipMemcpyFromSymbol(byName.data(), HIP_SYMBOL(results), sizeof results));
  expectEqual("by name", byName, expected);

  void *address;
  size_t size;
  HIP(hipGetSymbolAddress(&address, HIP_SYMBOL(results)));
  HIP(hipGetSymbolSize(&size, HIP_SYMBOL(results)));
  EXPECT(size == sizeof results);
  HIP(hipMemcpy(byAddress.data(), address, sizeof results, hipMemcpyDeviceToHost));
  expectEqual("by address", byAddress, expected);
  return finish("symbols");
}
