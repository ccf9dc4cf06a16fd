// Finds HIP's own function behind one that a preloaded library of ours replaces.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static inline int find_hip(struct dl_phdr_info *library, size_t size, void *path) {
  *(const char **)path = library->dlpi_name;
  return strstr(library->dlpi_name, "libamdhip64") != NULL;
}

// RTLD_NEXT misses a HIP that came with a plug-in, such as a Python module.
static inline void *hip_function(const char *name) {
  const char *path;
  void *function = dlsym(RTLD_NEXT, name);
  return function || !dl_iterate_phdr(find_hip, &path) ? function : dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), name);
}
