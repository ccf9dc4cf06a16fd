/** Moves, logic and integer arithmetic on whole vector registers. */
import { Bool, type Int, int } from '../ir/integer.js';
import { Long, long } from '../ir/long.js';
import { truthTable } from '../operands.js';
import {
  additionOverflows,
  addWithCarry,
  type Carried,
  foundAt,
  lowOnes,
  packedFields,
  reversed,
  subtractionOverflows,
  subtractWithBorrow,
} from './bits.js';
import { DESTINATION, forEach, type Meaning, type Meanings, named, type Operation } from './operation.js';

export type IntegerFunction = (a: Int, b: Int, c: Int) => Int;

const NO_CARRY = Bool.of(false);

export function onWords(compute: IntegerFunction): Meaning {
  return (op) => {
    const [a, b, c] = Array.from({ length: op.sourceCount }, (_, source) => op.word(source));
    op.setWord(compute(a, b, c));
  };
}

/** The keys are the stems of their names. They serve 16-bit operands too, once those are extended. */
export function extremes(signed: boolean): Readonly<Record<string, IntegerFunction>> {
  const [min, max] = signed ? (['minS', 'maxS'] as const) : (['minU', 'maxU'] as const);
  return {
    min: (a, b) => a[min](b),
    max: (a, b) => a[max](b),
    min3: (a, b, c) => a[min](b)[min](c),
    max3: (a, b, c) => a[max](b)[max](c),
    minmax: (a, b, c) => a[min](b)[max](c),
    maxmin: (a, b, c) => a[max](b)[min](c),
    med3: (a, b, c) => a[min](b)[max](a[max](b)[min](c)),
  };
}

function unsignedArithmetic(
  combine: (a: Int, b: Int, carry: Bool) => Carried,
  limit: number,
  order: readonly number[],
): Meaning {
  return (op) => {
    const { value, carry } = combine(
      op.word(order[0]),
      op.word(order[1]),
      op.operands.src2 ? op.laneFlag(2) : NO_CARRY,
    );
    op.setWord(op.clamps ? carry.select(int(limit), value) : value);
    if (op.operands.sdst) op.setMask(carry);
  };
}

function signedArithmetic(kind: 'add' | 'sub', overflows: (a: Int, b: Int) => Bool): Meaning {
  return (op) => {
    const [a, b] = [op.word(0), op.word(1)];
    op.setWord(op.clamps ? overflows(a, b).select(a.sar(31).xor(0x7fff_ffff), a[kind](b)) : a[kind](b));
  };
}

/** The nearest value that fits in a word. */
export function saturated(value: Long, signed: boolean): Int {
  const fits = value.high.eq(signed ? value.low.sar(31) : 0);
  const limit = signed ? value.high.sar(31).xor(0x7fff_ffff) : int(-1);
  return fits.select(value.low, limit);
}

export function setSaturated(op: Operation, value: Long, signed: boolean): void {
  op.setWord(op.clamps ? saturated(value, signed) : value.low);
}

function multiplications(signed: boolean): Meanings {
  const letter = signed ? 'i' : 'u';
  const type = signed ? 'signed' : 'unsigned';
  const product = signed ? Long.productS : Long.productU;
  const low24 = (value: Int): Int => (signed ? value.signedField(0, 24) : value.field(0, 24));
  const product24 = (op: Operation): Long => product(low24(op.word(0)), low24(op.word(1)));
  return {
    [`v_mul_${letter}32_${letter}24`]: (op) => setSaturated(op, product24(op), signed),
    [`v_mul_hi_${letter}32_${letter}24`]: (op) => op.setWord(product24(op).high),
    [`v_mad_${letter}32_${letter}24`]: (op) => setSaturated(op, product24(op).add(Long[type](op.word(2))), signed),
    [`v_mad_${letter}32_${letter}16`]: (op) => {
      const narrow = op.short(0, signed).mul(op.short(1, signed));
      setSaturated(op, Long[type](narrow).add(Long[type](op.word(2))), signed);
    },
    [`v_mul_hi_${letter}32`]: onWords((a, b) => product(a, b).high),
    [named(`v_*_${letter}64_${letter}32`, 'mad mad_co')]: (op) => {
      const [whole, addend] = [product(op.word(0), op.word(1)), op.long(2, type)];
      const sum = whole.add(addend);
      const overflows = signed ? sum.high.xor(whole.high).and(sum.high.xor(addend.high)).ltS(0) : sum.ltU(addend);
      const limit = signed ? addend.sar(63).xor(new Long(int(-1), int(0x7fff_ffff))) : long(-1);
      op.setLong(op.clamps ? overflows.select(limit, sum) : sum);
      // The mask gets bit 64 of the exact sum.
      op.setMask(signed ? sum.high.ltS(0).xor(overflows) : overflows);
    },
  };
}

function signedBitField(value: Int, first: Int, width: Int): Int {
  return width.and(31).eq(0).select(int(0), value.sar(first).shl(width.neg()).sar(width.neg()));
}

/**
 * Bit 4a + 2b + c of the table is the result for the bits a, b and c. It is written as the sum of all its prime
 * implicants, since only in that form do the checks see that a defined bit can make an undefined one irrelevant.
 */
function byTruthTable(table: number, sources: readonly Int[]): Int {
  const rows = [...Array(8).keys()];
  const weights = [4, 2, 1];
  const implies = (cares: number, row: number): boolean =>
    rows.every((other) => (other ^ row) & cares || (table >> other) & 1);
  const isPrime = (cares: number, row: number): boolean =>
    (row & ~cares) === 0 && implies(cares, row) && !weights.some((bit) => cares & bit && implies(cares ^ bit, row));
  const product = (cares: number, row: number): Int =>
    weights.reduce(
      (term, bit, index) => (cares & bit ? term.and(row & bit ? sources[index] : sources[index].not()) : term),
      int(-1),
    );
  const terms = rows.flatMap((cares) => rows.filter((row) => isPrime(cares, row)).map((row) => product(cares, row)));
  return terms.reduce((sum, term) => sum.or(term), int(0));
}

