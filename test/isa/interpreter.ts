// Carries phases out one by one and lane by lane, with none of the translator's shortcuts. A value is undefined where
// two NaNs have met, since the CPU may then return either.
import { EVALUATE, leaf, make, SIGNED_FIELDS } from '../../dist/isa/ir/node.js';
import { Scalar } from '../../dist/isa/registers.js';
import { Assembler, ValueType } from '../../dist/jit/assembler.js';
import { ExpressionCompiler } from '../../dist/jit/expression-compiler.js';
import { LocalPool } from '../../dist/jit/local-pool.js';

const words = new Int32Array(1);
const floats = new Float32Array(words.buffer);

function floatOf(bits: number): number {
  words[0] = bits;
  return floats[0];
}

function bitsOf(value: number): number {
  floats[0] = value;
  return words[0];
}

const magnitudeOf = (half: number) =>
  half < 0x400 ? half * 2 ** -24 : (0x400 + (half & 0x3ff)) * 2 ** ((half >> 10) - 25);

export function fromHalf(bits: number): number {
  const [sign, half] = [(bits & 0x8000) << 16, bits & 0x7fff];
  return sign | (half >= 0x7c00 ? 0x7f80_0000 | (half << 13) : bitsOf(magnitudeOf(half)));
}

export function toHalf(bits: number): number {
  const [sign, value] = [(bits >>> 16) & 0x8000, Math.abs(floatOf(bits))];
  if (Number.isNaN(value)) return sign | 0x7e00 | ((bits >> 13) & 0x3ff);
  let below = 0;
  for (let step = 0x4000; step > 0; step >>= 1)
    if (below + step < 0x7c00 && magnitudeOf(below + step) <= value) below += step;
  const middle = (magnitudeOf(below) + magnitudeOf(below + 1)) / 2;
  return sign | (below + (value === middle ? below & 1 : Number(value > middle)));
}

function permuteBytes(high: number, low: number, selectors: number): number {
  const byteAt = (at: number) => ((at < 4 ? low : high) >>> ((at & 3) * 8)) & 255;
  return [0, 8, 16, 24].reduce((word, first) => {
    const selector = (selectors >>> first) & 255;
    const isFull = selector > 12 || (selector < 12 && byteAt(2 * selector - 15) > 127);
    return word | ((selector < 8 ? byteAt(selector) : isFull ? 255 : 0) << first);
  }, 0);
}

function dot(words: readonly number[], form: number): number {
  const width = form & 255;
  let sum = 0;
  for (let above = 0; above < 32; above += width) {
    const [a, b] = words.map((word, at) =>
      form & SIGNED_FIELDS[at] ? (word << above) >> -width : (word << above) >>> -width,
    );
    sum += a * b;
  }
  return sum;
}

const COMPOUNDS = {
  fromHalf: ([bits], quiet) => fromHalf(quiet && (bits & 0x7fff) > 0x7c00 ? bits | 0x200 : bits),
  toHalf: ([bits]) => toHalf(bits),
  permuteBytes: ([high, low, selectors]) => permuteBytes(high, low, selectors),
  dot,
};

const primitives = new Map();

/** Float operators are the CPU's own, on one lane. A double is a pair of words. */
function onCpu({ operator, operands, double }, values) {
  const key = `${operator} ${double} ${operands[0].double}`;
  if (!primitives.has(key)) {
    let count = 0;
    const word = () => leaf('argument', count++);
    const inputs = operands.map((operand) => (operand.double ? make('fromWords', [word(), word()], 0, true) : word()));
    const result = make(operator, inputs, 0, double);
    const compile = (node) => {
      const code = new Assembler({ parameters: Array(count).fill(ValueType.i32), results: [ValueType.i32] });
      const bindings = { waveSize: 64, arguments: [...Array(count).keys()] };
      new ExpressionCompiler(code, new LocalPool(code), bindings, [node]).scalar(node);
      return code.link().call;
    };
    primitives.set(key, (double ? ['lowWord', 'highWord'].map((part) => make(part, [result])) : [result]).map(compile));
  }
  const inputs = [].concat(...values);
  const words = primitives.get(key).map((call) => call(...inputs));
  return double ? words : words[0];
}

