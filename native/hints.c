// Calls that have nothing to do here: every agent reaches all of the arena, it is coherent, times are always taken,
// and the scheduler treats all queues alike. Faults go to the queue's callback, so no system event ever comes.
#include "internal.h"

#define NOTHING_TO_DO(name) HSA_API status_t name(void) { return HSA_SUCCESS; }

NOTHING_TO_DO(hsa_amd_agent_set_async_scratch_limit)
NOTHING_TO_DO(hsa_amd_agents_allow_access)
NOTHING_TO_DO(hsa_amd_coherency_set_type)
NOTHING_TO_DO(hsa_amd_enable_logging)
NOTHING_TO_DO(hsa_amd_profiling_async_copy_enable)
NOTHING_TO_DO(hsa_amd_profiling_set_profiler_enabled)
NOTHING_TO_DO(hsa_amd_queue_cu_set_mask)
NOTHING_TO_DO(hsa_amd_queue_set_priority)
NOTHING_TO_DO(hsa_amd_register_system_event_handler)
NOTHING_TO_DO(hsa_memory_assign_agent)
NOTHING_TO_DO(hsa_memory_deregister)
NOTHING_TO_DO(hsa_memory_register)
