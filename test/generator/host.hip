// `host COUNT CODE_OBJECT` launches kernels k0 to k(COUNT - 1), and writes their outputs to stdout.
#include <string>

#include "check.h"
#include "shape.h"

int main(int, char **argv) {
  hipModule_t module;
  HIP(hipModuleLoad(&module, argv[2]));
  for (int index = 0; index < atoi(argv[1]); index++) {
    hipFunction_t kernel;
    HIP(hipModuleGetFunction(&kernel, module, ("k" + std::to_string(index)).c_str()));
    Buffer<u8> out(OUTPUT_BYTES);
    void *arguments[] = {&out.data};
    HIP(hipModuleLaunchKernel(kernel, GROUPS, 1, 1, ITEMS, 1, 1, 0, nullptr, arguments, nullptr));
    fwrite(out.read().data(), 1, OUTPUT_BYTES, stdout);
    fflush(stdout);
  }
}
