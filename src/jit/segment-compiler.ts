import type { Float } from '../isa/ir/float.js';
import { AFTER_BALLOT, type Node } from '../isa/ir/node.js';
import { VECTOR_ROWS } from '../isa/ir/state.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { ExpressionCompiler } from './expression-compiler.js';
import { correctionsOf, hasFma, nanWitness } from './fma-nans.js';
import { WaveField } from './layout.js';
import { LocalPool } from './local-pool.js';
import { f32x4, i8x16, i16x8, i32, i32x4, i64, v128 } from './opcodes.js';
import type { Segment } from './segment.js';
import { LaneLoop, rowOffset } from './wave-code.js';

function findBallots(node: Node, conditions: Set<Node>, seen: Set<Node>): void {
  if (!(node.traits & AFTER_BALLOT) || seen.has(node)) return;
  seen.add(node);
  if (node.operator === 'ballot') conditions.add(node.operands[0]);
  else for (const operand of node.operands) findBallots(operand, conditions, seen);
}

/** Emits segments: one loop over the lanes, four at a time, and then the scalar results. */
export class SegmentCompiler {
  private readonly locals: LocalPool;
  private readonly loop: LaneLoop;
  private readonly quad: number;

  constructor(
    private readonly code: Assembler,
    private readonly waveSize: WaveSize,
    private readonly wave: number,
  ) {
    this.locals = new LocalPool(code);
    this.loop = new LaneLoop(code, waveSize, code.local(ValueType.i64));
    this.quad = code.local(ValueType.i32);
  }

  /** Returns the locals that hold `wanted`. They last until the next segment. */
  emit(segment: Segment, wanted: readonly Node[]): number[] {
    const { code, locals, waveSize, wave, quad } = this;
    locals.giveBackAll();
    const laneInputs = segment.laneWrites.flatMap(({ lane, value }) => [lane, value]);
    const uniform = [...wanted, ...laneInputs, ...segment.scalars.values()];
    const conditions = new Set<Node>();
    const seen = new Set<Node>();
    for (const node of uniform) findBallots(node, conditions, seen);
    const ballots = new Map([...conditions].map((condition) => [condition, locals.take(ValueType.i64)]));
    const varying = [...segment.rows.values(), ...conditions];
    const bindings = { waveSize, wave, lane: this.loop.lane, quad, ballots };
    const witness = nanWitness(varying);
    const roots = [...segment.rows.values(), ...uniform, ...(witness ? [witness.node] : [])];
    const expressions = new ExpressionCompiler(code, locals, bindings, roots);

    if (segment.exec && varying.length > 0) {
      const hoisted = new Set<Node>();
      for (const node of varying) expressions.hoist(node, hoisted);
      expressions.long(...segment.exec);
      code.set(this.loop.exec);
      this.emitLoops(expressions, segment.rows, ballots, witness);
    }

    // Every value is worked out before any is stored, as they all read the registers as they were.
    const results = [...wanted, ...laneInputs].map((node) => {
      const local = locals.take(ValueType.i32);
      expressions.scalar(node);
      code.set(local);
      return local;
    });
    for (const value of segment.scalars.values()) {
      code.get(wave);
      expressions.scalar(value);
    }
    for (const index of [...segment.scalars.keys()].reverse()) code.memory(i32.store, WaveField.scalars + index * 4);
    for (const [position, { index }] of segment.laneWrites.entries()) {
      const [lane, value] = results.slice(wanted.length + position * 2);
      code.get(lane).i32(waveSize - 1).op(i32.and).i32(2).op(i32.shl).get(wave).op(i32.add);
      code.get(value).memory(i32.store, rowOffset(index, waveSize));
    }
    return results.slice(0, wanted.length);
  }

  /** A condition goes to a row of its own, and becomes a mask afterwards, sixteen lanes at a time. */
  private emitLoops(
    expressions: ExpressionCompiler,
    rows: Segment['rows'],
    ballots: ReadonlyMap<Node, number>,
    witness: Float | undefined,
  ): void {
    const { code, loop, quad, waveSize } = this;
    const values = [...rows].map(() => this.locals.take(ValueType.v128));
    const conditions = [...ballots].map(([condition, mask], position) => {
      const inverted = condition.operator === 'not';
      const node = inverted ? condition.operands[0] : condition;
      return { node, inverted, mask, offset: rowOffset(VECTOR_ROWS + position, waveSize) };
    });
    /** With `look`, the CPU chooses among NaNs. It is called with the witness on the stack, before any row is stored. */
    const quadBody = (masked: boolean, written: typeof rows, tested: typeof conditions, look?: () => void): void => {
      expressions.conditionally(() => {
        loop.pushInRow(this.wave);
        code.set(quad);
        for (const { node, offset } of tested) {
          code.get(quad);
          expressions.vector(node);
          code.memory(v128.store, offset);
        }
        for (const [position, value] of [...written.values()].entries()) {
          expressions.vector(value);
          code.set(values[position]);
        }
        if (!witness || !look) return;
        expressions.vector(witness.node);
        look();
      }, !look);
      for (const [position, row] of [...written.keys()].entries()) {
        const offset = rowOffset(row, waveSize);
        if (masked) loop.storeMasked(() => code.get(quad), offset, () => code.get(values[position]));
        else code.get(quad).get(values[position]).memory(v128.store, offset);
      }
    };
    const loops = (look?: () => void): void =>
      loop.either(
        () => loop.everyQuad(() => quadBody(false, rows, conditions, look)),
        () => loop.activeQuads(() => quadBody(true, rows, conditions, look)),
      );

    if (witness) {
      const seen = this.locals.take(ValueType.v128);
      const pushSawNaN = (): Assembler => code.get(seen).get(seen).op(f32x4.ne).op(v128.any_true);
      const corrections = correctionsOf(rows, [...ballots.keys()]);
      if (corrections) {
        code.i32(0).op(i32x4.splat).set(seen);
        loops(() => code.get(seen).op(f32x4.add).set(seen));
        const affected = conditions.filter(({ node }) => hasFma(node));
        pushSawNaN().when(() => loop.activeQuads(() => quadBody(true, corrections, affected)));
      } else {
        // The first NaN has to be caught before its quad's rows are overwritten.
        code.block((done) => {
          code.block((onNaN) => {
            loops(() => {
              code.set(seen);
              pushSawNaN().jumpIf(onNaN);
            });
            code.jump(done);
          });
          loop.remainingQuads(() => quadBody(true, rows, conditions));
        });
      }
    } else loops(() => {});
    for (const { inverted, mask, offset } of conditions) {
      this.pushSignBits(offset);
      if (inverted) code.i64(-1).op(i64.xor);
      code.get(loop.exec).op(i64.and).set(mask);
    }
  }

  private pushSignBits(row: number): void {
    const { code } = this;
    for (let lane = 0; lane < this.waveSize; lane += 16) {
      for (let at = 0; at < 64; at += 16) {
        code.get(this.wave).memory(v128.load, row + lane * 4 + at);
        if (at % 32 !== 0) code.op(i16x8.narrow_i32x4_s);
      }
      code.op(i8x16.narrow_i16x8_s).op(i8x16.bitmask).op(i64.extend_i32_u);
      if (lane > 0) code.i64(lane).op(i64.shl).op(i64.or);
    }
  }
}
