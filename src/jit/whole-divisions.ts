/**
 * Compilers divide floats in eleven instructions, which give the correctly rounded quotient. Where a block has them all,
 * the last becomes the CPU's division, and the others are dropped unless something else reads their results.
 */
import { cached } from '../common/collections.js';
import type { Instruction, Operand } from '../isa/instruction.js';
import { Scalar } from '../isa/registers.js';
import { plainQuotient } from '../isa/semantics/division.js';
import type { Context } from '../isa/semantics/mode.js';
import type { Block, Step } from './region.js';

/** Two values with the same number are the same, in the lanes that are on. */
type Value = number;

const FIXUP = /^v_div_fixup_f(32|64)$/;
const STEP = /^v_(?:dual_)?(div_scale|div_fmas|rcp|mul|fma|fmac)_f(32|64)$/;
const MOVE = /^[sv]_(?:dual_)?mov_b(32|64)$/;

class Values {
  private readonly numbers = new Map<string, Value>();
  /** The keys are such as `vector 3`. */
  private readonly registers = new Map<string, Value>();
  /** The keys are the low words of pairs. */
  private readonly wholes = new Map<Value, Value>();
  private unknowns = 0;

  constructor(private readonly context: Context) {}

  of(operation: string, ...operands: readonly (Value | string)[]): Value {
    return cached(this.numbers, `${operation} ${operands}`, () => this.numbers.size);
  }

  /** The order of the factors makes no difference. */
  product(operation: string, a: Value, b: Value, ...rest: readonly Value[]): Value {
    return this.of(operation, Math.min(a, b), Math.max(a, b), ...rest);
  }

  source({ operands, modifiers: { neg = 0, abs = 0 } }: Instruction, position: number): Value {
    const value = this.read([operands.src0, operands.src1, operands.src2 ?? operands.dst][position]);
    const magnitude = (abs >> position) & 1 ? this.of('abs', value) : value;
    return (neg >> position) & 1 ? this.of('neg', magnitude) : magnitude;
  }

  /** The results of the steps of a division. The last is what `v_div_fixup` is given. */
  stepsOf(numerator: Value, denominator: Value, width: string): Value[] {
    const steps: Value[] = [];
    const step = (value: Value): Value => steps[steps.push(value) - 1];
    const fma = (a: Value, b: Value, c: Value): Value => step(this.product(`fma${width}`, a, b, c));
    const [top, bottom] = [numerator, denominator].map((value) => step(this.of(`div_scale${width}`, value, denominator, numerator)));
    const negated = this.of('neg', bottom);
    const refined = (inverse: Value): Value => fma(fma(negated, inverse, this.of('float', 1)), inverse, inverse);
    const once = refined(step(this.of(`rcp${width}`, bottom)));
    const inverse = width === '64' ? refined(once) : once;
    const first = step(this.product(`mul${width}`, top, inverse));
    const quotient = width === '64' ? first : fma(fma(negated, first, top), inverse, first);
    const flag = step(this.of('flag', top));
    step(this.product(`div_fmas${width}`, fma(negated, quotient, top), inverse, quotient, flag));
    return steps;
  }

  /** Returns the values that it knows the step to write. */
  pass({ instruction, phases }: Step): Value[] {
    const results = [instruction, instruction?.partner].flatMap((each) => (each ? this.resultsOf(each) : []));
    const written = phases.flatMap(({ writes }) => writes);
    for (const { kind, index } of written) this.registers.delete(`${kind === 'scalar' ? kind : 'vector'} ${index}`);
    for (const [operand, value] of results) this.write(operand, value);
    // A wave can stop at an action, and go on from there in code that needs the results of all earlier steps.
    const setsExec = written.some(({ kind, index }) => kind === 'scalar' && (index === Scalar.execLo || index === Scalar.execHi));
    if (setsExec || phases.some(({ action }) => action)) this.registers.clear();
    return results.map(([, value]) => value);
  }

  private resultsOf(instruction: Instruction): [Operand | undefined, Value][] {
    const { name, operands, modifiers, extension } = instruction;
    if (extension || modifiers.clamp || modifiers.omod || modifiers.opSel) return [];
    // A constant's bits depend on the type that reads it.
    if (MOVE.test(name)) return isRegister(operands.src0) && !modifiers.neg && !modifiers.abs ? [[operands.dst, this.read(operands.src0)]] : [];
    const [, stem, width] = STEP.exec(name) ?? [];
    if (!stem) return [];
    const [a, b, c] = [0, 1, 2].map((position) => this.source(instruction, position));
    const operation = stem.replace('fmac', 'fma') + width;
    if (stem === 'div_scale') {
      const scaled = this.of(operation, a, b, c);
      return [[operands.dst, scaled], [operands.sdst, this.of('flag', scaled)]];
    }
    const flag = this.read({ kind: 'scalar', index: Scalar.vccLo, dwords: this.context.waveSize / 32 });
    const rest = stem === 'mul' ? [] : stem === 'div_fmas' ? [c, flag] : [c];
    return [[operands.dst, stem === 'rcp' ? this.of(operation, a) : this.product(operation, a, b, ...rest)]];
  }

  private unknown(): Value {
    return this.of('unknown', this.unknowns++);
  }

  private read(operand: Operand | undefined): Value {
    if (operand?.kind === 'float' || operand?.kind === 'integer') return this.of(operand.kind, operand.value);
    if (operand?.kind === 'literal') return this.of(operand.kind, operand.bits);
    if (!isRegister(operand)) return this.unknown();
    const word = (at: number): Value => cached(this.registers, `${operand.kind} ${operand.index + at}`, () => this.unknown());
    if (operand.dwords === 1) return word(0);
    const whole = this.wholes.get(word(0));
    return whole !== undefined && word(1) === this.of('word', whole, 1) ? whole : this.of('pair', word(0), word(1));
  }

  private write(operand: Operand | undefined, value: Value): void {
    if (!isRegister(operand) || (operand.kind === 'scalar' && operand.index === Scalar.null)) return;
    const words = operand.dwords === 1 ? [value] : [0, 1].map((at) => this.of('word', value, at));
    if (operand.dwords > 1) this.wholes.set(words[0], value);
    for (const [at, word] of words.entries()) this.registers.set(`${operand.kind} ${operand.index + at}`, word);
  }
}

function isRegister(operand: Operand | undefined): operand is Extract<Operand, { index: number }> {
  return operand?.kind === 'scalar' || operand?.kind === 'vector';
}

export function withWholeDivisions(block: Block, context: Context): Block {
  if (!block.some(({ instruction }) => FIXUP.test(instruction?.name ?? ''))) return block;
  const values = new Values(context);
  const spare = new Set<Value>();
  const passed = block.map((step) => {
    const { instruction, pc } = step;
    const width = FIXUP.exec(instruction?.name ?? '')?.[1];
    if (!instruction || !width) return { step, results: values.pass(step) };
    const [estimate, denominator, numerator] = [0, 1, 2].map((position) => values.source(instruction, position));
    const steps = values.stepsOf(numerator, denominator, width);
    const phases = estimate === steps.at(-1) ? plainQuotient(instruction, pc, context) : undefined;
    if (phases) for (const value of steps) spare.add(value);
    return { step: phases ? { ...step, phases } : step, results: values.pass(step) };
  });
  return passed.map(({ step, results }) => (results.some((value) => spare.has(value)) ? { ...step, isSpare: true } : step));
}
