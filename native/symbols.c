// An executable's symbols. HIP asks about each of them many times, so they are fetched once, all together.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

// Its address is the handle. src/runtime/symbol-table.ts writes it.
typedef struct {
  uint64_t values[SYMBOL_ATTRIBUTES];
  uint8_t sizes[SYMBOL_ATTRIBUTES];
} symbol_t;

typedef struct {
  uint64_t count;
  symbol_t symbols[];
} table_t;

typedef struct fetched {
  struct fetched *next;
  handle_t executable;
  bool outdated;
  table_t *table;
} fetched_t;

static fetched_t *fetched;
static pthread_mutex_t fetched_lock = PTHREAD_MUTEX_INITIALIZER;

void forget_symbols(handle_t executable, bool destroyed) {
  pthread_mutex_lock(&fetched_lock);
  for (fetched_t **link = &fetched, *entry; (entry = *link);) {
    entry->outdated |= entry->executable == executable;
    if (entry->executable == executable && destroyed) {
      *link = entry->next;
      free(entry->table);
      free(entry);
    } else {
      link = &entry->next;
    }
  }
  pthread_mutex_unlock(&fetched_lock);
}

static status_t fetch(handle_t executable) {
  void *table = NULL;
  size_t bytes;
  fetched_t *entry = malloc(sizeof *entry);
  status_t status = entry ? ask_for_block(REQUEST(OP_SYMBOL_TABLE, executable), &table, &bytes) : HSA_OUT_OF_RESOURCES;
  if (status == HSA_SUCCESS) {
    *entry = (fetched_t){fetched, executable, false, table};
    fetched = entry;
  } else {
    free(table);
    free(entry);
  }
  return status;
}

static status_t table_of(handle_t executable, table_t **table) {
  pthread_mutex_lock(&fetched_lock);
  fetched_t *entry = fetched;
  while (entry && (entry->executable != executable || entry->outdated)) entry = entry->next;
  status_t status = entry ? HSA_SUCCESS : fetch(executable);
  if (status == HSA_SUCCESS) *table = (entry ? entry : fetched)->table;
  pthread_mutex_unlock(&fetched_lock);
  return status;
}

static const char *name_of(const symbol_t *symbol) { return (const char *)symbol + symbol->values[SYMBOL_NAME]; }

typedef struct {
  const char *name;
  handle_t agent;
} wanted_t;

// The table is in the order of names, and then of agents. An agent of 0 stands for any.
static int compare(const void *key, const void *entry) {
  const wanted_t *wanted = key;
  const symbol_t *symbol = entry;
  int order = strcmp(wanted->name, name_of(symbol));
  if (order != 0 || wanted->agent == 0) return order;
  return (wanted->agent > symbol->values[SYMBOL_AGENT]) - (wanted->agent < symbol->values[SYMBOL_AGENT]);
}

HSA_API status_t hsa_executable_get_symbol_by_name(handle_t executable, const char *name, const handle_t *agent,
                                                   symbol_t **symbol) {
  table_t *table;
  status_t status = name && symbol ? table_of(executable, &table) : HSA_INVALID_ARGUMENT;
  if (status != HSA_SUCCESS) return status;
  symbol_t *found = bsearch(&(wanted_t){name, agent ? *agent : 0}, table->symbols, table->count, sizeof *found, compare);
  if (found) *symbol = found;
  return found ? HSA_SUCCESS : HSA_INVALID_SYMBOL_NAME;
}

HSA_API status_t hsa_executable_get_symbol(handle_t executable, const char *module, const char *name, handle_t agent,
                                           int32_t convention, symbol_t **symbol) {
  return hsa_executable_get_symbol_by_name(executable, name, &agent, symbol);
}

HSA_API status_t hsa_executable_symbol_get_info(const symbol_t *symbol, uint32_t attribute, void *value) {
  if (!symbol) return HSA_INVALID_EXECUTABLE_SYMBOL;
  if (attribute == SYMBOL_MODULE_NAME) return HSA_SUCCESS;
  if (!value || attribute >= SYMBOL_ATTRIBUTES || symbol->sizes[attribute] == 0) return HSA_INVALID_ARGUMENT;
  if (attribute == SYMBOL_NAME) memcpy(value, name_of(symbol), symbol->values[SYMBOL_NAME_LENGTH]);
  else memcpy(value, &symbol->values[attribute], symbol->sizes[attribute]);
  return HSA_SUCCESS;
}

typedef status_t (*visit_t)(handle_t executable, symbol_t *symbol, void *data);
typedef status_t (*visit_with_agent_t)(handle_t executable, handle_t agent, symbol_t *symbol, void *data);

static status_t walk(handle_t executable, handle_t agent, visit_t visit, visit_with_agent_t with_agent, void *data) {
  table_t *table;
  status_t status = visit || with_agent ? table_of(executable, &table) : HSA_INVALID_ARGUMENT;
  for (size_t i = 0; status == HSA_SUCCESS && i < table->count; i++) {
    symbol_t *symbol = &table->symbols[i];
    if (visit) status = visit(executable, symbol, data);
    else if (symbol->values[SYMBOL_AGENT] == agent) status = with_agent(executable, agent, symbol, data);
  }
  return status;
}

HSA_API status_t hsa_executable_iterate_symbols(handle_t executable, visit_t visit, void *data) {
  return walk(executable, 0, visit, NULL, data);
}

HSA_API status_t hsa_executable_iterate_agent_symbols(handle_t executable, handle_t agent, visit_with_agent_t visit,
                                                      void *data) {
  REQUIRE_AGENT(agent);
  return walk(executable, agent, NULL, visit, data);
}
