// Pools, regions and locked host memory, which wavebreak keeps. A region is a pool under its older name.
#include <string.h>

#include "internal.h"

// This is the one attribute of a region that a pool has under another number.
enum { REGION_ALLOC_MAX_SIZE = 4 };

typedef status_t (*visitor_t)(handle_t, void *);

// hsa_amd_pointer_info_t, as far as it is filled in. Callers say how much of it they know.
typedef struct {
  uint32_t size;
  uint32_t type;
  uint64_t device_base, host_base, bytes, user_data, owner;
  uint32_t flags;
  uint32_t registered;
} pointer_info_t;

HSA_API status_t hsa_amd_agent_iterate_memory_pools(handle_t agent, visitor_t visit, void *data) {
  REQUIRE_AGENT(agent);
  return ask_each(REQUEST(OP_LIST_POOLS, agent), visit, data);
}

HSA_API status_t hsa_agent_iterate_regions(handle_t agent, visitor_t visit, void *data) {
  REQUIRE_AGENT(agent);
  return ask_each(REQUEST(OP_LIST_REGIONS, agent), visit, data);
}

HSA_API status_t hsa_amd_memory_pool_get_info(handle_t pool, uint32_t attribute, void *value) {
  return ask(REQUEST(OP_POOL_INFO, pool, attribute), value);
}

static status_t for_region(status_t status) { return status == HSA_INVALID_MEMORY_POOL ? HSA_INVALID_REGION : status; }

HSA_API status_t hsa_region_get_info(handle_t region, uint32_t attribute, void *value) {
  if (attribute == REGION_ALLOC_MAX_SIZE) attribute = POOL_ALLOC_MAX_SIZE;
  return for_region(hsa_amd_memory_pool_get_info(region, attribute, value));
}

HSA_API status_t hsa_amd_agent_memory_pool_get_info(handle_t agent, handle_t pool, uint32_t attribute, void *value) {
  REQUIRE_AGENT(agent);
  return ask(REQUEST(OP_POOL_ACCESS_INFO, agent, pool, attribute), value);
}

// Newer releases have given the flags meanings, none of which matters here.
HSA_API status_t hsa_amd_memory_pool_allocate(handle_t pool, size_t size, uint32_t flags, void **pointer) {
  REQUIRE_INIT();
  REQUIRE(pointer, HSA_INVALID_ARGUMENT);
  return ask_with_callers(REQUEST(OP_ALLOCATE, pool, size), pointer);
}

HSA_API status_t hsa_memory_allocate(handle_t region, size_t size, void **pointer) {
  return for_region(hsa_amd_memory_pool_allocate(region, size, 0, pointer));
}

HSA_API status_t hsa_memory_free(void *pointer) {
  return pointer ? ask_with_callers(REQUEST(OP_FREE, WORD(pointer)), NULL) : HSA_SUCCESS;
}
ALIAS(hsa_amd_memory_pool_free, hsa_memory_free)

HSA_API status_t hsa_amd_memory_lock_to_pool(void *pointer, size_t size, handle_t *agents, int agent_count, handle_t pool,
                                             uint32_t flags, void **alias) {
  REQUIRE(alias && !agents == !agent_count, HSA_INVALID_ARGUMENT);
  for (int i = 0; i < agent_count; i++) REQUIRE_AGENT(agents[i]);
  REQUIRE_INIT();
  // HIP also locks memory for its own copies, but as coarse-grained, which the host may not use while a kernel does.
  uint32_t grain = POOL_FINE_GRAINED;
  if (pool) hsa_amd_memory_pool_get_info(pool, POOL_GLOBAL_FLAGS, &grain);
  if (grain & POOL_FINE_GRAINED) REQUIRE(start_proxy(), HSA_OUT_OF_RESOURCES);
  return ask(REQUEST(OP_LOCK, WORD(pointer), size, pool), alias);
}

HSA_API status_t hsa_amd_memory_lock(void *pointer, size_t size, handle_t *agents, int agent_count, void **alias) {
  return hsa_amd_memory_lock_to_pool(pointer, size, agents, agent_count, 0, 0, alias);
}

HSA_API status_t hsa_amd_memory_unlock(void *pointer) { return ask(REQUEST(OP_UNLOCK, WORD(pointer)), NULL); }

typedef struct {
  handle_t handles[32];
  uint32_t count;
} agents_t;

static status_t add_agent(handle_t agent, void *data) {
  agents_t *agents = data;
  if (agents->count < sizeof agents->handles / sizeof agent) agents->handles[agents->count++] = agent;
  return HSA_SUCCESS;
}

static bool is_in_block(const pointer_info_t *info, uint64_t address) {
  return is_in_arena(address) && address - info->device_base < info->bytes;
}

// HIP 6 asks about both ends of every copy, which would cost more than a small copy does.
static status_t describe_pointer(const void *pointer, pointer_info_t *info) {
  enum { REMEMBERED = 32 };
  static __thread struct { const void *pointer; uint64_t epoch; pointer_info_t info; } answers[REMEMBERED];
  static __thread unsigned next;
  uint64_t epoch = __atomic_load_n(&memory_epoch, ORDER);
  for (int i = 0; i < REMEMBERED; i++) {
    if (answers[i].epoch != epoch) continue;
    if (answers[i].pointer != pointer && !is_in_block(&answers[i].info, WORD(pointer))) continue;
    *info = answers[i].info;
    return HSA_SUCCESS;
  }
  status_t status = ask(REQUEST(OP_POINTER_INFO, WORD(pointer)), info);
  if (status == HSA_SUCCESS) answers[next++ % REMEMBERED] = (__typeof__(*answers)){pointer, epoch, *info};
  return status;
}

bool is_allocated(uint64_t address, size_t size) {
  pointer_info_t info;
  if (describe_pointer((void *)address, &info) != HSA_SUCCESS) return false;
  return is_in_block(&info, address) && is_in_block(&info, address + size - 1);
}

HSA_API status_t hsa_amd_pointer_info(const void *pointer, pointer_info_t *info, void *(*allocate)(size_t),
                                      uint32_t *agent_count, handle_t **accessible) {
  if (!pointer || !info) return HSA_INVALID_ARGUMENT;
  pointer_info_t full;
  status_t status = describe_pointer(pointer, &full);
  if (status != HSA_SUCCESS) return status;
  full.size = info->size < sizeof full ? info->size : sizeof full;
  memcpy(info, &full, full.size);
  if (!allocate || !agent_count || !accessible) return HSA_SUCCESS;

  agents_t agents = {.count = 0};
  if (full.type != POINTER_UNKNOWN) ask_each(REQUEST(OP_LIST_AGENTS, 0), add_agent, &agents);
  *accessible = allocate(sizeof agents.handles);
  if (!*accessible) return HSA_OUT_OF_RESOURCES;
  memcpy(*accessible, agents.handles, sizeof agents.handles);
  *agent_count = agents.count;
  return HSA_SUCCESS;
}
