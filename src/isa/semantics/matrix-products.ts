/**
 * D = A * B + C across a whole wave: MFMA and WMMA, and their sparse forms. They ignore exec. Each is a subroutine, as
 * its code is long and kernels repeat it many times.
 */
import { EXCEPTIONS } from '../exceptions.js';
import type { Operand } from '../instruction.js';
import type { RowRange, Write } from '../ir/effects.js';
import { single } from '../ir/float.js';
import type { Int } from '../ir/integer.js';
import { EXCEPTION_ROW, FIRST_TEMPORARY_ROW, gather, gatherForQuad, laneId, vector } from '../ir/state.js';
import { MIXED_TYPES } from '../operands.js';
import { ExceptionLog } from './exceptions.js';
import { bitsOf, floatWord } from './factors.js';
import { joinHalves } from './half.js';
import { ADDEND, type MatrixTypes, matrixArithmetic, SCALE_BLOCK, type Words } from './matrix-arithmetic.js';
import { type MatrixLayout, type MatrixShape, mfmaLayout, repeatedWmmaLayout, wmmaLayout } from './matrix-layout.js';
import { DESTINATION, type Meaning, type Operation } from './operation.js';
import { dwordsOf, registerOf, Unsupported, wordOf } from './sources.js';

const NAME =
  /^v_(mfma|smfmac|wmma|swmmac)_(?:scale_)?(\w+?)_(\d+)x\d+x(\d+)_?(?:\d+b_)?(f8f6f4|[a-z]+\d+)(?:_([a-z]+8)|_1k)?$/;

interface Product {
  readonly types: MatrixTypes;
  readonly size: number;
  readonly depth: number;
  /** A holds two of every four columns, and the third source says which. C is the destination. */
  readonly sparse: boolean;
  /** The fields that broadcast have another use. */
  readonly hasNoBroadcast: boolean;
}

function count<T>(length: number, valueAt: (position: number) => T): T[] {
  return Array.from({ length }, (_, position) => valueAt(position));
}

function layoutOf(op: Operation, { types, size, depth, sparse, hasNoBroadcast }: Product): MatrixLayout {
  const { matrixLayout } = op.context.target;
  const resultBits = bitsOf(types[ADDEND]);
  const blocks = matrixLayout === 'mfma' ? (dwordsOf(op.operands.dst) * 32 * 64) / (resultBits * size * size) : 1;
  const depthOfA = sparse ? depth / 2 : depth;
  const [inputBits, inputBitsOfB] = types.map(bitsOf);
  const shape: MatrixShape = { size, blocks, depthOfA, depthOfB: depth, inputBits, inputBitsOfB, resultBits };
  if (matrixLayout === 'mfma') return mfmaLayout(shape, hasNoBroadcast ? {} : op.modifiers);
  return matrixLayout === 'repeatedWmma'
    ? repeatedWmmaLayout(shape, op.modifiers, op.waveSize)
    : wmmaLayout(shape, op.waveSize);
}

/** The register of a sparse product's indices has room for several sets of them. */
function indexSet({ context, modifiers: { cbsz, abid = 0, opSel = 0 } }: Operation): number {
  if (context.target.matrixLayout !== 'mfma') return opSel & 3;
  return cbsz ? 0 : abid;
}

/** A constant stands for every element of C. */
function constantAddend(op: Operation, type: string): Words {
  const { low, high } = op.long(ADDEND, 'double');
  const word = floatWord(op, type, ADDEND);
  const repeated = type === 'f64' ? [low, high] : [bitsOf(type) === 16 ? joinHalves(word, word) : word];
  return count(dwordsOf(op.operands.dst), (position) => repeated[position % repeated.length]);
}

function rangeOf(operand: Operand): RowRange {
  return { row: registerOf(operand), count: dwordsOf(operand) };
}

/** The scale of a factor, in each lane. `row` has the copy of its operand, if that is a vector register. */
function scaleOf(op: Operation, factor: number, operand: Operand, row: number): Int {
  if (operand.kind === 'float') return single(operand.value).exponent;
  const byte = 2 * Number(op.has('opSelHi', factor)) + Number(op.has('opSel', factor));
  return (operand.kind === 'vector' ? vector(row) : wordOf(operand, op.waveSize)).field(8 * byte, 8);
}

function scalesOf({ operands: { scaleA, scaleB } }: Operation): Operand[] {
  return scaleA && scaleB ? [scaleA, scaleB] : [];
}

/** C, A, B, and any indices or scales. A constant C has no registers, so the destination's keep its place. */
function inputsOf(op: Operation, { sparse }: Product): RowRange[] {
  const addend = sparse || op.source(ADDEND).kind !== 'vector' ? DESTINATION : ADDEND;
  const scales = scalesOf(op).map((scale) => ({ row: scale.kind === 'vector' ? scale.index : 0, count: 1 }));
  return [...[addend, 0, 1, ...(sparse ? [2] : [])].map((source) => rangeOf(op.source(source))), ...scales];
}

