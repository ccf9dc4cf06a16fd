// A program's own allocator, which declares its pieces.
#include "../../../include/wavebreak/pool.h"

// It hands out one piece after another, with `gap` bytes between them.
struct Arena {
  char *base;
  size_t used, gap;

  Arena(size_t gap = 0, unsigned flags = 0) : used(gap), gap(gap) {
    HIP(hipMalloc(&base, 4096));
    HIP(hipMemset(base, 0, 4096));
    wavebreak_pool_create(base, 4096, flags);
  }
  ~Arena() {
    HIP(hipDeviceSynchronize());
    HIP(hipFree(base));
  }
  int *take(int count) {
    int *piece = (int *)(base + used);
    used += 4 * count + gap;
    wavebreak_piece_alloc(piece, 4 * count);
    return piece;
  }
  void reset() {
    used = gap;
    wavebreak_pool_reset(base);
  }
};

KERNEL putPiece(int *out) {
  out[TID] = 1; // error out-of-bounds with +4: write of 4 bytes, 0 bytes after a 160-byte piece
}
BUG(piece_overrun) {
  Arena arena(wavebreak_red_zone());
  int *first = arena.take(40);
  arena.take(40);
  putPiece<bug><<<1, 40 + bug>>>(first);
}

KERNEL copyPiece(const int *in, int *out) {
  out[TID] = in[TID % 40]; // error out-of-bounds: write of 4 bytes, 0 bytes after a 160-byte piece
}
KERNEL shiftPiece(const int *in, int *out) {
  out[TID] = in[TID - bug]; // error out-of-bounds: read of 4 bytes, 4 bytes before a 200-byte piece
}
// Nothing lies between the pieces, and each kernel has pointers to both.
BUG(adjacent_pieces) {
  Arena arena(0, WAVEBREAK_POOL_KEEPS_CONTENTS);
  arena.take(4);
  int *first = arena.take(40), *second = arena.take(50);
  copyPiece<bug><<<1, 40 + 2 * bug>>>(second, first);
  shiftPiece<bug><<<1, 39>>>(second, first);
}

KERNEL putFirstPiece(int *out) {
  out[TID] = 1; // error out-of-bounds: write of 4 bytes, 0 bytes after a 512-byte piece
}
BUG(first_piece_overrun) {
  Arena arena;
  int *first = arena.take(128);
  arena.take(128);
  putFirstPiece<bug><<<1, 128 + 2 * bug>>>(first);
}

KERNEL putFreedPiece(int *out) {
  out[TID] = 1; // error use-after-free with +6: 0 bytes into a 64-byte piece
}
BUG(piece_use_after_free) {
  Arena arena;
  int *piece = arena.take(16);
  if (!bug) putFreedPiece<bug><<<1, 16>>>(piece);
  wavebreak_piece_free(piece);
  if (bug) putFreedPiece<bug><<<1, 16>>>(piece);
  if (bug) wavebreak_piece_free(piece); // error use-after-free with -2: wavebreak_piece_free frees again a 64-byte piece
}

KERNEL readRecut(const int *in, int *out) {
  if (in[TID | 1] > 3) out[TID] = 1; // error uninitialized: read from a 128-byte piece
}
BUG(piece_stale_contents) {
  Arena arena;
  Buffer<> out(32);
  count<<<1, 64>>>(arena.take(64));
  arena.reset();
  int *piece = arena.take(32);
  if (!bug) count<<<1, 32>>>(piece);
  readRecut<bug><<<1, 32>>>(piece, out);
}

BUG(copy_past_piece) {
  Arena arena;
  int host[20] = {}, *piece = arena.take(16);
  arena.take(16);
  HIP(hipMemcpy(piece, host, bug ? 80 : 64, hipMemcpyHostToDevice)); // error out-of-bounds: ending 16 bytes after a 64-byte piece
}

// This keeps a stream busy until the host has enqueued all the rest.
struct Gate {
  int *isOpen;
  Gate() {
    HIP(hipHostMalloc(&isOpen, 4));
    *isOpen = 0;
  }
  void open() { __atomic_store_n(isOpen, 1, __ATOMIC_SEQ_CST); }
  ~Gate() { HIP(hipHostFree(isOpen)); }
};
__global__ void awaitGate(int *isOpen) {
  while (!__hip_atomic_load(isOpen, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM)) __builtin_amdgcn_s_sleep(1);
}

