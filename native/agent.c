// Questions about the system and its agents, which wavebreak answers.
#include "internal.h"

enum { SYSTEM_TIMESTAMP = 2, EXTENSION_IMAGES = 1, EXTENSION_LOADER = 0x201 };

typedef status_t (*visitor_t)(handle_t, void *);

HSA_API status_t hsa_system_get_info(uint32_t attribute, void *value) {
  if (attribute != SYSTEM_TIMESTAMP || !value) return ask(REQUEST(OP_SYSTEM_INFO, attribute), value);
  *(uint64_t *)value = now();
  return HSA_SUCCESS;
}

HSA_API status_t hsa_iterate_agents(visitor_t visit, void *data) { return ask_each(REQUEST(OP_LIST_AGENTS, 0), visit, data); }

HSA_API status_t hsa_agent_get_info(handle_t agent, uint32_t attribute, void *value) {
  return ask(REQUEST(OP_AGENT_INFO, agent, attribute), value);
}

HSA_API status_t hsa_agent_iterate_isas(handle_t agent, visitor_t visit, void *data) {
  return ask_each(REQUEST(OP_LIST_ISAS, agent), visit, data);
}

HSA_API status_t hsa_isa_get_info_alt(handle_t isa, uint32_t attribute, void *value) {
  return ask(REQUEST(OP_ISA_INFO, isa, attribute), value);
}

HSA_API status_t hsa_isa_get_info(handle_t isa, uint32_t attribute, uint32_t index, void *value) {
  return hsa_isa_get_info_alt(isa, attribute, value);
}

// HIP refuses pitched allocations on a device with no image extension.
HSA_API status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *supported) {
  if (!supported) return HSA_INVALID_ARGUMENT;
  *supported = extension == EXTENSION_IMAGES && major <= 1 && minor == 0;
  return HSA_SUCCESS;
}

HSA_API status_t hsa_agent_extension_supported(uint16_t extension, handle_t agent, uint16_t major, uint16_t minor,
                                               bool *supported) {
  return hsa_system_extension_supported(extension, major, minor, supported);
}

static status_t missing_loader_function(void) { return unsupported("a function of the loader extension"); }

// HIP fetches the loader's table at start, whether or not it comes to use it.
HSA_API status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major, size_t bytes, void *table) {
  if (!table) return HSA_INVALID_ARGUMENT;
  if (extension != EXTENSION_LOADER) return unsupported(__func__);
  status_t (**entries)(void) = table;
  for (size_t i = 0; i < bytes / sizeof *entries; i++) entries[i] = missing_loader_function;
  return HSA_SUCCESS;
}
