// The situations that measures.ts times. The first argument names one.
#include "timing.h"

#include <string>
#include <unistd.h>

__global__ void empty() {}

__global__ void doze(volatile int *wake) {
  while (!*wake) __builtin_amdgcn_s_sleep(100);
}

__global__ void churn(unsigned *out) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned value = index; // before the loop
  for (unsigned round = 0; round < 100; round++) {
    value = value * 1664525 + 1013904223;
    value ^= value >> 13;
    if (value == 1 && index == round)
      atomicAdd(out, round); // no work-item
  }
  if (value == 0) *out = index; // after the loop
}

__global__ void haystack(unsigned *values) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = 2 * index; // every work-item
}

__global__ void increment(unsigned *values) { values[blockIdx.x * blockDim.x + threadIdx.x]++; }

__global__ void smooth(const unsigned *from, unsigned *to) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  to[index] = from[index] + from[index ^ 256] + from[index ^ 64];
}

/** Each access depends on the one before. */
__global__ void countUp(volatile unsigned *word, int times) {
  for (int i = 0; i < times; i++) *word = *word + 1;
}

void copyWords(hipMemcpyKind kind, int times) {
  unsigned *onDevice, onHost = 0;
  HIP(hipMalloc(&onDevice, 2 * sizeof *onDevice));
  void *to = kind == hipMemcpyDeviceToHost ? &onHost : onDevice;
  void *from = kind == hipMemcpyHostToDevice ? &onHost : onDevice + 1;
  for (int batch = 0; batch < 50; batch++) {
    printTimeOf([&] {
      for (int i = 0; i < times; i++) HIP(hipMemcpy(to, from, sizeof onHost, kind));
    });
  }
}

void accessRegistered(int accesses) {
  alignas(4096) static unsigned page[1024];
  unsigned *onDevice;
  HIP(hipHostRegister(page, sizeof page, hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer((void **)&onDevice, page, 0));
  for (int i = 0; i < 50; i++) printTimeOf([&] { countUp<<<1, 1>>>(onDevice, accesses / 2); });
  if (page[0] != 50 * (accesses / 2)) exit(1);
}

void loadLaunchAndUnload(const char *path, unsigned *word) {
  hipModule_t module;
  hipFunction_t answer;
  void *arguments[] = {&word};
  HIP(hipModuleLoad(&module, path));
  HIP(hipModuleGetFunction(&answer, module, "answer"));
  HIP(hipModuleLaunchKernel(answer, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  HIP(hipDeviceSynchronize());
  HIP(hipModuleUnload(module));
}

/** Lets the benchmark look at this process, until it closes our input. */
void standStill() {
  printf("pid %d\n", getpid());
  getchar();
}

int main(int, char **argv) {
  const std::string probe = argv[1];
  setvbuf(stdout, nullptr, _IOLBF, 0);
  unsigned *word;
  HIP(hipMallocManaged(&word, sizeof *word));
  *word = 0;
  empty<<<1, 1>>>();
  HIP(hipDeviceSynchronize());

  if (probe == "launches") {
    for (int i = 0; i < 2000; i++) printTimeOf([] { empty<<<1, 1>>>(); });
  } else if (probe == "churn") {
    for (int i = 0; i < 12; i++) printTimeOf([&] { churn<<<atoi(argv[2]), 256>>>(word); });
  } else if (probe == "haystack") {
    unsigned *values;
    HIP(hipMalloc(&values, 4096 * 256 * sizeof *values));
    puts("launching");
    haystack<<<4096, 256>>>(values);
    HIP(hipDeviceSynchronize());
  } else if (probe == "touch") {
    size_t bytes = size_t(atoi(argv[2])) << 19;
    unsigned *from, *to;
    HIP(hipMalloc(&from, bytes));
    HIP(hipMalloc(&to, bytes));
    HIP(hipMemset(from, 1, bytes));
    smooth<<<bytes / 1024, 256>>>(from, to);
    increment<<<bytes / 1024, 256>>>(to);
    smooth<<<bytes / 1024, 256>>>(to, from);
    HIP(hipDeviceSynchronize());
  } else if (probe == "repeat") {
    for (int i = 0; i < atoi(argv[2]); i++) {
      empty<<<1, 1>>>();
      HIP(hipDeviceSynchronize());
    }
  } else if (probe == "modules") {
    for (int i = 0; i < atoi(argv[2]); i++) loadLaunchAndUnload(argv[3], word);
  } else if (probe == "copies") {
    copyWords(hipMemcpyKind(atoi(argv[2])), atoi(argv[3]));
  } else if (probe == "registered") {
    accessRegistered(atoi(argv[2]));
  } else if (probe == "doze") {
    doze<<<16, 256>>>((int *)word);
  }
  standStill();
  *word = 1;
  HIP(hipDeviceSynchronize());
}
