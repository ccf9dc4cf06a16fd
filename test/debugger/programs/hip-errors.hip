#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void idle() {}

int main() {
  int sent[4] = {1, 2, 3, 4}, back[2] = {}, *device;
  hipMalloc(&device, sizeof sent);
  // The last argument of these is on the stack.
  hipMemcpy2D(device, 8, sent, 8, 8, 2, hipMemcpyHostToDevice);
  hipMemcpy2D(back, 4, device + 1, 8, 4, 2, hipMemcpyDeviceToHost);
  int missing = hipSetDevice(99);
  int last = hipGetLastError();
  idle<<<1, 4096>>>();
  auto lookedUp = (hipError_t (*)(int *))dlsym(RTLD_DEFAULT, "hipGetDevice");
  int invalid = lookedUp(nullptr);
  printf("%d %d; %d %d %d\n", back[0], back[1], missing, last, invalid);
}
