/** Integer arithmetic and logic in the scalar unit. */
import { Bool, type Int, int } from '../ir/integer.js';
import { Long, long } from '../ir/long.js';
import { scalar, TEMPORARY_SCALAR } from '../ir/state.js';
import { Scalar } from '../registers.js';
import {
  additionOverflows,
  addWithCarry,
  type Carried,
  foundAt,
  reversed,
  subtractionOverflows,
  subtractWithBorrow,
} from './bits.js';
import { joinHalves } from './half.js';
import { DESTINATION, forEach, type Meaning, type Meanings, named, type Operation } from './operation.js';
import { registerOf } from './sources.js';

type Width = 32 | 64;

const NO_CARRY = Bool.of(false);

/** `not0` and `n1` invert the first operand, `not1` and `n2` the second. */
const LOGIC: Readonly<Record<string, (a: Long, b: Long) => Long>> = {
  and: (a, b) => a.and(b),
  or: (a, b) => a.or(b),
  xor: (a, b) => a.xor(b),
  nand: (a, b) => a.and(b).not(),
  nor: (a, b) => a.or(b).not(),
  xnor: (a, b) => a.xor(b).not(),
  'andn1 and_not0': (a, b) => a.not().and(b),
  'orn1 or_not0': (a, b) => a.not().or(b),
  'andn2 and_not1': (a, b) => a.and(b.not()),
  'orn2 or_not1': (a, b) => a.or(b.not()),
};

export function signedImmediate(op: Operation): number {
  return ((op.modifiers.simm16 ?? 0) << 16) >> 16;
}

function setWithScc(op: Operation, value: Int, scc: Bool = value.ne(0)): void {
  op.setWord(value);
  op.setScc(scc);
}

function setCarried(op: Operation, { value, carry }: Carried): void {
  setWithScc(op, value, carry);
}

/** For each group of four bits, whether any is set, in the lowest of them. */
function anyInQuads(value: Int): Int {
  const pairs = value.or(value.shr(2));
  return pairs.or(pairs.shr(1)).and(0x1111_1111);
}

function gatherBits(count: number, bitAt: (position: number) => Bool): Int {
  return Array.from({ length: count }, (_, position) => bitAt(position).toInt().shl(position)).reduce((a, b) =>
    a.or(b),
  );
}

