#include "scenes.h"

#include <dlfcn.h>
#include <unistd.h>

// Launches `arms` twice, and loads its code object anew each time.
SCENE(module) {
  for (int round = 0; round < 2; round++) {
    hipModule_t module;
    hipFunction_t kernel;
    hipModuleLoad(&module, getenv("MODULE"));
    hipModuleGetFunction(&kernel, module, "arms");
    void *arguments[] = {&out, &out};
    hipModuleLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
    hipDeviceSynchronize();
    hipModuleUnload(module);
  }
}

SCENE(exec) { execl("/proc/self/exe", "scenes", "twice", nullptr); }

SCENE(plugin) { ((void (*)(int *))dlsym(dlopen(getenv("PLUGIN"), RTLD_LAZY), "launch"))(out); }
