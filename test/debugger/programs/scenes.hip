#include "control.hip"
#include "faults.hip"
#include "lanes.hip"
#include "processes.hip"
#include "watch.hip"

int main(int argc, char **argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  int *out;
  hipMalloc(&out, 2048 * sizeof(int));
  for (int index = 1; index < argc; index++) {
    hipMemset(out, 0, 2048 * sizeof(int));
    for (Scene *scene = Scene::last; scene; scene = scene->before)
      if (!strcmp(scene->name, argv[index])) scene->play(out);
    hipDeviceSynchronize();
    printf("%s: out[0] = %d, out[7] = %d\n", argv[index], fetch(out), fetch(out + 7));
  }
  return 0;
}
