import { type FloatOperator, type IntegerOperator, isConstant, type Node, VARYING } from '../isa/ir/node.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import type { ConstantPool } from './constant-pool.js';
import { expansionOf } from './expansions.js';
import { gatherKnown, gatherWords } from './gathers.js';
import { LANE_NUMBERS, WaveField } from './layout.js';
import type { LocalPool } from './local-pool.js';
import {
  COMPARISON_OPCODES, DOUBLED, EXTREMES, FLOAT_OPCODES, FROM_DOUBLE, HIGH_HALF, HIGH_WORDS, hasScalarForm, INTEGER_OPCODES,
  INTERLEAVED, isFloatOperator, isIntegerOperator, isTruth, LOW_HALVES, LOW_WORDS, lowerScalar, SHIFTS, TO_DOUBLE, takesScalar,
  WORD_CONVERSIONS, WORD_STARTS,
} from './lowering.js';
import { f32x4, f64x2, i32, i32x4, i64, i64x2, SELECT, v128 } from './opcodes.js';
import { choosesAmongNaNs, isTerm } from './term.js';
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
  readonly pool?: ConstantPool;
}

/** A vector of four words, the vector of the first or the last two of four doubles, or a scalar. */
type Form = 0 | 1 | typeof SCALAR;
const SCALAR = 2;

/** What the compiler knows of a node. */
interface Value {
  uses: number;
  /** For each form, the local that holds it. */
  readonly locals: (number | undefined)[];
  readonly expansion: Node | undefined;
  /** The address of a table that has it for each lane. */
  readonly table: number | undefined;
}

const SIGN = 1 << 31;

/** Emits code that leaves an expression's value on the stack. What is needed twice is kept in a local. */
export class ExpressionCompiler {
  private readonly values = new Map<Node, Value>();
  private readonly keptInOrder: [Form, Value][] = [];
  /** The values that are the same in all lanes, and that are roots or the operands of others. */
  private readonly invariants: [Node, Form][] = [];
  private readonly rowLeaves = new Map<number, Node>();
  private choosesNaNs = true;

  constructor(
    private readonly code: Assembler,
    private readonly locals: LocalPool,
    private readonly bindings: Bindings,
    roots: readonly Node[],
  ) {
    for (const root of roots) {
      this.count(root, 1);
      if (!(root.traits & VARYING)) this.invariants.push([root, 0]);
    }
  }

  /** How many values it has to do with. */
  get size(): number {
    return this.values.size;
  }

  /** The word must be the same in all lanes. */
  scalar(node: Node): void {
    this.push(node, SCALAR);
  }

  vector(node: Node): void {
    this.push(node, 0);
  }

  /** Pushes a word that is not 0 if the condition holds. */
  condition(node: Node): void {
    const opcode = COMPARISON_OPCODES[node.operator];
    if (node.operator === 'not') {
      this.condition(node.operands[0]);
      this.code.op(i32.eqz);
    } else if (opcode !== undefined) {
      for (const operand of node.operands) this.scalar(operand);
      this.code.op(opcode);
    } else this.scalar(node);
  }

  /** Works out now all that is the same in every lane, ahead of a loop over lanes. */
  hoist(): void {
    for (const [node, form] of this.invariants) this.keep(node, form);
  }

  /** Call this before a row is stored. If its old value is in use, this returns the local that now holds it. */
  preserve(row: number): number | undefined {
    const leaf = this.rowLeaves.get(row);
    return leaf && this.keep(leaf, 0);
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
    while (this.keptInOrder.length > count) {
      const [form, { locals }] = required(this.keptInOrder.pop());
      this.locals.giveBack(typeOf(form), required(locals[form]));
      locals[form] = undefined;
    }
  }

  private count(node: Node, times: number): Value {
    const known = this.values.get(node);
    if (known) {
      known.uses += times;
      return known;
    }
    const { operator, double, traits } = node;
    const table = operator === 'laneId' ? LANE_NUMBERS : isTerm(node) && node.lanes ? this.bindings.pool?.addressOf(node.lanes) : undefined;
    const expansion = table === undefined ? expansionOf(node) : undefined;
    const value = { uses: times, locals: [undefined, undefined, undefined], expansion, table };
    this.values.set(node, value);
    if (operator === 'vector') this.rowLeaves.set(node.immediate, node);
    if (table !== undefined || operator === 'ballot') return value;
    const operands = expansion ? [expansion] : node.operands;
    // Both halves of a double read a word operand, and a comparison may be made again for a selection.
    const isComparison = COMPARISON_OPCODES[operator] !== undefined || (!double && operands[0]?.double);
    for (let position = 0; position < operands.length; position++) {
      const operand = operands[position];
      this.count(operand, isComparison || (double && !operand.double) ? 2 : 1);
      if (!(traits & VARYING) || operand.traits & VARYING) continue;
      if (!takesScalar(node, position)) this.invariants.push([operand, 0]);
      else if (!isConstant(operand)) this.invariants.push([operand, SCALAR]);
    }
    return value;
  }

