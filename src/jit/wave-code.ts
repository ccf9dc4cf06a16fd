/** Small pieces of generated code that deal with a wave's lanes. */
import { Scalar } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { QUAD_MASKS, WaveField } from './layout.js';
import { i32, i32x4, i64, v128 } from './opcodes.js';

/** Returns the distance from a wave's record to a vector register. */
export function rowOffset(row: number, waveSize: WaveSize): number {
  return WaveField.vectors + row * waveSize * 4;
}

export function pushExec(code: Assembler, wave: number, waveSize: WaveSize, register: number = Scalar.execLo): void {
  code.get(wave).memory(waveSize === 64 ? i64.load : i64.load32_u, WaveField.scalars + register * 4);
}

export function pushAllOn(code: Assembler, exec: number, waveSize: WaveSize): void {
  code.get(exec).i64(waveSize === 64 ? -1 : 2 ** 32 - 1).op(i64.eq);
}

/** Turns the 64-bit mask on the stack into a vector for the four lanes from `lane`. */
export function pushQuadMask(code: Assembler, lane: number): void {
  code.get(lane).op(i64.extend_i32_u).op(i64.shr_u).op(i32.wrap_i64).i32(15).op(i32.and).i32(4).op(i32.shl);
  code.memory(v128.load, QUAD_MASKS);
}

/** The locals of a loop over lanes. */
export class LaneLoop {
  readonly lane: number;
  private readonly rest: number;

  constructor(
    private readonly code: Assembler,
    private readonly waveSize: WaveSize,
    /** A 64-bit local. */
    readonly exec: number,
    private readonly isAllOn = false,
  ) {
    this.lane = code.local(ValueType.i32);
    this.rest = code.local(ValueType.i64);
  }

  /** Pushes the local `base` plus four bytes for each lane before this one. */
  pushInRow(base: number): void {
    this.code.get(base).get(this.lane).i32(2).op(i32.shl).op(i32.add);
  }

  /** Emits one version for a wave whose lanes are all on, and one for any other. */
  either(allOn: () => void, someOff: () => void): void {
    if (this.isAllOn) {
      allOn();
      return;
    }
    pushAllOn(this.code, this.exec, this.waveSize);
    this.code.when(allOn, someOff);
  }

  everyQuad(body: () => void): void {
    const { code, lane } = this;
    code.i32(0).set(lane);
    code.loop((start) => {
      body();
      code.get(lane).i32(4).op(i32.add).tee(lane).i32(this.waveSize).op(i32.ne).jumpIf(start);
    });
  }

  /** Over the groups of four lanes in which any is on. */
  activeQuads(body: () => void): void {
    this.pushActiveQuads();
    this.eachBit(body);
  }

  /** The same, from the group at which another loop was left. */
  remainingQuads(body: () => void): void {
    this.pushActiveQuads();
    this.code.i64(-1).get(this.lane).op(i64.extend_i32_u).op(i64.shl).op(i64.and);
    this.eachBit(body);
  }

  /** Loops over the groups of four lanes that are all on, and then over the other lanes that are on. */
  wholeQuadsThenLanes(quadBody: () => void, laneBody: () => void): void {
    const { code, exec, rest } = this;
    const whole = code.local(ValueType.i64);
    code.get(exec).get(exec).i64(1).op(i64.shr_u).op(i64.and).tee(rest).get(rest).i64(2).op(i64.shr_u).op(i64.and);
    this.keepFirstOfQuads();
    code.tee(whole);
    this.eachBit(quadBody);
    code.get(exec).get(whole).i64(15).op(i64.mul).op(i64.xor);
    this.eachBit(laneBody);
  }

  activeLanes(body: () => void): void {
    this.code.get(this.exec);
    this.eachBit(body);
  }

  /** Stores a vector in the lanes that are on. */
  storeMasked(pushAddress: () => void, offset: number, pushValue: () => void): void {
    const { code } = this;
    pushAddress();
    pushValue();
    pushAddress();
    code.memory(v128.load, offset).get(this.exec);
    pushQuadMask(code, this.lane);
    code.op(i32x4.relaxed_laneselect).memory(v128.store, offset);
  }

  private pushActiveQuads(): void {
    const { code, exec, rest } = this;
    code.get(exec).get(exec).i64(1).op(i64.shr_u).op(i64.or).tee(rest).get(rest).i64(2).op(i64.shr_u).op(i64.or);
    this.keepFirstOfQuads();
  }

  private keepFirstOfQuads(): void {
    this.code.i64(0x1111_1111).i64(32).op(i64.shl).i64(0x1111_1111).op(i64.or).op(i64.and);
  }

  /** Loops over the bits of the mask on the stack. It has no inner branch, which would keep V8 from hoisting constants. */
  private eachBit(body: () => void): void {
    const { code, rest } = this;
    code.tee(rest).i64(0).op(i64.ne);
    code.when(() => {
      code.loop((start) => {
        code.get(rest).op(i64.ctz).op(i32.wrap_i64).set(this.lane);
        body();
        code.get(rest).get(rest).i64(1).op(i64.sub).op(i64.and).tee(rest).i64(0).op(i64.ne).jumpIf(start);
      });
    });
  }
}
