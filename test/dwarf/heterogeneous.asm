// A kernel with hand-written debug info in the dialect of AMD's compiler. With OLD defined, it has the opcodes and
// attribute numbers of older releases. The test turns each semicolon into a line break.
// The wave stops at the row that names this line. // stop
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
.file 1 "heterogeneous.asm"
.text
.globl dialect
.p2align 8
.type dialect,@function
dialect:
  .loc 1 1
  s_add_u32 s0, s0, s5
  s_addc_u32 s1, s1, 0
  s_mov_b32 s33, 16 * 64
  s_mov_b32 s8, 0x12345678
  v_mul_u32_u24 v1, 3, v0
  v_sub_u32 v2, 0, v0
  v_writelane_b32 v5, s8, 9
  v_lshlrev_b32 v3, 2, v0
  v_add_u32 v4, 100, v0
  s_mov_b32 m0, -1
  ds_write_b32 v3, v4 offset:16
  v_add_u32 v4, 200, v0
  buffer_store_dword v4, off, s[0:3], s33 offset:8
  v_cmp_gt_u32 vcc, 4, v0
  s_and_saveexec_b64 s[10:11], vcc
  .loc 1 3
  s_waitcnt 0
  .loc 1 2
.Lwaiting:
  s_endpgm
.Lend:
.size dialect, .Lend - dialect

.rodata
.p2align 6
.amdhsa_kernel dialect
  .amdhsa_user_sgpr_private_segment_buffer 1
  .amdhsa_system_sgpr_private_segment_wavefront_offset 1
  .amdhsa_group_segment_fixed_size 64
  .amdhsa_private_segment_fixed_size 32
  .amdhsa_next_free_vgpr 6
  .amdhsa_next_free_sgpr 34
.end_amdhsa_kernel
.Lanswer: .long 42

.macro llvm user, old
.ifdef OLD
  .byte \old
.else
  .byte 0xe9, \user
.endif
.endm
.macro form_aspace_address; llvm 2, 0xe1; .endm
.macro push_lane; llvm 3, 0xe2; .endm
.macro offset; llvm 4, 0xe3; .endm
.macro offset_uconst bytes; llvm 5, 0xe4; .uleb128 \bytes; .endm
.macro bit_offset; llvm 6, 0xe5; .endm
.macro entry_reg register; llvm 7, 0xe6; .uleb128 \register; .endm
.macro undefined; llvm 8, 0xe7; .endm
.macro aspace_bregx register, bytes; llvm 9, 0xe8; .uleb128 \register; .sleb128 \bytes; .endm
.macro piece_end; llvm 10, 0xea; .endm
.macro extend bits, count; llvm 11, 0xeb; .uleb128 \bits, \count; .endm
.macro select_bit_piece bits, count; llvm 12, 0xec; .uleb128 \bits, \count; .endm
.macro lit value; .byte 0x30 + \value; .endm
.macro regx register; .byte 0x90; .uleb128 \register; .endm
.macro addr label; .byte 0x03; .quad \label; .endm
.macro deref_size bytes; .byte 0x94, \bytes; .endm
.macro piece bytes; .byte 0x93, \bytes; .endm
.macro call4 entry; .byte 0x99; .long \entry - .Lunit; .endm
.macro own_lane register; regx \register; push_lane; lit 4; .byte MUL; offset; .endm
.set SWAP, 0x16; .set MINUS, 0x1c; .set MUL, 0x1e; .set PLUS, 0x22; .set SHR, 0x25; .set BRA, 0x28; .set SKIP, 0x2f
.set FBREG, 0x91; .set IMPLICIT_VALUE, 0x9e; .set STACK_VALUE, 0x9f
.set PC, 16; .set EXEC, 17; .set S, 32; .set V, 2560

.ifdef OLD
.set LANE_PC, 0x3e0b; .set POINTER_SPACE, 0x33
.else
.set LANE_PC, 0x3e12; .set POINTER_SPACE, 0x3e10
.endif

.section .debug_abbrev
  .uleb128 1, 0x11, 1, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0                             // unit
  .uleb128 2, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x06, 0x40, 0x18, LANE_PC, 0x18, 0, 0  // function
  .uleb128 3, 0x34, 0, 0x03, 0x08, 0x49, 0x13, 0x02, 0x18, 0, 0                             // variable
  .uleb128 4, 0x24, 0, 0x03, 0x08, 0x3e, 0x0b, 0x0b, 0x0b, 0, 0                             // base type
  .uleb128 5, 0x01, 1, 0x49, 0x13, 0, 0                                                     // array
  .uleb128 6, 0x21, 0, 0x37, 0x0b, 0, 0                                                     // its count
  .uleb128 7, 0x0f, 0, 0x49, 0x13, POINTER_SPACE, 0x0b, 0, 0                                // pointer
  .uleb128 8, 0x36, 0, 0x02, 0x18, 0, 0                                                     // procedure
  .uleb128 9, 0x0b, 1, 0, 0                                                                 // block with no addresses
  .uleb128 10, 0x34, 0, 0x03, 0x08, 0x49, 0x13, 0x02, 0x17, 0, 0                            // variable with a list
  .byte 0

