import type { LaneAccess } from '../isa/ir/effects.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import { LANE_NUMBERS } from './layout.js';
import { i32, i32x4, i64, v128, wordShuffle } from './opcodes.js';
import { type LaneLoop, pushAllOn, pushQuadMask } from './wave-code.js';

/** Emits the pass over the active lanes' offsets. Its results are locals, which are all 0 if there are no offsets. */
export class OffsetScan {
  readonly lowest: number;
  readonly highest: number;
  /** Zero if the offsets are all the same. Where alignment matters, its lowest set bit is the first that differs. */
  readonly differingBits: number;
  /** Every lane is on, and each offset is four more than the one before. */
  readonly consecutive: number;
  /** 64-bit offsets go to the slow path unless they share this word. */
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

  emit({ space, offset, transfer }: LaneAccess, slow: Label): void {
    const { code, loop, first, value } = this;
    const rowBytes = this.waveSize * 4;
    const [low, high, differing] = this.extremes;
    const mustAlign = transfer.kind === 'atomic' || space === 'private' || space === 'generic';
    // Offsets into the LDS that are just below zero lie next to those just above.
    const [min, max] = space === 'local' ? [i32x4.min_s, i32x4.max_s] : [i32x4.min_u, i32x4.max_u];
    if (offset?.words === 2) {
      this.loadFirst(rowBytes, this.highWord);
      const note = (): Assembler => code.get(first).op(v128.xor).get(value).op(v128.or).set(value);
      this.eachQuad(rowBytes, note);
      code.get(value).op(v128.any_true).jumpIf(slow);
    }
    this.loadFirst(0, this.lowest);
    code.i32(0).tee(this.differingBits).set(this.consecutive);
    code.block((done) => {
      loop.either(() => this.tryEvenSteps(done), () => {});
      code.get(first).tee(low).set(high);
      this.eachQuad(0, () => {
        code.tee(value).get(low).op(min).set(low).get(value).get(high).op(max).set(high);
        if (mustAlign) code.get(value).get(first).op(v128.xor).get(differing).op(v128.or).set(differing);
      });
      code.get(low).get(high).op(v128.xor).op(v128.any_true);
      code.when(
        () => {
          reduceWords(code, low, min).set(this.lowest);
          reduceWords(code, high, max).set(this.highest);
          if (mustAlign) reduceWords(code, differing, v128.or).set(this.differingBits);
          else code.i32(1).set(this.differingBits);
        },
        () => code.get(this.lowest).set(this.highest),
      );
    });
  }

  /** Jumps to `otherwise` unless every lane is on and, within each four, the offsets are `step` apart. */
  requireStepInQuads(step: number, otherwise: Label): void {
    const { code, offsets, first, waveSize } = this;
    pushAllOn(code, this.loop.exec, waveSize);
    code.op(i32.eqz).jumpIf(otherwise);
    code.get(offsets).memory(i32.load, 12).get(offsets).memory(i32.load).op(i32.sub).i32(3 * step).op(i32.ne);
    code.jumpIf(otherwise);
    code.i32(0).memory(v128.load, LANE_NUMBERS).i32(step).op(i32x4.splat).op(i32x4.mul).set(first);
    for (let at = 0; at < waveSize * 4; at += 16) {
      code.get(offsets).memory(v128.load, at).get(offsets).memory(v128.load32_splat, at);
      if (step !== 0) code.get(first).op(i32x4.add);
      code.op(v128.xor);
      if (at > 0) code.op(v128.or);
    }
    code.op(v128.any_true).jumpIf(otherwise);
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

  /** Most accesses step evenly from lane to lane, which takes less work to confirm than bounds take to find. */
  private tryEvenSteps(done: Label): void {
    const { code, offsets, value, lowest, highest, waveSize } = this;
    const step = code.local(ValueType.i32);
    const quadStep = code.local(ValueType.v128);
    code.get(offsets).memory(i32.load, (waveSize - 1) * 4).tee(highest).op(i64.extend_i32_u);
    code.get(offsets).memory(i32.load, 4);
    code.get(lowest).op(i32.sub).tee(step).op(i64.extend_i32_u).i64(waveSize - 1).op(i64.mul);
    code.get(lowest).op(i64.extend_i32_u).op(i64.add).op(i64.eq);
    code.when(() => {
      code.get(step).op(i32x4.splat).tee(quadStep).i32(0).memory(v128.load, LANE_NUMBERS).op(i32x4.mul);
      code.get(this.first).op(i32x4.add).set(value);
      code.get(quadStep).i32(2).op(i32x4.shl).set(quadStep);
      for (let at = 0; at < waveSize * 4; at += 16) {
        code.get(offsets).memory(v128.load, at).get(value).op(v128.xor);
        if (at > 0) code.op(v128.or);
        code.get(value).get(quadStep).op(i32x4.add).set(value);
      }
      code.op(v128.any_true).op(i32.eqz);
      code.when(() => code.get(step).tee(this.differingBits).i32(4).op(i32.eq).set(this.consecutive).jump(done));
    });
  }
}

/** Pushes the word that `opcode` makes of the four in a local, which it overwrites. */
export function reduceWords(code: Assembler, vector: number, opcode: number): Assembler {
  for (const pattern of [wordShuffle(2, 3, 0, 1), wordShuffle(1, 0, 3, 2)]) {
    code.get(vector).get(vector).get(vector).opWith(v128.shuffle, ...pattern).op(opcode).set(vector);
  }
  return code.get(vector).opWith(i32x4.extract_lane, 0);
}
