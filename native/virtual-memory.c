// The virtual memory API and IPC handles of memory, which wavebreak keeps. connection.c follows what they map.
#include "internal.h"

enum { ADDRESS_NO_REGISTER = 1, LAST_PERMISSION = 3 };

typedef struct {
  uint32_t permission;
  handle_t agent;
} access_t;

// The address is only a wish. Without registration, the range is ordinary memory, which HIP uses as managed memory.
HSA_API status_t hsa_amd_vmem_address_reserve_align(void **start, size_t size, uint64_t address, uint64_t alignment,
                                                    uint64_t flags) {
  REQUIRE_INIT();
  REQUIRE(start, HSA_INVALID_ARGUMENT);
  return ask_with_callers(REQUEST(flags & ADDRESS_NO_REGISTER ? OP_ALLOCATE_ON_HOST : OP_RESERVE, size, alignment), start);
}

HSA_API status_t hsa_amd_vmem_address_reserve(void **start, size_t size, uint64_t address, uint64_t flags) {
  return hsa_amd_vmem_address_reserve_align(start, size, address, 0, flags);
}

HSA_API status_t hsa_amd_vmem_address_free(void *start, size_t size) {
  REQUIRE(start && size > 0, HSA_INVALID_ARGUMENT);
  return ask_with_callers(REQUEST(OP_UNRESERVE, WORD(start), size), NULL);
}

HSA_API status_t hsa_amd_vmem_handle_create(handle_t pool, size_t size, uint32_t type, uint64_t flags, handle_t *handle) {
  REQUIRE_INIT();
  REQUIRE(handle, HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_CREATE_HANDLE, pool, size, type), handle);
}

HSA_API status_t hsa_amd_vmem_handle_release(handle_t handle) { return ask(REQUEST(OP_RELEASE_HANDLE, handle), NULL); }

HSA_API status_t hsa_amd_vmem_retain_alloc_handle(handle_t *handle, void *address) {
  REQUIRE(handle && address, HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_RETAIN_HANDLE, WORD(address)), handle);
}

HSA_API status_t hsa_amd_vmem_get_alloc_properties_from_handle(handle_t handle, handle_t *pool, uint32_t *type) {
  REQUIRE(pool && type, HSA_INVALID_ARGUMENT);
  uint64_t properties[2];
  status_t status = ask(REQUEST(OP_HANDLE_INFO, handle), properties);
  if (status != HSA_SUCCESS) return status;
  *pool = properties[0];
  *type = properties[1];
  return HSA_SUCCESS;
}

// AMD's runtime ignores the offset too, and HIP counts on that: it passes the offset within the reservation.
HSA_API status_t hsa_amd_vmem_map(void *start, size_t size, size_t offset, handle_t handle, uint64_t flags) {
  return ask_with_callers(REQUEST(OP_MAP, WORD(start), size, handle), NULL);
}

HSA_API status_t hsa_amd_vmem_unmap(void *start, size_t size) {
  return ask_with_callers(REQUEST(OP_UNMAP, WORD(start), size), NULL);
}

HSA_API status_t hsa_amd_vmem_set_access(void *start, size_t size, const access_t *list, size_t count) {
  REQUIRE(start && list && count > 0, HSA_INVALID_ARGUMENT);
  for (size_t i = 0; i < count; i++) {
    REQUIRE_AGENT(list[i].agent);
    REQUIRE(list[i].permission <= LAST_PERMISSION, HSA_INVALID_ARGUMENT);
  }
  status_t status = HSA_SUCCESS;
  for (size_t i = 0; i < count && status == HSA_SUCCESS; i++) {
    status = ask_with_callers(REQUEST(OP_SET_ACCESS, WORD(start), size, list[i].agent, list[i].permission), NULL);
  }
  return status;
}

HSA_API status_t hsa_amd_vmem_get_access(void *address, uint32_t *permission, handle_t agent) {
  REQUIRE_AGENT(agent);
  REQUIRE(address && permission, HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_ACCESS_INFO, WORD(address), agent), permission);
}

HSA_API status_t hsa_amd_vmem_export_shareable_handle(int *fd, handle_t handle, uint64_t flags) {
  REQUIRE(fd, HSA_INVALID_ARGUMENT);
  int servers;
  status_t status = ask(REQUEST(OP_EXPORT_HANDLE, handle), &servers);
  if (status != HSA_SUCCESS) return status;
  *fd = open_servers_file(servers);
  return *fd < 0 ? HSA_OUT_OF_RESOURCES : HSA_SUCCESS;
}

HSA_API status_t hsa_amd_vmem_import_shareable_handle(int fd, handle_t *handle) {
  REQUIRE(handle, HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_IMPORT_HANDLE, (uint32_t)fd), handle);
}

HSA_API status_t hsa_amd_ipc_memory_create(void *start, size_t size, ipc_handle_t *handle) {
  REQUIRE(start && handle, HSA_INVALID_ARGUMENT);
  return ask(REQUEST(OP_EXPORT_MEMORY, WORD(start), size), handle);
}

HSA_API status_t hsa_amd_ipc_memory_attach(const ipc_handle_t *handle, size_t size, uint32_t agent_count,
                                           const handle_t *agents, void **start) {
  REQUIRE(handle && start && (agents || agent_count == 0), HSA_INVALID_ARGUMENT);
  return ask_with_callers(REQUEST(OP_ATTACH_MEMORY, handle->mark, handle->serial), start);
}

HSA_API status_t hsa_amd_ipc_memory_detach(void *start) {
  return ask_with_callers(REQUEST(OP_DETACH_MEMORY, WORD(start)), NULL);
}
