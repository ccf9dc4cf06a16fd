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
