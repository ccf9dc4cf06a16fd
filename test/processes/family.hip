// Does what its arguments say, one after another. It does not touch the GPU until one of them does.
#include <hip/hip_runtime.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "gpus.h"

__global__ void scale(int *out, int factor) {
  int id = threadIdx.x;
  out[id] = id * factor;
}

__global__ void hog() {
  for (;;) __builtin_amdgcn_s_sleep(1);
}

__device__ void last_words() {}

__global__ void crowd() {
  int naps = 0;
  naps += 10;
  naps += 20;
  naps += 30;
  naps += 40;
  naps += 50;
  while (naps-- > 50)
    __builtin_amdgcn_s_sleep(1);
  last_words();
}

// It ends only if all of its work-groups are resident at once.
__global__ void meet(int *arrived, int groups) {
  if (__builtin_amdgcn_workitem_id_x() == 0) __atomic_fetch_add(arrived, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(arrived, __ATOMIC_RELAXED) < groups) __builtin_amdgcn_s_sleep(1);
}

__global__ void await(volatile int *out) {
  int id = threadIdx.x;
  if (id < 8) {
    out[1] = 1;
    while (out[0] == 0) {}
  }
  out[2 + id] = id + out[0];
}

int *zeros() {
  int *out;
  hipHostMalloc(&out, 4096);
  return (int *)memset(out, 0, 4096);
}

void compute(int factor) {
  int *out, result[64], sum = 0;
  hipMalloc(&out, sizeof result);
  scale<<<1, 64>>>(out, factor);
  hipMemcpy(result, out, sizeof result, hipMemcpyDeviceToHost);
  for (int value : result) sum += value;
  printf("sum %d\n", sum);
}

void hang() {
  volatile int *out = zeros();
  await<<<1, 64>>>(out);
  hipStreamQuery(0);
  while (!out[1]) usleep(1000);
  printf("process %d hangs\n", getpid());
  hipDeviceSynchronize();
  printf("last %d\n", out[2 + 63]);
}

// Whom Yama would let trace this process, whether or not this machine has it.
long tracer;

extern "C" int prctl(int option, ...) {
  va_list arguments;
  va_start(arguments, option);
  long value = va_arg(arguments, long);
  if (option == PR_SET_PTRACER) tracer = value;
  return syscall(SYS_prctl, option, value, 0, 0, 0);
}

void in_parent() {}

int reap() {
  in_parent();
  int failed = 0;
  for (int status; wait(&status) > 0;) failed += status != 0;
  printf("%d failed\n", failed);
  return 0;
}

int main(int argc, char **argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  int rank = 1;
  for (int index = 1; index < argc; index++) {
    std::string word = argv[index];
    if (int children = atoi(argv[index])) {
      for (rank = 1; rank <= children && fork() != 0;) rank++;
      if (rank > children) return reap();
    }
    if (word == "vfork" && vfork() != 0) return reap();
    if (word == "vfork" || word == "exec") execv(argv[index] = argv[0], argv + index);
    if (word == "become") execv(argv[index + 1], argv + index + 1);
    if (word == "scale") compute(rank);
    if (word == "crash" && rank == 1) scale<<<1, 64>>>(nullptr, 1);
    if (word == "hog") hog<<<1, 1024>>>();
    if (word == "crowd") crowd<<<4096, 256>>>();
    if (word == "meet") meet<<<128, 256>>>(zeros(), 128);
    if (word == "hang") hang();
    if (word == "peers") peers();
    if (word == "grids") grids();
    if (word == "crash" || word == "hog" || word == "crowd" || word == "meet") hipDeviceSynchronize();
  }
  return 0;
}
