/**
 * The range check of an access through a buffer descriptor, by the rules of `bufferElement`. Lanes that are out of range
 * leave the access's mask whichever path it then takes, so a recording and its replay agree on which lanes it has.
 */
import type { Transfer } from '../isa/ir/effects.js';
import type { Architecture } from '../isa/targets.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import { reduceWords } from './offset-scan.js';
import { i8x16, i16x8, i32, i32x4, i64, SELECT, v128 } from './opcodes.js';
import type { QuadSweep } from './quad-sweep.js';

export type BufferFeatures = Pick<Architecture, 'hasBufferRangeModes' | 'hasWideSwizzleField'>;

/** The locals that hold an instruction's operands. */
export interface BufferLocals {
  /** The address of the descriptor's registers. */
  readonly descriptor: number;
  /** The low word of this is the scalar offset. */
  readonly scalarOffset: number;
  readonly immediate: number;
  readonly offsets: number;
  readonly exec: number;
  /** It is undefined unless the instruction has a row of indices. */
  readonly indices?: number;
}

const RangeMode = { structured: 0, indexOnly: 1, unlessEmpty: 2, raw: 3 } as const;
const UNLIMITED = 2 ** 33;
const LARGEST_WORD = 2 ** 32 - 1;

export class BufferRange {
  /** The lanes' offsets count from this address. */
  readonly base: number;
  /** This many bytes from the start of the buffer, or of a record, are in range. It can be negative. */
  private readonly limit: number;
  private readonly stride: number;
  private readonly lastIndex: number;
  /** The active lanes that are wholly out of range. */
  readonly dropped: number;

  constructor(
    private readonly code: Assembler,
    private readonly sweep: QuadSweep,
    private readonly transfer: Transfer,
    private readonly locals: BufferLocals,
  ) {
    [this.base, this.limit, this.dropped] = [0, 1, 2].map(() => code.local(ValueType.i64));
    [this.stride, this.lastIndex] = [0, 1].map(() => code.local(ValueType.i32));
  }

  /** Reads the descriptor. A swizzled buffer goes to `slow`. */
  decode(features: BufferFeatures, slow: Label): void {
    const { code, limit, stride } = this;
    const { descriptor, scalarOffset, immediate, indices } = this.locals;
    const pushWord = (word: number): Assembler => code.get(descriptor).memory(i32.load, 4 * word);
    const pushRecords = (): Assembler => pushWord(2).op(i64.extend_i32_u);
    const pushScalarOffset = (): Assembler => code.get(scalarOffset).op(i32.wrap_i64).op(i64.extend_i32_u);
    const unlessEmpty = (): Assembler => code.i64(0).get(descriptor).memory(i32.load, 8).op(SELECT).set(limit);
    const checkIndex = (): Assembler => pushWord(2).i32(1).op(i32.sub).set(this.lastIndex);

    pushWord(1).i32(features.hasWideSwizzleField ? 30 : 31).op(i32.shr_u).jumpIf(slow);
    pushWord(1).i32(16).op(i32.shr_u).i32(0x3fff).op(i32.and).set(stride).i32(-1).set(this.lastIndex);
    code.get(descriptor).memory(i64.load).i64(2 ** 48 - 1).op(i64.and);
    pushScalarOffset().op(i64.add).get(immediate).op(i64.extend_i32_u).op(i64.add).set(this.base);
    if (!features.hasBufferRangeModes) {
      pushRecords().set(limit);
      if (indices === undefined) return;
      code.get(stride).when(() => {
        checkIndex().i64(UNLIMITED);
        unlessEmpty();
      });
      return;
    }
    const mode = code.local(ValueType.i32);
    pushWord(3).i32(28).op(i32.shr_u).i32(3).op(i32.and).tee(mode).i32(RangeMode.raw).op(i32.eq).when(
      () => {
        pushRecords();
        pushScalarOffset().op(i64.sub).set(limit);
      },
      () => {
        code.get(stride).op(i64.extend_i32_u).i64(UNLIMITED).get(mode).i32(RangeMode.structured).op(i32.eq).op(SELECT);
        unlessEmpty().get(mode).i32(RangeMode.unlessEmpty).op(i32.ne).when(checkIndex);
      },
    );
  }

