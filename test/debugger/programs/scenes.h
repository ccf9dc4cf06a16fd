// Each program holds several scenes, and its first argument picks one.
#pragma once
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>

#define SCENE(name) if (argc > 1 && !strcmp(argv[1], name))

template <typename T> T *deviceArray(int count) {
  T *array;
  hipMalloc(&array, count * sizeof(T));
  hipMemset(array, 0, count * sizeof(T));
  return array;
}

template <typename T> T fetch(const T *from) {
  T value;
  hipMemcpy(&value, from, sizeof value, hipMemcpyDeviceToHost);
  return value;
}
