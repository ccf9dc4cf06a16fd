// Cases of services.hip for advice about managed memory, and for the host's ordinary memory.
#pragma once
#include "check.h"

inline int rangeAttribute(hipMemRangeAttribute attribute, const void *start, size_t size) {
  int value = 99;
  HIP(hipMemRangeGetAttribute(&value, sizeof value, attribute, start, size));
  return value;
}

inline int deviceAttribute(hipDeviceAttribute_t attribute) {
  int value = 99;
  HIP(hipDeviceGetAttribute(&value, attribute, 0));
  return value;
}

inline void advice() {
  EXPECT(deviceAttribute(hipDeviceAttributeManagedMemory) == 1);
  EXPECT(deviceAttribute(hipDeviceAttributeConcurrentManagedAccess) == 1);
  const size_t page = 4096;
  // The second round may get the same addresses, but not their advice.
  for (int round = 0; round < 2; round++) {
    char *pages;
    HIP(hipMallocManaged(&pages, 3 * page - 5));
    EXPECT(rangeAttribute(hipMemRangeAttributeReadMostly, pages, page) == 0);
    EXPECT(rangeAttribute(hipMemRangeAttributePreferredLocation, pages, page) == hipInvalidDeviceId);
    EXPECT(rangeAttribute(hipMemRangeAttributeLastPrefetchLocation, pages, page) == hipInvalidDeviceId);
    EXPECT(rangeAttribute(hipMemRangeAttributeAccessedBy, pages, page) == hipInvalidDeviceId);

    HIP(hipMemAdvise(pages + 1, page, hipMemAdviseSetReadMostly, 0));
    EXPECT(rangeAttribute(hipMemRangeAttributeReadMostly, pages, 2 * page) == 1);
    EXPECT(rangeAttribute(hipMemRangeAttributeReadMostly, pages, 2 * page + 1) == 0);
    HIP(hipMemAdvise(pages, 2 * page, hipMemAdviseSetPreferredLocation, 0));
    HIP(hipMemAdvise(pages + page, page, hipMemAdviseSetPreferredLocation, hipCpuDeviceId));
    EXPECT(rangeAttribute(hipMemRangeAttributePreferredLocation, pages, page) == 0);
    EXPECT(rangeAttribute(hipMemRangeAttributePreferredLocation, pages + page, page) == hipCpuDeviceId);
    EXPECT(rangeAttribute(hipMemRangeAttributePreferredLocation, pages, 2 * page) == hipInvalidDeviceId);
    HIP(hipMemAdvise(pages, page, hipMemAdviseSetAccessedBy, 0));
    EXPECT(rangeAttribute(hipMemRangeAttributeAccessedBy, pages, page) == 0);
    HIP(hipMemAdvise(pages, page, hipMemAdviseSetCoarseGrain, 0));
    EXPECT(rangeAttribute(hipMemRangeAttributeCoherencyMode, pages, page) == hipMemRangeCoherencyModeCoarseGrain);
    EXPECT(rangeAttribute(hipMemRangeAttributeCoherencyMode, pages + page, page) == hipMemRangeCoherencyModeFineGrain);
    for (int place : {0, hipCpuDeviceId}) {
      HIP(hipMemPrefetchAsync(pages, page, place, nullptr));
      HIP(hipDeviceSynchronize());
      EXPECT(rangeAttribute(hipMemRangeAttributeLastPrefetchLocation, pages, page) == place);
    }
    HIP(hipFree(pages));
  }
  Buffer<char> unmanaged(page);
  EXPECT(hipMemAdvise(unmanaged.data, page, hipMemAdviseSetReadMostly, 0) == hipErrorInvalidValue);
  (void)hipGetLastError();
}

__global__ void accumulate(const int *in, int *out, int *total, float *sum) {
  out[globalIndex()] = 2 * in[globalIndex()];
  atomicAdd(total, in[globalIndex()]);
  atomicAdd(sum, 0.5f);
}

// This needs HSA_XNACK=1.
inline void pageable() {
  const int count = 512;
  static int total;
  float sum = 0;
  int *in = (int *)malloc(count * sizeof(int)), *out = new int[count];
  for (int i = 0; i < count; i++) in[i] = i;
  accumulate<<<count / 128, 128>>>(in, out, &total, &sum);
  HIP(hipDeviceSynchronize());
  expectEqual("pageable", {out, out + count}, tabulate<int>(count, [](int i) { return 2 * i; }));
  EXPECT(total == count * (count - 1) / 2);
  EXPECT(sum == count / 2);
  EXPECT(deviceAttribute(hipDeviceAttributePageableMemoryAccess) == 1);
  EXPECT(hipMemPrefetchAsync(in, count * sizeof(int), 0, nullptr) == hipSuccess);
  HIP(hipDeviceSynchronize());
  free(in);
  delete[] out;
}

__global__ void poke(int *place) { *place = 1; }

inline void pokeNowhere() {
  printf("kept at %p\n", new int(1234));
  fflush(stdout);
  poke<<<1, 1>>>((int *)0x345678900000);
  HIP(hipDeviceSynchronize());
}

inline void pokePastManaged() {
  int *values;
  HIP(hipMallocManaged(&values, 100));
  poke<<<1, 1>>>(values + 1024);
  HIP(hipDeviceSynchronize());
}
