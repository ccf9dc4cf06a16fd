// Calls of HIP's API pass through here under a debugger, so that `catch hiperr` can see what they return. They also do
// while the program is checked, and if the device may be the wrong one.
//
// The functions are found in the library itself, whatever its release. Its symbol table is changed for the lookups to
// come, and so are the addresses that other objects have taken already. No name is exported, so `break hipMalloc` has
// one location. Until a debugger has a breakpoint on __hipOnError, a call goes straight on and leaves no frame.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hip-library.h"
#include "internal.h"
#include "loaded-objects.h"

#define MOST_FUNCTIONS 2048

uintptr_t hip_functions[MOST_FUNCTIONS], hip_start, hip_bytes;
const char *hip_names[MOST_FUNCTIONS];
extern const char hip_stubs[] __attribute__((visibility("hidden")));
bool hip_is_watched;
static size_t count;

// A stub puts its number in r11. The arguments on the stack are copied with room to spare, as no signature is known.
__asm__(STUBS(hip_stubs, MOST_FUNCTIONS, r11d, hip_call)
        ".type hip_call, @function\nhip_call:\n.cfi_startproc\n"
        "  lea hip_functions(%rip), %r10\n"
        "  cmpb $0, hip_is_watched(%rip)\n  jne 4f\n  cmpb $0, hears_results(%rip)\n  jne 4f\n"
        "  cmpb $0xcc, __hipOnError(%rip)\n  jne 1f\n"
        // HIP's calls of its own API are not the program's.
        "4: mov (%rsp), %rax\n  sub hip_start(%rip), %rax\n  cmp hip_bytes(%rip), %rax\n  jae 2f\n"
        "1: jmp *(%r10, %r11, 8)\n"
        "2: push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n  mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
        "  push %r11\n  push %r11\n  push %r9\n  push %r8\n  push %rcx\n  push %rdx\n  push %rsi\n  push %rdi\n  mov $32, %eax\n"
        "3: push 8(%rbp, %rax, 8)\n  dec %eax\n  jnz 3b\n"
        "  call *(%r10, %r11, 8)\n"
        "  mov -8(%rbp), %rdi\n  mov %rax, -8(%rbp)\n  mov %eax, %esi\n"
        "  lea -64(%rbp), %rdx\n  lea 16(%rbp), %rcx\n  call hip_returned\n"
        "  mov -8(%rbp), %rax\n  leave\n.cfi_def_cfa %rsp, 8\n  ret\n.cfi_endproc\n.size hip_call, . - hip_call\n");

// These return something else than a status.
static const char *const NOT_CALLS[] = {"hipGetError", "Name", "hipCreateChannelDesc", "hipGetStreamDeviceId", "hipInitActivity", "hipEnableActivity"};

static bool returns_status(const char *name) {
  bool is_launch = strncmp(name, "_Z", 2) == 0 && strstr(name, "ModuleLaunchKernel");
  if (strstr(name, "CallConfiguration")) return true;
  if (!is_launch && (strncmp(name, "hip", 3) != 0 || name[3] < 'A' || name[3] > 'Z')) return false;
  if (strstr(name, "DeviceGetName")) return true;
  for (size_t i = 0; i < sizeof NOT_CALLS / sizeof *NOT_CALLS; i++) {
    if (strstr(name, NOT_CALLS[i])) return false;
  }
  return true;
}

static int redirect_symbols(struct dl_phdr_info *object, size_t size, void *unused) {
  const uint32_t *hash = (void *)dynamic_entry(object, DT_GNU_HASH);
  if (!strstr(object->dlpi_name, "libamdhip64") || !hash) return 0;
  Elf64_Sym *symbols = (void *)dynamic_entry(object, DT_SYMTAB);
  const char *names = (void *)dynamic_entry(object, DT_STRTAB);
  const uint32_t *buckets = hash + 4 + 2 * hash[2], *chains = buckets + hash[0] - hash[1];
  hip_start = object->dlpi_addr;
  for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type == PT_LOAD) hip_bytes = segment->p_vaddr + segment->p_memsz;
  }
  for (uint32_t bucket = 0; bucket < hash[0]; bucket++) {
    for (uint32_t i = buckets[bucket]; i != 0 && count < MOST_FUNCTIONS; i = chains[i] & 1 ? 0 : i + 1) {
      if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC || !returns_status(names + symbols[i].st_name)) continue;
      hip_names[count] = names + symbols[i].st_name;
      hip_functions[count] = hip_start + symbols[i].st_value;
      overwrite(object, &symbols[i].st_value, WORD(hip_stubs + STUB_BYTES * count++) - hip_start);
    }
  }
  return 1;
}

