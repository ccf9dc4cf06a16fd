// What python/wavebreak_triton needs of the stand-in, and the way by which Python finds that package.
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

static bool is_python;

// A variable that wavebreak had set would be lost on the way, as scripts and test runners set PYTHONPATH themselves.
__attribute__((constructor)) static void extend_python_path(void) {
  const char *socket = getenv(VARIABLE_SOCKET), *old = getenv("PYTHONPATH");
  // Python has this function since 3.9, and no Triton that we serve runs on an older one.
  is_python = dlsym(RTLD_DEFAULT, "PyFrame_GetCode");
  dlerror();
  if (!is_python || !socket || !strrchr(socket, '/')) return;
  char *path;
  int folder = strrchr(socket, '/') - socket;
  bool has_old = old && *old;
  if (asprintf(&path, "%.*s/" PYTHON_FOLDER "%s%s", folder, socket, has_old ? ":" : "", has_old ? old : "") < 0) return;
  if (!has_old || strncmp(path, old, folder + strlen("/" PYTHON_FOLDER)) != 0) setenv("PYTHONPATH", path, true);
  free(path);
}

#define PYTHON(name, result, ...) ((result (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, #name))

// Whoever else has called may hold a lock that the holder of Python's lock waits for.
static bool is_from_ctypes(void) {
  enum { DEPTH = 12 };
  void *addresses[DEPTH];
  Dl_info place;
  for (int i = 0, count = backtrace(addresses, DEPTH); i < count && dladdr(addresses[i], &place); i++) {
    if (strstr(place.dli_fname, "/libhsa-runtime64") || strstr(place.dli_fname, "/libwavebreak")) continue;
    return strstr(place.dli_fname, "/libffi") || strstr(place.dli_fname, "/_ctypes");
  }
  return false;
}

// The function takes a string or nothing, and returns bytes.
static char *call_python(const char *module_name, const char *function, const char *argument) {
  int state = PYTHON(PyGILState_Ensure, int, void)();
  void *module = PYTHON(PyImport_ImportModule, void *, const char *)(module_name);
  __auto_type call = PYTHON(PyObject_CallMethod, void *, void *, const char *, const char *, ...);
  void *bytes = module ? call(module, function, argument ? "s" : NULL, argument) : NULL;
  char *text = bytes ? strdup(PYTHON(PyBytes_AsString, char *, void *)(bytes)) : NULL;
  PYTHON(PyErr_Clear, void, void)();
  PYTHON(Py_DecRef, void, void *)(bytes);
  PYTHON(Py_DecRef, void, void *)(module);
  PYTHON(PyGILState_Release, void, int)(state);
  return text;
}

char *python_stack(void) {
  return is_python && is_from_ctypes() ? call_python("wavebreak_triton.stacks", "as_json", NULL) : NULL;
}

char *python_use_of_result(const char *function) {
  return call_python("wavebreak_triton.results", "use_of_result", function);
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
