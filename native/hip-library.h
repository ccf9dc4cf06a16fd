// Finds HIP's own function behind one that a preloaded library of ours replaces.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SUCCESS = 0, NOT_INITIALIZED = 3, NOT_READY = 600, PAST_ALL_STATUSES = 4096 };

// Such a function returns the status of an earlier call.
static inline bool gives_last_error(const char *function) { return strstr(function, "LastError") != NULL; }

static inline int find_hip(struct dl_phdr_info *library, size_t size, void *path) {
  *(const char **)path = library->dlpi_name;
  return strstr(library->dlpi_name, "libamdhip64") != NULL;
}

static inline bool has_hip(void) {
  const char *path;
  return dl_iterate_phdr(find_hip, &path);
}

// RTLD_NEXT misses a HIP that came with a plug-in, such as a Python module.
static inline void *hip_function(const char *name) {
  const char *path;
  void *function = dlsym(RTLD_NEXT, name);
  if (function || !dl_iterate_phdr(find_hip, &path)) return function;
  // The search goes on into the libraries that HIP needs. If HIP lacks the function, it finds our replacement there.
  function = dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), name);
  Dl_info owner;
  bool is_replacement = function && dladdr(function, &owner) && owner.dli_sname && strcmp(owner.dli_fname, path) != 0;
  return is_replacement ? NULL : function;
}
