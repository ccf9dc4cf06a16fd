// What python/wavebreak_triton needs of the stand-in, and the way by which Python finds that package.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

// A variable that wavebreak had set would be lost on the way, as scripts and test runners set PYTHONPATH themselves.
__attribute__((constructor)) static void extend_python_path(void) {
  const char *socket = getenv(VARIABLE_SOCKET), *old = getenv("PYTHONPATH");
  // Python has this function since 3.9, and no Triton that we serve runs on an older one.
  if (!socket || !strrchr(socket, '/') || !dlsym(RTLD_DEFAULT, "PyFrame_GetCode")) {
    dlerror();
    return;
  }
  char *path;
  int folder = strrchr(socket, '/') - socket;
  bool has_old = old && *old;
  if (asprintf(&path, "%.*s/" PYTHON_FOLDER "%s%s", folder, socket, has_old ? ":" : "", has_old ? old : "") < 0) return;
  if (!has_old || strncmp(path, old, folder + strlen("/" PYTHON_FOLDER)) != 0) setenv("PYTHONPATH", path, true);
  free(path);
}

// The request and the answer are JSON. The answer lasts until the next call, and is NULL if the request has failed.
HSA_API const char *hsa_wavebreak_triton(const char *request) {
  static char *answer;
  size_t bytes = 0;
  free(answer);
  answer = NULL;
  if (ask_by_name_for_block(REQUEST(OP_TRITON, 0), request, (void **)&answer, &bytes) != HSA_SUCCESS) return NULL;
  answer[bytes] = '\0';
  return answer;
}

// wavebreak prints it, since a test runner may have taken over this process's stderr.
HSA_API void hsa_wavebreak_refuse(const char *message) { ask_apart(REQUEST(OP_REFUSAL, 0), message, NULL); }

// Copies the bytes of `from` that differ from `before`, which may be `to` itself. Nothing else is written, since `to` may
// be read-only, or in use by another thread.
HSA_API void hsa_wavebreak_copy_changes(char *to, const char *from, const char *before, size_t size) {
  enum { PIECE = 4096 };
  for (size_t start = 0; start < size; start += PIECE) {
    size_t length = size - start < PIECE ? size - start : PIECE;
    if (memcmp(before + start, from + start, length) == 0) continue;
    if (before == to) memcpy(to + start, from + start, length);
    else for (size_t at = start; at < start + length; at++) if (before[at] != from[at]) to[at] = from[at];
  }
}
