// Each expectation is a sentence of AMD's hsa.h or hsa_ext_amd.h. It runs with two GPUs, and is given a code object.
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <string.h>

#define IS(condition) ((condition) || printf("line %d: not %s\n", __LINE__, #condition))
#define GIVES(expected, call) gives(__LINE__, expected, call)
#define OK(call) GIVES(HSA_STATUS_SUCCESS, call)
#define FAILS(name, call) GIVES((hsa_status_t)HSA_STATUS_ERROR_##name, call)
#define BAD(call) FAILS(INVALID_ARGUMENT, call)

static void gives(int line, hsa_status_t expected, hsa_status_t status) {
  if (status != expected) printf("line %d: %#x, not %#x\n", line, status, expected);
}

typedef struct {
  uint64_t handles[8];
  int count;
} list_t;

static hsa_status_t collect(uint64_t handle, list_t *list) {
  list->handles[list->count++ % 8] = handle;
  return HSA_STATUS_SUCCESS;
}

static hsa_agent_t cpu, gpu, other_gpu, no_agent;
static hsa_amd_memory_pool_t host_pool, device_pool;
static hsa_region_t region;
static hsa_isa_t isa;
static uint64_t value[32];

static void before_init(void) {
  hsa_signal_t signal;
  hsa_code_object_reader_t reader;
  FAILS(NOT_INITIALIZED, hsa_signal_create(0, 0, NULL, &signal));
  FAILS(NOT_INITIALIZED, hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, value));
  FAILS(NOT_INITIALIZED, hsa_iterate_agents((void *)collect, &(list_t){0}));
  FAILS(NOT_INITIALIZED, hsa_code_object_reader_create_from_memory(value, 8, &reader));
  FAILS(NOT_INITIALIZED, hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, (hsa_queue_t **)value));
  FAILS(NOT_INITIALIZED, hsa_memory_register(value, 8));
  FAILS(NOT_INITIALIZED, hsa_shut_down());
}

static void find_handles(void) {
  list_t agents = {0}, lists[4] = {0};
  OK(hsa_iterate_agents((void *)collect, &agents));
  IS(agents.count == 3);
  cpu.handle = agents.handles[0], gpu.handle = agents.handles[1], other_gpu.handle = agents.handles[2];
  no_agent.handle = 2 * other_gpu.handle - gpu.handle;
  OK(hsa_amd_agent_iterate_memory_pools(cpu, (void *)collect, &lists[0]));
  OK(hsa_amd_agent_iterate_memory_pools(gpu, (void *)collect, &lists[1]));
  OK(hsa_agent_iterate_regions(gpu, (void *)collect, &lists[2]));
  OK(hsa_agent_iterate_isas(gpu, (void *)collect, &lists[3]));
  host_pool.handle = lists[0].handles[0], device_pool.handle = lists[1].handles[0];
  region.handle = lists[2].handles[0], isa.handle = lists[3].handles[0];
}

