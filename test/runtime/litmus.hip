// Each function looks for an outcome that the hardware's memory model forbids. The arguments name those to run.
// Two parties run at once: two work-groups on a worker each, or a work-group and the host.
#include <hip/hip_runtime.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <map>
#include <string>

#include "check.h"

#define LOAD(place, order) __atomic_load_n(place, __ATOMIC_##order)
#define STORE(place, value, order) __atomic_store_n(place, value, __ATOMIC_##order)

// The vectors are read and written by one instruction each.
using Pair = u32 __attribute__((ext_vector_type(2)));
using Quad = u32 __attribute__((ext_vector_type(4)));

static int waveSize;

enum class Kind { device, pinned, registered };

/** Zeroed memory, which the host can use unless it is the device's. */
template <class T> struct Memory {
  Kind kind;
  T *data;

  Memory(Kind kind, size_t count = 1) : kind(kind) {
    size_t bytes = count * sizeof(T);
    if (kind == Kind::device) HIP(hipMalloc(&data, bytes));
    else if (kind == Kind::pinned) HIP(hipHostMalloc(&data, bytes, hipHostMallocCoherent));
    else HIP(hipHostRegister(data = (T *)aligned_alloc(64, (bytes + 63) & ~63), bytes, hipHostRegisterMapped));
    if (kind == Kind::device) HIP(hipMemset(data, 0, bytes));
    else memset((void *)data, 0, bytes);
    HIP(hipDeviceSynchronize());
  }
  ~Memory() {
    HIP(kind == Kind::device ? hipFree(data) : kind == Kind::pinned ? hipHostFree(data) : hipHostUnregister(data));
    if (kind == Kind::registered) free(data);
  }
  T *operator->() const { return data; }
};

void expectNone(const char *what, u32 count) {
  EXPECT(count == 0);
  if (count) printf("%s: %u times\n", what, count);
}

struct Outcome {
  u32 done, forbidden;
};

// Which lanes take part, and at which element. The device has a path for each.
enum Shape { oneLane, oneAddress, addressPerQuad, everyLane, someLanes, SHAPES };

__device__ int elementOf(int shape) {
  int lane = threadIdx.x;
  if (shape == oneLane) return lane == 0 ? 0 : -1;
  if (shape == someLanes) return lane % 3 == 0 ? lane : -1;
  return shape == oneAddress ? 0 : shape == addressPerQuad ? lane / 4 : lane;
}

template <class T> BOTH bool isTorn(T value) {
  bool differs = false;
  for (u32 word = 1; word < sizeof(T) / 4; word++) differs |= value[word] != value[0];
  return differs;
}

/** Group 0 reads until it has made its rounds, and group 1 writes for that long. */
template <class T> __global__ void tear(volatile T *values, int shape, int rounds, int firstRole, Outcome *outcome) {
  int at = elementOf(shape);
  if (at < 0) return;
  if (blockIdx.x + firstRole == 1) {
    for (u32 i = 0; !LOAD(&outcome->done, RELAXED);) {
#pragma unroll
      for (int again = 0; again < 8; again++) values[at] = T(0x01010101u * (++i & 0xff));
    }
    return;
  }
  u32 torn = 0;
  for (int i = 0; i < rounds; i++) torn += isTorn<T>(values[at]);
  atomicAdd(&outcome->forbidden, torn);
  STORE(&outcome->done, 1, RELAXED);
}

template <class T> void tearBetweenGroups(int rounds) {
  for (int shape = 0; shape < SHAPES; shape++) {
    Memory<T> values(Kind::device, waveSize);
    Memory<Outcome> outcome(Kind::pinned);
    tear<T><<<2, waveSize>>>(values.data, shape, rounds, 0, outcome.data);
    HIP(hipDeviceSynchronize());
    expectNone("torn between groups", outcome->forbidden);
  }
}

