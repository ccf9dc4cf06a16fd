// Managed memory, which HSA calls shared virtual memory: ordinary memory of the process that the device is then let into.
// HIP 7 asks HSA for it. Earlier releases call mmap, and get memory of the arena here, where kernels reach it at full speed.
#include <errno.h>
#include <sys/mman.h>

#include "internal.h"

typedef struct {
  uint64_t attribute, value;
} pair_t;

static void *map_for_hip(void *wish, size_t size, int protection, int flags, int fd, off_t offset) {
  // HIP 5.2 commits what it has reserved by mapping it again.
  if (flags & MAP_FIXED && flags & MAP_ANONYMOUS && is_in_arena(WORD(wish))) return wish;
  // HIP maps nothing else in this way.
  bool is_managed = !wish && protection == (PROT_READ | PROT_WRITE) && flags == (MAP_PRIVATE | MAP_NORESERVE | MAP_ANONYMOUS);
  if (!is_managed || !has_arena) return mmap(wish, size, protection, flags, fd, offset);
  void *start;
  if (ask(REQUEST(OP_MAP_MANAGED, size), &start) == HSA_SUCCESS) return start;
  errno = ENOMEM;
  return MAP_FAILED;
}

static int unmap_for_hip(void *start, size_t size) {
  if (!is_in_arena(WORD(start))) return munmap(start, size);
  ask_with_callers(REQUEST(OP_UNMAP_MANAGED, WORD(start), size), NULL);
  return 0;
}

void serve_managed_memory(void) {
  replace_hip_import("munmap", unmap_for_hip);
  replace_hip_import("mmap", map_for_hip);
  replace_hip_import("mmap64", map_for_hip);
}

HSA_API status_t hsa_init(void);

HSA_API void hsa_wavebreak_serve_managed_early(void) {
  if (hsa_init() == HSA_SUCCESS) serve_managed_memory();
}

HSA_API status_t hsa_amd_svm_attributes_set(void *start, size_t size, const pair_t *pairs, size_t count) {
  REQUIRE_INIT();
  REQUIRE(pairs || count == 0, HSA_INVALID_ARGUMENT);
  if (!is_in_arena(WORD(start))) REQUIRE(start_proxy(), HSA_OUT_OF_RESOURCES);
  status_t status = HSA_SUCCESS;
  for (size_t i = 0; i < count && status == HSA_SUCCESS; i++) {
    status = ask_with_callers(REQUEST(OP_SET_RANGE_ATTRIBUTE, WORD(start), size, pairs[i].attribute, pairs[i].value), NULL);
  }
  return status;
}

HSA_API status_t hsa_amd_svm_attributes_get(void *start, size_t size, pair_t *pairs, size_t count) {
  REQUIRE_INIT();
  REQUIRE(pairs || count == 0, HSA_INVALID_ARGUMENT);
  status_t status = HSA_SUCCESS;
  for (size_t i = 0; i < count && status == HSA_SUCCESS; i++) {
    status = ask(REQUEST(OP_RANGE_ATTRIBUTE, WORD(start), size, pairs[i].attribute, pairs[i].value), &pairs[i]);
  }
  return status;
}

// No page has to move, so a prefetch is only remembered.
HSA_API status_t hsa_amd_svm_prefetch_async(void *start, size_t size, handle_t agent, uint32_t count,
                                            signal_t *const *dependencies, signal_t *completion) {
  REQUIRE_AGENT(agent);
  status_t status = ask(REQUEST(OP_PREFETCH, WORD(start), size, agent), NULL);
  return status == HSA_SUCCESS && completion ? complete_after(count, dependencies, completion) : status;
}

// What is discarded has undefined contents, so it may as well keep them.
HSA_API status_t hsa_amd_svm_discard_batch_async(void **starts, size_t *sizes, uint32_t ranges, uint32_t count,
                                                 signal_t *const *dependencies, signal_t *completion) {
  REQUIRE_INIT();
  REQUIRE(starts && sizes && ranges > 0, HSA_INVALID_ARGUMENT);
  return completion ? complete_after(count, dependencies, completion) : HSA_SUCCESS;
}
