#pragma once
#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#define HIP(call) exitUnlessSuccess(call, #call)
inline void exitUnlessSuccess(hipError_t status, const char *call) {
  if (status == hipSuccess) return;
  fprintf(stderr, "%s: %s\n", call, hipGetErrorName(status));
  exit(1);
}

/** Returns the milliseconds from before `launch` until the device is idle. */
template <class F> double timeOf(F launch) {
  const auto start = std::chrono::steady_clock::now();
  launch();
  HIP(hipDeviceSynchronize());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

template <class F> void printTimeOf(F launch) { printf("%f\n", timeOf(launch)); }