template <class T> void tearWithHost(Kind kind, int rounds) {
  for (int shape : {oneLane, oneAddress, someLanes}) {
    Memory<T> memory(kind, waveSize);
    Memory<Outcome> outcome(Kind::pinned);
    volatile T *values = memory.data;
    tear<T><<<1, waveSize>>>(values, shape, rounds, 0, outcome.data);
    for (u32 i = 0; !LOAD(&outcome->done, RELAXED); i++) *values = T(0x01010101u * (i & 0xff));
    HIP(hipDeviceSynchronize());
    expectNone("the device saw a torn value", outcome->forbidden);

    *outcome.data = {};
    tear<T><<<1, waveSize>>>(values, shape, rounds, 1, outcome.data);
    u32 torn = 0, last = (*values)[0];
    for (int changes = 0, looks = 0; changes == 0 || looks < 2000000; looks++) {
      T value = *values;
      torn += isTorn(value);
      changes += value[0] != last;
    }
    STORE(&outcome->done, 1, RELAXED);
    HIP(hipDeviceSynchronize());
    expectNone("the host saw a torn value", torn);
  }
}

/** The same reader, with the scalar unit's loads. */
__global__ void tearScalars(const Pair *value, int rounds, Outcome *outcome) {
  auto *constant = (const __attribute__((address_space(4))) Pair *)value;
  u32 torn = 0, changes = 0;
  for (u32 i = 0, last = 0; i < rounds || changes == 0; i++) {
    asm volatile("" : "+s"(constant));
    Pair seen = *constant;
    torn += isTorn(seen);
    changes += seen[0] != last;
  }
  outcome->forbidden = torn;
  STORE(&outcome->done, 1, RELEASE);
}

void tearScalarsWithHost(Kind kind, int rounds) {
  Memory<Pair> memory(kind);
  Memory<Outcome> outcome(Kind::pinned);
  volatile Pair *value = memory.data;
  tearScalars<<<1, 1>>>(memory.data, rounds, outcome.data);
  for (u32 i = 0; !LOAD(&outcome->done, ACQUIRE); i++) *value = Pair(0x01010101u * (i & 0xff));
  HIP(hipDeviceSynchronize());
  expectNone("a scalar load saw a torn value", outcome->forbidden);
}

void tearing() {
  tearBetweenGroups<Pair>(200000);
  tearBetweenGroups<Quad>(200000);
}

void hostTearing() {
  for (Kind kind : {Kind::pinned, Kind::registered}) {
    tearWithHost<Pair>(kind, kind == Kind::pinned ? 100000 : 1000);
    tearWithHost<Quad>(kind, kind == Kind::pinned ? 100000 : 1000);
    tearScalarsWithHost(kind, kind == Kind::pinned ? 100000 : 1000);
  }
}

/** Each work-group adds up those before it, as far as one that has its sum. A state is a value and a flag together. */
__global__ void lookBack(u64 *states, u32 *ticket, u32 *wrong) {
  enum : u32 { partial = 1, complete };
  u32 id = atomicAdd(ticket, 1), sum = 0;
  STORE(&states[id], 1ull << 32 | partial, SEQ_CST);
  u64 state = 0;
  for (int before = id - 1; before >= 0 && u32(state) != complete; before--) {
    while (!u32(state = LOAD(&states[before], SEQ_CST))) {}
    sum += state >> 32;
  }
  STORE(&states[id], u64(sum + 1) << 32 | complete, SEQ_CST);
  if (sum != id) atomicAdd(wrong, 1);
}

void scan() {
  const int groups = 200000;
  Buffer<u64> states(groups);
  Buffer<u32> counters(2);
  lookBack<<<groups, 1>>>(states.data, counters.data, counters.data + 1);
  expectNone("wrong sums", counters.read()[1]);
}

struct Message {
  u32 flag;
  alignas(64) u32 data[2];
};

BOTH void send(Message *message, u32 number) {
  for (u32 &word : message->data) STORE(&word, number, RELAXED);
  STORE(&message->flag, number, RELEASE);
}

BOTH bool isStale(Message *message) {
  u32 flag = LOAD(&message->flag, ACQUIRE);
  return LOAD(&message->data[1], RELAXED) < flag || LOAD(&message->data[0], RELAXED) < flag;
}