static void queries(void) {
  const char *text;
  for (int status = HSA_STATUS_ERROR; status <= HSA_STATUS_ERROR_FATAL; status++) {
    int is_defined = status <= HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL || status >= HSA_STATUS_ERROR_INVALID_FILE;
    GIVES(is_defined ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ARGUMENT, hsa_status_string(status, &text));
  }
  for (int at = 0; at <= HSA_SYSTEM_INFO_EXTENSIONS; at++) OK(hsa_system_get_info(at, value));
  OK(hsa_system_get_info(HSA_AMD_SYSTEM_INFO_BUILD_VERSION, &text));
  IS(strlen(text) > 0);
  for (hsa_agent_t *agent = (hsa_agent_t[]){cpu, gpu, {0}}; agent->handle; agent++) {
    for (int at = 0; at <= HSA_AGENT_INFO_FAST_F16_OPERATION; at++) OK(hsa_agent_get_info(*agent, at, value));
    for (int at = HSA_AMD_AGENT_INFO_CHIP_ID; at <= HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT; at++) {
      OK(hsa_agent_get_info(*agent, at, value));
    }
  }
  for (int at = HSA_AMD_REGION_INFO_HOST_ACCESSIBLE; at <= HSA_AMD_REGION_INFO_MAX_CLOCK_FREQUENCY; at++) {
    OK(hsa_region_get_info(region, at, value));
  }
  OK(hsa_region_get_info(region, HSA_REGION_INFO_ALLOC_MAX_PRIVATE_WORKGROUP_SIZE, value));
  BAD(hsa_agent_get_info(gpu, 9999, value));
  BAD(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, NULL));
  FAILS(INVALID_AGENT, hsa_agent_get_info(no_agent, HSA_AGENT_INFO_NAME, value));
  FAILS(INVALID_AGENT, hsa_agent_iterate_isas(no_agent, (void *)collect, &(list_t){0}));
  FAILS(INVALID_AGENT, hsa_agent_iterate_regions(no_agent, (void *)collect, &(list_t){0}));
  FAILS(INVALID_REGION, hsa_region_get_info((hsa_region_t){1}, HSA_REGION_INFO_SIZE, value));
  FAILS(INVALID_INDEX, hsa_isa_get_info(isa, HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE, 1, value));
  OK(hsa_isa_get_info(isa, HSA_ISA_INFO_NAME_LENGTH, 1, value));

  bool has = true;
  uint16_t minor = 9;
  BAD(hsa_system_extension_supported(77, 1, 0, &has));
  FAILS(INVALID_AGENT, hsa_agent_extension_supported(HSA_EXTENSION_IMAGES, no_agent, 1, 0, &has));
  OK(hsa_agent_major_extension_supported(HSA_EXTENSION_FINALIZER, gpu, 1, &minor, &has));
  IS(!has);
  OK(hsa_system_major_extension_supported(HSA_EXTENSION_IMAGES, 1, &minor, &has));
  IS(has && minor == 0);
  // The CPU's mask of extensions is empty.
  OK(hsa_agent_extension_supported(HSA_EXTENSION_IMAGES, cpu, 1, 0, &has));
  IS(!has);
}

static void signals(void) {
  hsa_signal_t signal, none = {0}, stray = {(uint64_t)value};
  BAD(hsa_signal_create(0, 1, NULL, &signal));
  BAD(hsa_signal_create(0, 2, (hsa_agent_t[]){gpu, gpu}, &signal));
  OK(hsa_signal_create(0, 2, (hsa_agent_t[]){cpu, gpu}, &signal));
  FAILS(INVALID_SIGNAL, hsa_amd_signal_value_pointer(none, (void *)value));
  FAILS(INVALID_SIGNAL, hsa_amd_profiling_get_async_copy_time(none, (void *)value));
  FAILS(INVALID_AGENT, hsa_amd_profiling_get_dispatch_time(no_agent, signal, (void *)value));
  FAILS(INVALID_SIGNAL, hsa_amd_signal_async_handler(stray, HSA_SIGNAL_CONDITION_EQ, 0, (void *)collect, NULL));
  OK(hsa_amd_profiling_convert_tick_to_system_domain(gpu, 5, value));
  OK(hsa_signal_destroy(signal));
  FAILS(INVALID_SIGNAL, hsa_signal_destroy(signal));
  FAILS(INVALID_SIGNAL, hsa_signal_destroy(stray));
  BAD(hsa_signal_destroy(none));
}

