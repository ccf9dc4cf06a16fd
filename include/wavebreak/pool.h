/*
 * An allocator that cuts pieces from larger blocks of device memory tells `wavebreak check` of them with these calls.
 * Each piece is then checked like a block from hipMalloc. docs/pools.md says which call goes where.
 *
 * The header serves C and C++, and needs no library. Unless wavebreak is checking the program, the calls do nothing.
 * A kernel or a copy sees the pieces as they were when it was enqueued, so no call has to wait for the device.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef WAVEBREAK_POOL_H
#define WAVEBREAK_POOL_H

#include <stddef.h>

/* New pieces keep what the memory held, such as zeros. Without this flag they are uninitialized. */
#define WAVEBREAK_POOL_KEEPS_CONTENTS 1u

#if defined(__linux__) && defined(__GNUC__) && !defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)

/* The reference is weak, so that a program links without -ldl under any C library. */
static void *wavebreak_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));

static __inline__ size_t wavebreak_request_(const char *name, const void *start, size_t size, unsigned flags) {
  typedef size_t (*handler_t)(const char *, const void *, size_t, unsigned);
  static void *found;
  static int has_looked;
  void *address;
  handler_t handler;
  if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
    address = wavebreak_dlsym_ ? wavebreak_dlsym_(NULL, "wavebreak_pool_request_1") : NULL;
    __atomic_store_n(&found, address, __ATOMIC_RELAXED);
    __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
  }
  address = __atomic_load_n(&found, __ATOMIC_RELAXED);
  __builtin_memcpy(&handler, &address, sizeof handler);
  return address ? handler(name, start, size, flags) : 0;
}

#else

static inline size_t wavebreak_request_(const char *name, const void *start, size_t size, unsigned flags) {
  (void)name, (void)start, (void)size, (void)flags;
  return 0;
}

#endif

/* From now on, kernels may touch this memory only within its pieces. A pool may lie in a piece of another. */
static inline void wavebreak_pool_create(const void *pool, size_t size, unsigned flags) {
  wavebreak_request_("wavebreak_pool_create", pool, size, flags);
}

/* Frees all pieces of a pool. */
static inline void wavebreak_pool_reset(const void *pool) { wavebreak_request_("wavebreak_pool_reset", pool, 0, 0); }

/* The memory is no longer a pool. Freeing it with hipFree does the same. */
static inline void wavebreak_pool_destroy(const void *pool) {
  wavebreak_request_("wavebreak_pool_destroy", pool, 0, 0);
}

/* Give the size that the caller asked for, before any rounding. Pieces that the new one overlaps are freed. */
static inline void wavebreak_piece_alloc(const void *piece, size_t size) {
  wavebreak_request_("wavebreak_piece_alloc", piece, size, 0);
}

/* The piece stays where it is, and keeps its contents. */
static inline void wavebreak_piece_resize(const void *piece, size_t size) {
  wavebreak_request_("wavebreak_piece_resize", piece, size, 0);
}

static inline void wavebreak_piece_free(const void *piece) { wavebreak_request_("wavebreak_piece_free", piece, 0, 0); }

/* Returns how many bytes to leave unused after each piece, so that small overruns show. It is 0 in a plain run. */
static inline size_t wavebreak_red_zone(void) { return wavebreak_request_("wavebreak_red_zone", NULL, 0, 0); }

#endif