__global__ void pass(Message *message, int rounds, Outcome *outcome) {
  if (blockIdx.x == 1) {
    for (u32 number = 1; !LOAD(&outcome->done, RELAXED); number++) send(message, number);
    return;
  }
  while (LOAD(&message->flag, RELAXED) == 0) {}
  for (int i = 0; i < rounds; i++) outcome->forbidden += isStale(message);
  STORE(&outcome->done, 1, RELEASE);
}

void messagePassing() {
  for (Kind kind : {Kind::device, Kind::pinned, Kind::registered}) {
    Memory<Message> message(kind);
    Memory<Outcome> outcome(Kind::pinned);
    pass<<<kind == Kind::device ? 2 : 1, 1>>>(message.data, kind == Kind::registered ? 1000 : 100000, outcome.data);
    for (u32 number = 1; kind != Kind::device && !LOAD(&outcome->done, ACQUIRE); number++) send(message.data, number);
    HIP(hipDeviceSynchronize());
    expectNone("a flag overtook its data", outcome->forbidden);
  }
}

/** Each side counts up, and after each store notes how far the other has come. */
struct Race {
  enum { ROUNDS = 400000 };
  struct {
    alignas(64) u32 value;
  } counts[2], arrived;
  u32 seen[2][ROUNDS + 1];

  BOTH void run(int side, bool byFence) {
    __atomic_fetch_add(&arrived.value, 1, __ATOMIC_RELAXED);
    while (LOAD(&arrived.value, RELAXED) < 2) {}
    u32 *mine = &counts[side].value, *other = &counts[1 - side].value;
    for (u32 round = 1; round <= ROUNDS && byFence; round++) {
      STORE(mine, round, RELAXED);
      __atomic_thread_fence(__ATOMIC_SEQ_CST);
      seen[side][round] = LOAD(other, RELAXED);
    }
    for (u32 round = 1; round <= ROUNDS && !byFence; round++) {
      STORE(mine, round, SEQ_CST);
      seen[side][round] = LOAD(other, SEQ_CST);
    }
  }

  /** If one side missed a store of the other's, then the other cannot have missed the one that came before that load. */
  u32 bothMissed() const {
    u32 count = 0;
    for (u32 round = 1; round <= ROUNDS; round++) count += seen[0][round] < ROUNDS && seen[1][seen[0][round] + 1] < round;
    return count;
  }
};

__global__ void race(Race *state, bool byFence) { state->run(blockIdx.x, byFence); }

void storeBuffering() {
  for (int groups : {2, 1}) {
    for (bool byFence : {false, true}) {
      Memory<Race> state(Kind::pinned);
      race<<<groups, 1>>>(state.data, byFence);
      if (groups == 1) state->run(1, byFence);
      HIP(hipDeviceSynchronize());
      expectNone("a load overtook a store", state->bothMissed());
    }
  }
}

/** The lanes write every other element, and the host counts up in those between. */
template <class T> __global__ void writeEven(volatile T *values, int rounds, Outcome *outcome) {
  for (int i = 1; i <= rounds; i++) if (threadIdx.x % 2 == 0) values[threadIdx.x] = i;
  STORE(&outcome->done, 1, RELEASE);
}

template <class T> void leaveNeighbours(Kind kind, int rounds) {
  Memory<T> memory(kind, waveSize);
  Memory<Outcome> outcome(Kind::pinned);
  volatile T *values = memory.data;
  writeEven<T><<<1, waveSize>>>(values, rounds, outcome.data);
  u32 lost = 0;
  for (T count = 0; !LOAD(&outcome->done, ACQUIRE); count++) {
    for (int at : {1, 3, waveSize - 1}) {
      lost += values[at] != count;
      values[at] = count + 1;
    }
  }
  HIP(hipDeviceSynchronize());
  expectNone("a store undid the host's next to it", lost);
  EXPECT(values[2] == T(rounds));
}

void neighbours() {
  for (Kind kind : {Kind::pinned, Kind::registered}) {
    int rounds = kind == Kind::pinned ? 50000 : 500;
    leaveNeighbours<u8>(kind, rounds);
    leaveNeighbours<u32>(kind, rounds);
    leaveNeighbours<u64>(kind, rounds);
  }
}