// An expression runs from here to the next label 2.
.macro expression; .byte 2f - 1f; 1:; .endm
.macro variable name, type; .byte 3; .asciz "\name"; .long \type - .Lunit; expression; .endm

.section .debug_info
.Lunit:
  .long .Lunit_end - .Lunit - 4
  .short 5
  .byte 1, 8
  .long 0
  .byte 1; .long 0; .quad dialect; .long .Lend - dialect
.Lint: .byte 4; .asciz "int"; .byte 5, 4
.Lints: .byte 5; .long .Lint - .Lunit; .byte 6, 3, 0
.Llong: .byte 4; .asciz "long"; .byte 5, 8
.Llocal_pointer: .byte 7; .long .Lint - .Lunit; .byte 3
.Lframe: .byte 8; expression; regx S + 33; deref_size 4; lit 6; .byte SHR; 2:

  .byte 2; .asciz "dialect"; .quad dialect; .long .Lend - dialect
  expression; call4 .Lframe; lit 5; form_aspace_address; 2:
  expression
    addr .Lwaiting; .byte STACK_VALUE; extend 64, 64
    regx PC; extend 64, 64
    regx EXEC; deref_size 8; select_bit_piece 64, 64
  2:

  variable in_vector, .Lint; own_lane V + 1; 2:
  variable in_scalar, .Lint; regx S + 8; 2:
  variable spilled, .Lint; regx V + 5; offset_uconst 36; 2:
  variable on_stack, .Lint; regx S + 33; deref_size 4; lit 6; .byte SHR; lit 8; .byte PLUS; lit 5; form_aspace_address; 2:
  variable from_base, .Lint; .byte FBREG, 8; 2:
  variable in_wave_store, .Lint; lit 6; aspace_bregx S + 33, 8 * 64; push_lane; lit 4; .byte MUL; offset; 2:
  variable in_local, .Lints; lit 16; lit 3; form_aspace_address; 2:
  variable to_local, .Llocal_pointer; own_lane V + 3; 2:
  variable in_global, .Lint; addr .Lanswer; lit 0; form_aspace_address; 2:
  variable scattered, .Lints
    own_lane V + 2; piece 4; undefined; piece 4; .byte IMPLICIT_VALUE, 4; .long 77; piece 4; piece_end
  2:
  variable shifted, .Lint; regx S + 8; lit 12; bit_offset; piece 2; lit 0; .byte STACK_VALUE; piece 2; 2:
  variable repeated, .Lints; own_lane V + 1; extend 32, 3; 2:
  variable selected, .Lints; regx V + 1; regx V + 2; lit 5; select_bit_piece 32, 3; 2:
  variable entry_mask, .Lint; entry_reg EXEC; 2:
  variable computed, .Lint
    lit 9; push_lane; .byte BRA, 4, 0; lit 1; .byte SKIP, 1, 0; lit 20; .byte SWAP, MINUS, STACK_VALUE
  2:
  // AMD's clang 20 gives a vector register no offset for the lane.
  variable pair, .Llong; regx V + 1; piece 4; regx V + 3; piece 4; piece_end; 2:
  variable partial, .Lints; regx V + 1; piece 4; undefined; piece 4; regx V + 2; piece 4; piece_end; 2:
  variable pointed_to, .Lint; regx V + 3; deref_size 4; lit 3; form_aspace_address; offset_uconst 16; 2:
  variable first_lane, .Lint; regx V + 4; offset_uconst 0; 2:
  variable endless, .Lint; .byte SKIP; .short -3; 2:
  .byte 9; variable in_block, .Lint; regx S + 8; 2: .byte 0
  .byte 0
  .byte 10; .asciz "listed_global"; .long .Lint - .Lunit, .Llist - .Llists
  .byte 0
.Lunit_end:

.set START_END, 7
.section .debug_loclists
.Llists:
  .long .Llists_end - .Llists - 4; .short 5; .byte 8, 0; .long 0
.Llist:
  .byte START_END; .quad .Lwaiting, .Lend; expression; regx S + 8; 2:
  .byte START_END; .quad dialect, .Lwaiting; expression; own_lane V + 1; 2:
  .byte 0
.Llists_end:
