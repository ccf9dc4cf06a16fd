// Reads no argument, so that any packet which starts it is harmless.
.text
.globl idle
.p2align 8
.type idle,@function
idle:
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel idle
  .amdhsa_next_free_vgpr 1
  .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
