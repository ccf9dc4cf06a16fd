/**
 * One numbering of a wave's registers for every target. The decoder translates each target's operand codes into it.
 * s0 to s105 are numbered 0 to 105.
 */
export const Scalar = {
  vccLo: 106,
  vccHi: 107,
  /** ttmp0; ttmp1 to ttmp15 follow. */
  ttmp0: 108,
  m0: 124,
  /** Reads as zero, and writes to it are dropped. */
  null: 125,
  execLo: 126,
  execHi: 127,
  flatScratchLo: 128,
  flatScratchHi: 129,
  xnackMaskLo: 130,
  xnackMaskHi: 131,
  scc: 132,
  mode: 133,
  trapStatus: 134,
} as const;

/** Leaves room for the widest scalar operand to start at any register. */
export const SCALAR_REGISTER_COUNT = 160;

/** The registers that the calling convention gives a role. */
export const STACK_POINTER = 32;
export const FRAME_POINTER = 33;

/** v0 to v255 are vector registers 0 to 255, and the accumulators a0 to a255 follow them. */
export const FIRST_ACCUMULATOR = 256;
