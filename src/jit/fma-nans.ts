/**
 * When the product in a fused multiply-add is NaN, a GPU returns that NaN. The CPU's choice among several NaNs depends on
 * the registers that V8 picks. Choosing as the GPU does makes arithmetic up to two thirds slower, so a loop over lanes
 * uses the CPU's instruction alone until it sees a NaN, and leaves the remaining lanes to a loop that chooses.
 */
import { Float } from '../isa/ir/float.js';
import { type Node, type Operator, VARYING } from '../isa/ir/node.js';

/** The result of these is NaN if any operand is. */
const SPREADS_NAN: ReadonlySet<Operator> = new Set(['fadd', 'fsub', 'fmul', 'fdiv', 'fma', 'sqrt', 'fneg', 'fabs']);

/** Leaves out what is rarely worked out or is the same in all lanes, where the choice is always made. */
function findFmas(roots: readonly Node[]): Node[] {
  const nodes = new Set(roots);
  for (const { operator, operands } of nodes) {
    for (const operand of operator === 'rarely' ? [operands[0], operands[2]] : operands) nodes.add(operand);
  }
  return [...nodes].filter(({ operator, traits }) => operator === 'fma' && traits & VARYING);
}

/** A condition that holds wherever a fused multiply-add among `roots` gives NaN. Undefined if they have none. */
export function someFmaIsNaN(roots: readonly Node[]): Node | undefined {
  const fmas = findFmas(roots);
  const upstream = new Set(fmas.flatMap(({ operands }) => operands));
  for (const { operator, operands } of upstream) {
    if (SPREADS_NAN.has(operator)) for (const operand of operands) upstream.add(operand);
  }
  const last = fmas.filter((node) => !upstream.has(node));
  // One comparison serves all the results of a type, as their sum is NaN if any of them is.
  const conditions = [false, true]
    .map((double) => last.filter((node) => node.double === double).map((node) => new Float(node)))
    .filter((results) => results.length > 0)
    .map((results) => results.reduce((sum, result) => sum.add(result)).isNaN());
  return conditions.length > 0 ? conditions.reduce((either, each) => either.or(each)).node : undefined;
}