  /** Takes an offset from the stack, and pushes whether all lanes up to it are wholly in range. There must be no indices. */
  pushCovers(): Assembler {
    const { code } = this;
    const end = code.local(ValueType.i64);
    code.op(i64.extend_i32_u).get(this.locals.immediate).op(i64.extend_i32_u).op(i64.add);
    code.i64(this.transfer.bytes).op(i64.add).tee(end).get(this.limit).op(i64.le_s);
    // The sum of the two offsets wraps.
    return code.get(end).i64(LARGEST_WORD + this.transfer.bytes).op(i64.le_s).op(i32.and);
  }

  /**
   * Takes the lanes that are out of range from the mask, and jumps to `empty` if none is left. The others' distances from
   * `base` go to the row at `row`, and are the offsets from then on. The buffer may still end within a lane's words.
   */
  narrow(row: number, empty: Label, slow: Label): void {
    const { code, sweep, limit, transfer } = this;
    const { offsets, immediate, indices, exec } = this.locals;
    const vector = (): number => code.local(ValueType.v128);
    const [offset, inRange, highest, index, highestIndex] = [vector(), vector(), vector(), vector(), vector()];
    const [lastOffset, kept] = [0, 1].map(() => code.local(ValueType.i64));
    const leastBytes = transfer.kind === 'atomic' ? transfer.bytes : Math.min(transfer.bytes, 4);
    const noteHighest = (words: number, value: number): Assembler =>
      code.get(value).get(inRange).op(v128.and).get(words).op(i32x4.max_u).set(words);

    code.get(exec).set(this.dropped);
    code.get(limit).i64(leastBytes).op(i64.sub).tee(lastOffset).i64(0).op(i64.lt_s).jumpIf(empty);
    code.get(lastOffset).i64(LARGEST_WORD).get(lastOffset).i64(LARGEST_WORD).op(i64.lt_s).op(SELECT).set(lastOffset);
    sweep.masked(exec, (at) => {
      sweep.pushInRow(offsets).memory(v128.load, at).get(immediate).op(i32x4.splat).op(i32x4.add).tee(offset);
      code.get(lastOffset).op(i32.wrap_i64).op(i32x4.splat).op(i32x4.le_u);
      if (indices !== undefined) {
        sweep.pushInRow(indices).memory(v128.load, at).tee(index).get(this.lastIndex).op(i32x4.splat).op(i32x4.le_u).op(v128.and);
        sweep.pushMask(at).op(v128.and).tee(inRange);
        noteHighest(highest, offset);
        noteHighest(highestIndex, index).get(index).get(this.stride).op(i32x4.splat).op(i32x4.mul).get(offset).op(i32x4.add).set(offset);
      }
      sweep.pushInRow(row).get(offset).memory(v128.store, at);
      // The four quads' conditions pile up on the stack, and become sixteen bits together.
      if (at % 32 !== 0) code.op(i16x8.narrow_i32x4_s);
      if (at !== 48) return;
      code.op(i8x16.narrow_i16x8_s).op(i8x16.bitmask).op(i64.extend_i32_u);
      sweep.pushLane().op(i64.extend_i32_u).op(i64.shl).get(kept).op(i64.or).set(kept);
    });
    code.get(exec).get(kept).op(i64.and).tee(exec).get(this.dropped).op(i64.xor).set(this.dropped);
    code.get(exec).op(i64.eqz).jumpIf(empty);
    if (indices !== undefined) this.checkRecords(highest, highestIndex, slow);
    code.get(this.base).get(immediate).op(i64.extend_i32_u).op(i64.sub).set(this.base);
    code.i32(0).set(immediate).get(row).set(offsets);
  }

  /** Jumps to `slow` if a record ends within a lane's words, or a distance may not fit in a word. */
  private checkRecords(highestOffsets: number, highestIndices: number, slow: Label): void {
    const { code } = this;
    const reached = code.local(ValueType.i64);
    const pushHighest = (words: number): Assembler => reduceWords(code, words, i32x4.max_u).op(i64.extend_i32_u);
    pushHighest(highestOffsets).tee(reached).i64(this.transfer.bytes).op(i64.add).get(this.limit).op(i64.gt_u).jumpIf(slow);
    pushHighest(highestIndices).get(this.stride).op(i64.extend_i32_u).op(i64.mul).get(reached).op(i64.add);
    code.i64(LARGEST_WORD).op(i64.gt_u).jumpIf(slow);
  }
}
