// HIP 6 finds a program's kernels by the file's path in /proc/self/maps, and reads that only up to the first space. So
// in a process that uses it, such paths are listed under a name that has none.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "internal.h"

typedef FILE *(*fopen_t)(const char *path, const char *mode);

typedef struct alias {
  struct alias *next;
  char *path;
  int fd;
} alias_t;

static alias_t *aliases;
static pthread_mutex_t aliases_lock = PTHREAD_MUTEX_INITIALIZER;

// Stays open for good, as HIP may come back to the name at any time.
static int descriptor_for(const char *path) {
  pthread_mutex_lock(&aliases_lock);
  alias_t *alias = aliases;
  while (alias && strcmp(alias->path, path) != 0) alias = alias->next;
  if (!alias && (alias = malloc(sizeof *alias))) {
    *alias = (alias_t){aliases, strdup(path), open(path, O_RDONLY | O_CLOEXEC)};
    aliases = alias;
  }
  pthread_mutex_unlock(&aliases_lock);
  return alias ? alias->fd : -1;
}

// The copy is a real file, since C++ streams read through a descriptor.
static FILE *with_aliases(FILE *maps) {
  FILE *copy = fdopen(memfd_create("maps", MFD_CLOEXEC), "w+");
  if (!copy) return maps;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
    line[strcspn(line, "\n")] = 0;
    char *path = strchr(line, '/');
    int fd = path && strchr(path, ' ') ? descriptor_for(path) : -1;
    if (fd < 0) fprintf(copy, "%s\n", line);
    else fprintf(copy, "%.*s/proc/self/fd/%d\n", (int)(path - line), line, fd);
  }
  free(line);
  fclose(maps);
  rewind(copy);
  return copy;
}

HSA_API FILE *fopen(const char *path, const char *mode) {
  static fopen_t real;
  if (!real) real = (fopen_t)dlsym(RTLD_NEXT, "fopen");
  FILE *file = real(path, mode);
  if (!file || strncmp(path, "/proc/", 6) != 0 || strcmp(strrchr(path, '/'), "/maps") != 0) return file;
  void *hip = dlopen("libamdhip64.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (hip) dlclose(hip);
  return hip ? with_aliases(file) : file;
}
HSA_API FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
