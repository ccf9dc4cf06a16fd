import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { QUAD_MASKS } from './layout.js';
import { i32, i64, v128 } from './opcodes.js';

const TURN_LANES = 16;

/** Emits the code for one quad, which lies `at` bytes beyond what `pushInRow` pushes. */
type QuadBody = (at: number) => void;

/**
 * A loop over a wave's quads that takes four in each turn. A turn has no branch, so a mask that depends on the data does
 * not defeat the CPU's prediction.
 */
export class QuadSweep {
  /** Four bytes for each lane before this turn's. */
  private readonly done: number;
  private readonly maskBits: number;

  constructor(
    private readonly code: Assembler,
    private readonly waveSize: WaveSize,
  ) {
    this.done = code.local(ValueType.i32);
    this.maskBits = code.local(ValueType.i32);
  }

  pushInRow(row: number): Assembler {
    return this.code.get(row).get(this.done).op(i32.add);
  }

  /** Pushes the number of the turn's first lane. */
  pushLane(): Assembler {
    return this.code.get(this.done).i32(2).op(i32.shr_u);
  }

  /** Within `masked`, this pushes the quad's part of the mask as a vector. */
  pushMask(at: number): Assembler {
    const { code } = this;
    code.get(this.maskBits).i32(Math.abs(at / 4 - 4)).op(at === 0 ? i32.shl : i32.shr_u);
    return code.i32(0xf0).op(i32.and).memory(v128.load, QUAD_MASKS);
  }

  all(body: QuadBody): void {
    this.turns(() => eachQuad(body));
  }

  /** This skips the turns in which the 64-bit local `mask` has no lane. */
  masked(mask: number, body: QuadBody): void {
    const { code } = this;
    this.turns(() => {
      code.get(mask);
      this.pushLane().op(i64.extend_i32_u).op(i64.shr_u).op(i32.wrap_i64).i32(2 ** TURN_LANES - 1).op(i32.and);
      code.tee(this.maskBits).when(() => eachQuad(body));
    });
  }

  private turns(body: () => void): void {
    const { code, done } = this;
    code.i32(0).set(done).loop((again) => {
      body();
      code.get(done).i32(4 * TURN_LANES).op(i32.add).tee(done).i32(4 * this.waveSize).op(i32.ne).jumpIf(again);
    });
  }
}

function eachQuad(body: QuadBody): void {
  for (let at = 0; at < 4 * TURN_LANES; at += 16) body(at);
}
