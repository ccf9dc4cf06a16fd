import { type FloatOperator, type IntegerOperator, isConstant, type Node, VARYING } from '../isa/ir/node.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { LANE_NUMBERS, WaveField } from './layout.js';
import type { LocalPool } from './local-pool.js';
import { FLOAT_OPCODES, INTEGER_OPCODES, isFloatOperator, isIntegerOperator, lowerScalar, SHIFTS } from './lowering.js';
import { f32x4, f64x2, i32, i32x4, i64, i64x2, SELECT, v128, wordShuffle } from './opcodes.js';
import { pushQuadMask, rowOffset } from './wave-code.js';

/** The locals through which expressions reach their surroundings. */
export interface Bindings {
  readonly waveSize: WaveSize;
  readonly wave: number;
  /** In a loop over lanes, these hold the first of the four lanes, and `wave` plus four times that. */
  readonly lane: number;
  readonly quad: number;
  /** The 64-bit mask that was collected for each condition. */
  readonly ballots?: ReadonlyMap<Node, number>;
  readonly arguments?: readonly number[];
}

/** A scalar, a vector of four words, or the vector of the first or the last two of four doubles. */
type Form = 'scalar' | 0 | 1;

const LOW_WORDS = wordShuffle(0, 2, 4, 6);
const HIGH_WORDS = wordShuffle(1, 3, 5, 7);
const LOW_HALVES = wordShuffle(0, 1, 4, 5);
const INTERLEAVED = [wordShuffle(0, 4, 1, 5), wordShuffle(2, 6, 3, 7)];
const DOUBLED = [wordShuffle(0, 0, 1, 1), wordShuffle(2, 2, 3, 3)];
const HIGH_HALF = wordShuffle(2, 3, 2, 3);

/** Emits code that leaves an expression's value on the stack. What is needed twice is kept in a local. */
export class ExpressionCompiler {
  private readonly uses = new Map<Node, number>();
  private readonly kept = { scalar: new Map<Node, number>(), 0: new Map<Node, number>(), 1: new Map<Node, number>() };
  private readonly keptInOrder: [Form, Node][] = [];
  private choosesNaNs = true;

  constructor(
    private readonly code: Assembler,
    private readonly locals: LocalPool,
    private readonly bindings: Bindings,
    roots: readonly Node[],
  ) {
    for (const root of roots) this.count(root, 1);
  }

  /** The word must be the same in all lanes. */
  scalar(node: Node): void {
    this.push(node, 'scalar');
  }

  vector(node: Node): void {
    this.push(node, 0);
  }

  /** Works out now all that is the same in every lane, ahead of a loop over lanes. */
  hoist(node: Node, seen: Set<Node>): void {
    if (isConstant(node) || seen.has(node)) return;
    seen.add(node);
    if (node.traits & VARYING) for (const operand of node.operands) this.hoist(operand, seen);
    else if (!isLiteral(node)) this.keep(node, node.double ? 0 : 'scalar');
  }

  /**
   * Emits code that may not run, so that nothing later relies on what it worked out. Without `choosesNaNs`, its results
   * are only right where `nanWitness` is not NaN.
   */
  conditionally(emit: () => void, choosesNaNs = true): void {
    const [count, outside] = [this.keptInOrder.length, this.choosesNaNs];
    this.choosesNaNs = choosesNaNs;
    emit();
    this.choosesNaNs = outside;
    for (const [form, node] of this.keptInOrder.splice(count)) this.kept[form].delete(node);
  }

  private count(node: Node, times: number): void {
    const before = this.uses.get(node) ?? 0;
    this.uses.set(node, before + times);
    if (before > 0) return;
    // Both halves of a double read a word operand.
    for (const operand of node.operands) this.count(operand, node.double && !operand.double ? 2 : 1);
  }

