// Questions about the system and its agents, which wavebreak answers.
#include "internal.h"

enum { LAST_STANDARD_EXTENSION = 3, FIRST_AMD_EXTENSION = 0x200, LAST_AMD_EXTENSION = 0x203 };

typedef status_t (*visitor_t)(handle_t, void *);

HSA_API status_t hsa_system_get_info(uint32_t attribute, void *value) {
  REQUIRE_INIT();
  REQUIRE(value, HSA_INVALID_ARGUMENT);
  if (attribute == SYSTEM_SVM_SUPPORTED) serve_managed_memory();
  if (attribute == SYSTEM_TIMESTAMP) *(uint64_t *)value = now();
  else if (attribute == SYSTEM_BUILD_VERSION) *(const char **)value = "wavebreak";
  else return ask(REQUEST(OP_SYSTEM_INFO, attribute), value);
  return HSA_SUCCESS;
}

HSA_API status_t hsa_iterate_agents(visitor_t visit, void *data) { return ask_each(REQUEST(OP_LIST_AGENTS, 0), visit, data); }

HSA_API status_t hsa_agent_get_info(handle_t agent, uint32_t attribute, void *value) {
  REQUIRE_AGENT(agent);
  return ask(REQUEST(OP_AGENT_INFO, agent, attribute), value);
}

HSA_API status_t hsa_agent_iterate_isas(handle_t agent, visitor_t visit, void *data) {
  REQUIRE_AGENT(agent);
  return ask_each(REQUEST(OP_LIST_ISAS, agent), visit, data);
}

HSA_API status_t hsa_isa_get_info_alt(handle_t isa, uint32_t attribute, void *value) {
  return ask(REQUEST(OP_ISA_INFO, isa, attribute), value);
}

// The index is that of a calling convention, and there is one.
HSA_API status_t hsa_isa_get_info(handle_t isa, uint32_t attribute, uint32_t index, void *value) {
  bool is_indexed = attribute == ISA_CALL_CONVENTION_INFO_WAVEFRONT_SIZE ||
                    attribute == ISA_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT;
  REQUIRE(index == 0 || !is_indexed, HSA_INVALID_INDEX);
  return hsa_isa_get_info_alt(isa, attribute, value);
}

static bool is_extension(uint16_t number) {
  return number <= LAST_STANDARD_EXTENSION || (number >= FIRST_AMD_EXTENSION && number <= LAST_AMD_EXTENSION);
}

// HIP refuses pitched allocations on a device with no image extension.
HSA_API status_t hsa_agent_extension_supported(uint16_t extension, handle_t agent, uint16_t major, uint16_t minor,
                                               bool *supported) {
  REQUIRE_AGENT(agent);
  REQUIRE(supported && is_extension(extension), HSA_INVALID_ARGUMENT);
  *supported = extension == EXTENSION_IMAGES && agent != CPU_AGENT && major <= 1 && minor == 0;
  return HSA_SUCCESS;
}

HSA_API status_t hsa_agent_major_extension_supported(uint16_t extension, handle_t agent, uint16_t major, uint16_t *minor,
                                                     bool *supported) {
  REQUIRE(minor, HSA_INVALID_ARGUMENT);
  return hsa_agent_extension_supported(extension, agent, major, *minor = 0, supported);
}

HSA_API status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *supported) {
  return hsa_agent_extension_supported(extension, CPU_AGENT + 1, major, minor, supported);
}

HSA_API status_t hsa_system_major_extension_supported(uint16_t extension, uint16_t major, uint16_t *minor, bool *supported) {
  return hsa_agent_major_extension_supported(extension, CPU_AGENT + 1, major, minor, supported);
}

static status_t missing_loader_function(void) { return unsupported("a function of the loader extension"); }

// The host sees loaded code where the device does.
static status_t query_host_address(const void *device, const void **host) {
  REQUIRE(device && host, HSA_INVALID_ARGUMENT);
  *host = device;
  return HSA_SUCCESS;
}

// HIP fetches the loader's table at start, whether or not it comes to use it.
HSA_API status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major, size_t bytes, void *table) {
  REQUIRE_INIT();
  REQUIRE(table && is_extension(extension), HSA_INVALID_ARGUMENT);
  if (extension != EXTENSION_AMD_LOADER) return unsupported(__func__);
  status_t (**entries)(void) = table;
  for (size_t i = 0; i < bytes / sizeof *entries; i++) entries[i] = i == 0 ? (void *)query_host_address : missing_loader_function;
  return HSA_SUCCESS;
}
