/** The pass over the active lanes' offsets, which finds their shape: their bounds, and how they step from lane to lane. */
import type { LaneAccess } from '../isa/ir/effects.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import { LANE_NUMBERS } from './layout.js';
import { i32, i32x4, i64, SELECT, v128, wordShuffle } from './opcodes.js';
import type { QuadSweep } from './quad-sweep.js';
import type { LaneLoop } from './wave-code.js';

/** An engine has this many slots for shapes. No access takes a shape from the last. */
export const SHAPE_SLOTS = 16;
export const SHAPE_BYTES = 32;
export const SPARE_SLOT = SHAPE_SLOTS - 1;

/** A pattern has one of these in its two low bits, and the step above them. An empty slot has 0. */
const Steps = { irregular: 1, even: 2, evenInQuads: 3 } as const;

export function mustAlign({ space, transfer }: LaneAccess): boolean {
  return transfer.kind === 'atomic' || space === 'private' || space === 'generic';
}

/** Its results are locals. With no offsets, they are those of a row of zeros. */
export class OffsetScan {
  readonly lowest: number;
  readonly highest: number;
  /** No two offsets differ below its lowest set bit. */
  readonly differingBits: number;
  /** 64-bit offsets go to the slow path unless they share this word. */
  readonly highWord: number;

  private readonly pattern: number;
  private readonly step: number;
  private readonly firstLane: number;
  private readonly first: number;
  private readonly value: number;
  private readonly rowBytes: number;

  constructor(
    private readonly code: Assembler,
    private readonly loop: LaneLoop,
    private readonly sweep: QuadSweep,
    private readonly waveSize: WaveSize,
    private readonly access: LaneAccess,
    private readonly offsets: number,
    /** Addresses wrap at 32 bits, so offsets that are just below zero lie next to those just above. */
    private readonly wraps: boolean,
  ) {
    const word = (): number => code.local(ValueType.i32);
    [this.lowest, this.highest, this.differingBits, this.highWord] = [word(), word(), word(), word()];
    [this.pattern, this.step, this.firstLane] = [word(), word(), word()];
    [this.first, this.value] = [code.local(ValueType.v128), code.local(ValueType.v128)];
    this.rowBytes = waveSize * 4;
    if (!access.offset) code.i32(Steps.even).set(this.pattern);
  }

  /** Pushes whether the active lanes' offsets rise by `step` from each lane to the next. */
  pushIsEven(step: number): Assembler {
    return this.code.get(this.pattern).i32(4 * step + Steps.even).op(i32.eq);
  }

  /** Pushes whether they rise by no more than `most`, and leaves the step in a local. */
  pushIsEvenUpTo(most: number, step: number): Assembler {
    const { code, pattern } = this;
    code.get(pattern).i32(2).op(i32.shr_u).tee(step).i32(most).op(i32.le_u);
    return code.get(pattern).i32(3).op(i32.and).i32(Steps.even).op(i32.eq).op(i32.and);
  }

  /** Pushes whether they rise by `step` at least within each quad. */
  pushIsEvenInQuads(step: number): Assembler {
    return this.code.get(this.pattern).i32(1).op(i32.or).i32(4 * step + Steps.evenInQuads).op(i32.eq);
  }

  /** Empties the slot whose address is in a local, unless the word on the stack is 1. */
  keepOrEmpty(slot: number): void {
    const { code, pattern } = this;
    code.get(slot).memory(i32.load).op(i32.mul).set(pattern).get(slot).get(pattern).memory(i32.store);
  }

  /** The same, for code that either scans or leaves the access to code that empties the slot. */
  keepOrIgnore(slot: number): void {
    this.code.when(() => this.code.get(slot).memory(i32.load).set(this.pattern));
  }

  /** Takes the shape from the slot, or else finds it and leaves it there. */
  emit(slot: number, slow: Label): void {
    const { code } = this;
    const fields = [this.pattern, this.lowest, this.highest];
    if (mustAlign(this.access) || this.access.buffer) fields.push(this.differingBits);
    if (this.access.offset?.words === 2) fields.push(this.highWord);
    code.get(this.pattern).when(
      () => {
        for (const [index, local] of fields.entries()) if (index > 0) code.get(slot).memory(i32.load, 4 * index).set(local);
      },
      () => {
        code.block((done) => this.loop.either(() => this.scanAll(done, slow), () => this.scanSome(done, slow)));
        for (const [index, local] of fields.entries()) code.get(slot).get(local).memory(i32.store, 4 * index);
      },
    );
  }