/** The two bytes go to one half of the destination, and leave the other. */
function shiftedIntoBytes(lowest: number): Meaning {
  return (op) => {
    const bytes = [0, 1].map((source) =>
      op
        .word(source)
        .sar(op.word(2))
        .clampS(lowest, lowest + 255),
    );
    op.setShort(packedFields(bytes, 8)[0]);
  };
}

export const VECTOR_INTEGER: Meanings = {
  v_bitop3_b32: (op) =>
    op.setWord(
      byTruthTable(
        truthTable(op.modifiers),
        [0, 1, 2].map((source) => op.word(source)),
      ),
    ),
  v_bitop3_b16: (op) =>
    op.setShort(
      byTruthTable(
        truthTable(op.modifiers),
        [0, 1, 2].map((source) => op.short(source)),
      ),
    ),
  v_ashr_pk_i8_i32: shiftedIntoBytes(-128),
  v_ashr_pk_u8_i32: shiftedIntoBytes(0),
  [named('v_*_b32', 'mov accvgpr_mov accvgpr_read accvgpr_write')]: onWords((a) => a),
  v_mov_b64: (op) => op.setLong(op.long(0)),
  v_swap_b32: (op) => {
    op.setWord(op.word(0));
    op.setWords([op.word(DESTINATION)], op.source(0));
  },
  v_cndmask_b32: (op) => op.setWord(op.laneFlag(2).select(op.floatBits(1, 32).low, op.floatBits(0, 32).low)),
  v_not_b32: onWords((a) => a.not()),
  v_and_b32: onWords((a, b) => a.and(b)),
  v_or_b32: onWords((a, b) => a.or(b)),
  v_xor_b32: onWords((a, b) => a.xor(b)),
  v_xnor_b32: onWords((a, b) => a.xor(b).not()),
  v_or3_b32: onWords((a, b, c) => a.or(b).or(c)),
  v_xor3_b32: onWords((a, b, c) => a.xor(b).xor(c)),
  v_and_or_b32: onWords((a, b, c) => a.and(b).or(c)),
  v_lshl_or_b32: onWords((a, b, c) => a.shl(b).or(c)),
  v_bfi_b32: onWords((a, b, c) => a.and(b).or(a.not().and(c))),
  v_bfm_b32: onWords((a, b) => lowOnes(a).shl(b)),
  v_bfe_u32: onWords((a, b, c) => a.shr(b).and(lowOnes(c))),
  v_bfe_i32: onWords(signedBitField),
  v_bfrev_b32: onWords(reversed),
  v_bcnt_u32_b32: onWords((a, b) => a.countOnes().add(b)),
  'v_ffbh_u32 v_clz_i32_u32': onWords((a) => foundAt(a.leadingZeros())),
  'v_ffbl_b32 v_ctz_i32_b32': onWords((a) => foundAt(a.trailingZeros())),
  'v_ffbh_i32 v_cls_i32': onWords((a) => foundAt(a.xor(a.sar(31)).leadingZeros())),
  v_lshlrev_b32: onWords((a, b) => b.shl(a)),
  v_lshrrev_b32: onWords((a, b) => b.shr(a)),
  v_ashrrev_i32: onWords((a, b) => b.sar(a)),
  v_lshlrev_b64: (op) => op.setLong(op.long(1).shl(op.word(0))),
  v_lshrrev_b64: (op) => op.setLong(op.long(1).shr(op.word(0))),
  v_ashrrev_i64: (op) => op.setLong(op.long(1, 'signed').sar(op.word(0))),
  v_alignbit_b32: (op) => op.setWord(new Long(op.word(1), op.word(0)).shr(op.short(2).and(31)).low),
  v_alignbyte_b32: (op) => op.setWord(new Long(op.word(1), op.word(0)).shr(op.short(2).and(3).shl(3)).low),
  [named('v_*_u32', 'add add_nc add_co addc_co add_co_ci')]: unsignedArithmetic(addWithCarry, -1, [0, 1]),
  [named('v_*_u32', 'sub sub_nc sub_co subb_co sub_co_ci')]: unsignedArithmetic(subtractWithBorrow, 0, [0, 1]),
  [named('v_*_u32', 'subrev subrev_nc subrev_co subbrev_co subrev_co_ci')]: unsignedArithmetic(
    subtractWithBorrow,
    0,
    [1, 0],
  ),
  'v_add_i32 v_add_nc_i32': signedArithmetic('add', additionOverflows),
  'v_sub_i32 v_sub_nc_i32': signedArithmetic('sub', subtractionOverflows),
  v_add3_u32: onWords((a, b, c) => a.add(b).add(c)),
  v_xad_u32: onWords((a, b, c) => a.xor(b).add(c)),
  v_lshl_add_u32: onWords((a, b, c) => a.shl(b).add(c)),
  v_add_lshl_u32: onWords((a, b, c) => a.add(b).shl(c)),
  v_lshl_add_u64: (op) => op.setLong(op.long(0).shl(op.word(1).and(7)).add(op.long(2))),
  v_mul_lo_u32: onWords((a, b) => a.mul(b)),
  ...forEach([true, false], (signed) => ({
    ...multiplications(signed),
    ...forEach(Object.entries(extremes(signed)), ([stem, compute]) => ({
      [`v_${stem}_${signed ? 'i' : 'u'}32`]: onWords(compute),
    })),
  })),
};
