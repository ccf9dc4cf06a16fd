// Times the named kernels of everyday.h, by turns on the device and on this thread, and compares their results. For
// each it prints its name and the best milliseconds of both.
#include "everyday.h"
#include "timing.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

const int LAUNCHES = 20, BLOCK = 256;

template <class K> __global__ void onDevice(const typename K::In *__restrict in, typename K::Out *__restrict out) {
  K::run(blockIdx.x * BLOCK + threadIdx.x, in, out);
}

template <class K>
__attribute__((noinline)) void onCpu(const typename K::In *__restrict in, typename K::Out *__restrict out) {
  for (unsigned i = 0; i < K::items; i += K::together) K::run(i, in, out);
}

template <class K> bool agree(typename K::Out found, typename K::Out expected) {
  if (K::tolerance == 0) return found == expected;
  return fabs(double(found) - double(expected)) <= K::tolerance * fmax(1, fabs(double(expected)));
}

template <class K> void compare(const char *name) {
  std::vector<typename K::In> inputs(K::inputs);
  std::vector<typename K::Out> expected(K::items), found(K::items);
  std::mt19937 bits;
  for (int at = 0; at < K::inputs; at++) inputs[at] = K::random(bits(), at);
  typename K::In *in;
  typename K::Out *out;
  HIP(hipMalloc(&in, K::inputs * sizeof *in));
  HIP(hipMalloc(&out, K::items * sizeof *out));
  HIP(hipMemcpy(in, inputs.data(), K::inputs * sizeof *in, hipMemcpyHostToDevice));

  double device = INFINITY, cpu = INFINITY;
  for (int launch = 0; launch < LAUNCHES; launch++) {
    device = fmin(device, timeOf([&] { onDevice<K><<<K::items / BLOCK, BLOCK>>>(in, out); }));
    cpu = fmin(cpu, timeOf([&] { onCpu<K>(inputs.data(), expected.data()); }));
  }

  HIP(hipMemcpy(found.data(), out, K::items * sizeof *out, hipMemcpyDeviceToHost));
  const size_t wrong = std::mismatch(found.begin(), found.end(), expected.begin(), agree<K>).first - found.begin();
  if (wrong < found.size()) {
    fprintf(stderr, "%s[%zu] is %.17g, not %.17g\n", name, wrong, double(found[wrong]), double(expected[wrong]));
    exit(1);
  }
  printf("%s %f %f\n", name, device, cpu);
  HIP(hipFree(in));
  HIP(hipFree(out));
}

int main(int argc, char **argv) {
#define COMPARE_IF_NAMED(kernel) if (strcmp(argv[at], #kernel) == 0) compare<kernel>(#kernel);
  for (int at = 1; at < argc; at++) { EVERY_KERNEL(COMPARE_IF_NAMED) }
}
