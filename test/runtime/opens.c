// Opens each library that is named, as Python's ctypes does, and calls each function that is named in the last one.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  void *library = RTLD_DEFAULT;
  for (int i = 1; i < argc; i++) {
    if (!strstr(argv[i], ".so")) printf("%s: %d\n", argv[i], ((int (*)(void))dlsym(library, argv[i]))());
    else if (!(library = dlopen(argv[i], RTLD_NOW))) return puts(dlerror());
  }
  return 0;
}