/** First gives each element of A and B a row of its own, and then works out the sums, or with a `log` their exceptions. */
function describe(op: Operation, product: Product, log?: ExceptionLog): Write[][] {
  const { types, size, depth, sparse } = product;
  const layout = layoutOf(op, product);
  const arithmetic = matrixArithmetic(op, types, log);
  let nextRow = FIRST_TEMPORARY_ROW;
  const [inC, inA, inB, ...inRest] = inputsOf(op, product).map((range) => count(range.count, () => nextRow++));
  const extraRows = inRest.flat();

  const unpacking: Write[] = [];
  const unpack = (source: number, rows: readonly number[], elements: number): number[][] =>
    count(elements, (element) =>
      arithmetic.read(source, rows.map(vector), element).map((value) => {
        unpacking.push({ kind: 'vector', index: nextRow, value });
        return nextRow++;
      }),
    );
  const rowPlaces = count(sparse ? depth / 2 : depth, layout.inRow);
  const perLane = rowPlaces[rowPlaces.length - 1].element + 1;
  const a = unpack(0, inA, perLane);
  const b = unpack(1, inB, layout.inColumn(0, depth - 1).element + 1);

  for (const [factor, scale] of scalesOf(op).entries())
    unpacking.push({ kind: 'vector', index: extraRows[factor], value: scaleOf(op, factor, scale, extraRows[factor]) });
  // The scales of a block lie in the lanes that would hold its factors if they had 4 bits.
  const scalesFor = (result: number): Int[][] =>
    count(depth / SCALE_BLOCK, (block) => [
      gatherForQuad(extraRows[0], layout.rowOf(result).add(block * size)),
      gather(
        extraRows[1],
        laneId()
          .and(size - 1)
          .add(block * size),
      ),
    ]);

  const columns = count(layout.results / layout.resultsPerColumn, (column) =>
    count(depth, (k) => {
      const { lane, element } = layout.inColumn(column, k);
      return b[element].map((row) => gather(row, lane));
    }),
  );
  const pairsFor = (result: number): [Words, Words][] => {
    const firstLane = layout.rowOf(result);
    const column = columns[Math.floor(result / layout.resultsPerColumn)];
    return rowPlaces.map(({ lane, element }, k) => {
      const fromRow = (row: number): Int => gatherForQuad(row, firstLane.add(lane));
      if (!sparse) return [a[element].map(fromRow), column[k]];
      const index = fromRow(extraRows[0]).shr(2 * (indexSet(op) * perLane + element));
      return [a[element].map(fromRow), [oneOfFour(index, column.slice((k >> 1) * 4).flat())]];
    });
  };

  const c = sparse || op.source(ADDEND).kind === 'vector' ? inC.map(vector) : constantAddend(op, types[ADDEND]);
  const d = [...c];
  const bits = bitsOf(types[ADDEND]);
  for (let result = 0; result < layout.results; result++) {
    const element = layout.inResult(result);
    const scales = op.operands.scaleA && scalesFor(result);
    const sum = arithmetic.sum(pairsFor(result), arithmetic.read(ADDEND, c, element), scales);
    const at = (element * bits) >> 5;
    d.splice(at, sum.length, ...(bits === 16 ? [d[at].withField((element % 2) * 16, 16, sum[0])] : sum));
  }
  return [
    unpacking,
    (log ? [log.bits] : d).map((value, position) => ({ kind: 'vector', index: inC[position], value })),
  ];
}

function oneOfFour(index: Int, [first, second, third, fourth]: Words): Int {
  const odd = index.bit(0);
  return index.bit(1).select(odd.select(fourth, third), odd.select(second, first));
}

function multiply(op: Operation, product: Product): void {
  const addend = op.source(ADDEND);
  // `describe` runs later, when it is too late to refuse.
  if ([addend, ...scalesOf(op)].some(({ kind }) => kind === 'special')) throw new Unsupported();
  const constants = [addend, ...scalesOf(op)].map((operand) => operand.kind === 'vector' || operand);
  const name = JSON.stringify([op.instruction.name, op.modifiers, op.context.mode, constants]);
  const inputs = inputsOf(op, product);
  if (op.exceptions && op.context.target.hasMatrixExceptions && product.types[0] === 'f64') {
    op.endPhase({
      kind: 'subroutine',
      name: `${name} exceptions`,
      inputs,
      output: { row: EXCEPTION_ROW, count: 1 },
      describe: () => describe(op, product, new ExceptionLog()),
    });
    for (const [bit, exception] of EXCEPTIONS.entries()) op.exceptions.raise(exception, vector(EXCEPTION_ROW).bit(bit));
  }
  op.endPhase({
    kind: 'subroutine',
    name,
    inputs,
    output: rangeOf(op.source(DESTINATION)),
    describe: () => describe(op, product),
  });
}

export function matrixProduct(name: string): Meaning | undefined {
  const [, kind, result, size, depth, a, b = a] = NAME.exec(name) ?? [];
  if (!kind) return undefined;
  const sparse = kind.startsWith('s');
  const isMixed = a === 'f8f6f4';
  const shape = { size: Number(size), depth: Number(depth), sparse, hasNoBroadcast: sparse || isMixed || a === 'f64' };
  return (op) => {
    const [ofA, ofB] = isMixed ? [op.modifiers.cbsz, op.modifiers.blgp].map((code = 0) => MIXED_TYPES[code]) : [a, b];
    if (!ofA || !ofB) throw new Unsupported('with a type that does not exist');
    multiply(op, { ...shape, types: [ofA, ofB, result] });
  };
}