/** Both widths are written as 64 bits, whose high word folds away in the narrow form. */
function ofWidth(width: Width): Meanings {
  const read = (op: Operation, source: number, type: 'signed' | 'unsigned' = 'unsigned'): Long =>
    width === 64 ? op.long(source, type) : Long[type](op.word(source));
  const cut = (value: Long): Long => (width === 64 ? value : Long.unsigned(value.low));
  const count = (op: Operation, source: number): Int => op.word(source).and(width - 1);
  const setTested = (op: Operation, value: Long): void => {
    op.setLong(value);
    op.setScc(cut(value).ne(0));
  };
  const shift =
    (kind: 'shl' | 'shr' | 'sar'): Meaning =>
    (op) => {
      if (width === 32) setWithScc(op, op.word(0)[kind](op.word(1)));
      else setTested(op, op.long(0, kind === 'sar' ? 'signed' : 'unsigned')[kind](op.word(1)));
    };
  const extract =
    (type: 'signed' | 'unsigned'): Meaning =>
    (op) => {
      const down = type === 'signed' ? 'sar' : 'shr';
      const size = op.word(1).field(16, 7).minU(64);
      const spare = int(64).sub(size);
      setTested(op, size.eq(0).select(long(0), read(op, 0, type)[down](count(op, 1)).shl(spare)[down](spare)));
    };
  const updateExec =
    (combine: (a: Long, b: Long) => Long, keeps: 'old' | 'new'): Meaning =>
    (op) => {
      const old = cut(new Long(scalar(Scalar.execLo), scalar(Scalar.execHi)));
      const next = cut(combine(read(op, 0), old));
      op.setLong(keeps === 'old' ? old : next);
      op.setWords([next.low, next.high], { kind: 'scalar', index: Scalar.execLo, dwords: width / 32 });
      op.setScc(next.ne(0));
      op.borrowsExec = op.word(0).known === -1;
    };
  const leadingZeros = (value: Long): Int =>
    foundAt(width === 64 ? value.leadingZeros() : value.low.leadingZeros(), width);
  const [b, i, u] = [`b${width}`, `i${width}`, `u${width}`];
  return {
    ...forEach(Object.entries(LOGIC), ([stems, combine]) => ({
      [named(`s_*_${b}`, stems)]: (op) => setTested(op, combine(read(op, 0), read(op, 1))),
      [named(`s_*_saveexec_${b}`, stems)]: updateExec(combine, 'old'),
      [named(`s_*_wrexec_${b}`, stems)]: updateExec(combine, 'new'),
    })),
    [`s_mov_${b}`]: (op) => op.setLong(read(op, 0)),
    [`s_cmov_${b}`]: (op) => op.setLong(op.scc.select(read(op, 0), read(op, DESTINATION))),
    [`s_cselect_${b}`]: (op) => op.setLong(op.scc.select(read(op, 0), read(op, 1))),
    [`s_not_${b}`]: (op) => {
      setTested(op, read(op, 0).not());
      op.borrowsExec = true;
    },
    [`s_wqm_${b}`]: (op) => {
      const { low, high } = read(op, 0);
      setTested(op, new Long(anyInQuads(low).mul(15), anyInQuads(high).mul(15)));
    },
    [`s_quadmask_${b}`]: (op) => {
      const { low, high } = read(op, 0);
      const quads = new Long(anyInQuads(low), anyInQuads(high));
      setTested(op, Long.unsigned(gatherBits(width / 4, (quad) => quads.bit(quad * 4))));
    },
    [`s_brev_${b}`]: (op) => {
      const { low, high } = read(op, 0);
      op.setWords(width === 64 ? [reversed(high), reversed(low)] : [reversed(low)]);
    },
    [`s_bcnt0_i32_${b}`]: (op) => setWithScc(op, int(width).sub(read(op, 0).countOnes())),
    [`s_bcnt1_i32_${b}`]: (op) => setWithScc(op, read(op, 0).countOnes()),
    [`s_ff0_i32_${b}`]: (op) => op.setWord(foundAt(cut(read(op, 0).not()).trailingZeros(), 64)),
    [`s_ff1_i32_${b} s_ctz_i32_${b}`]: (op) => op.setWord(foundAt(read(op, 0).trailingZeros(), 64)),
    [`s_flbit_i32_${b} s_clz_i32_${u}`]: (op) => op.setWord(leadingZeros(read(op, 0))),
    [named(width === 64 ? 's_*_i32_i64' : 's_*_i32', 'flbit cls')]: (op) => {
      const value = read(op, 0, 'signed');
      op.setWord(leadingZeros(value.xor(value.sar(63))));
    },
    [`s_bitset0_${b}`]: (op) => op.setLong(read(op, DESTINATION).and(long(1).shl(count(op, 0)).not())),
    [`s_bitset1_${b}`]: (op) => op.setLong(read(op, DESTINATION).or(long(1).shl(count(op, 0)))),
    [`s_bitcmp0_${b}`]: (op) => op.setScc(read(op, 0).bit(count(op, 1)).not()),
    [`s_bitcmp1_${b}`]: (op) => op.setScc(read(op, 0).bit(count(op, 1))),
    [`s_lshl_${b}`]: shift('shl'),
    [`s_lshr_${b}`]: shift('shr'),
    [`s_ashr_${i}`]: shift('sar'),
    [`s_bfm_${b}`]: (op) => op.setLong(long(1).shl(count(op, 0)).sub(1).shl(count(op, 1))),
    [`s_bfe_${u}`]: extract('unsigned'),
    [`s_bfe_${i}`]: extract('signed'),
    [`s_movrels_${b}`]: (op) => moveRelative(op, width, scalar(Scalar.m0), int(0)),
    [`s_movreld_${b}`]: (op) => moveRelative(op, width, int(0), scalar(Scalar.m0)),
  };
}

function moveRelative(op: Operation, width: Width, sourceOffset: Int, destinationOffset: Int): void {
  const isRegister = op.source(0).kind === 'scalar';
  if (!isRegister) {
    const { low, high } = width === 64 ? op.long(0) : Long.unsigned(op.word(0));
    op.setWords([low, high], { kind: 'scalar', index: TEMPORARY_SCALAR, dwords: 2 });
  }
  const from = sourceOffset.add(isRegister ? registerOf(op.source(0)) : TEMPORARY_SCALAR);
  const to = destinationOffset.add(registerOf(op.operands.dst));
  for (let word = 0; word < width / 32; word++)
    op.endPhase({ kind: 'copyScalar', from: from.add(word), to: to.add(word) });
}

