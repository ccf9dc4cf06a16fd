// Calls that have nothing to do here: every agent reaches all of the arena, it is coherent, times are always taken,
// and the scheduler treats all queues alike. Faults go to the queue's callback, so no system event ever comes.
#include "internal.h"

enum { LAST_COHERENCY = 1, READ_ACCESS = 1, READ_WRITE_ACCESS = 3 };

static status_t valid_if(bool condition) {
  REQUIRE_INIT();
  return condition ? HSA_SUCCESS : HSA_INVALID_ARGUMENT;
}

#define NOTHING_TO_DO(name) HSA_API status_t name(void) { return valid_if(true); }

NOTHING_TO_DO(hsa_amd_agent_set_async_scratch_limit)
NOTHING_TO_DO(hsa_amd_enable_logging)
NOTHING_TO_DO(hsa_amd_profiling_async_copy_enable)
NOTHING_TO_DO(hsa_amd_register_system_event_handler)
NOTHING_TO_DO(hsa_memory_deregister)

HSA_API status_t hsa_memory_register(void *pointer, size_t size) { return valid_if(!pointer || size > 0); }

HSA_API status_t hsa_amd_agents_allow_access(uint32_t count, const handle_t *agents, const uint32_t *flags, void *pointer) {
  return valid_if(count > 0 && agents && !flags);
}

HSA_API status_t hsa_memory_assign_agent(void *pointer, handle_t agent, int access) {
  REQUIRE_AGENT(agent);
  return valid_if(pointer && access >= READ_ACCESS && access <= READ_WRITE_ACCESS);
}

HSA_API status_t hsa_amd_coherency_set_type(handle_t agent, uint32_t type) {
  REQUIRE_AGENT(agent);
  return valid_if(type <= LAST_COHERENCY);
}

HSA_API status_t hsa_amd_profiling_set_profiler_enabled(queue_t *queue, int enable) {
  return queue && !is_queue(queue) ? HSA_INVALID_QUEUE : valid_if(queue);
}

HSA_API status_t hsa_amd_queue_cu_set_mask(queue_t *queue, uint32_t bits, const uint32_t *mask) {
  return is_queue(queue) ? valid_if(bits % 32 == 0 && (mask || bits == 0)) : HSA_INVALID_QUEUE;
}

HSA_API status_t hsa_amd_queue_set_priority(queue_t *queue, uint32_t priority) {
  return is_queue(queue) ? valid_if(priority <= LAST_PRIORITY) : HSA_INVALID_QUEUE;
}
