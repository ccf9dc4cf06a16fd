// Work in several streams, ordered by events. No two steps commute, so any other order gives other numbers.
#include "check.h"

const int COUNT = 256, STREAMS = 3, STEPS = 12;

BOTH u32 advance(u32 value, u32 step) {
  for (int round = 0; round < 20; round++) value = scramble(value + step);
  return value;
}

__global__ void advanceAll(u32 *values, u32 step) { values[globalIndex()] = advance(values[globalIndex()], step); }

__global__ void waitForHost(volatile u32 *flag, u32 *seen) {
  while (*flag == 0) __builtin_amdgcn_s_sleep(1);
  *seen = *flag;
}

void relay(hipStream_t *streams) {
  u32 *pinned;
  HIP(hipHostMalloc(&pinned, COUNT * 4));
  auto expected = tabulate<u32>(COUNT, scramble);
  std::copy(expected.begin(), expected.end(), pinned);
  Buffer<u32> values(COUNT);
  hipEvent_t events[STEPS + 1];
  for (auto &event : events) HIP(hipEventCreate(&event));

  HIP(hipMemcpyAsync(values.data, pinned, COUNT * 4, hipMemcpyHostToDevice, streams[0]));
  HIP(hipEventRecord(events[0], streams[0]));
  for (int step = 1; step <= STEPS; step++) {
    hipStream_t stream = streams[step % STREAMS];
    HIP(hipStreamWaitEvent(stream, events[step - 1], 0));
    advanceAll<<<COUNT / 64, 64, 0, stream>>>(values.data, step);
    HIP(hipEventRecord(events[step], stream));
    for (u32 &value : expected) value = advance(value, step);
  }
  hipStream_t last = streams[STEPS % STREAMS];
  HIP(hipMemcpyAsync(pinned, values.data, COUNT * 4, hipMemcpyDeviceToHost, last));
  HIP(hipStreamSynchronize(last));
  expectEqual("relay", {pinned, pinned + COUNT}, expected);

  float milliseconds = 0;
  HIP(hipEventSynchronize(events[STEPS]));
  HIP(hipEventElapsedTime(&milliseconds, events[0], events[STEPS]));
  EXPECT(milliseconds > 0);
  for (auto event : events) HIP(hipEventDestroy(event));
  HIP(hipHostFree(pinned));
}

void handshake(hipStream_t stream) {
  u32 *words;
  HIP(hipHostMalloc(&words, 3 * 4, hipHostMallocCoherent));
  std::fill_n(words, 3, 0);
  waitForHost<<<1, 1, 0, stream>>>(&words[0], &words[1]);
  auto copySeen = [](hipStream_t, hipError_t, void *words) { ((u32 *)words)[2] = ((u32 *)words)[1]; };
  HIP(hipStreamAddCallback(stream, copySeen, words, 0));
  EXPECT(hipStreamQuery(stream) == hipErrorNotReady);
  (void)hipGetLastError();
  __atomic_store_n(&words[0], 42, __ATOMIC_RELEASE);
  HIP(hipStreamSynchronize(stream));
  EXPECT(words[1] == 42);
  EXPECT(__atomic_load_n(&words[2], __ATOMIC_ACQUIRE) == 42);
  HIP(hipHostFree(words));
}

int main() {
  hipStream_t streams[STREAMS];
  for (auto &stream : streams) HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  relay(streams);
  handshake(streams[1]);
  for (auto stream : streams) HIP(hipStreamDestroy(stream));
  return finish("streams");
}
