// All the instructions of a case are in one statement, so that the compiler can put no wait between them.
#define LOAD_THEN_ADD(load, wait) \
  asm volatile(load "\n" wait "\nv_add_f32 %0, 1.0, %0\ns_waitcnt vmcnt(0) lgkmcnt(0)" : "=&v"(value) : "v"(from) : "memory")

KERNEL globalLoad(const float *in, float *out) {
  const float *from = in + TID;
  float value;
  if (bug) LOAD_THEN_ADD("global_load_dword %0, %1, off", ""); // error missing-wait: vmcnt
  else LOAD_THEN_ADD("global_load_dword %0, %1, off", "s_waitcnt vmcnt(0)");
  out[TID] = value;
}
BUG(global_load) {
  Buffer<float> in(64), out(64);
  globalLoad<bug><<<1, 64>>>(in, out);
}

KERNEL wrongCounter(float *out) {
  extern __shared__ float staged[];
  staged[TID] = TID;
  __syncthreads();
  int from = 4 * TID;
  float value;
  if (bug) LOAD_THEN_ADD("ds_read_b32 %0, %1", "s_waitcnt vmcnt(0)"); // error missing-wait: lgkmcnt
  else LOAD_THEN_ADD("ds_read_b32 %0, %1", "s_waitcnt lgkmcnt(0)");
  out[TID] = value;
}
BUG(wrong_counter) {
  Buffer<float> out(64);
  wrongCounter<bug><<<1, 64, 256>>>(out);
}

// Loads return in order, so waiting for all but one covers the first and not the second.
#define TWO_LOADS(used)                                                                                      \
  asm volatile("global_load_dword %0, %2, off\nglobal_load_dword %1, %2, off offset:4\ns_waitcnt vmcnt(1)\n" \
               "v_add_f32 " used ", 1.0, " used "\ns_waitcnt vmcnt(0)"                                       \
               : "=&v"(first), "=&v"(second) : "v"(in + TID) : "memory")

KERNEL countTooHigh(const float *in, float *out) {
  float first, second;
  if (bug) TWO_LOADS("%1"); // error missing-wait: vmcnt
  else TWO_LOADS("%0");
  out[TID] = first + second;
}
BUG(count_too_high) {
  Buffer<float> in(65), out(64);
  countTooHigh<bug><<<1, 64>>>(in, out);
}

#define WAIT_FOR_ALL "s_waitcnt vmcnt(0) lgkmcnt(0)\n"
#define WAIT_UNLESS_BUG(wait) ".if %[fixed]\n s_waitcnt " wait "\n.endif\n"
#define FIXED [fixed] "n"(bug ? 0 : 1)

// At -O0 a pointer is not known to be the same in all lanes.
#define UNIFORM(pointer)                                                        \
  ((unsigned long)__builtin_amdgcn_readfirstlane((long)pointer >> 32) << 32 | \
   (unsigned)__builtin_amdgcn_readfirstlane((long)pointer))

KERNEL overwritesPending(const float *in, float *out) {
  float value;
  asm volatile("global_load_dword %0, %1, off\n" WAIT_UNLESS_BUG("vmcnt(0)") "v_mov_b32 %0, 1.0\n" WAIT_FOR_ALL // error missing-wait: is overwritten before a wait on vmcnt
               : "=&v"(value) : "v"(in + TID), FIXED : "memory");
  out[TID] = value;
}
BUG(overwrites_pending) {
  Buffer<float> in(64), out(64);
  overwritesPending<bug><<<1, 64>>>(in, out);
}

KERNEL scalarLoadsCross(const int *in, int *out) {
  int value;
  asm volatile("s_load_dword %0, %1, 0\n" WAIT_UNLESS_BUG("lgkmcnt(0)") "s_load_dword %0, %1, 4\n" WAIT_FOR_ALL // error missing-wait: is loaded again before a wait on lgkmcnt
               : "=&s"(value) : "s"(UNIFORM(in)), FIXED : "memory");
  out[TID] = value;
}
BUG(scalar_loads_cross) {
  Buffer<> in(2), out(64);
  scalarLoadsCross<bug><<<1, 64>>>(in, out);
}

// Unlike vector loads, the older of two scalar loads need not be the one that has arrived.
KERNEL scalarCountAboveZero(const int *in, int *out) {
  int first, second;
  asm volatile("s_load_dword %0, %2, 0\n s_load_dword %1, %2, 4\n s_waitcnt lgkmcnt(%3)\n s_not_b32 %0, %0\n" WAIT_FOR_ALL // error missing-wait: is used before a wait on lgkmcnt
               : "=&s"(first), "=&s"(second) : "s"(UNIFORM(in)), "n"(bug ? 1 : 0) : "memory", "scc");
  out[TID] = first + second;
}
BUG(scalar_count_above_zero) {
  Buffer<> in(2), out(64);
  scalarCountAboveZero<bug><<<1, 64>>>(in, out);
}

// The twin uses the other half.
KERNEL halfRegister(const short *in, int *out) {
  int both = 0, half;
  asm volatile("global_load_short_d16_hi %0, %2, off\n v_and_b32 %1, %3, %0\n" WAIT_FOR_ALL // error missing-wait: the high half of v
               : "+&v"(both), "=&v"(half) : "v"(in + TID), "n"(bug ? 0xffff0000 : 0xffff) : "memory");
  out[TID] = half + both;
}
BUG(half_register) {
  Buffer<short> in(64);
  Buffer<> out(64);
  halfRegister<bug><<<1, 64>>>(in, out);
}

