/** The arithmetic exceptions, and where a wave keeps their state. */

/** They are in the order of their bits, in the flags and in the enables. */
export const EXCEPTIONS = [
  'invalid',
  'denormal',
  'divideByZero',
  'overflow',
  'underflow',
  'inexact',
  'integerDivideByZero',
] as const;

export type Exception = (typeof EXCEPTIONS)[number];

export const ALL_EXCEPTIONS = 2 ** EXCEPTIONS.length - 1;

/** The enables lie here in `Scalar.mode`, also on targets that show them as a register of their own. */
export const FIRST_ENABLE_BIT = 12;
export const ENABLE_BITS = ALL_EXCEPTIONS << FIRST_ENABLE_BIT;

/**
 * Working the flags out is slow, so a wave only does it with this bit of `Scalar.mode`, which no chip uses. Without it,
 * the flags in `Scalar.trapStatus` are not known.
 */
export const KEEPS_FLAGS = 1 << 22;

/** The bits of `Scalar.mode` that are no part of the MODE register. */
export function hiddenModeBits({ hasTrapStatusRegister }: { readonly hasTrapStatusRegister: boolean }): number {
  return KEEPS_FLAGS | (hasTrapStatusRegister ? 0 : ENABLE_BITS);
}

export function exceptionsIn(bits: number): Exception[] {
  return EXCEPTIONS.filter((_, bit) => (bits >> bit) & 1);
}
