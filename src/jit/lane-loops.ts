/**
 * The loops of a segment over its lanes, four at a time. The one for a wave whose lanes are all on lies in the region.
 * The exact one, and a long one for some lanes, are in a helper, which is generated only if it is ever called.
 */
import type { WaveSize } from '../isa/targets.js';
import { Assembler, type Label, ValueType } from './assembler.js';
import type { ConstantPool } from './constant-pool.js';
import { type Bindings, ExpressionCompiler } from './expression-compiler.js';
import { type LanePlan, type Results, valuesOf } from './lane-plan.js';
import { QUAD_MASKS } from './layout.js';
import { LocalPool } from './local-pool.js';
import { f32x4, i32, i32x4, i64, v128 } from './opcodes.js';
import { LaneLoop, pushAllOn, pushQuadMask, rowOffset } from './wave-code.js';

/** A loop over the quads that are on ends at no foreseeable time, which costs as much as this many values. */
const MISPREDICTION = 80;

/** In a loop with more values than this, a call costs little. */
const MOST_INLINE = 32;

/** Given to a helper in place of the lane at which the exact loop is to start. */
const BEGIN_QUICKLY = -1;

/** Which lanes are on, and which quads a loop visits. */
type Walk = 'allOn' | 'everyQuad' | 'activeQuads';

export class LaneLoops {
  readonly loop: LaneLoop;
  readonly bindings: Bindings;
  /** In a loop, it has all bits set in the lanes that are on. */
  private readonly active: number;
  /** In a loop over every quad, this is exec, rotated so that the quad's bits count the bytes of a vector. */
  private readonly turned: number;
  private readonly sum: number;
  private masks: readonly number[] = [];

  constructor(
    private readonly code: Assembler,
    private readonly locals: LocalPool,
    waveSize: WaveSize,
    wave: number,
    pool: ConstantPool | undefined,
  ) {
    this.loop = new LaneLoop(code, waveSize, code.local(ValueType.i64));
    this.bindings = { waveSize, wave, lane: this.loop.lane, quad: code.local(ValueType.i32), pool };
    [this.active, this.sum] = [0, 1].map(() => code.local(ValueType.v128));
    this.turned = code.local(ValueType.i64);
  }

  /** `loop.exec` must be set. The bits of the conditions go to the locals `masks`, for lanes that are off too. */
  emit(plan: LanePlan, masks: readonly number[]): void {
    const { code, loop } = this;
    const { waveSize } = this.bindings;
    this.masks = masks;
    for (const mask of masks) code.i64(0).set(mask);
    const expressions = this.compilerOf(plan);
    const walk = (expressions.size * waveSize) / 4 > MISPREDICTION ? 'activeQuads' : 'everyQuad';
    const ignoresExec = walk === 'everyQuad' && plan.quick.rows.size === 0 && !plan.exact;
    // A uniform doubt is mostly that a lane is off, so a quick loop for some lanes would seldom run.
    const isInline = expressions.size <= MOST_INLINE && !plan.uniformDoubt;
    const helpsQuickly = !isInline && !plan.uniformDoubt;
    this.attempt(
      (giveUp) => {
        if (!isInline) {
          pushAllOn(code.i32(helpsQuickly ? BEGIN_QUICKLY : 0).set(loop.lane), loop.exec, waveSize);
          code.op(i32.eqz).jumpIf(giveUp);
        }
        if (plan.uniformDoubt) {
          new ExpressionCompiler(code, this.locals, this.bindings, [plan.uniformDoubt]).condition(plan.uniformDoubt);
          code.jumpIf(giveUp);
        }
        this.emitQuick(plan, expressions, isInline && !ignoresExec ? ['allOn', walk] : ['allOn'], giveUp);
      },
      plan.exact || !isInline ? () => this.callHelper(plan, helpsQuickly) : undefined,
    );
  }

  private attempt(quickly: (giveUp: Label) => void, otherwise: (() => void) | undefined): void {
    const { code } = this;
    code.block((done) => {
      code.block((giveUp) => {
        quickly(giveUp);
        code.jump(done);
      });
      otherwise?.();
    });
  }

  /** A helper takes the wave, exec, a lane and the masks, and returns the masks. */
  private callHelper(plan: LanePlan, helpsQuickly: boolean): void {
    const { code, masks } = this;
    const { waveSize, wave, pool } = this.bindings;
    const results = masks.map(() => ValueType.i64);
    const signature = { parameters: [ValueType.i32, ValueType.i64, ValueType.i32, ...results], results };
    for (const local of [wave, this.loop.exec, this.loop.lane, ...masks]) code.get(local);
    code.callHelper(signature, () => {
      const own = new Assembler(signature, 'helper');
      return new LaneLoops(own, new LocalPool(own), waveSize, 0, pool).emitHelper(plan, helpsQuickly);
    });
    for (const mask of masks.toReversed()) code.set(mask);
  }

