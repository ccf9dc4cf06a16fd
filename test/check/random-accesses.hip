// `random-accesses SEED LAUNCHES` launches a kernel that makes the accesses of a random script. Most of them keep to a part
// of memory that is the wave's own, or only read, and a few race with those, run over an end, or use unwritten memory.
#include <hip/hip_runtime.h>

#include <sched.h>

#include <cstdlib>
#include <random>

constexpr unsigned PART = 2048, MOST_WAVES = 24, GLOBAL_BYTES = PART * MOST_WAVES, LOCAL_BYTES = PART * 8;
constexpr unsigned PRIVATE_BYTES = 64, STEPS = 14;

enum Space { GLOBAL, LOCAL, BUFFER, GENERIC, PRIVATE, SCALAR, SPACES, BARRIER, FENCE, BRANCH, RETURN };
enum Kind { LOAD, STORE, ADD, MAX, EXCHANGE, POLL };

struct Step {
  int space, kind, bytes, target;
  // A lane's offset is a sum of these. It wraps at `window`, and then moves to a part of the memory.
  unsigned start, laneStride, rowShift, rowStride, flipped, scatter, window, rotation, waveStride;
  unsigned long long lanes;
  unsigned waves, thinned, repeats, repeatStride, valueStride, storesSum, waveValue;
};

struct Script {
  Step steps[STEPS];
};

typedef unsigned Words2 __attribute__((ext_vector_type(2), aligned(4)));
typedef unsigned Words4 __attribute__((ext_vector_type(4), aligned(4)));
typedef unsigned AlignedWords4 __attribute__((ext_vector_type(4)));
#define INLINE __device__ __attribute__((always_inline))

