// Each release of ROCm imports HSA functions that no earlier one had, and a program that lacks even one does not start.
//
// The loader relocates this library before those that need it, and runs the resolver below meanwhile. That points
// each import which nothing defines at a stub. A sanitizer's own libc functions are not ready yet, so none is called.
// A library that is opened later gets its stubs through dlopen.c.
#include "internal.h"
#include "loaded-objects.h"

#define MOST_STUBS 256

static const char *stub_names[MOST_STUBS];
static size_t stub_count;
extern const char import_stubs[] __attribute__((visibility("hidden")));

__attribute__((used)) status_t refuse_import(uint32_t number) { return unsupported(stub_names[number]); }

__asm__(STUBS(import_stubs, MOST_STUBS, edi, refuse_import));

typedef struct {
  const uint32_t *hash;
  Elf64_Sym *symbols;
  const char *names;
} table_t;

// The loader has made these addresses absolute in all objects but the kernel's own, which has no use here.
static table_t table_of(const struct link_map *object) {
  uintptr_t hash = object->l_ld ? dynamic_value(object->l_ld, DT_GNU_HASH) : 0;
  if (hash <= object->l_addr) return (table_t){0};
  return (table_t){(void *)hash, (void *)dynamic_value(object->l_ld, DT_SYMTAB), (void *)dynamic_value(object->l_ld, DT_STRTAB)};
}

static bool is_same(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

static bool is_defined(const char *name) {
  uint32_t code = 5381;
  for (const char *at = name; *at; at++) code = code * 33 + (uint8_t)*at;
  for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
    table_t table = table_of(object);
    if (!table.hash) continue;
    const uint32_t *buckets = table.hash + 4 + 2 * table.hash[2], *chains = buckets + table.hash[0] - table.hash[1];
    for (uint32_t i = buckets[code % table.hash[0]]; i != 0; i = chains[i] & 1 ? 0 : i + 1) {
      if (table.symbols[i].st_shndx != SHN_UNDEF && is_same(table.names + table.symbols[i].st_name, name)) return true;
    }
  }
  return false;
}

// The loader looks no further for a hidden symbol, and takes its value as it stands.
static void give_stub(const struct link_map *object, Elf64_Sym *symbol, const char *name) {
  const Elf64_Ehdr *header = (void *)object->l_addr;
  struct dl_phdr_info info = {.dlpi_addr = object->l_addr, .dlpi_phdr = (void *)(object->l_addr + header->e_phoff), .dlpi_phnum = header->e_phnum};
  union { Elf64_Sym symbol; uintptr_t first_word; } hidden = {*symbol};
  hidden.symbol.st_other = STV_HIDDEN;
  overwrite(&info, (uintptr_t *)symbol, hidden.first_word);
  overwrite(&info, &symbol->st_value, WORD(import_stubs + STUB_BYTES * stub_count) - object->l_addr);
  stub_names[stub_count++] = name;
}

static void *give_stubs(void) {
  for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
    table_t table = table_of(object);
    // The symbols that an object imports come before those that its hash table covers.
    for (uint32_t i = 1; table.hash && object->l_addr && i < table.hash[1] && stub_count < MOST_STUBS; i++) {
      const char *name = table.names + table.symbols[i].st_name;
      bool is_hsa = name[0] == 'h' && name[1] == 's' && name[2] == 'a' && name[3] == '_';
      if (is_hsa && ELF64_ST_BIND(table.symbols[i].st_info) == STB_GLOBAL && !is_defined(name)) give_stub(object, &table.symbols[i], name);
    }
  }
  return NULL;
}

static void at_relocation(void) __attribute__((ifunc("give_stubs")));
__attribute__((used)) static void (*const runs_the_resolver)(void) = at_relocation;
