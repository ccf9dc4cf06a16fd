// Sends malformed packets, each on a fresh queue, and prints how each ends. It is given a code object with `idle`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plain-hsa.h"

typedef hsa_kernel_dispatch_packet_t packet_t;

static hsa_signal_t done;
static packet_t good;
static hsa_status_t reported;

static void on_error(hsa_status_t status, hsa_queue_t *queue, void *unused) {
  reported = status;
  hsa_signal_store_screlease(done, -1);
}

static const char *send(packet_t packet, void (*spoil)(hsa_queue_t *)) {
  hsa_queue_t *queue;
  OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, on_error, NULL, 0, 0, &queue));
  hsa_signal_store_screlease(done, 1);
  *(packet_t *)queue->base_address = packet;
  if (spoil) spoil(queue);
  hsa_signal_store_screlease(queue->doorbell_signal, hsa_queue_add_write_index_screlease(queue, 1));
  long value = hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  OK(hsa_queue_destroy(queue));
  return value == 0 ? "completed" : reported == HSA_STATUS_ERROR_INVALID_PACKET_FORMAT ? "queue error" : "another error";
}

static void empty_ring(hsa_queue_t *queue) { queue->size = 0; }
static void lose_ring(hsa_queue_t *queue) { queue->base_address = &good; }
static void shift_ring(hsa_queue_t *queue) { queue->base_address = (char *)queue->base_address + 1; }

#define TRY(change)                                  \
  do {                                               \
    packet_t packet = good;                          \
    change;                                          \
    printf("%s: %s\n", #change, send(packet, NULL)); \
  } while (0)

// The type, the signal and the grid are left alone, as a valid packet may then never be seen to end.
static void flip_bits(int rounds) {
  int counts[2] = {0};
  for (int round = 0; round < rounds; round++) {
    packet_t packet = good;
    for (int flips = 1 + rand() % 3; flips > 0; flips--) {
      int at = 1 + rand() % 55;
      if (at < 13 || at >= 24) ((char *)&packet)[at] ^= 1 << rand() % 8;
    }
    const char *end = send(packet, NULL);
    assert(strcmp(end, "another error"));
    counts[end[0] == 'q']++;
  }
  printf("random: %d completed, %d refused\n", counts[0], counts[1]);
}

int main(int argc, char **argv) {
  start_hsa();
  OK(hsa_signal_create(1, 0, NULL, &done));
  good = (packet_t){HSA_PACKET_TYPE_KERNEL_DISPATCH, 1, 64, 1, 1, 0, 64, 1, 1};
  good.kernel_object = load_kernel(argv[1], "idle.kd").object;
  good.completion_signal = done;

  TRY(packet.header = HSA_PACKET_TYPE_AGENT_DISPATCH);
  TRY(packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC);
  TRY(packet.header = 200);
  TRY(packet.setup = 0);
  TRY(packet.workgroup_size_x = 0);
  TRY(packet.workgroup_size_x = 1025);
  TRY(packet.group_segment_size = 65537);
  TRY(packet.private_segment_size = -1);
  TRY(packet.kernel_object = 0);
  TRY(packet.kernel_object = -64);
  TRY(packet.kernel_object += 4);
  TRY(packet.kernel_object = done.handle);
  TRY(packet.completion_signal.handle = (uint64_t)&good);
  TRY(packet.completion_signal.handle += 4);
  TRY(packet.header = HSA_PACKET_TYPE_BARRIER_AND);
  printf("empty ring: %s\n", send(good, empty_ring));
  printf("lost ring: %s\n", send(good, lose_ring));
  printf("shifted ring: %s\n", send(good, shift_ring));
  flip_bits(atoi(argv[2]));
  printf("good: %s\n", send(good, NULL));
}