  private scanAll(done: Label, slow: Label): void {
    const { code, offsets, value, first, lowest, highest, step, sweep, rowBytes } = this;
    const pushDiffers = (row: number, expected: number, advance?: () => void): Assembler => {
      for (let at = 0; at < rowBytes; at += 16) {
        code.get(offsets).memory(v128.load, row + at).get(expected).op(v128.xor);
        if (at > 0) code.op(v128.or);
        advance?.();
      }
      return code.op(v128.any_true);
    };
    if (this.access.offset?.words === 2) {
      code.get(offsets).memory(i32.load, rowBytes).tee(this.highWord).op(i32x4.splat).set(first);
      pushDiffers(rowBytes, first).jumpIf(slow);
    }
    code.get(offsets).memory(i32.load, 4).get(offsets).memory(i32.load).tee(lowest).op(i32.sub).set(step);
    code.get(lowest).op(i32x4.splat).set(first).get(offsets).memory(i32.load, rowBytes - 4).set(highest);
    // Most accesses step evenly, which takes less work to confirm than bounds take to find.
    this.pushEndsFit(() => code.i32(this.waveSize - 1)).when(() => {
      const quadStep = code.local(ValueType.v128);
      this.pushStepsInQuad().get(first).op(i32x4.add).set(value);
      code.get(step).i32(2).op(i32.shl).op(i32x4.splat).set(quadStep);
      pushDiffers(0, value, () => code.get(value).get(quadStep).op(i32x4.add).set(value));
      code.op(i32.eqz).when(() => this.setPattern(Steps.even).get(step).set(this.differingBits).jump(done));
    });
    this.findBounds((note) => sweep.all((at) => note(sweep.pushInRow(offsets).memory(v128.load, at))));
    this.tryQuads();
  }

  private scanSome(done: Label, slow: Label): void {
    const { code, offsets, first, lowest, highest, step, sweep, firstLane, rowBytes } = this;
    const { exec } = this.loop;
    const [distance, expected, differences] = [ValueType.i32, ValueType.v128, ValueType.v128].map((type) => code.local(type));
    const pushOffsetOf = (pushLane: Assembler, row = 0): Assembler =>
      pushLane.i32(2).op(i32.shl).get(offsets).op(i32.add).memory(i32.load, row);
    const pushDiffers = (row: number, pushExpected: (at: number) => void): Assembler => {
      code.i32(0).op(i32x4.splat).set(differences);
      sweep.masked(exec, (at) => {
        sweep.pushInRow(offsets).memory(v128.load, row + at);
        pushExpected(at);
        code.op(v128.xor);
        sweep.pushMask(at).op(v128.and).get(differences).op(v128.or).set(differences);
      });
      return code.get(differences).op(v128.any_true);
    };
    const finishEven = (): Assembler => this.setPattern(Steps.even).get(step).set(this.differingBits).jump(done);

    pushOffsetOf(code.get(exec).op(i64.ctz).op(i32.wrap_i64).tee(firstLane)).set(lowest);
    pushOffsetOf(pushLastLane(code, exec).tee(distance)).tee(highest).get(lowest).op(i32.ne);
    code.i32(this.access.transfer.bytes).op(i32.mul).set(step);
    if (this.access.offset?.words === 2) pushOffsetOf(code.get(firstLane), rowBytes).set(this.highWord);
    code.get(distance).get(firstLane).op(i32.sub).tee(distance).op(i32.eqz).when(finishEven);
    if (this.access.offset?.words === 2) {
      code.get(this.highWord).op(i32x4.splat).set(expected);
      pushDiffers(rowBytes, () => code.get(expected)).jumpIf(slow);
    }
    this.pushEndsFit(() => code.get(distance)).when(() => {
      const quadStep = code.local(ValueType.v128);
      code.get(step).i32(2).op(i32.shl).op(i32x4.splat).set(quadStep);
      this.pushStepsInQuad().set(first);
      pushDiffers(0, (at) => {
        if (at > 0) code.get(expected).get(quadStep);
        else sweep.pushLane().get(firstLane).op(i32.sub).get(step).op(i32.mul).get(lowest).op(i32.add).op(i32x4.splat).get(first);
        code.op(i32x4.add).tee(expected);
      });
      code.op(i32.eqz).when(finishEven);
    });
    code.get(lowest).op(i32x4.splat).set(first);
    this.findBounds((note) =>
      sweep.masked(exec, (at) => {
        sweep.pushInRow(offsets).memory(v128.load, at).get(first);
        note(sweep.pushMask(at).op(i32x4.relaxed_laneselect));
      }),
    );
  }