  private about(node: Node): Value {
    return this.values.get(node) ?? this.count(node, 0);
  }

  private push(node: Node, wanted: Form): void {
    const form = wanted === 1 && !(node.traits & VARYING) ? 0 : wanted;
    const value = this.about(node);
    const local = value.locals[form];
    if (local !== undefined) {
      this.code.get(local);
      return;
    }
    this.compute(node, value, form);
    const isKept = node.operator === 'vector' || (value.uses > 1 && (form !== SCALAR || !isConstant(node)));
    if (isKept) this.code.tee(this.localFor(value, form));
  }

  /** The local that holds the value. */
  private keep(node: Node, form: Form): number {
    const value = this.about(node);
    const known = value.locals[form];
    if (known !== undefined) return known;
    this.compute(node, value, form);
    const local = this.localFor(value, form);
    this.code.set(local);
    return local;
  }

  private localFor(value: Value, form: Form): number {
    const local = this.locals.take(typeOf(form));
    value.locals[form] = local;
    this.keptInOrder.push([form, value]);
    return local;
  }

  private compute(node: Node, { expansion, table, locals }: Value, form: Form): void {
    const { code } = this;
    const isUniform = !(node.traits & VARYING);
    if (form === SCALAR && (expansion || (locals[0] !== undefined && !hasScalarForm(node)))) {
      this.vector(expansion ?? node);
      code.opWith(i32x4.extract_lane, 0);
    } else if (form === SCALAR) {
      this.computeScalar(node);
    } else if (expansion) {
      this.push(expansion, form);
    } else if (table !== undefined) {
      code.get(this.bindings.lane).i32(2).op(i32.shl).memory(v128.load, table);
    } else if (isUniform && this.loadConstant(node)) {
      return;
    } else if (node.double) {
      this.computeDouble(node, form);
    } else if (isUniform && (hasScalarForm(node) || locals[SCALAR] !== undefined)) {
      this.scalar(node);
      code.op(i32x4.splat);
    } else {
      this.computeWords(node);
    }
  }

  /** Returns false unless the node is a constant that the pool has room for. */
  private loadConstant(node: Node): boolean {
    const words = node.operator === 'fromWords' ? node.operands : [node];
    if (!words.every(isConstant) || (!node.double && node.immediate === 0)) return false;
    const address = this.bindings.pool?.addressOf(words.map(({ immediate }) => immediate));
    // V8 would keep the sum of the memory's base and such a load's offset in a register.
    if (address !== undefined) this.code.i32(address).memory(node.double ? v128.load64_splat : v128.load32_splat);
    return address !== undefined;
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
    } else if (isTruth(node)) {
      this.condition(operands[0]);
      if (operands[1].immediate === 0) code.op(i32.eqz);
    } else if (operator === 'select' || operator === 'rarely') {
      for (const index of [1, 2]) this.scalar(operands[index]);
      this.condition(operands[0]);
      code.op(SELECT);
    } else if (isIntegerOperator(operator)) {
      if (EXTREMES.has(operator)) for (const operand of operands) this.keep(operand, SCALAR);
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
      this.computeSelect(node, 0);
    } else if (operator === 'simd') {
      this.computeSimd(node, 0);
    } else if (operator === 'rarely') {
      this.computeRarely(node, 0);
    } else if (operator === 'vector') {
      code.get(bindings.quad).memory(v128.load, rowOffset(node.immediate, bindings.waveSize));
    } else if (operator === 'wordStarts') {
      code.opWith(v128.const, ...WORD_STARTS);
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
    const inverted = operator === 'and' ? operands.findIndex((operand) => operand.operator === 'not' && this.isInline(operand)) : -1;
    if (inverted >= 0) {
      this.vector(operands[1 - inverted]);
      this.vector(operands[inverted].operands[0]);
      code.op(v128.andnot);
    } else if (opcode !== undefined && !SHIFTS.has(operator)) {
      for (const operand of operands) this.vector(operand);
      code.op(opcode);
    } else if (opcode !== undefined) {
      this.vector(operands[0]);
      this.scalar(operands[1]);
      code.op(opcode);
    } else {
      const [a, b] = operands.map((operand) => this.keep(operand, 0));
      const signed = operator === 'mulHighSigned';
      code.get(a).get(b).op(signed ? i64x2.extmul_low_i32x4_s : i64x2.extmul_low_i32x4_u);
      code.get(a).get(b).op(signed ? i64x2.extmul_high_i32x4_s : i64x2.extmul_high_i32x4_u);
      code.opWith(v128.shuffle, ...HIGH_WORDS);
    }
  }

