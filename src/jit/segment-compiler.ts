import { Bool } from '../isa/ir/integer.js';
import { AFTER_BALLOT, type Node, VARYING } from '../isa/ir/node.js';
import { Scalar } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import type { ConstantPool } from './constant-pool.js';
import { type Bindings, ExpressionCompiler } from './expression-compiler.js';
import { correctionsOf, hasFma, nanWitness } from './fma-nans.js';
import { WaveField } from './layout.js';
import { LocalPool } from './local-pool.js';
import { f32x4, i32, i32x4, i64, v128 } from './opcodes.js';
import type { Segment } from './segment.js';
import { Speculation } from './speculation.js';
import { LaneLoop, pushAllOn, pushQuadMask, rowOffset } from './wave-code.js';

/** What a loop works out. */
interface Stores {
  readonly rows: ReadonlyMap<number, Node>;
  /** The keys are the locals that collect their bits. */
  readonly conditions: ReadonlyMap<number, Node>;
}

/** How a loop that takes shortcuts learns that they have failed. */
interface Watch {
  /** The loop is left, before it stores the quad's rows, if the condition holds in an active lane. */
  readonly exit?: { readonly condition: Node; readonly label: Label };
  /** The float is added to a local. */
  readonly sum?: { readonly float: Node; readonly local: number };
}

/** A loop over the quads that are on ends at no foreseeable time, which costs as much as this many values. */
const MISPREDICTION = 80;

function findBallots(node: Node, conditions: Set<Node>, seen: Set<Node>): void {
  if (!(node.traits & AFTER_BALLOT) || seen.has(node)) return;
  seen.add(node);
  if (node.operator === 'ballot') conditions.add(node.operands[0]);
  else for (const operand of node.operands) findBallots(operand, conditions, seen);
}

function mapStores({ rows, conditions }: Stores, change: (node: Node) => Node): Stores {
  const changed = (nodes: Stores['rows']): Stores['rows'] => new Map([...nodes].map(([row, node]) => [row, change(node)]));
  return { rows: changed(rows), conditions: changed(conditions) };
}

function valuesOf({ rows, conditions }: Stores): Node[] {
  return [...rows.values(), ...conditions.values()];
}

function anyOf(conditions: readonly Node[]): Node | undefined {
  return conditions.length === 0 ? undefined : conditions.map((node) => new Bool(node)).reduce((a, b) => a.or(b)).node;
}

/** Emits segments: one loop over the lanes, four at a time, and then the scalar results. */
export class SegmentCompiler {
  private readonly locals: LocalPool;
  private readonly loop: LaneLoop;
  private readonly bindings: Bindings;
  /** In a loop, it has all bits set in the lanes that are on. */
  private readonly active: number;

