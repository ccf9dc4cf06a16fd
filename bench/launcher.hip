// Launches a kernel of a code object several times. launch.ts describes the command line.
#include "timing.h"

#include <fstream>
#include <vector>

struct Argument {
  std::vector<char> bytes;
  void *buffer = nullptr;
  unsigned value = 0;
};

void parse(Argument &argument, const char *text) {
  if (text[0] != '/') {
    argument.value = strtoul(text, nullptr, 16);
    return;
  }
  std::ifstream file(text, std::ios::binary | std::ios::ate);
  argument.bytes.resize(file.tellg());
  file.seekg(0).read(argument.bytes.data(), argument.bytes.size());
  HIP(hipMalloc(&argument.buffer, argument.bytes.size()));
}

int main(int argc, char **argv) {
  const int FIRST_ARGUMENT = 8;
  hipModule_t module;
  hipFunction_t kernel;
  HIP(hipModuleLoad(&module, argv[1]));
  HIP(hipModuleGetFunction(&kernel, module, argv[2]));

  std::vector<Argument> arguments(argc - FIRST_ARGUMENT);
  std::vector<void *> pointers;
  for (Argument &argument : arguments) {
    parse(argument, argv[FIRST_ARGUMENT + pointers.size()]);
    pointers.push_back(argument.buffer ? (void *)&argument.buffer : &argument.value);
  }

  for (int left = atoi(argv[3]); left > 0; left--) {
    for (Argument &argument : arguments)
      if (argument.buffer) HIP(hipMemcpyHtoD(argument.buffer, argument.bytes.data(), argument.bytes.size()));
    printTimeOf([&] {
      HIP(hipModuleLaunchKernel(kernel, atoi(argv[4]), atoi(argv[5]), 1, atoi(argv[6]), atoi(argv[7]), 1, 0, nullptr,
                                pointers.data(), nullptr));
    });
  }

  Argument &result = arguments.back();
  HIP(hipMemcpyDtoH(result.bytes.data(), result.buffer, result.bytes.size()));
  std::ofstream(argv[argc - 1], std::ios::binary).write(result.bytes.data(), result.bytes.size());
}