// The pool is cut three times before any kernel has run.
CORRECT(pool_recut_ahead_of_device) {
  Gate gate;
  Arena arena;
  Stream stream;
  Buffer<> wrong(1);
  int *pinned;
  HIP(hipHostMalloc(&pinned, 256));
  awaitGate<<<1, 1, 0, stream>>>(gate.isOpen);
  for (int lanes : {64, 17, 40}) {
    int *first = arena.take(lanes), *second = arena.take(lanes);
    count<<<1, lanes, 0, stream>>>(first);
    HIP(hipMemcpyAsync(pinned, first, 4 * lanes, hipMemcpyDeviceToHost, stream));
    HIP(hipMemcpyAsync(second, pinned, 4 * lanes, hipMemcpyHostToDevice, stream));
    expectCounting<<<1, lanes, 0, stream>>>(second, wrong);
    arena.reset();
  }
  gate.open();
  EXPECT(wrong.at(0) == 0);
  HIP(hipHostFree(pinned));
}

struct Request {
  int turn, *piece;
};
__global__ void serve(Request *request) {
  for (int turn = 1; turn < 6; turn += 2) {
    while (__hip_atomic_load(&request->turn, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) != turn) continue;
    *request->piece = turn;
    __hip_atomic_store(&request->turn, turn + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
  }
}
// The kernel is handed pieces that did not exist when it was launched.
CORRECT(pieces_for_running_kernel) {
  Arena arena;
  Request *request;
  HIP(hipHostMalloc(&request, sizeof *request));
  request->turn = 0;
  serve<<<1, 1>>>(request);
  for (int turn = 1; turn < 6; turn += 2) {
    request->piece = arena.take(1);
    __atomic_store_n(&request->turn, turn, __ATOMIC_RELEASE);
    while (__atomic_load_n(&request->turn, __ATOMIC_ACQUIRE) == turn) usleep(100);
  }
  HIP(hipHostFree(request));
}

__global__ void joinPieces(const int *left, const int *right, int *out) {
  const int *from = TID < 8 ? left : right - 8;
  out[TID] = from[TID];
}
__global__ void readFromEnd(const int *end, int *out) { out[TID] = end[-1 - TID]; }
__global__ void readFromOne(int *const *rows, int *out) {
  const int *row = rows[TID % 3] - 1;
  out[TID] = row[1 + TID / 3];
}
__global__ void readByOffset(const int *base, int *out) { out[TID] = base[TID]; }
// These pointers lie in one piece, and are meant for its neighbours.
CORRECT(pointers_among_pieces) {
  Arena arena(0, WAVEBREAK_POOL_KEEPS_CONTENTS);
  Buffer<> out(24);
  Buffer<int *> rows(3);
  int *pieces[] = {arena.take(8), arena.take(8), arena.take(8)};
  HIP(hipMemcpy(rows, pieces, sizeof pieces, hipMemcpyHostToDevice));
  joinPieces<<<1, 16>>>(pieces[1], pieces[2], out);
  readFromEnd<<<1, 8>>>(pieces[1] + 8, out);
  readFromOne<<<1, 24>>>(rows, out);
  readByOffset<<<1, 24>>>(pieces[0], out);
  HIP(hipMemset(arena.base, 0, 4096));
}

// A piece grows, holds a pool of its own for a while, and is freed before a graph that uses it is launched.
CORRECT(pool_life_cycle) {
  Arena arena;
  Stream stream;
  Buffer<> wrong(1);
  int *piece = arena.take(16);
  count<<<1, 16, 0, stream>>>(piece);
  wavebreak_piece_resize(piece, 256);
  expectCounting<<<1, 16, 0, stream>>>(piece, wrong);
  wavebreak_pool_create(piece, 256, 0);
  wavebreak_piece_alloc(piece + 32, 64);
  count<<<1, 16, 0, stream>>>(piece + 32);
  wavebreak_pool_destroy(piece);
  count<<<1, 64, 0, stream>>>(piece);
  launchTwice(stream, [&] {
    count<<<1, 64, 0, stream>>>(piece);
    expectCounting<<<1, 64, 0, stream>>>(piece, wrong);
    wavebreak_piece_free(piece);
  });
  EXPECT(wrong.at(0) == 0);
}

// Libraries allocate deep inside their own functions.
namespace thrust {
template <int depth> void *allocate(size_t bytes) {
  void *block;
  if constexpr (depth > 0) block = allocate<depth - 1>(bytes);
  else HIP(hipMalloc(&block, bytes));
  return block;
}
} // namespace thrust
BUG(leak_through_library) {
  void *first = thrust::allocate<14>(72); // warning leak: 72 bytes in 1 block, allocated at pools.h
  void *second = thrust::allocate<14>(88); // warning leak: 88 bytes in 1 block, allocated at pools.h
  if (!bug) HIP(hipFree(first));
  if (!bug) HIP(hipFree(second));
}