  constructor(
    private readonly code: Assembler,
    private readonly waveSize: WaveSize,
    private readonly wave: number,
    pool?: ConstantPool,
  ) {
    this.locals = new LocalPool(code);
    this.loop = new LaneLoop(code, waveSize, code.local(ValueType.i64));
    this.bindings = { waveSize, wave, lane: this.loop.lane, quad: code.local(ValueType.i32), pool };
    this.active = code.local(ValueType.v128);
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
    const expressions = new ExpressionCompiler(code, locals, { ...this.bindings, ballots }, [...uniform, ...(segment.exec ?? [])]);
    if (segment.exec && segment.rows.size + ballots.size > 0) {
      expressions.long(...segment.exec);
      code.set(this.loop.exec);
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

  private emitLanes(segment: Segment, ballots: ReadonlyMap<Node, number>): void {
    const { code } = this;
    const conditions = new Map([...ballots].map(([node, mask]) => [mask, node.operator === 'not' ? node.operands[0] : node]));
    this.clearMasks(conditions);
    this.emitLoops({ rows: segment.rows, conditions }, new Speculation(segment.simplifier));
    for (const [condition, mask] of ballots) {
      code.get(mask);
      if (condition.operator === 'not') code.i64(-1).op(i64.xor);
      code.get(this.loop.exec).op(i64.and).set(mask);
    }
  }

  private clearMasks(conditions: Stores['conditions']): void {
    for (const mask of conditions.keys()) this.code.i64(0).set(mask);
  }

  private emitLoops(exact: Stores, speculation: Speculation): void {
    const { code, loop } = this;
    const quick = mapStores(exact, (node) => speculation.formOf(node));
    const doubts: Node[] = [...speculation.doubts];
    const witness = nanWitness([...valuesOf(quick), ...doubts]);
    const corrections = witness && doubts.length === 0 ? correctionsOf(exact.rows, [...exact.conditions.values()]) : undefined;
    if (witness && corrections) {
      const local = this.locals.take(ValueType.v128);
      code.i32(0).op(i32x4.splat).set(local);
      this.emitQuickLoops(quick, { sum: { float: witness.node, local } });
      const conditions = new Map([...exact.conditions].filter(([, node]) => hasFma(node)));
      code.get(local).get(local).op(f32x4.ne).op(v128.any_true);
      code.when(() => {
        this.clearMasks(conditions);
        this.emitExactLoop({ rows: corrections, conditions }, (body) => loop.activeQuads(body));
      });
      return;
    }
    if (witness) doubts.push(witness.node.operator === 'fne' ? witness.node : witness.isNaN().node);
    if (doubts.length === 0) {
      this.emitQuickLoops(quick, {});
      return;
    }
    const [condition, uniform] = [VARYING, 0].map((varies) => anyOf(doubts.filter(({ traits }) => (traits & VARYING) === varies)));
    code.block((done) => {
      code.block((label) => {
        if (uniform) {
          // Such a doubt is mostly that a lane is off, so a quick loop for some lanes would seldom run.
          pushAllOn(code.i32(0).set(loop.lane), loop.exec, this.waveSize);
          code.op(i32.eqz).jumpIf(label);
          new ExpressionCompiler(code, this.locals, this.bindings, [uniform]).condition(uniform);
          code.jumpIf(label);
        }
        this.emitQuickLoops(quick, { exit: condition && { condition, label } }, uniform !== undefined);
        code.jump(done);
      });
      this.emitExactLoop(exact, (body) => loop.remainingQuads(body));
    });
  }

  private emitQuickLoops(stores: Stores, watch: Watch, allOn = false): void {
    const { loop } = this;
    const roots = [...valuesOf(stores), ...(watch.exit ? [watch.exit.condition] : []), ...(watch.sum ? [watch.sum.float] : [])];
    const expressions = new ExpressionCompiler(this.code, this.locals, this.bindings, roots);
    const body = (masked: boolean) => () => expressions.conditionally(() => this.emitQuad(expressions, stores, masked, watch), false);
    const skipsQuads = (expressions.size * this.waveSize) / 4 > MISPREDICTION;
    expressions.conditionally(() => {
      expressions.hoist(roots);
      if (allOn) loop.everyQuad(body(false));
      else loop.either(() => loop.everyQuad(body(false)), () => loop[skipsQuads ? 'activeQuads' : 'everyQuad'](body(true)));
    });
  }

  /** It has every case, and chooses among NaNs as a GPU does. */
  private emitExactLoop(stores: Stores, forQuads: (body: () => void) => void): void {
    const roots = valuesOf(stores);
    const expressions = new ExpressionCompiler(this.code, this.locals, this.bindings, roots);
    expressions.conditionally(() => forQuads(() => this.emitQuad(expressions, stores, true, {})));
  }

  /** Each row is stored as soon as it is known, which frees the CPU's registers. */
  private emitQuad(expressions: ExpressionCompiler, { rows, conditions }: Stores, masked: boolean, { exit, sum }: Watch): void {
    const { code, loop, active } = this;
    const { quad } = this.bindings;
    loop.pushInRow(this.wave);
    code.set(quad);
    if (masked) {
      pushQuadMask(code.get(loop.exec), loop.lane);
      code.set(active);
    }
    if (exit) {
      expressions.vector(exit.condition);
      if (masked) code.get(active).op(v128.and);
      code.op(i32x4.bitmask).jumpIf(exit.label);
    }
    for (const [mask, node] of conditions) {
      expressions.vector(node);
      code.op(i32x4.bitmask).op(i64.extend_i32_u).get(loop.lane).op(i64.extend_i32_u).op(i64.shl).get(mask).op(i64.or).set(mask);
    }
    for (const [row, node] of rows) {
      const offset = rowOffset(row, this.waveSize);
      code.get(quad);
      expressions.vector(node);
      const old = expressions.preserve(row);
      if (masked) {
        if (old === undefined) code.get(quad).memory(v128.load, offset);
        else code.get(old);
        code.get(active).op(i32x4.relaxed_laneselect);
      }
      code.memory(v128.store, offset);
    }
    if (!sum) return;
    expressions.vector(sum.float);
    code.get(sum.local).op(f32x4.add).set(sum.local);
  }
}