KERNEL flatNeedsVmcnt(const float *in, float *out) {
  float value;
  asm volatile("flat_load_dword %0, %1\n s_waitcnt lgkmcnt(0)\n" WAIT_UNLESS_BUG("vmcnt(0)") "v_add_f32 %0, 1.0, %0\n" WAIT_FOR_ALL // error missing-wait: vmcnt
               : "=&v"(value) : "v"(in + TID), FIXED : "memory");
  out[TID] = value;
}
BUG(flat_needs_vmcnt) {
  Buffer<float> in(64), out(64);
  flatNeedsVmcnt<bug><<<1, 64>>>(in, out);
}

KERNEL writeInFlight(int *out) {
  int value;
  asm volatile("ds_write_b32 %1, %1\n" WAIT_UNLESS_BUG("lgkmcnt(0)") "s_barrier\n ds_read_b32 %0, %2\n" WAIT_FOR_ALL // error missing-wait: lgkmcnt has covered another wave's write
               : "=&v"(value) : "v"(4 * TID), "v"(508 - 4 * TID), FIXED : "memory");
  out[TID] = value;
}
BUG(write_in_flight) {
  Buffer<> out(128);
  writeInFlight<bug><<<1, 128, 512>>>(out);
}

// The second tile's write may stay in flight while the first is read.
KERNEL pipelinedWrites(int *out) {
  int value;
  asm volatile("ds_write_b32 %1, %1\n ds_write_b32 %1, %1 offset:512\n s_waitcnt lgkmcnt(1)\n s_barrier\n" // error missing-wait: another wave's write
               "ds_read_b32 %0, %2\n" WAIT_FOR_ALL "s_barrier\n ds_read_b32 %0, %3\n" WAIT_FOR_ALL
               : "=&v"(value) : "v"(4 * TID), "v"((bug ? 1020 : 508) - 4 * TID), "v"(1020 - 4 * TID) : "memory");
  out[TID] = value;
}
BUG(pipelined_writes) {
  Buffer<> out(128);
  pipelinedWrites<bug><<<1, 128, 1024>>>(out);
}

// Chips from gfx11 on cannot load into the LDS. There an ordinary write takes its place, and lacks its own wait.
#if defined(__gfx942__) || defined(__gfx950__)
#define LOAD_TO_LDS "s_mov_b32 m0, %[base]\n s_nop 0\n global_load_lds_dword %[from], off\n"
#elif defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx1030__)
#define LOAD_TO_LDS "s_mov_b32 m0, %[base]\n s_nop 0\n global_load_dword %[from], off lds\n"
#else
#define LOAD_TO_LDS "ds_write_b32 %[own], %[own]\n"
#endif
#define LOAD_OPERANDS \
  [base] "s"(__builtin_amdgcn_readfirstlane(4 * TID)), [from] "v"(in + TID), [own] "v"(4 * TID), [other] "v"(508 - 4 * TID)

// The wave's own wait comes too late for the others.
KERNEL waitAfterBarrier(const int *in, int *out) {
  int value;
  asm volatile(LOAD_TO_LDS WAIT_UNLESS_BUG("vmcnt(0) lgkmcnt(0)") "s_barrier\n" WAIT_FOR_ALL "ds_read_b32 %0, %[other]\n" WAIT_FOR_ALL // error missing-wait: has covered another wave's
               : "=&v"(value) : LOAD_OPERANDS, FIXED : "memory");
  out[TID] = value;
}
BUG(wait_after_barrier) {
  Buffer<> in(128), out(128);
  waitAfterBarrier<bug><<<1, 128, 512>>>(in, out);
}

KERNEL readsOwnLoad(const int *in, int *out) {
  int value;
  asm volatile(LOAD_TO_LDS "s_waitcnt lgkmcnt(0)\n" WAIT_UNLESS_BUG("vmcnt(0)") "ds_read_b32 %0, %[own]\n" WAIT_FOR_ALL // error missing-wait on gfx9,gfx10: vmcnt has covered the load into it
               : "=&v"(value) : LOAD_OPERANDS, FIXED : "memory");
  out[TID] = value;
}
BUG(reads_own_load) {
  Buffer<> in(64), out(64);
  readsOwnLoad<bug><<<1, 64, 256>>>(in, out);
}

// A load that only warms the cache may be overwritten.
__global__ void warmsTheCache(const int *in, int *out) {
  int unused;
  asm volatile("s_load_dword %0, %1, 0\n s_load_dword %0, %1, 4\n" WAIT_FOR_ALL "s_mov_b32 %0, 1" : "=&s"(unused) : "s"(UNIFORM(in)) : "memory");
  out[TID] = unused;
}
CORRECT(warms_the_cache) {
  Buffer<> in(2), out(64);
  warmsTheCache<<<1, 64>>>(in, out);
}

__global__ void fencesOnlyTheLds(int *out) {
  __shared__ int tile[128];
  tile[TID] = TID;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup-one-as");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup-one-as");
  out[TID] = tile[127 - TID];
}
CORRECT(fences_only_the_lds) {
  Buffer<> out(128);
  fencesOnlyTheLds<<<1, 128>>>(out);
}
