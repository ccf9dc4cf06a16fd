// A program on HSA alone starts in a fraction of the time that HIP takes.
#include <assert.h>
#include <fcntl.h>
#include <hsa/hsa.h>

#define OK(call) assert((call) == HSA_STATUS_SUCCESS)

static hsa_agent_t gpu;

static hsa_status_t take_last(hsa_agent_t agent, void *unused) {
  gpu = agent;
  return HSA_STATUS_SUCCESS;
}

static void start_hsa(void) {
  OK(hsa_init());
  OK(hsa_iterate_agents(take_last, NULL));
}

typedef struct {
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  uint64_t object;
} kernel_t;

static kernel_t load_kernel(const char *path, const char *name) {
  kernel_t kernel;
  hsa_executable_symbol_t symbol;
  OK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &kernel.reader));
  OK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &kernel.executable));
  OK(hsa_executable_load_agent_code_object(kernel.executable, gpu, kernel.reader, NULL, NULL));
  OK(hsa_executable_freeze(kernel.executable, NULL));
  OK(hsa_executable_get_symbol_by_name(kernel.executable, name, &gpu, &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel.object));
  return kernel;
}