static void queues(void) {
  hsa_queue_t *queue;
  BAD(hsa_queue_create(gpu, 64, 9, NULL, NULL, 0, 0, &queue));
  FAILS(INVALID_AGENT, hsa_queue_create(no_agent, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
  FAILS(INVALID_QUEUE_CREATION, hsa_queue_create(cpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
  BAD(hsa_queue_destroy(NULL));
  OK(hsa_queue_create(gpu, 1, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, 0, 0, &queue));
  BAD(hsa_amd_queue_set_priority(queue, 9));
  BAD(hsa_amd_queue_cu_set_mask(queue, 16, (uint32_t[]){1}));
  OK(hsa_amd_queue_cu_set_mask(queue, 0, NULL));
  FAILS(INVALID_SIGNAL, hsa_signal_destroy(queue->doorbell_signal));

  // A handle of 0 never opens a barrier-OR.
  hsa_signal_t done;
  OK(hsa_signal_create(1, 0, NULL, &done));
  *(hsa_barrier_or_packet_t *)queue->base_address =
      (hsa_barrier_or_packet_t){.header = HSA_PACKET_TYPE_BARRIER_OR, .completion_signal = done};
  hsa_signal_store_screlease(queue->doorbell_signal, hsa_queue_add_write_index_screlease(queue, 1));
  IS(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 50000000, HSA_WAIT_STATE_BLOCKED) == 1);
  OK(hsa_queue_destroy(queue));
  FAILS(INVALID_QUEUE, hsa_queue_destroy(queue));
  FAILS(INVALID_QUEUE, hsa_amd_queue_set_priority(queue, HSA_AMD_QUEUE_PRIORITY_LOW));
  FAILS(INVALID_QUEUE, hsa_amd_profiling_set_profiler_enabled(queue, 1));
}

static void memory(void) {
  size_t most;
  char *block, *alias;
  hsa_signal_t done;
  OK(hsa_signal_create(1, 0, NULL, &done));
  OK(hsa_region_get_info(region, HSA_REGION_INFO_ALLOC_MAX_SIZE, &most));
  FAILS(INVALID_ALLOCATION, hsa_memory_allocate(region, most + 1, (void **)&block));
  FAILS(INVALID_REGION, hsa_memory_allocate((hsa_region_t){1}, 8, (void **)&block));
  FAILS(INVALID_MEMORY_POOL, hsa_amd_memory_pool_allocate((hsa_amd_memory_pool_t){1}, 8, 0, (void **)&block));
  OK(hsa_amd_memory_pool_allocate(device_pool, 64, 0, (void **)&block));

  BAD(hsa_memory_copy(NULL, block, 8));
  OK(hsa_memory_copy(value, block, 0));
  BAD(hsa_amd_memory_async_copy(block, gpu, NULL, cpu, 8, 0, NULL, done));
  BAD(hsa_amd_memory_async_copy(block, gpu, value, cpu, 8, 0, NULL, (hsa_signal_t){0}));
  FAILS(INVALID_AGENT, hsa_amd_memory_async_copy(block, no_agent, value, cpu, 8, 0, NULL, done));
  FAILS(INVALID_SIGNAL, hsa_amd_memory_async_copy(block, gpu, value, cpu, 8, 0, NULL, (hsa_signal_t){8}));
  BAD(hsa_amd_memory_fill(block + 1, 0, 1));
  FAILS(INVALID_ALLOCATION, hsa_amd_memory_fill(value, 0, 1));

  BAD(hsa_amd_memory_lock(value, 8, &gpu, 0, (void **)&alias));
  BAD(hsa_amd_memory_lock(value, 8, NULL, 1, (void **)&alias));
  FAILS(INVALID_AGENT, hsa_amd_memory_lock(value, 8, &no_agent, 1, (void **)&alias));
  FAILS(INVALID_MEMORY_POOL, hsa_amd_memory_lock_to_pool(value, 8, NULL, 0, device_pool, 0, (void **)&alias));
  OK(hsa_amd_memory_lock_to_pool(value, 8, NULL, 0, host_pool, 0, (void **)&alias));
  OK(hsa_amd_memory_fill(alias, 7, 1));
  IS((uint32_t)value[0] == 7);
  OK(hsa_amd_memory_unlock(value));

  BAD(hsa_memory_register(value, 0));
  OK(hsa_memory_register(NULL, 0));
  BAD(hsa_amd_agents_allow_access(0, NULL, NULL, block));
  OK(hsa_amd_agents_allow_access(1, &other_gpu, NULL, block));
  FAILS(INVALID_AGENT, hsa_memory_assign_agent(block, no_agent, HSA_ACCESS_PERMISSION_RW));
  BAD(hsa_memory_assign_agent(NULL, gpu, HSA_ACCESS_PERMISSION_RW));
}

static hsa_status_t count_own(hsa_executable_t executable, hsa_agent_t agent, hsa_executable_symbol_t symbol, void *count) {
  hsa_agent_t owner;
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_AGENT, &owner));
  IS(owner.handle == agent.handle);
  ++*(int *)count;
  return HSA_STATUS_SUCCESS;
}

static uint64_t kernel_on(hsa_executable_t executable, const char *name, hsa_agent_t agent) {
  hsa_executable_symbol_t symbol = {0};
  OK(hsa_executable_get_symbol_by_name(executable, name, &agent, &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, value));
  return value[0];
}

static void executables(const char *path, const char *kernel, const char *foreign_path) {
  hsa_executable_t executable;
  hsa_code_object_reader_t reader, foreign, none = {0};
  uint32_t word;
  BAD(hsa_executable_create_alt(9, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
  OK(hsa_executable_create(HSA_PROFILE_BASE, HSA_EXECUTABLE_STATE_FROZEN, NULL, &executable));
  FAILS(FROZEN_EXECUTABLE, hsa_executable_freeze(executable, NULL));
  OK(hsa_executable_destroy(executable));
  FAILS(INVALID_EXECUTABLE, hsa_executable_validate(executable, &word));
  FAILS(INVALID_CODE_OBJECT_READER, hsa_code_object_reader_destroy(none));
  FAILS(INVALID_FILE, hsa_code_object_reader_create_from_file(-1, &reader));

  OK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
  OK(hsa_executable_get_info(executable, HSA_EXECUTABLE_INFO_DEFAULT_FLOAT_ROUNDING_MODE, &word));
  IS(word == HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR);
  OK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
  OK(hsa_code_object_reader_create_from_file(open(foreign_path, O_RDONLY), &foreign));
  FAILS(INVALID_CODE_OBJECT_READER, hsa_executable_load_agent_code_object(executable, gpu, none, NULL, NULL));
  FAILS(INVALID_AGENT, hsa_executable_load_agent_code_object(executable, no_agent, reader, NULL, NULL));
  FAILS(INCOMPATIBLE_ARGUMENTS, hsa_executable_load_agent_code_object(executable, cpu, reader, NULL, NULL));
  FAILS(INCOMPATIBLE_ARGUMENTS, hsa_executable_load_agent_code_object(executable, gpu, foreign, NULL, NULL));

  // Each agent has definitions and symbols of its own.
  FAILS(INVALID_AGENT, hsa_executable_agent_global_variable_define(executable, no_agent, "v", value));
  OK(hsa_executable_agent_global_variable_define(executable, gpu, "v", value));
  OK(hsa_executable_agent_global_variable_define(executable, other_gpu, "v", value + 1));
  FAILS(VARIABLE_ALREADY_DEFINED, hsa_executable_agent_global_variable_define(executable, gpu, "v", value));
  OK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
  FAILS(INVALID_SYMBOL_NAME, hsa_executable_get_symbol_by_name(executable, kernel, &other_gpu, (void *)value));
  OK(hsa_executable_load_agent_code_object(executable, other_gpu, reader, NULL, NULL));
  OK(hsa_executable_freeze(executable, NULL));
  IS(kernel_on(executable, kernel, gpu) != kernel_on(executable, kernel, other_gpu));
  int counts[2] = {0};
  OK(hsa_executable_iterate_agent_symbols(executable, gpu, count_own, &counts[0]));
  OK(hsa_executable_iterate_agent_symbols(executable, other_gpu, count_own, &counts[1]));
  IS(counts[0] > 0 && counts[0] == counts[1]);
}

int main(int argc, char **argv) {
  before_init();
  OK(hsa_init());
  find_handles();
  queries();
  signals();
  queues();
  memory();
  executables(argv[1], argv[2], argv[3]);
  OK(hsa_shut_down());
  before_init();
  OK(hsa_init());
  find_handles();
  puts("done");
}
