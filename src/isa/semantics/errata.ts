/**
 * Where chips differ from the pseudocode of AMD's ISA manuals. Each export is one erratum, and has cases under the same
 * name in test/instructions/cases/errata.ts.
 *
 * The sources are tinygrad's hardware tests, which ran on RDNA3, and AMD's emulator rocjitsu, whose division was compared
 * with gfx1100 and gfx1201. Compilers emit the same division for every target, so all targets follow them.
 */
import type { Float } from '../ir/float.js';
import type { Bool, Int } from '../ir/integer.js';

/**
 * The manuals have `v_div_scale` set its flag if the gap between the exponents reaches `limit` or the quotient is
 * denormal, and never for a zero operand. Chips look at the gap alone, in both directions.
 */
export function needsRescaling(gap: Int, limit: number): Bool {
  return gap.abs().geS(limit);
}

/** The manuals have `v_div_scale` test for a denormal reciprocal. Chips test the exponent, which takes in 2^126 too. */
export function isHugeDenominator(denominator: Float): Bool {
  return denominator.exponent.geS(2 * denominator.format.bias - 1);
}

/** The manuals have `v_div_scale_f32` scale a numerator up to an exponent of 23. Chips go on to 24. */
export function isTinyNumerator(numerator: Float): Bool {
  return numerator.exponent.leS(numerator.format.fractionBits + 1);
}

/** The manuals have `v_div_scale` scale a tiny quotient's huge denominator up, to infinity. Chips scale it down. */
export function hugeDenominatorFactor(scale: number): number {
  return 1 / scale;
}

/**
 * The manuals have `v_div_fmas` multiply by 2^32, or by 2^64 for doubles. Chips undo the factor of `v_div_scale`: upwards
 * if the addend is at least 2, and downwards otherwise.
 */
export function rescalesUpwards(addend: Float): Bool {
  return addend.exponent.gtS(addend.format.bias);
}

/** The manuals have `v_div_fixup` look for an overflow in the denominator. Chips look for an infinite or NaN quotient. */
export function hasOverflowed(quotient: Float): Bool {
  return quotient.isFinite().not();
}
