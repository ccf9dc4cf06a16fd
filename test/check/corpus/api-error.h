// The twins either make a good call, or read the error of the bad one.
__global__ void mark(int *out) { out[0] = 1; }
__global__ void markWithShared(int *out) {
  extern __shared__ int dynamic[];
  dynamic[0] = 1;
  out[0] = dynamic[0];
}

BUG(too_many_threads) {
  Buffer<> out(1);
  mark<<<1, dim3(64, 32)>>>(out); // error api-error: a block of (64,32,1) has 2048 threads
  if (!bug) EXPECT(hipGetLastError() != hipSuccess);
}

BUG(empty_grid) {
  Buffer<> out(1);
  int count = 100;
  hipLaunchKernelGGL(mark, (count + (bug ? 0 : 255)) / 256, 1, 0, 0, out.data); // error api-error: the grid of (0,1,1) blocks is empty
}

BUG(too_much_shared) {
  Buffer<> out(1);
  markWithShared<<<1, 1, 1 << 20>>>(out); // error api-error: 1048576 bytes of dynamic shared memory
  if (!bug) EXPECT(hipPeekAtLastError() != hipSuccess && hipGetLastError() != hipSuccess);
}

BUG(launch_by_pointer) {
  Buffer<> out(1);
  void *arguments[] = {&out.data};
  if (bug) (void)hipLaunchKernel((void *)mark, 1, 0, arguments, 0, 0); // error api-error: the block of (0,1,1) threads is empty
  else EXPECT(hipLaunchKernel((void *)mark, 1, 0, arguments, 0, 0) != hipSuccess);
}

BUG(error_fetched_and_dropped) {
  Buffer<> out(1);
  mark<<<1, bug ? 1025 : 1>>>(out); // warning api-error: 1025 threads
  (void)hipGetLastError();
}

BUG(destroyed_stream) {
  hipStream_t stream;
  HIP(hipStreamCreate(&stream));
  if (bug) HIP(hipStreamDestroy(stream));
  (void)hipStreamSynchronize(stream); // error api-error: the stream was destroyed
  if (!bug) HIP(hipStreamDestroy(stream));
}

BUG(failed_malloc) {
  float *block = nullptr;
  int count = -1;
  if (bug) (void)hipMalloc(&block, count * sizeof(float)); // error api-error: the size is -4
  else EXPECT(hipMalloc(&block, count * sizeof(float)) == hipErrorOutOfMemory);
}

NOINLINE hipError_t chooseDevice(int device) {
  return hipSetDevice(device); // error api-error: device 9 of 1 device
}
BUG(dropped_by_the_caller) {
  if (bug) (void)chooseDevice(9);
  else EXPECT(chooseDevice(9) == hipErrorInvalidDevice);
}

BUG(result_overwritten) {
  Buffer<> out(1);
  hipError_t status = hipMemcpy(out, nullptr, 4, hipMemcpyHostToDevice); // error api-error: the source is null
  if (bug) status = hipDeviceSynchronize();
  EXPECT((status == hipSuccess) == bug);
}

BUG(free_of_host_memory) {
  static int plain;
  if (bug) (void)hipFree(&plain); // error api-error: is not memory from HIP
}

CORRECT(polls_without_reading) {
  Buffer<> out(1);
  Stream stream;
  mark<<<1, 1, 0, stream>>>(out);
  (void)hipStreamQuery(stream);
  while (hipStreamQuery(stream) == hipErrorNotReady) {}
}

CORRECT(tests_the_pointer) {
  void *block = nullptr;
  (void)hipMalloc(&block, 1ul << 50);
  if (block) abort();
}

CORRECT(clears_an_expected_error) {
  (void)hipSetDevice(9);
  (void)hipGetLastError();
}

NOINLINE void expectFailure(const hipError_t &status) { EXPECT(status != hipSuccess); }
CORRECT(reads_through_a_reference) {
  hipError_t status = hipSetDevice(9);
  expectFailure(status);
}

CORRECT(checks_once_after_many_launches) {
  Buffer<> out(1);
  for (int i = 0; i < 3; i++) mark<<<0, 1>>>(out);
  mark<<<1, 0>>>(out);
  EXPECT(hipGetLastError() != hipSuccess);
}
