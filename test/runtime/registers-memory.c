// Registers host memory, which starts the proxy. It says so, and then lives on for a moment.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  static char bytes[4096];
  void *alias;
  if (hsa_init() || hsa_amd_memory_lock(bytes, sizeof bytes, NULL, 0, &alias)) return 1;
  printf("%d\n", getpid());
  fflush(stdout);
  sleep(2);
  return 0;
}
