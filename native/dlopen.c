// wavebreak hears of a library of ROCm's before it is opened, since that may import HSA functions that are newer than
// this stand-in. It also hears of OpenCL's drivers, to tell the user if the program's kernels went to one of those.
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

typedef void *(*dlopen_t)(const char *, int);

// dlopen searches the paths of whoever called it. So it is reached by a jump, with the caller's return address.
__asm__(".text\n.globl dlopen\n.type dlopen, @function\ndlopen:\n.cfi_startproc\n"
        "  mov (%rsp), %rdx\n  push %rdi\n  push %rsi\n  push %rdx\n.cfi_adjust_cfa_offset 24\n"
        "  call before_dlopen\n"
        "  pop %rdx\n  pop %rsi\n  pop %rdi\n.cfi_adjust_cfa_offset -24\n"
        "  jmp *%rax\n.cfi_endproc\n.size dlopen, . - dlopen\n");

static bool is_of_rocm(const char *name) {
  return strstr(name, "libamdhip64") || strstr(name, "libamdocl") || strstr(name, "libhsa-runtime64");
}

#define READ(fd, object, offset) (pread(fd, &(object), sizeof(object), offset) == sizeof(object))

static bool needs_rocm(int fd) {
  Elf64_Ehdr header;
  Elf64_Shdr section = {0}, strings;
  if (!READ(fd, header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  for (int i = 0; section.sh_type != SHT_DYNAMIC; i++) {
    if (i == header.e_shnum || !READ(fd, section, header.e_shoff + i * sizeof section)) return false;
  }
  if (!READ(fd, strings, header.e_shoff + section.sh_link * sizeof section)) return false;
  Elf64_Dyn entry;
  for (off_t at = section.sh_offset; READ(fd, entry, at) && entry.d_tag != DT_NULL; at += sizeof entry) {
    char name[32] = "";
    if (entry.d_tag == DT_NEEDED && pread(fd, name, sizeof name - 1, strings.sh_offset + entry.d_un.d_val) > 0 && is_of_rocm(name)) return true;
  }
  return false;
}

static void stub_imports(dlopen_t real, const char *name) {
  char path[PATH_MAX], stubs[PATH_MAX] = "";
  bool is_path = strchr(name, '/') && realpath(name, path);
  int fd = is_path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  bool may_import = is_of_rocm(name) || (fd >= 0 && needs_rocm(fd));
  if (fd >= 0) close(fd);
  if (may_import) ask_apart(REQUEST(OP_STUB_IMPORTS, 0), is_path ? path : name, stubs);
  if (stubs[0]) real(stubs, RTLD_NOW | RTLD_GLOBAL);
}

__attribute__((used)) dlopen_t before_dlopen(const char *name, int flags, const void *caller) {
  static dlopen_t real;
  if (!real) real = dlsym(RTLD_NEXT, "dlopen");
  if (!name || flags & RTLD_NOLOAD) return real;
  stub_imports(real, name);
  Dl_info opener;
  if (dladdr(caller, &opener) && strstr(opener.dli_fname, "libOpenCL")) ask_apart(REQUEST(OP_OPEN_CL_DRIVER, 0), name, NULL);
  return real;
}
