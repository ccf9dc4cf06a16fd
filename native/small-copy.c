// Asking wavebreak takes far longer than a small copy does. Any copy that might fail is still left to it, to be reported.
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "internal.h"

// Past this, the first touch of each page in this process can cost more than asking.
#define SMALL_COPY_BYTES 65536

// Up to this size, a copy may be of flags or counters that a kernel polls.
#define FLAG_BYTES 64

bool is_unobserved(void) { return has_arena && __atomic_load_n((char *)IN_ARENA(COPIES_UNOBSERVED), ORDER); }

static uint64_t without_alias(uint64_t address) { return address / ALIAS_OFFSET == 1 ? address - ALIAS_OFFSET : address; }

#define MOVE(type) (*(volatile type *)to = *(volatile type *)from, sizeof(type))

// It splits no element that is aligned on both sides.
static void move_in_pieces(uint64_t to, uint64_t from, uint64_t size) {
  for (uint64_t moved; size > 0; to += moved, from += moved, size -= moved) {
    uint64_t ends = to | from;
    if (size >= 8 && ends % 8 == 0) moved = MOVE(uint64_t);
    else if (size >= 4 && ends % 4 == 0) moved = MOVE(uint32_t);
    else if (size >= 2 && ends % 2 == 0) moved = MOVE(uint16_t);
    else moved = MOVE(uint8_t);
  }
}

// The program may have unmapped its own memory, so that is reached by a system call, which fails where a load would crash.
static bool exchange_with_own(long call, uint64_t safe, uint64_t own, uint64_t size) {
  struct iovec local = {(void *)safe, size}, remote = {(void *)own, size};
  return syscall(call, (long)getpid(), &local, 1l, &remote, 1l, 0l) == (long)size;
}

// It avoids libc's copying functions, where ThreadSanitizer would see the access but not the signal that orders it.
static bool move(uint64_t to, uint64_t from, uint64_t size) {
  _Alignas(8) char buffer[FLAG_BYTES + 8];
  if (!is_in_arena(to)) return exchange_with_own(SYS_process_vm_writev, from, to, size);
  if (!is_in_arena(from)) {
    if (size > FLAG_BYTES) return exchange_with_own(SYS_process_vm_readv, to, from, size);
    uint64_t staged = WORD(buffer) + to % 8;
    if (!exchange_with_own(SYS_process_vm_readv, staged, from, size)) return false;
    from = staged;
  }
  if (size <= FLAG_BYTES) move_in_pieces(to, from, size);
  else __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  return true;
}

bool copy_unobserved(const request_t *request) {
  uint64_t to = without_alias(request->args[0]), from = without_alias(request->args[1]), size = request->args[2];
  bool is_one_row = request->args[3] == 1 && request->args[4] == 1;
  bool are_apart = to - from >= size && from - to >= size;
  if (!is_unobserved() || !is_one_row || size == 0 || size > SMALL_COPY_BYTES || !are_apart) return false;
  if (!is_in_arena(to) && !is_in_arena(from)) return false;
  if ((is_in_arena(to) && !is_allocated(to, size)) || (is_in_arena(from) && !is_allocated(from, size))) return false;
  // A debugger may have attached in the middle, and then the copy is made again for it to see.
  return move(to, from, size) && is_unobserved();
}