function choose(firstIf: (a: Int, b: Int) => Bool): Meaning {
  return (op) => {
    const first = firstIf(op.word(0), op.word(1));
    setWithScc(op, first.select(op.word(0), op.word(1)), first);
  };
}

function doubleEachBit(half: Int): Int {
  return gatherBits(32, (position) => half.bit(position >> 1));
}

export const SCALAR_ALU: Meanings = {
  ...forEach<Width>([32, 64], ofWidth),
  's_add_u32 s_add_co_u32': (op) => setCarried(op, addWithCarry(op.word(0), op.word(1), NO_CARRY)),
  's_sub_u32 s_sub_co_u32': (op) => setCarried(op, subtractWithBorrow(op.word(0), op.word(1), NO_CARRY)),
  's_addc_u32 s_add_co_ci_u32': (op) => setCarried(op, addWithCarry(op.word(0), op.word(1), op.scc)),
  's_subb_u32 s_sub_co_ci_u32': (op) => setCarried(op, subtractWithBorrow(op.word(0), op.word(1), op.scc)),
  's_add_i32 s_add_co_i32': (op) =>
    setWithScc(op, op.word(0).add(op.word(1)), additionOverflows(op.word(0), op.word(1))),
  's_sub_i32 s_sub_co_i32': (op) =>
    setWithScc(op, op.word(0).sub(op.word(1)), subtractionOverflows(op.word(0), op.word(1))),
  s_add_nc_u64: (op) => op.setLong(op.long(0).add(op.long(1))),
  s_sub_nc_u64: (op) => op.setLong(op.long(0).sub(op.long(1))),
  s_mul_u64: (op) => op.setLong(op.long(0).mul(op.long(1))),
  s_mul_i32: (op) => op.setWord(op.word(0).mul(op.word(1))),
  s_mul_hi_u32: (op) => op.setWord(op.word(0).mulHighU(op.word(1))),
  s_mul_hi_i32: (op) => op.setWord(op.word(0).mulHighS(op.word(1))),
  s_min_i32: choose((a, b) => a.ltS(b)),
  s_min_u32: choose((a, b) => a.ltU(b)),
  s_max_i32: choose((a, b) => a.geS(b)),
  s_max_u32: choose((a, b) => a.geU(b)),
  s_abs_i32: (op) => setWithScc(op, op.word(0).abs()),
  s_absdiff_i32: (op) => setWithScc(op, op.word(0).sub(op.word(1)).abs()),
  ...forEach([1, 2, 3, 4], (places) => ({
    [`s_lshl${places}_add_u32`]: (op) => {
      const sum = Long.unsigned(op.word(0))
        .shl(places)
        .add(Long.unsigned(op.word(1)));
      setWithScc(op, sum.low, sum.high.ne(0));
    },
  })),
  ...forEach(['ll', 'lh', 'hl', 'hh'], (halves) => ({
    [`s_pack_${halves}_b32_b16`]: (op) => {
      const [low, high] = [0, 1].map((source) => op.word(source).shr(halves[source] === 'h' ? 16 : 0));
      op.setWord(joinHalves(low, high));
    },
  })),
  s_sext_i32_i8: (op) => op.setWord(op.word(0).signedField(0, 8)),
  s_sext_i32_i16: (op) => op.setWord(op.word(0).signedField(0, 16)),
  s_bitreplicate_b64_b32: (op) => op.setWords([doubleEachBit(op.word(0)), doubleEachBit(op.word(0).shr(16))]),
  s_movrelsd_2_b32: (op) => moveRelative(op, 32, scalar(Scalar.m0).field(0, 10), scalar(Scalar.m0).field(16, 10)),
  s_movk_i32: (op) => op.setWord(signedImmediate(op)),
  s_cmovk_i32: (op) => op.setWord(op.scc.select(int(signedImmediate(op)), op.word(DESTINATION))),
  s_mulk_i32: (op) => op.setWord(op.word(DESTINATION).mul(signedImmediate(op))),
  's_addk_i32 s_addk_co_i32': (op) => {
    const [a, b] = [op.word(DESTINATION), int(signedImmediate(op))];
    setWithScc(op, a.add(b), additionOverflows(a, b));
  },
};
