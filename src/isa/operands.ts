/** The parts of a decoded instruction. */

/** An encoding, as the ISA manuals name it. SDWA and DPP are extensions of one: see `Instruction.extension`. */
export type Encoding =
  | 'sop1'
  | 'sop2'
  | 'sopk'
  | 'sopc'
  | 'sopp'
  | 'smem'
  | 'vop1'
  | 'vop2'
  | 'vopc'
  | 'vop3'
  | 'vop3p'
  | 'vopd'
  | 'ds'
  | 'flat'
  | 'global'
  | 'scratch'
  | 'mubuf'
  | 'mtbuf'
  /** Images, exports and interpolation. */
  | 'graphics';

export type SpecialSource =
  | 'shared_base'
  | 'shared_limit'
  | 'private_base'
  | 'private_limit'
  | 'pops_exiting_wave_id'
  | 'vccz'
  | 'execz'
  | 'scc'
  | 'lds_direct';

export type Operand =
  /** `index` follows `registers.ts`, so vcc, exec, m0 and null are scalars too. */
  | { readonly kind: 'scalar'; readonly index: number; readonly dwords: number }
  /** Accumulators count from `FIRST_ACCUMULATOR`. `high` picks bits 31:16, as `v1.h` does in a VOP1, VOP2 or VOPC. */
  | { readonly kind: 'vector'; readonly index: number; readonly dwords: number; readonly high?: boolean }
  /** An inline constant from -16 to 64. */
  | { readonly kind: 'integer'; readonly value: number }
  /** An inline constant such as 0.5; its bits depend on the type that the instruction reads. */
  | { readonly kind: 'float'; readonly value: number }
  /** The unsigned dword that follows the instruction. */
  | { readonly kind: 'literal'; readonly bits: number }
  | { readonly kind: 'special'; readonly name: SpecialSource };

/**
 * Operands by role, whatever the encoding. One that is absent or `off` is undefined.
 *
 * The sources of an ALU instruction are `src0` to `src2` in the order of its assembly text. That includes the implicit
 * vcc of `v_cndmask_b32_e32` and `v_addc_co_u32_e32`, and the constant of `v_madmk_f32`, but not the destination that
 * `v_fmac_f32` also reads. SOPK's register is `dst`, even where it is only read.
 */
export interface Operands {
  /** The result: of an ALU instruction, a load, or an atomic that returns the old value. */
  readonly dst?: Operand;
  /** The lane mask that a compare or a carry writes, the implicit vcc included. */
  readonly sdst?: Operand;
  readonly src0?: Operand;
  readonly src1?: Operand;
  readonly src2?: Operand;
  /** The scales of a matrix product's factors. */
  readonly scaleA?: Operand;
  readonly scaleB?: Operand;
  /** The per-lane address, offset, or index and offset. */
  readonly vaddr?: Operand;
  /** The scalar base address, or the buffer descriptor. */
  readonly sbase?: Operand;
  readonly soffset?: Operand;
  /** What a store or an atomic sends. */
  readonly data0?: Operand;
  readonly data1?: Operand;
}

/** The other fields, as encoded. One that the encoding lacks is undefined. Bit n of a source mask is for source n. */
export interface Modifiers {
  /** SOPP's and SOPK's 16 bits, unsigned. */
  readonly simm16?: number;
  /** A memory instruction's offset in bytes, sign-extended where the target does so. For DS, both offset bytes. */
  readonly offset?: number;
  readonly gds?: number;
  readonly lds?: number;
  readonly offen?: number;
  readonly idxen?: number;
  /** Source masks, in VOP3, SDWA and DPP alike. `neg` is VOP3P's `neg_lo`. */
  readonly neg?: number;
  readonly abs?: number;
  readonly sext?: number;
  readonly negHi?: number;
  /** Bit 3 picks the destination's half. */
  readonly opSel?: number;
  readonly opSelHi?: number;
  readonly clamp?: number;
  readonly omod?: number;
  readonly dstSel?: number;
  readonly dstUnused?: number;
  readonly src0Sel?: number;
  readonly src1Sel?: number;
  readonly dppControl?: number;
  readonly rowMask?: number;
  readonly bankMask?: number;
  readonly boundControl?: number;
  readonly fetchInactive?: number;
  /** DPP8's eight 3-bit lane selectors. */
  readonly laneSelect?: number;
  readonly cbsz?: number;
  readonly abid?: number;
  readonly blgp?: number;
  /** This says whether gfx9's SMEM has a constant offset. */
  readonly hasOffset?: number;
  /** A typed buffer access's data and number format. */
  readonly format?: number;
  /** A buffer load writes a status dword after its data, which `dst` includes. */
  readonly tfe?: number;
  /** Cache policy, under each target's names. */
  readonly glc?: number;
  readonly slc?: number;
  readonly dlc?: number;
  readonly scc?: number;
  readonly sc0?: number;
  readonly sc1?: number;
  readonly nt?: number;
  readonly scope?: number;
  readonly temporalHint?: number;
}

/** `v_bitop3` keeps its table where other instructions have these three modifiers. */
export function truthTable({ neg = 0, abs = 0, omod = 0 }: Modifiers): number {
  return neg | (abs << 3) | (omod << 6);
}

/** The types that `cbsz` picks for A, and `blgp` for B, in a matrix product of the type `f8f6f4`. */
export const MIXED_TYPES = ['fp8', 'bf8', 'fp6', 'bf6', 'fp4'] as const;

export type Extension = 'sdwa' | 'dpp' | 'dpp8';
