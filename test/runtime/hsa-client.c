// Uses the stand-in through AMD's own headers, so the two must agree on every layout that it touches.
#include <assert.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OK(call) assert((call) == HSA_STATUS_SUCCESS)

static hsa_agent_t gpu;
static hsa_amd_memory_pool_t pool;

static hsa_status_t find_gpu(hsa_agent_t agent, void *unused) {
  hsa_device_type_t type;
  OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
  gpu = agent;
  return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static hsa_status_t take_pool(hsa_amd_memory_pool_t first, void *unused) {
  pool = first;
  return HSA_STATUS_INFO_BREAK;
}

static hsa_signal_t new_signal(hsa_signal_value_t value) {
  hsa_signal_t signal;
  OK(hsa_signal_create(value, 0, NULL, &signal));
  return signal;
}

static hsa_signal_value_t wait_for(hsa_signal_t signal, hsa_signal_value_t value, uint64_t timeout) {
  return hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, value, timeout, HSA_WAIT_STATE_BLOCKED);
}

static void *store_later(void *value) {
  usleep(20000);
  *(volatile hsa_signal_value_t *)value = 7;
  return NULL;
}

static bool count_down(hsa_signal_value_t value, void *signal) {
  hsa_signal_subtract_relaxed(*(hsa_signal_t *)signal, 1);
  return value > 4;
}

static void signals(void) {
  hsa_signal_t signal = new_signal(6);
  hsa_signal_xor_relaxed(signal, 3);
  assert(hsa_signal_cas_scacq_screl(signal, 4, 9) == 5);
  assert(hsa_signal_exchange_screlease(signal, 1) == 5);
  assert(wait_for(signal, 0, 1000000) == 1);

  // A plain store wakes nobody.
  volatile hsa_signal_value_t *value;
  pthread_t thread;
  OK(hsa_amd_signal_value_pointer(signal, &value));
  pthread_create(&thread, NULL, store_later, (void *)value);
  assert(wait_for(signal, 7, UINT64_MAX) == 7);
  pthread_join(thread, NULL);

  OK(hsa_amd_signal_async_handler(signal, HSA_SIGNAL_CONDITION_NE, 0, count_down, &signal));
  assert(wait_for(signal, 3, UINT64_MAX) == 3);
  assert(wait_for(signal, 2, 5000000) == 3);
}

static void memory(void) {
  uint32_t *words, copy[4] = {0};
  OK(hsa_amd_memory_pool_allocate(pool, 100, 0, (void **)&words));
  hsa_amd_pointer_info_t info = {.size = sizeof info};
  OK(hsa_amd_pointer_info(words + 3, &info, NULL, NULL, NULL));
  assert(info.type == HSA_EXT_POINTER_TYPE_HSA && info.agentBaseAddress == words && info.sizeInBytes == 100);
  assert(info.agentOwner.handle == gpu.handle);

  hsa_signal_t gate = new_signal(1), done = new_signal(1);
  OK(hsa_amd_memory_async_copy(copy, gpu, words, gpu, sizeof copy, 1, &gate, done));
  OK(hsa_amd_memory_fill(words + 1, 0xabcd, 2));
  assert(hsa_signal_load_scacquire(done) == 1);
  hsa_signal_store_screlease(gate, 0);
  assert(wait_for(done, 0, UINT64_MAX) == 0);
  assert(!memcmp(copy, (uint32_t[]){0, 0xabcd, 0xabcd, 0}, sizeof copy));

  OK(hsa_amd_memory_pool_free(words));
  OK(hsa_amd_pointer_info(words + 3, &info, NULL, NULL, NULL));
  assert(info.type == HSA_EXT_POINTER_TYPE_UNKNOWN);
  assert(hsa_amd_memory_pool_free(words) != HSA_STATUS_SUCCESS);
  assert(hsa_memory_copy(copy, words, sizeof copy) != HSA_STATUS_SUCCESS);
}

