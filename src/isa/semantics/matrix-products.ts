/**
 * D = A * B + C across a whole wave: MFMA and WMMA, and their sparse forms. They ignore exec. Each is a subroutine, as
 * its code is long and kernels repeat it many times.
 */
import { EXCEPTIONS } from '../exceptions.js';
import type { Operand } from '../instruction.js';
import type { RowRange } from '../ir/effects.js';
import { EXCEPTION_ROW, vector } from '../ir/state.js';
import { MIXED_TYPES } from '../operands.js';
import { bitsOf } from './factors.js';
import { ADDEND, type MatrixTypes } from './matrix-arithmetic.js';
import { type MatrixLayout, type MatrixShape, mfmaLayout, repeatedWmmaLayout, wmmaLayout } from './matrix-layout.js';
import { MatrixSteps, scalesOf } from './matrix-steps.js';
import { DESTINATION, type Meaning, type Operation } from './operation.js';
import { dwordsOf, registerOf, Unsupported } from './sources.js';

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

function rangeOf(operand: Operand): RowRange {
  return { row: registerOf(operand), count: dwordsOf(operand) };
}

/** A, B, C, and any indices or scales. A constant C has no registers, so the destination's keep its place. */
function inputsOf(op: Operation, { sparse }: Product): RowRange[] {
  const addend = sparse || op.source(ADDEND).kind !== 'vector' ? DESTINATION : ADDEND;
  const scales = scalesOf(op).map((scale) => ({ row: scale.kind === 'vector' ? scale.index : 0, count: 1 }));
  return [...[0, 1, addend, ...(sparse ? [2] : [])].map((source) => rangeOf(op.source(source))), ...scales];
}

function multiply(op: Operation, product: Product): void {
  const addend = op.source(ADDEND);
  // `describe` runs later, when it is too late to refuse.
  if ([addend, ...scalesOf(op)].some(({ kind }) => kind === 'special')) throw new Unsupported();
  const constants = [addend, ...scalesOf(op)].map((operand) => operand.kind === 'vector' || operand);
  const inputs = inputsOf(op, product);
  const output = rangeOf(op.source(DESTINATION));
  const distance = Math.abs(output.row - inputs[ADDEND].row);
  const overlapsAddend = distance > 0 && distance < output.count;
  const name = JSON.stringify([op.instruction.name, op.modifiers, op.context.mode, constants, overlapsAddend]);
  const steps = (): MatrixSteps =>
    new MatrixSteps(op, { ...product, layout: layoutOf(op, product), inputs, overlapsAddend });
  if (op.exceptions && op.context.target.hasMatrixExceptions && product.types[0] === 'f64') {
    op.endPhase({
      kind: 'subroutine',
      name: `${name} exceptions`,
      inputs,
      output: { row: EXCEPTION_ROW, count: 1 },
      describe: () => steps().forExceptions(),
    });
    for (const [bit, exception] of EXCEPTIONS.entries()) op.exceptions.raise(exception, vector(EXCEPTION_ROW).bit(bit));
  }
  op.endPhase({ kind: 'subroutine', name, inputs, output, describe: () => steps().forResults() });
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
