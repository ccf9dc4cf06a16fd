// Instructions that read or set the pc, for stepping over breakpoints on them.
  .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
  .text
  .globl jumps
  .p2align 8
  .type jumps,@function
jumps:
  s_getpc_b64 s[4:5]
  s_add_u32 s4, s4, 20
  s_addc_u32 s5, s5, 0
  s_swappc_b64 s[6:7], s[4:5]
  s_call_b64 s[6:7], helper
  s_endpgm
helper:
  s_setpc_b64 s[6:7]
.Lend:
  .size jumps, .Lend-jumps

  .rodata
  .p2align 6
  .amdhsa_kernel jumps
    .amdhsa_next_free_vgpr 1
    .amdhsa_next_free_sgpr 8
  .end_amdhsa_kernel

  .amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: jumps
    .symbol: jumps.kd
    .kernarg_segment_size: 0
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 1
    .max_flat_workgroup_size: 64
...
  .end_amdgpu_metadata
