// Waits that only gfx12 and gfx950 have. With FIXED each is enough, and without it each marked line lacks one.
#ifdef FIXED
#define EITHER(bug, fixed) fixed "\n"
#else
#define EITHER(bug, fixed) bug "\n"
#endif

kernel void counters(global int *in, global int *out) {
  local int tile[1024];
  int id = get_local_id(0), a, b, sum = 0;
  int own = (int)(tile + 4 * id), other = (int)(tile + 4 * (127 - id));
  for (int i = id; i < 1024; i += 128) tile[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#define RUN(text)                                                                                             \
  __asm__ volatile(text WAIT_FOR_ALL "\n" BARRIER : [a] "=&v"(a), [b] "=&v"(b)                                \
                   : [from] "v"(in + 4 * id), [own] "v"(own), [other] "v"(other),                             \
                     [base] "s"(__builtin_amdgcn_readfirstlane(own)) : "memory"); sum += a
#ifdef __GFX12__
#define WAIT_FOR_ALL "s_wait_loadcnt_dscnt 0"
#define BARRIER "s_barrier_signal -1\n s_barrier_wait -1\n"
#define LOAD "global_load_b32 %[a], %[from], off\n"
#define USE "v_not_b32 %[a], %[a]\n"
  RUN(LOAD EITHER("s_wait_dscnt 0", "s_wait_loadcnt 0") USE); // gfx1201: is used before a wait on loadcnt
  RUN("ds_load_b32 %[a], %[own]\n" EITHER("s_wait_kmcnt 0", "s_wait_storecnt_dscnt 0") USE); // gfx1201: is used before a wait on dscnt
  RUN(LOAD EITHER("global_store_b32 %[from], %[own], off", "global_load_b32 %[b], %[from], off") "s_wait_loadcnt 1\n" USE); // gfx1201: loadcnt
  RUN(LOAD EITHER("", "s_wait_loadcnt 0") LOAD); // gfx1201: is loaded again
  RUN("global_load_d16_b16 %[a], %[from], off\n" EITHER("v_cvt_f32_f16 %[b], %[a]", "v_lshrrev_b32 %[b], 16, %[a]") "s_wait_loadcnt 0\n v_mov_b32 %[a], 0\n"); // gfx1201: the low half
  RUN("ds_store_b32 %[own], %[own]\n" EITHER("s_wait_storecnt 0", "s_wait_dscnt 0") BARRIER "ds_load_b32 %[a], %[other]\n"); // gfx1201: dscnt has covered another wave's write
#else
#define WAIT_FOR_ALL "s_waitcnt vmcnt(0) lgkmcnt(0)"
#define BARRIER "s_barrier\n"
#define LOAD(words, offset) "s_add_u32 m0, %[base], " #offset "\n s_nop 0\n global_load_lds_dwordx" #words " %[from], off\n"
  RUN(LOAD(4, 0) EITHER("", "s_waitcnt vmcnt(0)") "ds_read_b32 %[a], %[own] offset:12\n"); // gfx950: has covered the load into it
  RUN(LOAD(3, 0) "ds_read_b32 %[a], %[own] offset:" EITHER("8", "12")); // gfx950: has covered the load into it
  RUN(LOAD(4, 0) LOAD(4, 2048) "s_waitcnt vmcnt(1)\n" BARRIER "ds_read_b32 %[a], %[other] offset:" EITHER("2048", "0")); // gfx950: another wave's load into it
  RUN(LOAD(4, 0) EITHER("", "s_waitcnt vmcnt(0)") "ds_write_b32 %[own], %[own]\n v_mov_b32 %[a], 0\n"); // gfx950: is written before
#endif
  out[id] = sum;
}
