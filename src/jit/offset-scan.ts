import type { WaveSize } from '../isa/targets.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import { LANE_NUMBERS } from './layout.js';
import { i32, i32x4, i64, v128, wordShuffle } from './opcodes.js';
import { type LaneLoop, pushQuadMask } from './wave-code.js';

/** Emits the pass over the active lanes' offsets. Its results are locals, which are all 0 if there are no offsets. */
export class OffsetScan {
  readonly lowest: number;
  readonly highest: number;
  /** The bits in which the offsets are not all the same. */
  readonly differingBits: number;
  /** Every lane is on, and each offset is four more than the one before. */
  readonly consecutive: number;
  /** Of 64-bit offsets, which go to the slow path unless they share it. */
  readonly highWord: number;

  private readonly first: number;
  private readonly value: number;
  private readonly extremes: readonly [number, number, number];

  constructor(
    private readonly code: Assembler,
    private readonly loop: LaneLoop,
    private readonly waveSize: WaveSize,
    private readonly offsets: number,
  ) {
    const word = (): number => code.local(ValueType.i32);
    const vector = (): number => code.local(ValueType.v128);
    this.lowest = word();
    this.highest = word();
    this.differingBits = word();
    this.consecutive = word();
    this.highWord = word();
    this.first = vector();
    this.value = vector();
    this.extremes = [vector(), vector(), vector()];
  }

  emit(words: number, bytes: number, slow: Label): void {
    const { code, loop, first, value } = this;
    const rowBytes = this.waveSize * 4;
    const [low, high, differing] = this.extremes;
    if (words === 2) {
      this.loadFirst(rowBytes, this.highWord);
      const note = (): Assembler => code.get(first).op(v128.xor).get(value).op(v128.or).set(value);
      this.eachQuad(rowBytes, note);
      code.get(value).op(v128.any_true).jumpIf(slow);
    }
    this.loadFirst(0, this.lowest);
    code.block((done) => {
      if (bytes === 4) loop.either(() => this.tryConsecutive(done), () => {});
      code.get(first).tee(low).set(high);
      this.eachQuad(0, () => {
        code.tee(value).get(low).op(i32x4.min_u).set(low).get(value).get(high).op(i32x4.max_u).set(high);
        code.get(value).get(first).op(v128.xor).get(differing).op(v128.or).set(differing);
      });
      code.get(differing).op(v128.any_true);
      code.when(
        () => {
          this.reduce(low, i32x4.min_u, this.lowest);
          this.reduce(high, i32x4.max_u, this.highest);
          this.reduce(differing, v128.or, this.differingBits);
        },
        () => code.get(this.lowest).set(this.highest),
      );
    });
  }

  private loadFirst(offset: number, local: number): void {
    const { code } = this;
    code.get(this.offsets).get(this.loop.exec).op(i64.ctz).op(i32.wrap_i64).i32(2).op(i32.shl).op(i32.add);
    code.memory(i32.load, offset).tee(local).op(i32x4.splat).set(this.first);
  }

  /** `body` finds four offsets on the stack, with the first active lane's in place of those that are off. */
  private eachQuad(offset: number, body: () => void): void {
    const { code, loop } = this;
    loop.either(
      () => {
        for (let at = 0; at < this.waveSize * 4; at += 16) {
          code.get(this.offsets).memory(v128.load, offset + at);
          body();
        }
      },
      () =>
        loop.activeQuads(() => {
          loop.pushInRow(this.offsets);
          code.memory(v128.load, offset).get(this.first).get(loop.exec);
          pushQuadMask(code, loop.lane);
          code.op(i32x4.relaxed_laneselect);
          body();
        }),
    );
  }

  private tryConsecutive(done: Label): void {
    const { code, offsets, value, lowest, highest } = this;
    const last = (this.waveSize - 1) * 4;
    code.get(offsets).memory(i32.load, last).tee(highest).op(i64.extend_i32_u);
    code.get(lowest).op(i64.extend_i32_u).i64(last).op(i64.add).op(i64.eq);
    code.when(() => {
      code.i32(0).memory(v128.load, LANE_NUMBERS).i32(2).op(i32x4.shl).get(this.first).op(i32x4.add).set(value);
      for (let at = 0; at < last; at += 16) {
        code.get(offsets).memory(v128.load, at).get(value).op(v128.xor);
        if (at > 0) code.op(v128.or);
        code.get(value).i32(16).op(i32x4.splat).op(i32x4.add).set(value);
      }
      code.op(v128.any_true).op(i32.eqz);
      code.when(() => code.i32(1).set(this.consecutive).i32(~3).set(this.differingBits).jump(done));
    });
  }

  private reduce(vector: number, opcode: number, result: number): void {
    const { code } = this;
    for (const pattern of [wordShuffle(2, 3, 0, 1), wordShuffle(1, 0, 3, 2)]) {
      code.get(vector).get(vector).get(vector).opWith(v128.shuffle, ...pattern).op(opcode).set(vector);
    }
    code.get(vector).opWith(i32x4.extract_lane, 0).set(result);
  }
}