static void small_copies(void) {
  enum { PAGE = 4096 };
  char *block, *own = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), expected[2][256];
  OK(hsa_amd_memory_pool_allocate(pool, PAGE, 0, (void **)&block));
  char *sides[] = {block, own};
  for (int round = 0; round < 4000; round++) {
    int to = round & 1, from = round >> 1 & 1, at = round / 4 % 9, source = 128 + round / 36 % 9, size = round % 101;
    for (int i = 0; i < 512; i++) sides[i & 1][i / 2] = expected[i & 1][i / 2] = i * 7 + round;
    memcpy(expected[to] + at, expected[from] + source, size);
    OK(hsa_memory_copy(sides[to] + at, sides[from] + source, size));
    assert(!memcmp(block, expected[0], 256) && !memcmp(own, expected[1], 256));
  }
  munmap(own + PAGE, PAGE);
  assert(hsa_memory_copy(block, own + PAGE - 2, 4) != HSA_STATUS_SUCCESS);
  assert(hsa_memory_copy(own + PAGE, block, 4) != HSA_STATUS_SUCCESS);
  assert(hsa_memory_copy(block + PAGE - 2, own, 4) != HSA_STATUS_SUCCESS);
  OK(hsa_amd_memory_pool_free(block));
  assert(hsa_memory_copy(block, own, 4) != HSA_STATUS_SUCCESS);
}

static void submit_barrier(hsa_queue_t *queue, hsa_signal_t dependency, hsa_signal_t done) {
  uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
  hsa_barrier_and_packet_t *packet = (hsa_barrier_and_packet_t *)queue->base_address + index % queue->size;
  packet->dep_signal[4] = dependency;
  packet->completion_signal = done;
  __atomic_store_n(&packet->header, HSA_PACKET_TYPE_BARRIER_AND, __ATOMIC_RELEASE);
  hsa_signal_store_screlease(queue->doorbell_signal, index);
}

// Each barrier completes once, and none overtakes one that is shut.
static void *submit_barriers(void *queue) {
  hsa_signal_t gate = new_signal(0), first = new_signal(0), second = new_signal(0);
  for (int i = 0; i < 600; i++) {
    hsa_signal_store_relaxed(gate, i % 3 == 0);
    submit_barrier(queue, gate, first);
    submit_barrier(queue, (hsa_signal_t){0}, second);
    if (i % 3 == 0) assert(hsa_signal_load_scacquire(first) == -i && hsa_signal_load_scacquire(second) == -i);
    hsa_signal_store_screlease(gate, 0);
    assert(wait_for(second, -1 - i, UINT64_MAX) == -1 - i && hsa_signal_load_scacquire(first) == -1 - i);
  }
  return NULL;
}

static void queue(void) {
  hsa_queue_t *queue;
  assert(hsa_queue_create(gpu, 100, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue) != HSA_STATUS_SUCCESS);
  OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
  hsa_signal_t done = new_signal(0);
  // Three times round the ring.
  for (int i = 0; i < 200; i++) {
    submit_barrier(queue, (hsa_signal_t){0}, done);
    assert(wait_for(done, -1 - i, UINT64_MAX) == -1 - i);
  }
  assert(hsa_queue_load_read_index_scacquire(queue) >= 199);
  pthread_t other;
  pthread_create(&other, NULL, submit_barriers, queue);
  submit_barriers(queue);
  pthread_join(other, NULL);
  OK(hsa_queue_destroy(queue));
}

int main(void) {
  assert(hsa_iterate_agents(find_gpu, NULL) == HSA_STATUS_ERROR_NOT_INITIALIZED);
  OK(hsa_init());
  assert(hsa_iterate_agents(find_gpu, NULL) == HSA_STATUS_INFO_BREAK);
  hsa_amd_agent_iterate_memory_pools(gpu, take_pool, NULL);
  signals();
  memory();
  small_copies();
  queue();
  assert(hsa_amd_interop_unmap_buffer(&gpu) == HSA_STATUS_ERROR);
  char name[64];
  OK(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, name));
  puts(name);
  OK(hsa_shut_down());
}
