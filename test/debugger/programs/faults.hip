#include "scenes.h"

#include <cassert>

__global__ void stray(int *out, int *nowhere) {
  int *slot = out + threadIdx.x;
  if (threadIdx.x == 5) slot = nowhere;
  *slot = 1;
}

__global__ void check(int limit) {
  int id = threadIdx.x;
  assert(id < limit);
}

__global__ void trap() {
  if (threadIdx.x == 3) __builtin_trap();
}

__global__ void pause(int *out) {
  __builtin_debugtrap();
  out[0] = 1;
}

__global__ void illegal() {
  asm volatile(".long 0xffffffff");
}

__global__ void leap(void (*nowhere)()) {
  nowhere();
}

SCENE(stray) { stray<<<1, 128>>>(out, nullptr); }
SCENE(check) { check<<<1, 8>>>(7); }
SCENE(trap) { trap<<<1, 8>>>(); }
SCENE(pause) { pause<<<1, 1>>>(out); }
SCENE(illegal) { illegal<<<1, 1>>>(); }
SCENE(leap) { leap<<<1, 1>>>((void (*)())0x100); }

#if __has_builtin(__builtin_verbose_trap)
__global__ void complain() {
  __builtin_verbose_trap("bounds", "index too large");
}

SCENE(complain) { complain<<<1, 1>>>(); }
#endif