static void redirect_table(const struct dl_phdr_info *object, const Elf64_Rela *table, size_t bytes, size_t skipped) {
  for (size_t index = skipped; table && index < bytes / sizeof *table; index++) {
    uint32_t type = ELF64_R_TYPE(table[index].r_info);
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) continue;
    uintptr_t *word = (void *)(object->dlpi_addr + table[index].r_offset);
    for (size_t i = 0; *word - hip_start < hip_bytes && i < count; i++) {
      if (*word == hip_functions[i]) overwrite(object, word, WORD(hip_stubs + STUB_BYTES * i));
    }
  }
}

static int redirect_references(struct dl_phdr_info *object, size_t size, void *unused) {
  if (object->dlpi_addr == hip_start) return 0;
  redirect_table(object, (void *)dynamic_entry(object, DT_JMPREL), dynamic_entry(object, DT_PLTRELSZ), 0);
  redirect_table(object, (void *)dynamic_entry(object, DT_RELA), dynamic_entry(object, DT_RELASZ), dynamic_entry(object, DT_RELACOUNT));
  return 0;
}

void redirect_hip_calls(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  if (!hip_start && dl_iterate_phdr(redirect_symbols, NULL)) dl_iterate_phdr(redirect_references, NULL);
  static size_t heard;
  for (; hears_results && heard < count; heard++) hip_functions[heard] = hearing_order(hip_names[heard], hip_functions[heard]);
  pthread_mutex_unlock(&lock);
}

void *unheard_hip_function(const char *name) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(hip_names[i], name) == 0) return (void *)hip_functions[i];
  }
  return NULL;
}

typedef struct {
  const char *name;
  void *replacement;
} import_t;

static void replace_in_table(const struct dl_phdr_info *object, Elf64_Sxword table_tag, Elf64_Sxword size_tag, const import_t *import) {
  const Elf64_Rela *table = (void *)dynamic_entry(object, table_tag);
  const Elf64_Sym *symbols = (void *)dynamic_entry(object, DT_SYMTAB);
  const char *names = (void *)dynamic_entry(object, DT_STRTAB);
  for (size_t index = 0, entries = dynamic_entry(object, size_tag) / sizeof *table; index < entries; index++) {
    uint32_t type = ELF64_R_TYPE(table[index].r_info);
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
    if (strcmp(names + symbols[ELF64_R_SYM(table[index].r_info)].st_name, import->name) != 0) continue;
    overwrite(object, (void *)(object->dlpi_addr + table[index].r_offset), WORD(import->replacement));
  }
}

static int replace_import(struct dl_phdr_info *object, size_t size, void *import) {
  if (!strstr(object->dlpi_name, "libamdhip64")) return 0;
  replace_in_table(object, DT_JMPREL, DT_PLTRELSZ, import);
  replace_in_table(object, DT_RELA, DT_RELASZ, import);
  return 0;
}

void replace_hip_import(const char *name, void *replacement) { dl_iterate_phdr(replace_import, &(import_t){name, replacement}); }

void watch_for_missing_code(void) {
  hip_is_watched = true;
  redirect_hip_calls();
}

void note_hip_error(unsigned status) {
  enum { INVALID_DEVICE_FUNCTION = 98, INVALID_IMAGE = 200, NO_BINARY_FOR_GPU = 209, INVALID_KERNEL_FILE = 218, INIT_FAILED = 303 };
  bool lacks_code = status == INVALID_DEVICE_FUNCTION || status == INVALID_IMAGE || status == NO_BINARY_FOR_GPU ||
                    status == INVALID_KERNEL_FILE || status == INIT_FAILED;
  if (hip_is_watched && lacks_code) ask_apart(REQUEST(OP_FOUND_NO_CODE, getpid()), "", NULL);
}

__attribute__((constructor)) void redirect_if_debugged(void) {
  if (getenv(VARIABLE_DEBUGGED)) redirect_hip_calls();
}
