// HIP takes its own buffers and the user's from the same pools, so only the calls of its API tell them apart.
#include "hip-calls.h"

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

// Python's ctypes and other bindings look a function up in HIP's own library, which would pass this one by.
static void *replacement_of(const char *name, void *found) {
  Dl_info owner, own;
  void *first = found && strncmp(name, "hip", 3) == 0 ? dlsym(RTLD_DEFAULT, name) : NULL;
  dlerror();
  bool is_ours = first && dladdr(first, &owner) && dladdr(replacement_of, &own) && owner.dli_fbase == own.dli_fbase;
  return is_ours && found == hip_function(name) ? first : found;
}

static void *look_up_in_hip(void *library, const char *name) {
  hsa_wavebreak_hear_results();
  void *found = dlsym(library, name);
  return found ? replacement_of(name, found) : NULL;
}

// AddressSanitizer asks for the next definition before any function that it replaces can be called.
__attribute__((used)) dlsym_t before_dlsym(void *library, const char *name) {
  return library != RTLD_NEXT && library != RTLD_DEFAULT && strncmp(name, "hip", 3) == 0 ? look_up_in_hip : dlsym;
}

// RTLD_NEXT means the library after the caller's. So dlsym is reached by a jump, with the caller's return address.
__asm__(".text\n.globl dlsym\n.type dlsym, @function\ndlsym:\n.cfi_startproc\n"
        "  push %rdi\n  push %rsi\n  push %rsi\n.cfi_adjust_cfa_offset 24\n"
        "  call before_dlsym\n"
        "  pop %rsi\n  pop %rsi\n  pop %rdi\n.cfi_adjust_cfa_offset -24\n"
        "  jmp *%rax\n.cfi_endproc\n.size dlsym, . - dlsym\n");

EXPORT int hipGetProcAddress(const char *name, void **function, int version, uint64_t flags, void *result) {
  int status = CALL_REAL(hipGetProcAddress, name, function, version, flags, result);
  if (status == SUCCESS && function) *function = replacement_of(name, *function);
  return status;
}
