/** Everything that differs between chips. Code asks for one of these features, and never for a chip or a generation. */

export type WaveSize = 32 | 64;

/** Chips of one family have their instructions' fields in the same places. It is only ever a key of a table of those. */
export type EncodingFamily = 'gcn' | 'rdna2' | 'rdna3' | 'rdna4';

interface Encodings {
  /** The name of its opcode tables in `generated`, which is that of the chip that we test them on. */
  readonly instructionSet: string;
  readonly encodingFamily: EncodingFamily;
  readonly hasSdwa: boolean;
  /** DPP8 comes with DPP's `fi` bit. */
  readonly hasDpp8: boolean;
  readonly hasVop3Dpp: boolean;
  readonly hasVop3Literal: boolean;
  /** VOPD pairs two instructions. */
  readonly hasDualIssue: boolean;
  /** An operand can name half of a vector register, as in `v1.h`. */
  readonly hasTrue16: boolean;
  /** `v_cmpx` has no result but exec. */
  readonly hasExecOnlyCompares: boolean;
  /** The operand codes of null and m0 have changed places. */
  readonly swapsNullAndM0: boolean;
  /** Vector memory instructions have the cache bit `scc` besides `glc` and `slc`. */
  readonly hasSccBit: boolean;
  /** Those three cache bits are `sc1`, `sc0` and `nt` instead. */
  readonly hasScopeBits: boolean;
  /** A prefix can give a matrix product a scale for each block of its factors. */
  readonly hasScaledProducts: boolean;
  /** A message is one 8-bit number, with no operation or stream. */
  readonly hasWideMessageIds: boolean;
  /** LLVM prints a scalar load's constant offset even when it is 0. */
  readonly printsZeroScalarOffset: boolean;
}

interface Registers {
  readonly defaultWaveSize: WaveSize;
  readonly hasWave32: boolean;
  readonly hasAccumulators: boolean;
  /** Accumulators share a file with the vector registers, and memory and matrix instructions take either kind. */
  readonly hasUnifiedRegisters: boolean;
  /** The codes of s102 to s105 name flat_scratch and xnack_mask instead. */
  readonly hasXnackMask: boolean;
  /** Each wave has all 106 scalar registers, whatever its kernel's descriptor asks for. */
  readonly hasFixedScalarCount: boolean;
  /** Work-item ids arrive as three 10-bit fields of v0, and not in v0, v1 and v2. */
  readonly packsWorkItemIds: boolean;
  /** The hardware sets scratch up, and the stack pointer counts a lane's bytes, not the wave's. */
  readonly hasArchitectedScratch: boolean;
  /** Work-group ids arrive in ttmp7 and ttmp9. */
  readonly hasArchitectedGroupIds: boolean;
  /**
   * The next four say which hardware registers `s_getreg` and `s_setreg` reach.
   * EXCP_FLAG_USER and TRAP_CTRL replace the first.
   */
  readonly hasTrapStatusRegister: boolean;
  readonly hasApertureRegister: boolean;
  readonly hasFlatScratchRegisters: boolean;
  readonly hasLocationRegister: boolean;
  /** The width of the hardware register that counts cycles, or 0 if there is none. */
  readonly cycleRegisterBits: 0 | 20 | 32;
}

interface Arithmetic {
  /** MODE has its IEEE and DX10_CLAMP bits. Without them, IEEE mode is off and clamping turns a NaN into 0. */
  readonly hasIeeeMode: boolean;
  /** DX10_CLAMP, which keeps exceptions from trapping, also keeps them out of the flags. */
  readonly clampHidesExceptions: boolean;
  /** Matrix products of doubles raise exceptions. No other matrix product does. */
  readonly hasMatrixExceptions: boolean;
  /** The output modifier applies even while denormal results are kept. */
  readonly alwaysAppliesOmod: boolean;
  /** Every 16-bit instruction leaves the other half of its register as it was. */
  readonly keepsOtherHalf: boolean;
  /** 8-bit floats are OCP's, and not the FNUZ ones. */
  readonly hasOcpByteFloats: boolean;
  /** Dot and matrix products of 16-bit floats neither see nor make denormals, whatever the mode. */
  readonly dropsProductDenormals: boolean;
  /** How a matrix is spread over lanes and registers. The first WMMA repeats A and B in each half of a wave. */
  readonly matrixLayout: 'mfma' | 'repeatedWmma' | 'wmma';
  /** DPP has `row_share` and `row_xmask`, and none of the controls that cross rows. */
  readonly hasRowShare: boolean;
  /** DPP has `row_newbcast`. */
  readonly hasRowNewBroadcast: boolean;
  /** Each half of a wave of 64 permutes by itself. */
  readonly permutesWithinHalves: boolean;
}

interface Memory {
  /** The LDS that a work-group may have. */
  readonly localBytes: number;
  /** A buffer descriptor chooses among four range checks. */
  readonly hasBufferRangeModes: boolean;
  /** A buffer descriptor's swizzle field has two bits. */
  readonly hasWideSwizzleField: boolean;
  /** Stores have a counter of their own, and so do not count in `vmcnt`. */
  readonly hasStoreCounter: boolean;
  /** Each counter has a wait instruction of its own, such as `s_wait_loadcnt`. */
  readonly hasSplitWaits: boolean;
  /** Two loads from memory into one vector register can write it in either order. */
  readonly writesLoadsOutOfOrder: boolean;
  /** Float atomics work only in the L2 cache. On fine-grained memory, which bypasses that, they do nothing. */
  readonly dropsFineGrainedFloatAtomics: boolean;
  /** A wave can send the message that releases its vector registers. */
  readonly canReleaseRegisters: boolean;
  /** The device has no caches, but programs size their tiles by the real chip's L1 and L2. */
  readonly cacheKilobytes: readonly [l1: number, l2: number];
  readonly cacheLineBytes: number;
  /** LDS serves a read of 16 bytes to two distant sets of four lanes at a time. */
  readonly interleavesWideLdsReads: boolean;
  /** LDS has 64 banks for reads of 8 and 16 bytes, and so serves twice as many lanes at a time. */
  readonly doublesWideLdsReads: boolean;
}

export interface Architecture extends Encodings, Registers, Arithmetic, Memory {
  readonly wavesPerComputeUnit: number;
  readonly simdsPerComputeUnit: number;
  /** Code for this generic processor runs on it too. */
  readonly genericName?: string;
  /** What follows the chip in its target id. AMD's libraries find no code without it. */
  readonly idSuffix: string;
  /** These releases of HIP came before the chip, and cannot start on it. */
  readonly unknownToHip: readonly string[];
  readonly isKnownToTriton: boolean;
  /** The first release of clang that compiles for it, where an older one made device libraries that know it. */
  readonly firstClang?: number;
}
