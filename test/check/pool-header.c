#include <stdio.h>
#include <stdlib.h>

#include <wavebreak/pool.h>

static const char *setting(const char *name) { return getenv(name) ? getenv(name) : "-"; }

/* The calls are for ordinary memory, in a process that never uses the GPU. */
int main(void) {
  static char pool[64];
  wavebreak_pool_create(pool, sizeof pool, WAVEBREAK_POOL_KEEPS_CONTENTS);
  wavebreak_piece_alloc(pool, 8);
  wavebreak_piece_resize(pool, 16);
  wavebreak_piece_free(pool);
  wavebreak_pool_reset(pool);
  wavebreak_pool_destroy(pool);
  printf("%d %s %s\n", (int)wavebreak_red_zone(), setting("PYTORCH_NO_HIP_MEMORY_CACHING"),
         setting("PYTORCH_NO_CUDA_MEMORY_CACHING"));
  return 0;
}
