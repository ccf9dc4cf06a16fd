#include <hip/hip_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

__device__ volatile int forever = 1;
__device__ int spin() {
  while (forever) {}
  return 1;
}

__global__ void last(int *out) {
  *out = forever ? 7 : spin();
}

/** Calls a function from code that lies in no file, where gdb cannot step. */
void callFromNowhere(void (*function)()) {
  const unsigned char pushCallPopReturn[] = {0x50, 0xff, 0xd7, 0x58, 0xc3};
  void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, pushCallPopReturn, sizeof pushCallPopReturn);
  reinterpret_cast<void (*)(void (*)())>(page)(function);
}

void called() {}

int main(int count, char **words) {
  int *out;
  (void)hipMalloc(&out, sizeof *out);
  for (int i = 1; i < count; i++) printf("[%s]", words[i]);
  printf("[%s %.9s]\n", getenv("WRAPPED"), getenv("LD_PRELOAD"));
  callFromNowhere(called);
  last<<<1, 1>>>(out);
}