  /** Pushes whether so many steps lead from `lowest` to `highest`, without wrapping. */
  private pushEndsFit(pushCount: () => Assembler): Assembler {
    pushCount().op(i64.extend_i32_u).get(this.step).op(i64.extend_i32_u).op(i64.mul);
    return this.code.get(this.lowest).op(i64.extend_i32_u).op(i64.add).get(this.highest).op(i64.extend_i32_u).op(i64.eq);
  }

  private pushStepsInQuad(): Assembler {
    return this.code.get(this.step).op(i32x4.splat).i32(0).memory(v128.load, LANE_NUMBERS).op(i32x4.mul);
  }

  private setPattern(steps: number): Assembler {
    return this.code.get(this.step).i32(2).op(i32.shl).i32(steps).op(i32.or).set(this.pattern);
  }

  /** `pass` calls `note` with each four offsets on the stack. `first` has one of them in every lane. */
  private findBounds(pass: (note: (code: Assembler) => void) => void): void {
    const { code, first, value } = this;
    const [low, high, differing] = [0, 1, 2].map(() => code.local(ValueType.v128));
    const aligns = mustAlign(this.access);
    const [min, max] = this.wraps ? [i32x4.min_s, i32x4.max_s] : [i32x4.min_u, i32x4.max_u];
    code.get(first).tee(low).set(high);
    pass(() => {
      code.tee(value).get(low).op(min).set(low).get(value).get(high).op(max).set(high);
      if (aligns) code.get(value).get(first).op(v128.xor).get(differing).op(v128.or).set(differing);
    });
    reduceWords(code, low, min).set(this.lowest);
    reduceWords(code, high, max).set(this.highest);
    (aligns ? reduceWords(code, differing, v128.or) : code.i32(1)).set(this.differingBits);
    code.i32(Steps.irregular).set(this.pattern);
  }

  /** The rows and columns of a tile are runs of lanes that go to one element, or to elements side by side. */
  private tryQuads(): void {
    const { code, offsets, step, first, value, sweep } = this;
    const { bytes, kind } = this.access.transfer;
    if (kind === 'atomic') return;
    const differences = code.local(ValueType.v128);
    code.get(step).i32(Math.min(bytes, 8)).op(i32.le_u);
    code.get(offsets).memory(i32.load, 28).get(offsets).memory(i32.load, 16).op(i32.sub);
    code.get(step).i32(3).op(i32.mul).op(i32.eq).op(i32.and).when(() => {
      this.pushStepsInQuad().set(first);
      sweep.all((at) => {
        sweep.pushInRow(offsets).memory(v128.load, at).tee(value);
        code.get(value).get(value).opWith(v128.shuffle, ...wordShuffle(0, 0, 0, 0)).op(i32x4.sub);
        code.get(first).op(v128.xor).get(differences).op(v128.or).set(differences);
      });
      code.get(this.pattern).get(step).i32(2).op(i32.shl).i32(Steps.evenInQuads).op(i32.or);
      code.get(differences).op(v128.any_true).op(SELECT).set(this.pattern);
    });
  }
}

/** `mask` is a local that is not zero. */
export function pushLastLane(code: Assembler, mask: number): Assembler {
  return code.i32(63).get(mask).op(i64.clz).op(i32.wrap_i64).op(i32.sub);
}

/** Pushes the word that `opcode` makes of the four in a local, which it overwrites. */
export function reduceWords(code: Assembler, vector: number, opcode: number): Assembler {
  for (const pattern of [wordShuffle(2, 3, 0, 1), wordShuffle(1, 0, 3, 2)]) {
    code.get(vector).get(vector).get(vector).opWith(v128.shuffle, ...pattern).op(opcode).set(vector);
  }
  return code.get(vector).opWith(i32x4.extract_lane, 0);
}
