// A library of its own, which is preloaded only while wavebreak checks a program. HIP takes its own buffers and the
// user's from the same pools, so only the calls of its API tell them apart.
#include <stdbool.h>
#include <stdint.h>

#include "hip-library.h"
#include "protocol.h"

#define EXPORT __attribute__((visibility("default")))

enum { SUCCESS = 0, NOT_INITIALIZED = 3 };

void hsa_wavebreak_note(const char *function, const void *address, size_t size);

#define CALL_REAL(name, ...)                     \
  ({                                             \
    static __typeof__(name) *function;           \
    if (!function) function = hip_function(#name); \
    function ? function(__VA_ARGS__) : NOT_INITIALIZED; \
  })

// Integer arguments travel in registers, so passing on more than a function has does no harm.
#define ALLOCATOR(name, size)                                                       \
  EXPORT int name(void **pointer, size_t first, size_t b, size_t c, size_t d) {     \
    int status = CALL_REAL(name, pointer, first, b, c, d);                          \
    if (status == SUCCESS && pointer) hsa_wavebreak_note(#name, *pointer, size);    \
    return status;                                                                  \
  }

// The size of the block that HIP took from the pool holds.
#define WHOLE_BLOCK 0

ALLOCATOR(hipMalloc, first)
ALLOCATOR(hipExtMallocWithFlags, first)
ALLOCATOR(hipMallocManaged, first)
ALLOCATOR(hipHostMalloc, first)
ALLOCATOR(hipHostAlloc, first)
ALLOCATOR(hipMallocHost, first)
ALLOCATOR(hipMemAllocHost, first)
ALLOCATOR(hipMallocPitch, WHOLE_BLOCK)
ALLOCATOR(hipMemAllocPitch, WHOLE_BLOCK)
ALLOCATOR(hipMallocAsync, WHOLE_BLOCK)
ALLOCATOR(hipMallocFromPoolAsync, WHOLE_BLOCK)

typedef struct {
  size_t width, height, depth;
} extent_t;

// The address is the first member of a hipPitchedPtr.
EXPORT int hipMalloc3D(void **pitched, extent_t extent) {
  int status = CALL_REAL(hipMalloc3D, pitched, extent);
  if (status == SUCCESS && pitched) hsa_wavebreak_note("hipMalloc3D", *pitched, WHOLE_BLOCK);
  return status;
}

static bool note_if_on_device(const char *function, const void *address, size_t size) {
  bool is_on_device = (uint64_t)address - ARENA_ADDRESS < ARENA_BYTES;
  if (is_on_device) hsa_wavebreak_note(function, address, size);
  return is_on_device;
}

#define RELEASER(name)                            \
  EXPORT int name(void *pointer, void *stream) {  \
    note_if_on_device(#name, pointer, 0);         \
    return CALL_REAL(name, pointer, stream);      \
  }

RELEASER(hipFree)
RELEASER(hipFreeAsync)
RELEASER(hipFreeHost)
RELEASER(hipHostFree)

// HIP refuses some calls that overrun a block, which the device then never hears of, and makes others with its own kernels.
#define MOVER(name, reads)                                                                  \
  EXPORT int name(void *to, const void *from, size_t size, size_t d, size_t e) {            \
    bool is_noted = reads && size > 0 && note_if_on_device("read:" #name, from, size);      \
    is_noted |= size > 0 && note_if_on_device("write:" #name, to, size);                    \
    int status = CALL_REAL(name, to, from, size, d, e);                                     \
    if (is_noted) hsa_wavebreak_note(status == SUCCESS ? "done" : "refused", NULL, 0);      \
    return status;                                                                          \
  }

MOVER(hipMemcpy, true)
MOVER(hipMemcpyAsync, true)
MOVER(hipMemcpyWithStream, true)
MOVER(hipMemcpyHtoD, true)
MOVER(hipMemcpyHtoDAsync, true)
MOVER(hipMemcpyDtoH, true)
MOVER(hipMemcpyDtoHAsync, true)
MOVER(hipMemcpyDtoD, true)
MOVER(hipMemcpyDtoDAsync, true)
MOVER(hipMemset, false)
MOVER(hipMemsetAsync, false)

EXPORT int hipDeviceReset(void) {
  hsa_wavebreak_note("hipDeviceReset", NULL, 0);
  return CALL_REAL(hipDeviceReset);
}
