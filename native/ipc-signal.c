// A signal that processes share has a page to itself. What concerns only this process is kept here, outside that page.
#include <stdlib.h>

#include "internal.h"

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static ipc_signal_t *list;

static ipc_signal_t **link_to(const signal_t *signal) {
  ipc_signal_t **link = &list;
  while (*link && (*link)->signal != signal) link = &(*link)->next;
  return link;
}

ipc_signal_t *as_ipc_signal(const signal_t *signal) {
  if (signal->event_id != 0) return NULL;
  pthread_mutex_lock(&list_lock);
  ipc_signal_t *found = *link_to(signal);
  pthread_mutex_unlock(&list_lock);
  return found;
}

static status_t add(request_t *request, signal_t **signal) {
  ipc_signal_t *entry = malloc(sizeof *entry);
  status_t status = entry ? ask(request, signal) : HSA_OUT_OF_RESOURCES;
  if (status != HSA_SUCCESS) {
    free(entry);
    return status;
  }
  pthread_mutex_lock(&list_lock);
  *entry = (ipc_signal_t){.next = list, .signal = *signal, .references = 1};
  list = entry;
  pthread_mutex_unlock(&list_lock);
  return HSA_SUCCESS;
}

// It has no mailbox, since an address there would hold in one process only. The others see a change when they next look.
status_t create_ipc_signal(int64_t value, signal_t **signal) {
  status_t status = add(REQUEST(OP_CREATE_IPC_SIGNAL, 0), signal);
  if (status == HSA_SUCCESS) **signal = (signal_t){.kind = SIGNAL_USER, .value = value};
  return status;
}

void free_ipc_signal(ipc_signal_t *entry) {
  pthread_mutex_lock(&list_lock);
  *link_to(entry->signal) = entry->next;
  pthread_mutex_unlock(&list_lock);
  ask(REQUEST(OP_DESTROY_IPC_SIGNAL, WORD(entry->signal)), NULL);
  free(entry);
}

HSA_API status_t hsa_amd_ipc_signal_create(signal_t *signal, ipc_handle_t *handle) {
  REQUIRE(is_signal(signal), HSA_INVALID_SIGNAL);
  REQUIRE(handle && as_ipc_signal(signal), HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_EXPORT_SIGNAL, WORD(signal)), handle);
}

HSA_API status_t hsa_amd_ipc_signal_attach(const ipc_handle_t *handle, signal_t **signal) {
  REQUIRE(handle && signal, HSA_INVALID_ARGUMENT);
  return add(REQUEST(OP_ATTACH_SIGNAL, handle->mark, handle->serial), signal);
}