  private push(node: Node, wanted: Form): void {
    const form = wanted === 1 && !(node.traits & VARYING) ? 0 : wanted;
    const local = this.kept[form].get(node);
    if (local !== undefined) this.code.get(local);
    else if (!isConstant(node) && (this.uses.get(node) ?? 0) > 1) this.code.get(this.keep(node, form));
    else this.compute(node, form);
  }

  /** The local that holds the value. */
  private keep(node: Node, form: Form): number {
    const known = this.kept[form].get(node);
    if (known !== undefined) return known;
    this.compute(node, form);
    const local = this.locals.take(form === 'scalar' ? ValueType.i32 : ValueType.v128);
    this.code.set(local);
    this.kept[form].set(node, local);
    this.keptInOrder.push([form, node]);
    return local;
  }

  private compute(node: Node, form: Form): void {
    if (form === 'scalar') {
      this.computeScalar(node);
    } else if (node.double) {
      this.computeDouble(node, form);
    } else if (!(node.traits & VARYING) && (hasScalarForm(node) || this.kept.scalar.has(node))) {
      this.scalar(node);
      this.code.op(i32x4.splat);
    } else {
      this.computeWords(node);
    }
  }

  private computeScalar(node: Node): void {
    const { code, bindings } = this;
    const { operator, operands, immediate } = node;
    if (operator === 'constant') {
      code.i32(immediate);
    } else if (operator === 'scalar') {
      code.get(bindings.wave).memory(i32.load, WaveField.scalars + immediate * 4);
    } else if (operator === 'argument') {
      code.get(required(bindings.arguments?.[immediate]));
    } else if (operator === 'ballot') {
      code.get(required(bindings.ballots?.get(operands[0])));
      if (immediate === 1) code.i64(32).op(i64.shr_u);
      code.op(i32.wrap_i64);
    } else if (operator === 'readLane') {
      this.scalar(operands[0]);
      code.i32(bindings.waveSize - 1).op(i32.and).i32(2).op(i32.shl).get(bindings.wave).op(i32.add);
      code.memory(i32.load, rowOffset(immediate, bindings.waveSize));
    } else if (operator === 'select' || operator === 'rarely') {
      for (const index of [1, 2, 0]) this.scalar(operands[index]);
      code.op(SELECT);
    } else if (isIntegerOperator(operator)) {
      const compares = operator.startsWith('min') || operator.startsWith('max');
      if (compares) for (const operand of operands) this.keep(operand, 'scalar');
      lowerScalar(code, operator, (index) => this.scalar(operands[index]));
    } else {
      this.computeWords(node);
      code.opWith(i32x4.extract_lane, 0);
    }
  }

  private computeWords(node: Node): void {
    const { code, bindings } = this;
    const { operator, operands } = node;
    if (isIntegerOperator(operator)) {
      this.computeInteger(operator, operands);
    } else if (operands[0]?.double) {
      this.computeFromDoubles(node);
    } else if (isFloatOperator(operator)) {
      this.computeFloat(operator, node, 0);
    } else if (operator === 'select') {
      for (const index of [1, 2, 0]) this.vector(operands[index]);
      code.op(i32x4.relaxed_laneselect);
    } else if (operator === 'rarely') {
      this.computeRarely(node, 0);
    } else if (operator === 'vector') {
      code.get(bindings.quad).memory(v128.load, rowOffset(node.immediate, bindings.waveSize));
    } else if (operator === 'laneId') {
      code.get(bindings.lane).i32(2).op(i32.shl).memory(v128.load, LANE_NUMBERS);
    } else if (operator === 'gather') {
      this.computeGather(node);
    } else if (operator === 'gatherForQuad') {
      this.computeGatherForQuad(node);
    } else if (operator === 'laneBit') {
      this.long(operands[0], operands[1]);
      pushQuadMask(code, bindings.lane);
    } else {
      this.vector(operands[0]);
      code.op(required(WORD_CONVERSIONS[operator]));
    }
  }

