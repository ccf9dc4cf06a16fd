import { AFTER_BALLOT, type Node } from '../isa/ir/node.js';
import { Scalar } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import type { ConstantPool } from './constant-pool.js';
import { ExpressionCompiler } from './expression-compiler.js';
import { LaneLoops } from './lane-loops.js';
import { planLanes } from './lane-plan.js';
import { WaveField } from './layout.js';
import { LocalPool } from './local-pool.js';
import { i32, i64 } from './opcodes.js';
import type { Segment } from './segment.js';
import { rowOffset } from './wave-code.js';

function findBallots(node: Node, conditions: Set<Node>, seen: Set<Node>): void {
  if (!(node.traits & AFTER_BALLOT) || seen.has(node)) return;
  seen.add(node);
  if (node.operator === 'ballot') conditions.add(node.operands[0]);
  else for (const operand of node.operands) findBallots(operand, conditions, seen);
}

/** Emits segments: one loop over the lanes, four at a time, and then the scalar results. */
export class SegmentCompiler {
  private readonly locals: LocalPool;
  private readonly loops: LaneLoops;

  constructor(
    private readonly code: Assembler,
    private readonly waveSize: WaveSize,
    private readonly wave: number,
    pool?: ConstantPool,
  ) {
    this.locals = new LocalPool(code);
    this.loops = new LaneLoops(code, this.locals, waveSize, wave, pool);
  }

  /** Returns the locals that hold `wanted`. They last until the next segment. */
  emit(segment: Segment, wanted: readonly Node[]): number[] {
    const { code, locals, waveSize, wave } = this;
    locals.giveBackAll();
    const laneInputs = segment.laneWrites.flatMap(({ lane, value }) => [lane, value]);
    const uniform = [...wanted, ...laneInputs, ...segment.scalars.values()];
    const conditions = new Set<Node>();
    const seen = new Set<Node>();
    for (const node of uniform) findBallots(node, conditions, seen);
    const ballots = new Map([...conditions].map((condition) => [condition, locals.take(ValueType.i64)]));
    const expressions = new ExpressionCompiler(code, locals, { ...this.loops.bindings, ballots }, [...uniform, ...(segment.exec ?? [])]);
    if (segment.exec && segment.rows.size + ballots.size > 0) {
      expressions.long(...segment.exec);
      code.set(this.loops.loop.exec);
      this.emitLanes(segment, ballots);
    }

    // Every value is worked out before any is stored, as they all read the registers as they were.
    const results = [...wanted, ...laneInputs].map((node) => {
      const local = locals.take(ValueType.i32);
      expressions.scalar(node);
      code.set(local);
      return local;
    });
    this.storeScalars(expressions, segment.scalars);
    for (const [position, { index }] of segment.laneWrites.entries()) {
      const [lane, value] = results.slice(wanted.length + position * 2);
      code.get(lane).i32(waveSize - 1).op(i32.and).i32(2).op(i32.shl).get(wave).op(i32.add);
      code.get(value).memory(i32.store, rowOffset(index, waveSize));
    }
    return results.slice(0, wanted.length);
  }

  /** Exec is read as a whole, and a load has to wait unless one store has written all its bytes. */
  private storeScalars(expressions: ExpressionCompiler, scalars: ReadonlyMap<number, Node>): void {
    const { code } = this;
    const execHigh = scalars.has(Scalar.execLo) ? scalars.get(Scalar.execHi) : undefined;
    const stores = [...scalars].filter(([index]) => !execHigh || index !== Scalar.execHi);
    for (const [index, value] of stores) {
      code.get(this.wave);
      if (execHigh && index === Scalar.execLo) expressions.long(value, execHigh);
      else expressions.scalar(value);
    }
    for (const [index] of stores.reverse())
      code.memory(execHigh && index === Scalar.execLo ? i64.store : i32.store, WaveField.scalars + index * 4);
  }

  private emitLanes({ rows, simplifier }: Segment, ballots: ReadonlyMap<Node, number>): void {
    const { code, loops } = this;
    const conditions = new Map([...ballots.keys()].map((node, mask) => [mask, node.operator === 'not' ? node.operands[0] : node]));
    loops.emit(planLanes({ rows, conditions }, simplifier), [...ballots.values()]);
    for (const [condition, mask] of ballots) {
      code.get(mask);
      if (condition.operator === 'not') code.i64(-1).op(i64.xor);
      code.get(loops.loop.exec).op(i64.and).set(mask);
    }
  }
}
