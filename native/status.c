#include "internal.h"

#define ERROR(code, name, text) {code, "HSA_STATUS_ERROR_" name ": " text}

static const struct {
  uint32_t code;
  const char *text;
} STATUSES[] = {
    {0, "HSA_STATUS_SUCCESS: The call succeeded."},
    {1, "HSA_STATUS_INFO_BREAK: The callback ended the walk."},
    {0x1000, "HSA_STATUS_ERROR: The call failed."},
    ERROR(40, "INVALID_MEMORY_POOL", "There is no such memory pool."),
    ERROR(41, "MEMORY_APERTURE_VIOLATION", "A kernel used an address outside the valid range."),
    ERROR(42, "ILLEGAL_INSTRUCTION", "A kernel reached an instruction that cannot be executed."),
    ERROR(43, "MEMORY_FAULT", "The device used an address that is not mapped."),
    {44, "HSA_STATUS_CU_MASK_REDUCED: Some compute units of the mask stay off."},
    ERROR(0x1001, "INVALID_ARGUMENT", "An argument is not valid."),
    ERROR(0x1002, "INVALID_QUEUE_CREATION", "The agent has no such queue."),
    ERROR(0x1003, "INVALID_ALLOCATION", "The pool does not allow that allocation."),
    ERROR(0x1004, "INVALID_AGENT", "There is no such agent."),
    ERROR(0x1005, "INVALID_REGION", "There is no such region."),
    ERROR(0x1006, "INVALID_SIGNAL", "There is no such signal."),
    ERROR(0x1007, "INVALID_QUEUE", "There is no such queue."),
    ERROR(0x1008, "OUT_OF_RESOURCES", "Memory has run out."),
    ERROR(0x1009, "INVALID_PACKET_FORMAT", "A packet cannot be carried out."),
    ERROR(0x100a, "RESOURCE_FREE", "A resource could not be released."),
    ERROR(0x100b, "NOT_INITIALIZED", "hsa_init has not been called in this process."),
    ERROR(0x100c, "REFCOUNT_OVERFLOW", "An object has too many users."),
    ERROR(0x100d, "INCOMPATIBLE_ARGUMENTS", "The code object is for another target."),
    ERROR(0x100e, "INVALID_INDEX", "An index is out of range."),
    ERROR(0x100f, "INVALID_ISA", "There is no such instruction set."),
    ERROR(0x1010, "INVALID_CODE_OBJECT", "The code object cannot be loaded."),
    ERROR(0x1011, "INVALID_EXECUTABLE", "There is no such executable."),
    ERROR(0x1012, "FROZEN_EXECUTABLE", "The executable can no longer be changed."),
    ERROR(0x1013, "INVALID_SYMBOL_NAME", "No symbol has that name."),
    ERROR(0x1014, "VARIABLE_ALREADY_DEFINED", "The variable has been defined before."),
    ERROR(0x1015, "VARIABLE_UNDEFINED", "The code object uses a variable that nothing defines."),
    ERROR(0x1016, "EXCEPTION", "A kernel raised an exception."),
    ERROR(0x1017, "INVALID_ISA_NAME", "No instruction set has that name."),
    ERROR(0x1018, "INVALID_CODE_SYMBOL", "The code object has no such symbol."),
    ERROR(0x1019, "INVALID_EXECUTABLE_SYMBOL", "There is no such symbol."),
    ERROR(0x1020, "INVALID_FILE", "The file cannot be read."),
    ERROR(0x1021, "INVALID_CODE_OBJECT_READER", "There is no such reader."),
    ERROR(0x1022, "INVALID_CACHE", "There is no such cache."),
    ERROR(0x1023, "INVALID_WAVEFRONT", "There is no such kind of wave."),
    ERROR(0x1024, "INVALID_SIGNAL_GROUP", "There is no such group of signals."),
    ERROR(0x1025, "INVALID_RUNTIME_STATE", "The runtime can no longer be configured."),
    ERROR(0x1026, "FATAL", "A queue has failed beyond repair."),
};

HSA_API status_t hsa_status_string(status_t status, const char **text) {
  for (size_t i = 0; text && i < sizeof STATUSES / sizeof *STATUSES; i++) {
    if (STATUSES[i].code != status) continue;
    *text = STATUSES[i].text;
    return HSA_SUCCESS;
  }
  return HSA_INVALID_ARGUMENT;
}
