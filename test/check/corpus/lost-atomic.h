// The twins use coarse-grained memory, or a compare-and-swap. Other chips carry out every float atomic, or have none.
#if defined(__gfx90a__) || defined(__gfx1100__) || defined(__gfx1150__)
#define FLOAT_ATOMIC "global_atomic_add_f32 %0, %1, off"
#elif defined(__gfx1030__)
#define FLOAT_ATOMIC "global_atomic_fmax %0, %1, off"
#elif defined(__gfx942__)
#define FLOAT_ATOMIC "global_atomic_add_f32 %0, %1, off sc1"
#else
#define FLOAT_ATOMIC ""
#endif
#define UPDATE(pointer) asm volatile(FLOAT_ATOMIC : : "v"(pointer), "v"(1.0f) : "memory")

__global__ void intoPinned(float *sum) {
  UPDATE(sum); // error lost-atomic on gfx90a,gfx10,gfx11 with +4: fine-grained pinned memory, 0 bytes into a 4-byte block
}
BUG(atomic_into_pinned) {
  float *sum;
  HIP(hipHostMalloc(&sum, 4, bug ? hipHostMallocDefault : hipHostMallocNonCoherent));
  *sum = 0;
  intoPinned<<<1, 64>>>(sum);
  HIP(hipDeviceSynchronize());
  HIP(hipHostFree(sum));
}

__global__ void intoManaged(float *sum) {
  UPDATE(sum); // error lost-atomic on gfx90a,gfx10,gfx11: fine-grained managed memory, 4096 bytes into
}
BUG(atomic_into_managed) {
  float *sums;
  HIP(hipMallocManaged(&sums, 8192));
  memset(sums, 0, 8192);
  HIP(hipMemAdvise(sums, bug ? 4096 : 8192, hipMemAdviseSetCoarseGrain, 0));
  for (float *sum : {sums, sums + 1024}) intoManaged<<<1, 64>>>(sum);
  HIP(hipDeviceSynchronize());
  HIP(hipFree(sums));
}

__global__ void intoDevice(float *sum) {
  UPDATE(sum); // error lost-atomic on gfx90a,gfx10,gfx11: fine-grained device memory
}
BUG(atomic_into_fine_device_memory) {
  float *sum;
  HIP(hipExtMallocWithFlags((void **)&sum, 4, bug ? hipDeviceMallocFinegrained : hipDeviceMallocDefault));
  HIP(hipMemset(sum, 0, 4));
  intoDevice<<<1, 64>>>(sum);
  HIP(hipDeviceSynchronize());
  HIP(hipFree(sum));
}

KERNEL intoRegistered(float *sum) {
  if (bug) UPDATE(sum); // error lost-atomic on gfx90a,gfx10,gfx11: fine-grained registered memory
  else atomicCAS((int *)sum, 0, __float_as_int(1));
}
BUG(atomic_into_registered) {
  std::vector<float> sum(1);
  float *onDevice;
  HIP(hipHostRegister(sum.data(), 4, hipHostRegisterDefault));
  HIP(hipHostGetDevicePointer((void **)&onDevice, sum.data(), 0));
  intoRegistered<bug><<<1, 64>>>(onDevice);
  HIP(hipDeviceSynchronize());
  HIP(hipHostUnregister(sum.data()));
}