function isNaNBits(value): boolean {
  if (!Array.isArray(value)) return Number.isNaN(floatOf(value));
  return (value[1] & 0x7fff_ffff) + (value[0] === 0 ? 0 : 0.5) > 0x7ff0_0000;
}

export class Interpreter {
  constructor(
    readonly waveSize: number,
    readonly scalars: (number | undefined)[],
    /** Row after row. */
    readonly vectors: (number | undefined)[],
  ) {}

  /** Returns false once it cannot tell which lanes are written. */
  run({ writes }): boolean {
    const { waveSize, scalars, vectors } = this;
    const exec = scalars.slice(Scalar.execLo, Scalar.execLo + waveSize / 32);
    if (exec.includes(undefined)) return false;
    const active = [...Array(waveSize).keys()].filter((lane) => (exec[lane >> 5] >>> lane) & 1);
    const known = Array.from({ length: waveSize }, () => new Map());
    const wordOf = (node, lane: number) => {
      if (node.operands.length === 0) return this.evaluate(node, lane, wordOf, active);
      const inLane = known[node.traits & 1 ? lane : 0];
      if (!inLane.has(node)) inLane.set(node, this.evaluate(node, lane, wordOf, active));
      return inLane.get(node);
    };
    const stores = writes.flatMap(({ kind, index, value: { node }, lane }) => {
      if (kind === 'scalar') return [[scalars, index, wordOf(node, 0)]];
      const lanes = kind === 'lane' ? [wordOf(lane.node, 0) >>> 0] : active;
      const isKnown = kind !== 'lane' || wordOf(lane.node, 0) !== undefined;
      return lanes.map((each) => [
        isKnown && vectors,
        index * waveSize + (each % waveSize),
        wordOf(node, each % waveSize),
      ]);
    });
    if (stores.some(([file]) => !file)) return false;
    for (const [file, at, value] of stores) file[at] = value;
    return true;
  }

  private inRow(row: number, lane: number) {
    return this.vectors[row * this.waveSize + (lane & (this.waveSize - 1))];
  }

  private evaluate(node, lane: number, wordOf, active: readonly number[]) {
    const { operator, operands, immediate } = node;
    if (operator === 'constant') return immediate;
    if (operator === 'laneId') return lane;
    if (operator === 'scalar') return this.scalars[immediate];
    if (operator === 'vector') return this.inRow(immediate, lane);
    if (operator === 'ballot') {
      const bits = active.filter((each) => each >> 5 === immediate).map((each) => [each, wordOf(operands[0], each)]);
      return bits.some(([, bit]) => bit === undefined)
        ? undefined
        : bits.reduce((all, [each, bit]) => all | (bit & (1 << each)), 0);
    }
    if (operator === 'select' || operator === 'rarely') {
      const condition = wordOf(operands[0], lane);
      return condition === undefined ? undefined : wordOf(operands[condition ? 1 : 2], lane);
    }
    const values = operands.map((operand) => wordOf(operand, lane));
    if (values.includes(undefined)) return undefined;
    const [a, b] = values;
    if (operator in EVALUATE) return EVALUATE[operator](a, b) | 0;
    if (operator === 'gather' || operator === 'readLane') return this.inRow(immediate, a);
    if (operator === 'laneBit') return -((values[lane >> 5] >>> lane) & 1) | 0;
    if (operator in COMPOUNDS) return COMPOUNDS[operator](values, immediate);
    const mayCommute = operator === 'fadd' || operator === 'fmul' || operator === 'fma';
    return mayCommute && isNaNBits(a) && isNaNBits(b) && `${a}` !== `${b}` ? undefined : onCpu(node, values);
  }
}