  /** Pushes two words that are the same in all lanes as one 64-bit value. */
  long(low: Node, high: Node): void {
    this.scalar(low);
    this.code.op(i64.extend_i32_u);
    if (isConstant(high) && high.immediate === 0) return;
    this.scalar(high);
    this.code.op(i64.extend_i32_u).i64(32).op(i64.shl).op(i64.or);
  }

  private computeInteger(operator: IntegerOperator, operands: readonly Node[]): void {
    const { code } = this;
    const opcode = INTEGER_OPCODES[operator];
    if (opcode !== undefined && !SHIFTS.has(operator)) {
      for (const operand of operands) this.vector(operand);
      code.op(opcode);
    } else if (opcode !== undefined && !(operands[1].traits & VARYING)) {
      this.vector(operands[0]);
      this.scalar(operands[1]);
      code.op(opcode);
    } else if (operator === 'mulHighSigned' || operator === 'mulHighUnsigned') {
      const [a, b] = operands.map((operand) => this.keep(operand, 0));
      const signed = operator === 'mulHighSigned';
      code.get(a).get(b).op(signed ? i64x2.extmul_low_i32x4_s : i64x2.extmul_low_i32x4_u);
      code.get(a).get(b).op(signed ? i64x2.extmul_high_i32x4_s : i64x2.extmul_high_i32x4_u);
      code.opWith(v128.shuffle, ...HIGH_WORDS);
    } else {
      const vectors = operands.map((operand) => this.keep(operand, 0));
      for (let lane = 0; lane < 4; lane++) {
        lowerScalar(code, operator, (index) => code.get(vectors[index]).opWith(i32x4.extract_lane, lane));
        if (lane === 0) code.op(i32x4.splat);
        else code.opWith(i32x4.replace_lane, lane);
      }
    }
  }

  private computeGather(node: Node): void {
    const { code, bindings } = this;
    if (node.operands[0].operator === 'laneId') {
      code.get(bindings.quad).memory(v128.load, rowOffset(node.immediate, bindings.waveSize));
      return;
    }
    const addresses = this.locals.take(ValueType.v128);
    this.vector(node.operands[0]);
    code.i32(bindings.waveSize - 1).op(i32x4.splat).op(v128.and).i32(2).op(i32x4.shl);
    code.get(bindings.wave).op(i32x4.splat).op(i32x4.add).set(addresses);
    const row = rowOffset(node.immediate, bindings.waveSize);
    for (let lane = 3; lane >= 0; lane--) code.get(addresses).opWith(i32x4.extract_lane, lane);
    code.memory(v128.load32_splat, row);
    for (let lane = 1; lane < 4; lane++) code.memoryLane(v128.load32_lane, row, lane);
    this.locals.giveBack(ValueType.v128, addresses);
  }

  /** Constants that are added to the lane go into the load's offset, so V8 works each address out only once. */
  private computeGatherForQuad({ operands, immediate }: Node): void {
    const { code, bindings } = this;
    let [lane] = operands;
    let offset = rowOffset(immediate, bindings.waveSize);
    while (lane.operator === 'add' && isConstant(lane.operands[1]) && lane.operands[1].immediate > 0) {
      offset += lane.operands[1].immediate * 4;
      [lane] = lane.operands;
    }
    code.get(this.keep(lane, 0)).opWith(i32x4.extract_lane, 0).i32(2).op(i32.shl).get(bindings.wave).op(i32.add);
    code.memory(v128.load32_splat, offset);
  }

  private computeRarely({ operands, double }: Node, half: 0 | 1): void {
    const { code } = this;
    const condition = this.keep(operands[0], 0);
    const result = this.locals.take(ValueType.v128);
    this.push(operands[2], half);
    code.set(result).get(condition).op(v128.any_true);
    code.when(() => {
      this.conditionally(() => this.push(operands[1], half));
      code.get(result).get(condition);
      if (double) code.get(condition).opWith(v128.shuffle, ...DOUBLED[half]);
      code.op(i32x4.relaxed_laneselect).set(result);
    });
    code.get(result);
  }