/** Both sides update these at once. */
struct Counters {
  u32 added, swapped, bits, largest, wrapped;
  u64 wide, tickets;
};

__global__ void update(Counters *counters, int rounds, Outcome *outcome) {
  u64 tickets = 0;
  for (int i = 0; i < rounds; i++) {
    // The address varies for the compiler, which would otherwise have one lane act for all.
    Counters *shared = counters + threadIdx.x / 1024 * rounds;
    __atomic_fetch_add(&shared->added, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&shared->wide, 1ull << 31, __ATOMIC_RELAXED);
    __atomic_fetch_xor(&shared->bits, 1u << threadIdx.x % 16, __ATOMIC_RELAXED);
    __atomic_fetch_max(&shared->largest, u32(i * blockDim.x + threadIdx.x), __ATOMIC_RELAXED);
    __builtin_amdgcn_atomic_inc32(&shared->wrapped, ~0u, __ATOMIC_RELAXED, "");
    tickets += __atomic_fetch_add(&shared->tickets, 1, __ATOMIC_RELAXED);
    for (u32 seen = 0; threadIdx.x == 0 && !__atomic_compare_exchange_n(&shared->swapped, &seen, seen + 1, false, 0, 0);) {}
  }
  atomicAdd(&outcome->forbidden, u32(tickets));
  __atomic_fetch_add(&outcome->done, 1, __ATOMIC_RELEASE);
}

void atomics() {
  for (Kind kind : {Kind::pinned, Kind::registered}) {
    const u32 groups = 2, lanes = 32, rounds = 200, updates = groups * lanes * rounds;
    Memory<Counters> counters(kind);
    Memory<Outcome> outcome(Kind::pinned);
    update<<<groups, lanes>>>(counters.data, rounds, outcome.data);
    u32 mine = 0, rarer = 0;
    for (; LOAD(&outcome->done, ACQUIRE) < groups * lanes; mine++) {
      __atomic_fetch_add(&counters->added, 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&counters->wide, 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&counters->bits, 1 << 16, __ATOMIC_RELAXED);
      // A loop of compare-and-swap needs a pause to succeed in, on hardware too.
      if (mine % 4096 != 0) continue;
      __atomic_fetch_add(&counters->swapped, 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&counters->wrapped, 1, __ATOMIC_RELAXED);
      rarer++;
    }
    HIP(hipDeviceSynchronize());
    EXPECT(counters->added == updates + mine);
    EXPECT(counters->wide == mine - (u64(updates) << 31));
    EXPECT(counters->bits == mine << 16);
    EXPECT(counters->largest == rounds * lanes - 1);
    EXPECT(counters->wrapped == updates + rarer);
    EXPECT(counters->swapped == groups * rounds + rarer);
    EXPECT(outcome->forbidden == updates * (updates - 1) / 2);
  }
  // What serves registered memory is no child that the program could wait for.
  EXPECT(waitpid(-1, nullptr, WNOHANG) == -1);
}

__global__ void mark(int *place) { *place = 1; }

/** Ends with a fault of the device's. */
void readOnly() {
  int *page = (int *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  HIP(hipHostRegister(page, 4096, hipHostRegisterMapped));
  mprotect(page, 4096, PROT_READ);
  mark<<<1, 1>>>(page);
  HIP(hipDeviceSynchronize());
}

__global__ void warmUp(volatile int *place) {
  for (int i = 0; i < 200000; i++) *place = warpSize;
}

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> tests = {
      {"tearing", tearing},       {"host-tearing", hostTearing},       {"scan", scan},
      {"neighbours", neighbours}, {"message-passing", messagePassing}, {"store-buffering", storeBuffering},
      {"atomics", atomics},       {"read-only", readOnly},
  };
  // The second worker starts once there has been enough work.
  Buffer<int> size(1);
  warmUp<<<16, 1>>>(size.data);
  waveSize = size.read()[0];
  int status = 0;
  for (int i = 1; i < argc; i++) {
    tests.at(argv[i])();
    status |= finish(argv[i]);
  }
  return status;
}
