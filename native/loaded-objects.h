// Reads and changes the tables of the objects that are loaded. None of this calls libc, so it can run before the loader
// has relocated everything.
#pragma once

#include <link.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define STUB_BYTES 16
#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

// A row of functions in assembly. Each puts its own number into a register, and jumps to `target`.
#define STUBS(name, count, into, target)                                                          \
  ".text\n.balign " NUMBER(STUB_BYTES) "\n.hidden " #name "\n" #name ":\n.cfi_startproc\n"        \
  ".set number, 0\n.rept " NUMBER(count) "\n  mov $number, %" #into "\n  jmp " #target "\n"       \
  "  .balign " NUMBER(STUB_BYTES) "\n  .set number, number + 1\n.endr\n.cfi_endproc\n"

enum { LOADER_PAGE_BYTES = 4096 };

static inline uintptr_t dynamic_value(const Elf64_Dyn *entry, Elf64_Sxword tag) {
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static inline uintptr_t dynamic_entry(const struct dl_phdr_info *object, Elf64_Sxword tag) {
  for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type == PT_DYNAMIC) return dynamic_value((void *)(object->dlpi_addr + segment->p_vaddr), tag);
  }
  return 0;
}

static inline long protect_page(uintptr_t page, long protection) {
  long result = SYS_mprotect;
  __asm__ volatile("syscall" : "+a"(result) : "D"(page), "S"((long)LOADER_PAGE_BYTES), "d"(protection) : "rcx", "r11", "memory");
  return result;
}

static inline void overwrite(const struct dl_phdr_info *object, uintptr_t *word, uintptr_t value) {
  uintptr_t at = (uintptr_t)word, page = at & -(uintptr_t)LOADER_PAGE_BYTES;
  int protection = PROT_READ;
  for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
    if (at < start || at >= end) continue;
    if (segment->p_type == PT_LOAD) protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (segment->p_type == PT_GNU_RELRO && page + LOADER_PAGE_BYTES <= end) protection = PROT_READ;
  }
  if (protect_page(page, protection | PROT_WRITE) != 0) return;
  *word = value;
  protect_page(page, protection);
}
