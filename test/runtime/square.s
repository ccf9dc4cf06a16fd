// A kernel with a descriptor and no metadata. It stores the square of each work-item's id in its one buffer.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.text
.globl square
.p2align 8
.type square,@function
square:
  s_load_dwordx2 s[0:1], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  v_mul_lo_u32 v2, v0, v0
  s_waitcnt lgkmcnt(0)
  global_store_dword v1, v2, s[0:1]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel square
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 2
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
