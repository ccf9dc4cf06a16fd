// Code objects and executables. wavebreak reads a code object from this process's memory, and loads it.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "internal.h"

// Both a reader and the older hsa_code_object_t.
typedef struct {
  void *bytes;
  size_t size;
  enum { BORROWED, MAPPED, COPIED } ownership;
} code_t;

enum { LAST_PROFILE = 1, LAST_ROUNDING = 2 };

static status_t wrap(code_t fields, code_t **code) {
  *code = malloc(sizeof **code);
  if (*code) **code = fields;
  return *code ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

HSA_API status_t hsa_code_object_reader_create_from_memory(void *bytes, size_t size, code_t **reader) {
  REQUIRE_INIT();
  return bytes && size > 0 && reader ? wrap((code_t){bytes, size, BORROWED}, reader) : HSA_INVALID_ARGUMENT;
}

HSA_API status_t hsa_code_object_reader_create_from_file(int fd, code_t **reader) {
  REQUIRE_INIT();
  if (!reader) return HSA_INVALID_ARGUMENT;
  struct stat file;
  void *bytes = fstat(fd, &file) == 0 ? mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
  return bytes == MAP_FAILED ? HSA_INVALID_FILE : wrap((code_t){bytes, file.st_size, MAPPED}, reader);
}

HSA_API status_t hsa_code_object_deserialize(void *bytes, size_t size, const char *options, code_t **code) {
  REQUIRE_INIT();
  if (!bytes || size == 0 || !code) return HSA_INVALID_ARGUMENT;
  void *copy = malloc(size);
  return copy ? wrap((code_t){memcpy(copy, bytes, size), size, COPIED}, code) : HSA_OUT_OF_RESOURCES;
}

HSA_API status_t hsa_code_object_destroy(code_t *code) {
  if (!code) return HSA_INVALID_CODE_OBJECT;
  if (code->ownership == MAPPED) munmap(code->bytes, code->size);
  if (code->ownership == COPIED) free(code->bytes);
  free(code);
  return HSA_SUCCESS;
}

HSA_API status_t hsa_code_object_reader_destroy(code_t *reader) {
  return reader ? hsa_code_object_destroy(reader) : HSA_INVALID_CODE_OBJECT_READER;
}

static status_t create_executable(uint32_t profile, uint32_t rounding, uint32_t is_frozen, handle_t *executable) {
  REQUIRE_INIT();
  REQUIRE(executable && profile <= LAST_PROFILE && rounding <= LAST_ROUNDING, HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_CREATE_EXECUTABLE, profile, rounding, is_frozen), executable);
}

HSA_API status_t hsa_executable_create_alt(int profile, int rounding, const char *options, handle_t *executable) {
  return create_executable(profile, rounding, false, executable);
}

HSA_API status_t hsa_executable_create(int profile, int is_frozen, const char *options, handle_t *executable) {
  return create_executable(profile, 0, is_frozen, executable);
}

HSA_API status_t hsa_executable_destroy(handle_t executable) {
  await_kernels_if_exiting();
  forget_symbols(executable, true);
  return ask(REQUEST(OP_DESTROY_EXECUTABLE, executable), NULL);
}

HSA_API status_t hsa_executable_load_agent_code_object(handle_t executable, handle_t agent, code_t *code,
                                                       const char *options, handle_t *loaded) {
  REQUIRE_AGENT(agent);
  REQUIRE(code, HSA_INVALID_CODE_OBJECT_READER);
  handle_t unwanted;
  forget_symbols(executable, false);
  return ask(REQUEST(OP_LOAD_CODE, executable, WORD(code->bytes), code->size, agent), loaded ? loaded : &unwanted);
}

HSA_API status_t hsa_executable_load_code_object(handle_t executable, handle_t agent, code_t *code, const char *options) {
  REQUIRE(code, HSA_INVALID_CODE_OBJECT);
  return hsa_executable_load_agent_code_object(executable, agent, code, options, NULL);
}

HSA_API status_t hsa_executable_freeze(handle_t executable, const char *options) {
  await_kernels_at_exit();
  send_late_notes();
  return ask(REQUEST(OP_FREEZE_EXECUTABLE, executable), NULL);
}

HSA_API status_t hsa_executable_get_info(handle_t executable, uint32_t attribute, void *value) {
  return ask(REQUEST(OP_EXECUTABLE_INFO, executable, attribute), value);
}

// Loading has checked all that there is to check.
HSA_API status_t hsa_executable_validate(handle_t executable, uint32_t *problem) {
  if (!problem) return HSA_INVALID_ARGUMENT;
  *problem = 0;
  return hsa_executable_get_info(executable, EXECUTABLE_STATE, &(uint32_t){0});
}

HSA_API status_t hsa_executable_validate_alt(handle_t executable, const char *options, uint32_t *problem) {
  return hsa_executable_validate(executable, problem);
}

HSA_API status_t hsa_executable_global_variable_define(handle_t executable, const char *name, void *address) {
  return ask_by_name(REQUEST(OP_DEFINE_VARIABLE, executable, WORD(address)), name, NULL);
}

HSA_API status_t hsa_executable_agent_global_variable_define(handle_t executable, handle_t agent, const char *name,
                                                             void *address) {
  REQUIRE_AGENT(agent);
  return ask_by_name(REQUEST(OP_DEFINE_VARIABLE, executable, WORD(address), agent), name, NULL);
}
ALIAS(hsa_executable_readonly_variable_define, hsa_executable_agent_global_variable_define)