  /** Returns whether a node is worked out from its operands in the loop, for one user alone. That can then read those. */
  private isInline(node: Node): boolean {
    const { uses, table } = this.about(node);
    return (node.traits & VARYING) !== 0 && uses === 1 && table === undefined;
  }

  private computeSimd(node: Node, half: 0 | 1): void {
    for (const [position, operand] of node.operands.entries()) this.push(operand, takesScalar(node, position) ? SCALAR : half);
    this.code.op(node.immediate);
  }

  private computeSelect({ operands: [condition, then, otherwise], double }: Node, half: 0 | 1): void {
    const { code } = this;
    const [left, right] = condition.operands;
    const takesLess = left === then && right === otherwise;
    if (condition.operator === 'flt' && (takesLess || (right === then && left === otherwise))) {
      for (const operand of [otherwise, then]) code.get(this.keep(operand, operand.traits & VARYING ? half : 0));
      const shape = double ? f64x2 : f32x4;
      code.op(takesLess ? shape.pmin : shape.pmax);
      return;
    }
    const [thenIsZero, otherwiseIsZero] = [then, otherwise].map((node) => isConstant(node) && node.immediate === 0);
    if (!thenIsZero || otherwiseIsZero) this.push(then, half);
    if (!otherwiseIsZero) this.push(otherwise, half);
    if (double) this.pushWideMask(condition, half);
    else this.vector(condition);
    code.op(otherwiseIsZero ? v128.and : thenIsZero ? v128.andnot : i32x4.relaxed_laneselect);
  }

  /** Pushes a condition for two doubles. If it compares doubles, it need not be narrowed first. */
  private pushWideMask(condition: Node, half: 0 | 1): void {
    const { operator, operands } = condition;
    if (isFloatOperator(operator) && operands[0].double) {
      for (const operand of operands) this.push(operand, half);
      this.code.op(FLOAT_OPCODES[operator][1]);
    } else this.shuffleAlone(condition, DOUBLED[half]);
  }

  private computeGather({ operands: [from], immediate }: Node): void {
    const { code, locals, bindings } = this;
    const { wave, lane, quad, waveSize, pool } = bindings;
    const site = { code, locals, wave, lane, row: rowOffset(immediate, waveSize) };
    if (from.operator === 'laneId') {
      code.get(quad).memory(v128.load, site.row);
      return;
    }
    if (pool && isTerm(from) && from.lanes && gatherKnown(site, from.lanes, pool)) return;
    const distances = locals.take(ValueType.v128);
    const countsBytes = from.operator === 'shr' && from.operands[1].immediate === 2 && isConstant(from.operands[1]) && this.isInline(from);
    this.vector(countsBytes ? from.operands[0] : from);
    if (!countsBytes) code.i32(2).op(i32x4.shl);
    code.i32((waveSize - 1) * 4).op(i32x4.splat).op(v128.and).set(distances);
    gatherWords(site, (position) => code.get(distances).opWith(i32x4.extract_lane, position));
    locals.giveBack(ValueType.v128, distances);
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

  private computeFloat(operator: FloatOperator, node: Node, half: 0 | 1): void {
    const { operands, double } = node;
    const { code, locals } = this;
    const opcode = (name: FloatOperator): number => FLOAT_OPCODES[name][Number(double)];
    const negated = choosesAmongNaNs(node) && !this.choosesNaNs ? operands.slice(0, 2).findIndex((each) => this.isNegation(each)) : -1;
    for (const [position, operand] of operands.entries()) this.push(position === negated ? operand.operands[0] : operand, half);
    if (negated >= 0) {
      code.op(double ? f64x2.relaxed_nmadd : f32x4.relaxed_nmadd);
      return;
    }
    if (!choosesAmongNaNs(node) || !this.choosesNaNs) {
      code.op(opcode(operator));
      return;
    }
    const [a, b, c, product] = [0, 1, 2, 3].map(() => locals.take(ValueType.v128));
    code.set(c).set(b).tee(a).get(b).op(opcode('fmul')).tee(product);
    code.get(a).get(b).get(c).op(opcode('fma'));
    code.get(product).get(product).op(opcode('fne')).op(i32x4.relaxed_laneselect);
    for (const local of [a, b, c, product]) locals.giveBack(ValueType.v128, local);
  }

  private isNegation(node: Node): boolean {
    const { operator, operands } = node;
    const negates = operator === 'fneg' || (operator === 'xor' && isConstant(operands[1]) && operands[1].immediate === SIGN);
    if (!negates || !(node.traits & VARYING) || this.about(node).table !== undefined) return false;
    // Its operand is now read by each of its users.
    this.count(operands[0], 1);
    return true;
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
      this.computeSelect(node, half);
    } else if (operator === 'simd') {
      this.computeSimd(node, half);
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

function typeOf(form: Form): ValueType {
  return form === SCALAR ? ValueType.i32 : ValueType.v128;
}

function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('An expression was used where it has no meaning');
  return value;
}