  private computeFloat(operator: FloatOperator, { operands, double }: Node, half: 0 | 1): void {
    const { code, locals } = this;
    const opcode = (name: FloatOperator): number => FLOAT_OPCODES[name][Number(double)];
    for (const operand of operands) this.push(operand, half);
    if (operator !== 'fma' || !this.choosesNaNs) {
      code.op(opcode(operator));
      return;
    }
    const [a, b, c, product] = [0, 1, 2, 3].map(() => locals.take(ValueType.v128));
    code.set(c).set(b).tee(a).get(b).op(opcode('fmul')).tee(product);
    code.get(a).get(b).get(c).op(opcode('fma'));
    code.get(product).get(product).op(opcode('fne')).op(i32x4.relaxed_laneselect);
    for (const local of [a, b, c, product]) locals.giveBack(ValueType.v128, local);
  }

  /** Four words from four doubles. */
  private computeFromDoubles({ operator, operands }: Node): void {
    const opcode = isFloatOperator(operator) ? FLOAT_OPCODES[operator][1] : FROM_DOUBLE[operator];
    for (const half of [0, 1] as const) {
      for (const operand of operands) this.push(operand, half);
      if (opcode !== undefined) this.code.op(opcode);
    }
    const pattern = operator in FROM_DOUBLE ? LOW_HALVES : operator === 'highWord' ? HIGH_WORDS : LOW_WORDS;
    this.code.opWith(v128.shuffle, ...pattern);
  }

  private computeDouble(node: Node, half: 0 | 1): void {
    const { code } = this;
    const { operator, operands } = node;
    if (isFloatOperator(operator)) {
      this.computeFloat(operator, node, half);
    } else if (operator === 'fromWords') {
      for (const operand of operands) this.vector(operand);
      code.opWith(v128.shuffle, ...INTERLEAVED[half]);
    } else if (operator === 'select') {
      this.push(operands[1], half);
      this.push(operands[2], half);
      this.shuffleAlone(operands[0], DOUBLED[half]);
      code.op(i32x4.relaxed_laneselect);
    } else if (operator === 'rarely') {
      this.computeRarely(node, half);
    } else {
      if (half === 0) this.vector(operands[0]);
      else this.shuffleAlone(operands[0], HIGH_HALF);
      code.op(required(TO_DOUBLE[operator]));
    }
  }

  private shuffleAlone(node: Node, pattern: readonly number[]): void {
    const local = this.keep(node, 0);
    this.code.get(local).get(local).opWith(v128.shuffle, ...pattern);
  }
}

type Conversions = Partial<Record<Node['operator'], number>>;

const WORD_CONVERSIONS: Conversions = {
  fromSigned: f32x4.convert_i32x4_s,
  fromUnsigned: f32x4.convert_i32x4_u,
  toSigned: i32x4.trunc_sat_f32x4_s,
  toUnsigned: i32x4.trunc_sat_f32x4_u,
};

const TO_DOUBLE: Conversions = {
  fromSigned: f64x2.convert_low_i32x4_s,
  fromUnsigned: f64x2.convert_low_i32x4_u,
  widen: f64x2.promote_low_f32x4,
};

const FROM_DOUBLE: Conversions = {
  toSigned: i32x4.trunc_sat_f64x2_s_zero,
  toUnsigned: i32x4.trunc_sat_f64x2_u_zero,
  narrow: f32x4.demote_f64x2_zero,
};

function isLiteral({ operands }: Node): boolean {
  return operands.length > 0 && operands.every(isConstant);
}

const UNIFORM_OPERATORS = ['ballot', 'readLane', 'select', 'rarely'];

/** Float arithmetic has none: it goes through a vector even when all lanes agree. */
function hasScalarForm({ operator, operands }: Node): boolean {
  return operands.length === 0 || isIntegerOperator(operator) || UNIFORM_OPERATORS.includes(operator);
}

function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('An expression was used where it has no meaning');
  return value;
}
