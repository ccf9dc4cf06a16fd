#include "internal.h"

#define ERROR(name, text) {HSA_##name, "HSA_STATUS_ERROR_" #name ": " text}

static const struct {
  status_t code;
  const char *text;
} STATUSES[] = {
    {HSA_SUCCESS, "HSA_STATUS_SUCCESS: The call succeeded."},
    {HSA_INFO_BREAK, "HSA_STATUS_INFO_BREAK: The callback ended the walk."},
    {HSA_ERROR, "HSA_STATUS_ERROR: The call failed."},
    ERROR(INVALID_MEMORY_POOL, "There is no such memory pool."),
    ERROR(MEMORY_APERTURE_VIOLATION, "A kernel used an address outside the valid range."),
    ERROR(ILLEGAL_INSTRUCTION, "A kernel reached an instruction that cannot be executed."),
    ERROR(MEMORY_FAULT, "The device used an address that is not mapped."),
    {HSA_CU_MASK_REDUCED, "HSA_STATUS_CU_MASK_REDUCED: Some compute units of the mask stay off."},
    ERROR(INVALID_ARGUMENT, "An argument is not valid."),
    ERROR(INVALID_QUEUE_CREATION, "The agent has no such queue."),
    ERROR(INVALID_ALLOCATION, "The pool does not allow that allocation."),
    ERROR(INVALID_AGENT, "There is no such agent."),
    ERROR(INVALID_REGION, "There is no such region."),
    ERROR(INVALID_SIGNAL, "There is no such signal."),
    ERROR(INVALID_QUEUE, "There is no such queue."),
    ERROR(OUT_OF_RESOURCES, "Memory has run out."),
    ERROR(INVALID_PACKET_FORMAT, "A packet cannot be carried out."),
    ERROR(RESOURCE_FREE, "A resource could not be released."),
    ERROR(NOT_INITIALIZED, "hsa_init has not been called in this process."),
    ERROR(REFCOUNT_OVERFLOW, "An object has too many users."),
    ERROR(INCOMPATIBLE_ARGUMENTS, "The code object is for another target."),
    ERROR(INVALID_INDEX, "An index is out of range."),
    ERROR(INVALID_ISA, "There is no such instruction set."),
    ERROR(INVALID_CODE_OBJECT, "The code object cannot be loaded."),
    ERROR(INVALID_EXECUTABLE, "There is no such executable."),
    ERROR(FROZEN_EXECUTABLE, "The executable can no longer be changed."),
    ERROR(INVALID_SYMBOL_NAME, "No symbol has that name."),
    ERROR(VARIABLE_ALREADY_DEFINED, "The variable has been defined before."),
    ERROR(VARIABLE_UNDEFINED, "The code object uses a variable that nothing defines."),
    ERROR(EXCEPTION, "A kernel raised an exception."),
    ERROR(INVALID_ISA_NAME, "No instruction set has that name."),
    ERROR(INVALID_CODE_SYMBOL, "The code object has no such symbol."),
    ERROR(INVALID_EXECUTABLE_SYMBOL, "There is no such symbol."),
    ERROR(INVALID_FILE, "The file cannot be read."),
    ERROR(INVALID_CODE_OBJECT_READER, "There is no such reader."),
    ERROR(INVALID_CACHE, "There is no such cache."),
    ERROR(INVALID_WAVEFRONT, "There is no such kind of wave."),
    ERROR(INVALID_SIGNAL_GROUP, "There is no such group of signals."),
    ERROR(INVALID_RUNTIME_STATE, "The runtime can no longer be configured."),
    ERROR(FATAL, "A queue has failed beyond repair."),
};

HSA_API status_t hsa_status_string(status_t status, const char **text) {
  for (size_t i = 0; text && i < sizeof STATUSES / sizeof *STATUSES; i++) {
    if (STATUSES[i].code != status) continue;
    *text = STATUSES[i].text;
    return HSA_SUCCESS;
  }
  return HSA_INVALID_ARGUMENT;
}
