// Code objects and executables. wavebreak reads a code object from this process's memory, and loads it.
#include <search.h>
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

static status_t wrap(code_t fields, code_t **code) {
  *code = malloc(sizeof **code);
  if (*code) **code = fields;
  return *code ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

HSA_API status_t hsa_code_object_reader_create_from_memory(void *bytes, size_t size, code_t **reader) {
  return bytes && size > 0 && reader ? wrap((code_t){bytes, size, BORROWED}, reader) : HSA_INVALID_ARGUMENT;
}

HSA_API status_t hsa_code_object_reader_create_from_file(int fd, code_t **reader) {
  if (!reader) return HSA_INVALID_ARGUMENT;
  struct stat file;
  void *bytes = fstat(fd, &file) == 0 ? mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
  return bytes == MAP_FAILED ? HSA_INVALID_FILE : wrap((code_t){bytes, file.st_size, MAPPED}, reader);
}

HSA_API status_t hsa_code_object_deserialize(void *bytes, size_t size, const char *options, code_t **code) {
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
ALIAS(hsa_code_object_reader_destroy, hsa_code_object_destroy)

HSA_API status_t hsa_executable_create_alt(int profile, int rounding, const char *options, handle_t *executable) {
  return ask(REQUEST(OP_CREATE_EXECUTABLE, profile), executable);
}
ALIAS(hsa_executable_create, hsa_executable_create_alt)

HSA_API status_t hsa_executable_load_agent_code_object(handle_t executable, handle_t agent, code_t *code,
                                                       const char *options, handle_t *loaded) {
  if (!code) return HSA_INVALID_CODE_OBJECT;
  handle_t unwanted;
  return ask(REQUEST(OP_LOAD_CODE, executable, WORD(code->bytes), code->size), loaded ? loaded : &unwanted);
}

HSA_API status_t hsa_executable_load_code_object(handle_t executable, handle_t agent, code_t *code, const char *options) {
  return hsa_executable_load_agent_code_object(executable, agent, code, options, NULL);
}

HSA_API status_t hsa_executable_freeze(handle_t executable, const char *options) {
  return ask(REQUEST(OP_FREEZE_EXECUTABLE, executable), NULL);
}

HSA_API status_t hsa_executable_get_info(handle_t executable, uint32_t attribute, void *value) {
  return ask(REQUEST(OP_EXECUTABLE_INFO, executable, attribute), value);
}

// Loading has checked all that there is to check.
HSA_API status_t hsa_executable_validate(handle_t executable, uint32_t *problem) {
  if (!problem) return HSA_INVALID_ARGUMENT;
  *problem = 0;
  return HSA_SUCCESS;
}

HSA_API status_t hsa_executable_validate_alt(handle_t executable, const char *options, uint32_t *problem) {
  return hsa_executable_validate(executable, problem);
}

HSA_API status_t hsa_executable_global_variable_define(handle_t executable, const char *name, void *address) {
  return ask_by_name(REQUEST(OP_DEFINE_VARIABLE, executable, WORD(address)), name, NULL);
}

HSA_API status_t hsa_executable_agent_global_variable_define(handle_t executable, handle_t agent, const char *name,
                                                             void *address) {
  return hsa_executable_global_variable_define(executable, name, address);
}
ALIAS(hsa_executable_readonly_variable_define, hsa_executable_agent_global_variable_define)

HSA_API status_t hsa_executable_get_symbol_by_name(handle_t executable, const char *name, const handle_t *agent,
                                                   handle_t *symbol) {
  return ask_by_name(REQUEST(OP_FIND_SYMBOL, executable), name, symbol);
}

HSA_API status_t hsa_executable_get_symbol(handle_t executable, const char *module, const char *name, handle_t agent,
                                           int32_t convention, handle_t *symbol) {
  return hsa_executable_get_symbol_by_name(executable, name, &agent, symbol);
}

typedef struct {
  uint64_t key;
  status_t status;
  void *value;
  size_t bytes;
} fact_t;

// HIP asks about every symbol again for each kernel of a module. The answers never change, so they are kept.
static void *facts;
static pthread_mutex_t facts_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_facts(const void *a, const void *b) {
  uint64_t left = ((const fact_t *)a)->key, right = ((const fact_t *)b)->key;
  return (left > right) - (left < right);
}

static void free_fact(void *fact) {
  free(((fact_t *)fact)->value);
  free(fact);
}

HSA_API status_t hsa_executable_symbol_get_info(handle_t symbol, uint32_t attribute, void *value) {
  if (!value) return HSA_INVALID_ARGUMENT;
  pthread_mutex_lock(&facts_lock);
  fact_t fact = {.key = symbol << 32 | attribute};
  fact_t **known = tfind(&fact, &facts, compare_facts);
  if (known) {
    fact = **known;
  } else {
    fact.status = ask_for_block(REQUEST(OP_SYMBOL_INFO, symbol, attribute), &fact.value, &fact.bytes);
    tsearch(memcpy(malloc(sizeof fact), &fact, sizeof fact), &facts, compare_facts);
  }
  if (fact.bytes > 0) memcpy(value, fact.value, fact.bytes);
  pthread_mutex_unlock(&facts_lock);
  return fact.status;
}

HSA_API status_t hsa_executable_destroy(handle_t executable) {
  pthread_mutex_lock(&facts_lock);
  tdestroy(facts, free_fact);
  facts = NULL;
  status_t status = ask(REQUEST(OP_DESTROY_EXECUTABLE, executable), NULL);
  pthread_mutex_unlock(&facts_lock);
  return status;
}

typedef struct {
  handle_t executable, agent;
  status_t (*visit)(handle_t, handle_t, void *);
  status_t (*visit_with_agent)(handle_t, handle_t, handle_t, void *);
  void *data;
} walk_t;

static status_t visit_symbol(handle_t symbol, void *data) {
  walk_t *walk = data;
  if (walk->visit) return walk->visit(walk->executable, symbol, walk->data);
  return walk->visit_with_agent(walk->executable, walk->agent, symbol, walk->data);
}

static status_t walk_symbols(walk_t walk) {
  if (!walk.visit && !walk.visit_with_agent) return HSA_INVALID_ARGUMENT;
  return ask_each(REQUEST(OP_LIST_SYMBOLS, walk.executable), visit_symbol, &walk);
}

HSA_API status_t hsa_executable_iterate_symbols(handle_t executable, status_t (*visit)(handle_t, handle_t, void *),
                                                void *data) {
  return walk_symbols((walk_t){executable, 0, visit, NULL, data});
}

HSA_API status_t hsa_executable_iterate_agent_symbols(handle_t executable, handle_t agent,
                                                      status_t (*visit)(handle_t, handle_t, handle_t, void *), void *data) {
  return walk_symbols((walk_t){executable, agent, NULL, visit, data});
}
