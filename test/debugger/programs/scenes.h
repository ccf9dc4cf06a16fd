// One program holds all scenes, and its arguments name those to play. Each is handed 2048 zeroed ints on the device.
#pragma once
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>

struct Scene {
  static inline Scene *last;
  const char *name;
  void (*play)(int *);
  Scene *before = last;
  Scene(const char *name, void (*play)(int *)) : name(name), play(play) { last = this; }
};

#define SCENE(name) \
  void name##Scene(int *); \
  Scene name##Entry(#name, name##Scene); \
  void name##Scene(int *out)

inline int fetch(const int *from) {
  int value;
  hipMemcpy(&value, from, sizeof value, hipMemcpyDeviceToHost);
  return value;
}
