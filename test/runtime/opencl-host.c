#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

int main(void) {
  cl_uint platforms;
  clGetPlatformIDs(0, NULL, &platforms);
  return 0;
}