  private emitHelper(plan: LanePlan, helpsQuickly: boolean): Assembler {
    const { code, loop } = this;
    this.masks = code.signature.results.map((_, position) => 3 + position);
    code.get(1).set(loop.exec).get(2).set(loop.lane);
    this.attempt(
      (giveUp) => {
        code.get(loop.lane).i32(BEGIN_QUICKLY).op(i32.ne).jumpIf(giveUp);
        if (helpsQuickly) this.emitQuick(plan, this.compilerOf(plan), ['activeQuads'], giveUp);
      },
      () => this.emitExact(plan),
    );
    for (const mask of this.masks) code.get(mask);
    return code;
  }

  private compilerOf({ quick, doubt, witness }: LanePlan): ExpressionCompiler {
    const roots = [...valuesOf(quick), ...[doubt, witness].filter((node) => node !== undefined)];
    return new ExpressionCompiler(this.code, this.locals, this.bindings, roots);
  }

  /** Of two walks, the first is for a wave whose lanes are all on. */
  private emitQuick(plan: LanePlan, expressions: ExpressionCompiler, walks: readonly Walk[], giveUp: Label): void {
    const { code, loop, sum } = this;
    const { quick, doubt, witness } = plan;
    const emitQuad = (walk: Walk): void => {
      this.beginQuad(walk);
      if (doubt) {
        expressions.vector(doubt);
        if (walk !== 'allOn') code.get(this.active).op(v128.and);
        code.op(i32x4.bitmask).jumpIf(giveUp);
      }
      this.storeResults(expressions, quick, walk !== 'allOn');
      if (!witness) return;
      expressions.vector(witness);
      code.get(sum).op(f32x4.add).set(sum);
    };
    const [first, second] = walks.map((walk) => () => {
      if (walk === 'everyQuad') code.get(loop.exec).i64(4).op(i64.rotl).set(this.turned);
      loop[walk === 'activeQuads' ? walk : 'everyQuad'](() => expressions.conditionally(() => emitQuad(walk), false));
    });
    if (witness) code.i32(0).op(i32x4.splat).set(sum);
    expressions.conditionally(() => {
      expressions.hoist();
      if (second) loop.either(first, second);
      else first();
    });
    if (witness) code.i32(0).set(loop.lane).get(sum).get(sum).op(f32x4.ne).op(i32x4.bitmask).jumpIf(giveUp);
  }

  private emitExact({ exact, witness }: LanePlan): void {
    if (!exact) return;
    const expressions = new ExpressionCompiler(this.code, this.locals, this.bindings, valuesOf(exact));
    if (witness) for (const mask of exact.conditions.keys()) this.code.i64(0).set(this.masks[mask]);
    this.loop.remainingQuads(() => {
      this.beginQuad('activeQuads');
      this.storeResults(expressions, exact, true);
    });
  }

  private beginQuad(walk: Walk): void {
    const { code, loop, turned } = this;
    loop.pushInRow(this.bindings.wave);
    code.set(this.bindings.quad);
    if (walk === 'allOn') return;
    if (walk === 'activeQuads') pushQuadMask(code.get(loop.exec), loop.lane);
    else {
      code.get(turned).op(i32.wrap_i64).i32(0xf0).op(i32.and).memory(v128.load, QUAD_MASKS);
      code.get(turned).i64(4).op(i64.rotr).set(turned);
    }
    code.set(this.active);
  }

  /** Each row is stored as soon as it is known, which frees the CPU's registers. */
  private storeResults(expressions: ExpressionCompiler, { rows, conditions }: Results, masked: boolean): void {
    const { code, loop, masks } = this;
    const { quad, waveSize } = this.bindings;
    for (const [mask, node] of conditions) {
      expressions.vector(node);
      code.op(i32x4.bitmask).op(i64.extend_i32_u).get(loop.lane).op(i64.extend_i32_u).op(i64.shl);
      code.get(masks[mask]).op(i64.or).set(masks[mask]);
    }
    for (const [row, node] of rows) {
      const offset = rowOffset(row, waveSize);
      code.get(quad);
      expressions.vector(node);
      const old = expressions.preserve(row);
      if (masked) {
        if (old === undefined) code.get(quad).memory(v128.load, offset);
        else code.get(old);
        code.get(this.active).op(i32x4.relaxed_laneselect);
      }
      code.memory(v128.store, offset);
    }
  }
}
