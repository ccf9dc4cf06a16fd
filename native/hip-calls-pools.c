// The allocators whose blocks HSA does not see one by one: HIP's pools and graphs, registered memory, managed
// variables, and the program's own pools (include/wavebreak/pool.h). src/check/host/allocators.ts gets these notes.
#include <stdio.h>

#include "hip-calls.h"

enum { RED_ZONE_BYTES = 256 };

void hsa_wavebreak_note_at_load(char *function, void *const *address, size_t size);
void hsa_wavebreak_serve_managed_early(void);

EXPORT size_t wavebreak_pool_request_1(const char *name, const void *start, size_t size, unsigned flags) {
  if (strcmp(name, "wavebreak_red_zone") == 0) return RED_ZONE_BYTES;
  // The same allocator may also serve the host's own memory.
  if ((uint64_t)start - ARENA_ADDRESS < ARENA_BYTES) NOTE(name, start, size, flags);
  return 0;
}

// A call on such a stream only adds a node to a graph. Asking about the null stream would spoil another's capture.
static bool is_capturing(void *stream) {
  static int (*ask)(void *, int *);
  int status = 0;
  if (!ask) ask = hip_function("hipStreamIsCapturing");
  return stream && ask && ask(stream, &status) == SUCCESS && status != 0;
}

EXPORT int hipMallocAsync(void **pointer, size_t size, void *stream) {
  bool is_node = is_capturing(stream);
  int status = CALL_REAL(hipMallocAsync, pointer, size, stream);
  if (status == SUCCESS && pointer && *pointer) NOTE("hipMallocAsync", *pointer, size, is_node);
  return status;
}

EXPORT int hipMallocFromPoolAsync(void **pointer, size_t size, void *pool, void *stream) {
  bool is_node = is_capturing(stream);
  int status = CALL_REAL(hipMallocFromPoolAsync, pointer, size, pool, stream);
  if (status == SUCCESS && pointer && *pointer) NOTE("hipMallocFromPoolAsync", *pointer, size, is_node);
  return status;
}

EXPORT int hipFreeAsync(void *pointer, void *stream) {
  bool is_node = is_capturing(stream);
  if (pointer) NOTE("hipFreeAsync", pointer, 0, is_node);
  int status = CALL_REAL(hipFreeAsync, pointer, stream);
  // Only now has the call its place in the stream.
  if (status == SUCCESS && pointer && !is_node) hsa_wavebreak_note("freed-in-order", pointer, 0);
  return status;
}

typedef struct {
  char pool[88];
  void *accesses;
  size_t access_count, size;
  void *pointer;
} allocation_node_t;

EXPORT int hipGraphAddMemAllocNode(void *node, void *graph, void *dependencies, size_t count,
                                   allocation_node_t *block) {
  int status = CALL_REAL(hipGraphAddMemAllocNode, node, graph, dependencies, count, block);
  if (status == SUCCESS) NOTE("hipGraphAddMemAllocNode", block->pointer, block->size, true);
  return status;
}

EXPORT int hipGraphAddMemFreeNode(void *node, void *graph, void *dependencies, size_t count, void *pointer) {
  int status = CALL_REAL(hipGraphAddMemFreeNode, node, graph, dependencies, count, pointer);
  if (status == SUCCESS) NOTE("hipGraphAddMemFreeNode", pointer, 0, true);
  return status;
}

EXPORT int hipHostRegister(void *start, size_t size, unsigned flags) {
  int status = CALL_REAL(hipHostRegister, start, size, flags);
  if (status == SUCCESS) hsa_wavebreak_note("hipHostRegister", start, size);
  return status;
}

// HIP first waits for the kernels that may still use the memory.
EXPORT int hipHostUnregister(void *start) {
  int status = CALL_REAL(hipHostUnregister, start);
  if (status == SUCCESS) hsa_wavebreak_note("hipHostUnregister", start, 0);
  return status;
}

EXPORT void __hipRegisterManagedVar(void *module, void **pointer, void *value, const char *name, size_t size,
                                    unsigned alignment) {
  __typeof__(__hipRegisterManagedVar) *real = hip_function("__hipRegisterManagedVar");
  char *label;
  // HIP 7 maps the variable before it starts HSA. It would then lie outside the arena, where the host's
  // accesses are not seen.
  hsa_wavebreak_serve_managed_early();
  if (real) real(module, pointer, value, name, size, alignment);
  if (asprintf(&label, "__managed__:%s", name) >= 0) hsa_wavebreak_note_at_load(label, pointer, size);
}
