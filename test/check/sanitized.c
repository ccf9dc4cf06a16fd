#include <stddef.h>

int hipMalloc(void **, size_t), hipMemset(void *, int, size_t), hipFree(void *);

int main(void) {
  void *freed, *leaked;
  if (hipMalloc(&freed, 64) || hipMemset(freed, 0, 64) || hipFree(freed)) return 3;
  return hipMalloc(&leaked, 24);
}