__device__ unsigned char loadByte(AlignedWords4, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.load.i8");
__device__ unsigned loadWord(AlignedWords4, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.load.i32");
__device__ AlignedWords4 loadWords(AlignedWords4, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.load.v4i32");
__device__ void storeHalf(unsigned short, AlignedWords4, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.store.i16");
__device__ void storeWord(unsigned, AlignedWords4, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.store.i32");
__device__ void storeWords(AlignedWords4, AlignedWords4, unsigned, int, int) __asm("llvm.amdgcn.raw.buffer.store.v4i32");

INLINE unsigned move(char *at, int kind, int bytes, unsigned value) {
  if (kind == LOAD) {
    if (bytes == 1) return *(unsigned char *)at;
    if (bytes == 2) return *(unsigned short *)at;
    if (bytes == 4) return *(unsigned *)at;
    if (bytes == 8) return ((Words2 *)at)->x ^ ((Words2 *)at)->y;
    Words4 words = *(Words4 *)at;
    return words.x ^ words.y ^ words.z ^ words.w;
  }
  if (bytes == 1) *at = value;
  else if (bytes == 2) *(short *)at = value;
  else if (bytes == 4) *(unsigned *)at = value;
  else if (bytes == 8) *(Words2 *)at = value;
  else *(Words4 *)at = value;
  return 0;
}

INLINE unsigned access(char *at, int kind, int bytes, unsigned value) {
  if (kind == ADD) atomicAdd((unsigned *)at, value);
  else if (kind == MAX) return atomicMax((unsigned *)at, value);
  else if (kind == EXCHANGE) return atomicExch((unsigned *)at, value);
  else if (kind == POLL) return *(volatile unsigned *)at;
  else return move(at, kind, bytes, value);
  return 0;
}

__device__ __attribute__((noinline)) unsigned throughPointer(char *at, int kind, int bytes, unsigned value) {
  return move(at, kind, bytes, value) + move(at, kind, bytes, value + 1);
}

// The descriptor ends within the last part, and so cuts lanes off.
INLINE unsigned throughBuffer(char *memory, unsigned offset, int kind, int bytes, unsigned value) {
  AlignedWords4 buffer = {unsigned(size_t(memory)), unsigned(size_t(memory) >> 32), GLOBAL_BYTES - 90, 0x31027000};
  if (kind == LOAD) {
    if (bytes < 4) return loadByte(buffer, offset, 0, 0);
    if (bytes < 16) return loadWord(buffer, offset + 4, 0, 0);
    AlignedWords4 words = loadWords(buffer, offset, 0, 0);
    return words.x ^ words.y ^ words.z ^ words.w;
  }
  if (bytes < 4) storeHalf(value, buffer, offset, 0, 0);
  else if (bytes < 16) storeWord(value, buffer, offset, 4, 0);
  else storeWords(value, buffer, offset, 0, 0);
  return 0;
}

__global__ void play(const Script script, char *first, char *second, unsigned *sums) {
  __shared__ AlignedWords4 local[LOCAL_BYTES / 16];
  AlignedWords4 own[PRIVATE_BYTES / 16];
  const unsigned lane = threadIdx.x % warpSize, inGroup = __builtin_amdgcn_readfirstlane(threadIdx.x / warpSize);
  const unsigned wave = blockIdx.x * ((blockDim.x + warpSize - 1) / warpSize) + inGroup;
  unsigned sum = 0;
  for (unsigned number = 0; number < STEPS; number++) {
    const Step &step = script.steps[number];
    if (step.space == BARRIER) __syncthreads();
    if (!(step.waves >> wave & 1)) continue;
    if (step.space == RETURN) return;
    if (step.space == FENCE) __threadfence();
    if (step.space == BRANCH) {
      if (sum == 0x12345678) __builtin_amdgcn_s_sleep(1);
      sum = 0;
    }
    char *global = step.target & 1 ? second : first;
    const bool isLocal = step.space == LOCAL || (step.space == GENERIC && step.target == 2);
    const bool isOwn = step.space == PRIVATE || (step.space == GENERIC && step.target == 3);
    const unsigned part = (isLocal ? (inGroup + step.rotation) % 8 : (wave + step.rotation) % MOST_WAVES) * step.waveStride;
    for (unsigned repeat = 0; repeat < step.repeats && step.space < SPACES; repeat++) {
      const unsigned hash = (threadIdx.x + 97 * (wave + number + repeat)) * 0x9e3779b1u >> 12;
      const unsigned start = step.start + repeat * step.repeatStride, place = lane ^ step.flipped;
      const unsigned inRows = (place & ((1 << step.rowShift) - 1)) * step.laneStride + (place >> step.rowShift) * step.rowStride;
      const unsigned inWindow = (start + inRows + (hash & step.scatter)) & (step.window - 1), offset = inWindow + part;
      const unsigned value = (step.storesSum ? sum : number + wave * step.waveValue) + lane * step.valueStride;
      const bool isOn = (step.lanes >> lane & 1) && !(hash >> 10 & step.thinned);
      if (step.space == BUFFER) sum += throughBuffer(global, isOn ? offset : 0x80000000, step.kind, step.bytes, value);
      if (!isOn) continue;
      char *inOwn = (char *)own + inWindow % (PRIVATE_BYTES - 16);
      char *anywhere = isLocal ? (char *)local + offset : isOwn ? inOwn : global + offset;
      if (step.space == GLOBAL) sum += access(global + offset, step.kind, step.bytes, value);
      if (step.space == LOCAL) sum += access((char *)local + offset, step.kind, step.bytes, value);
      if (step.space == PRIVATE) sum += move(inOwn, step.kind, step.bytes, value);
      if (step.space == GENERIC) sum += throughPointer(anywhere, step.kind, step.bytes, value);
      if (step.space == SCALAR) sum += *(__attribute__((address_space(4))) unsigned *)size_t(global + part + (start & (PART - 4)));
    }
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void signal(volatile int *flag) { *flag = 1; }

std::mt19937 generator;
unsigned below(unsigned limit) { return generator() % limit; }
bool oneIn(unsigned count) { return below(count) == 0; }
unsigned oneOf(std::initializer_list<unsigned> values) { return values.begin()[below(values.size())]; }

Step randomStep(unsigned rotation, bool mayRace) {
  Step step = {};
  step.space = oneOf({GLOBAL, GLOBAL, GLOBAL, LOCAL, LOCAL, LOCAL, BUFFER, BUFFER, GENERIC, PRIVATE, SCALAR, BARRIER, BRANCH});
  if (oneIn(30)) step.space = oneOf({FENCE, RETURN});
  const bool hasAtomics = step.space == GLOBAL || step.space == LOCAL;
  step.kind = hasAtomics && oneIn(7) ? oneOf({ADD, ADD, ADD, MAX, MAX, EXCHANGE, POLL}) : oneOf({LOAD, STORE});
  step.bytes = step.kind > STORE ? 4 : oneOf({1, 2, 4, 4, 4, 8, 16});
  step.target = below(step.space == GENERIC ? 4 : 2);
  const unsigned unit = step.kind <= STORE && oneIn(25) ? 1 : step.bytes;
  step.start = unit * oneOf({0, 0, 0, 1, 3, 31, below(64)});
  step.laneStride = oneOf({1, 1, 1, 1, 2, 0, unsigned(-1)}) * (oneIn(20) ? unit : step.bytes);
  step.rowShift = oneOf({6, 6, 6, 4, 2, 0});
  step.rowStride = oneOf({0, 64, 128, 144});
  step.flipped = oneOf({0, 0, 0, 5});
  step.scatter = oneIn(10) ? -unit : 0;
  step.window = oneIn(30) ? PART : PART / 2;
  step.rotation = mayRace && oneIn(3) ? below(3) : rotation;
  step.waveStride = (mayRace || step.kind != STORE) && oneIn(mayRace ? 3 : 12) ? oneOf({0, 16, 128}) : PART;
  // The waves may also take turns within each word.
  if (step.bytes < 4 && oneIn(3)) step.waveStride = step.bytes, step.laneStride = 4 * oneOf({4, 8}), step.start = 0;
  step.lanes = oneIn(4) ? (unsigned long long)oneOf({0, 1, 0xff00, ~0u}) << 32 | oneOf({1, 0xffff, 0xfffffffe, 0x55555555}) : ~0ull;
  step.waves = oneIn(5) || step.space == RETURN ? generator() : ~0u;
  step.thinned = oneIn(8);
  step.repeats = oneOf({1, 1, 2, 5, 12});
  step.repeatStride = step.bytes * oneOf({0, 1, 4, 32});
  step.valueStride = step.laneStride != 0 || oneIn(8) ? !oneIn(4) : 0;
  step.storesSum = oneIn(8);
  step.waveValue = !oneIn(3);
  return step;
}

// All waves read the same words, and only then does one write there, so that its races show which reads are remembered.
void readThenWrite(Script &script) {
  for (Step &step : script.steps) {
    do step = randomStep(0, false);
    while (step.space > BUFFER || step.kind != LOAD || step.scatter || step.thinned);
    step.target = 0;
    step.waveStride = oneOf({0, 0, 128});
  }
  for (Space space : {GLOBAL, LOCAL})
    script.steps[STEPS - 1 - space] = {space, STORE, 4, 0, 0, 4, 6, 0, 0, 0, PART, 0, 0, ~0ull, 1 << 11, 0, 8, 256, 1, 0, 0};
}

int main(int, char **argv) {
  generator.seed(atoi(argv[1]));
  hipDeviceProp_t device;
  (void)hipGetDeviceProperties(&device, 0);
  char *memory[2] = {};
  unsigned *sums;
  int *flag;
  hipStream_t streams[3];
  for (hipStream_t &stream : streams) (void)hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  (void)hipMalloc(&sums, 4 * 64 * MOST_WAVES);
  (void)hipHostMalloc(&flag, sizeof *flag);
  for (int launch = 0; launch < atoi(argv[2]); launch++) {
    // Only the first buffer is written, and its end lies within the last part.
    if (launch % 24 == 0) {
      for (char *&each : memory) {
        (void)hipFree(each);
        (void)hipMalloc(&each, GLOBAL_BYTES - (each == memory[0] ? 1700 : 0));
      }
      (void)hipMemset(memory[0], 1, GLOBAL_BYTES - 1700);
      (void)hipDeviceSynchronize();
    }
    Script script;
    const unsigned racy = below(2 * STEPS), rotation = below(MOST_WAVES);
    for (unsigned number = 0; number < STEPS; number++) {
      script.steps[number] = randomStep(rotation, number >= racy);
      if (launch % 2 && script.steps[number].space <= BUFFER) script.steps[number].target = 0;
    }
    const bool isMostlyRead = launch % 6 == 0;
    if (isMostlyRead) readThenWrite(script);
    // Unless a script begins by writing the LDS, nearly all that it reads there is undefined.
    if (!oneIn(4)) script.steps[0] = {LOCAL, STORE, 16, 0, 0, 16, 6, 0, 0, 0, PART, rotation, PART, ~0ull, ~0u, 0, 4, 512, 1, 0, 0};
    if (isMostlyRead) script.steps[1].space = BARRIER;
    // A wave returns before that barrier at least once.
    if (launch == 6) script.steps[0].space = RETURN, script.steps[0].waves = 2;
    // The kernels run one after the other, but the host waits in a way that gives them no order.
    hipStream_t stream = streams[launch % 6 == 2];
    *flag = 0;
    const unsigned groups = isMostlyRead ? 3 : oneOf({1, 2, 3});
    const unsigned size = isMostlyRead ? 4 * device.warpSize : oneOf({64, 128, 256, 256, 200});
    play<<<groups, size, 0, stream>>>(script, memory[0], memory[1], sums);
    signal<<<1, 1, 0, stream>>>(flag);
    if (launch % 6 == 2 || launch % 6 == 3) {
      while (!*(volatile int *)flag) sched_yield();
      // The device has to see the kernel off first, or what the next finds in unwritten LDS would vary from run to run.
      (void)hipMemsetAsync(sums, 0, 4, streams[2]);
      (void)hipStreamSynchronize(streams[2]);
    } else {
      (void)hipDeviceSynchronize();
    }
  }
  (void)hipDeviceSynchronize();
}
