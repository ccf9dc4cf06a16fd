// launcher MODULE START LAUNCHES. It puts START into memory, waits for its input to end, and has `scale` triple that.
#include <stdio.h>
#include <stdlib.h>

#include "plain-hsa.h"

static hsa_status_t take_kernarg(hsa_region_t region, void *found) {
  uint32_t flags;
  OK(hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags));
  if (flags & HSA_REGION_GLOBAL_FLAG_KERNARG) *(hsa_region_t *)found = region;
  return HSA_STATUS_SUCCESS;
}

int main(int argc, char **argv) {
  hsa_region_t region;
  hsa_queue_t *queue;
  hsa_signal_t done;
  struct { unsigned *values; unsigned factor; } *arguments;
  start_hsa();
  OK(hsa_agent_iterate_regions(gpu, take_kernarg, &region));
  OK(hsa_memory_allocate(region, 4096, (void **)&arguments));
  OK(hsa_memory_allocate(region, 4096, (void **)&arguments->values));
  OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, 0, 0, &queue));
  OK(hsa_signal_create(0, 0, NULL, &done));
  hsa_kernel_dispatch_packet_t packet = {HSA_PACKET_TYPE_KERNEL_DISPATCH, 1, 64, 1, 1, 0, 64, 1, 1};
  packet.kernel_object = load_kernel(argv[1], "scale.kd").object;
  packet.kernarg_address = arguments;
  packet.completion_signal = done;
  arguments->factor = 3;
  arguments->values[63] = atoi(argv[2]);
  printf("ready at %p\n", arguments->values);
  fflush(stdout);
  while (getchar() != EOF);

  for (long launch = 0; launch < atol(argv[3]); launch++) {
    ((hsa_kernel_dispatch_packet_t *)queue->base_address)[launch % queue->size] = packet;
    hsa_signal_store_screlease(queue->doorbell_signal, hsa_queue_add_write_index_screlease(queue, 1));
    hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, -launch, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  }
  printf("%s became %u\n", argv[2], arguments->values[63]);
}
