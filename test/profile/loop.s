// One wave of 64. The loop goes round three times, with 64, 32 and 16 lanes.
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
.text
.globl loop
.p2align 8
.type loop,@function
loop:
  s_mov_b32 s0, 64 // [before]
again:
  v_add_u32 v1, 1, v1 // [body]
  s_lshr_b32 s0, s0, 1
  v_cmpx_gt_u32 vcc, s0, v0
  s_cmp_gt_u32 s0, 8
  s_cbranch_scc1 again
  s_mov_b64 exec, -1
  v_mov_b32 v1, 0 // [after]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel loop
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
