/**
 * When the product in a fused multiply-add is NaN, a GPU returns that NaN. The CPU's choice among several NaNs depends on
 * the registers that V8 picks. Choosing as the GPU does makes arithmetic up to two thirds slower, so a loop over lanes
 * uses the CPU's instruction alone, and a second loop that chooses runs only if the first has met a NaN.
 */
import { cached } from '../common/collections.js';
import { Float } from '../isa/ir/float.js';
import { isConstant, type Node, type Operator, VARYING } from '../isa/ir/node.js';

const SIGN = 1 << 31;

/** Each analysis walks the whole segment, which would make the translation of a matrix product slow. */
const MOST_ANALYSED = 16;

/** The result of these is NaN if any operand is. */
const SPREADS_NAN: ReadonlySet<Operator> = new Set(['fadd', 'fsub', 'fmul', 'fdiv', 'fma', 'sqrt', 'fneg', 'fabs']);
const COMPARISONS: ReadonlySet<Operator> = new Set(['feq', 'fne', 'flt', 'fle']);

/** Leaves out what is rarely worked out or is the same in all lanes, where the choice is always made. */
function findFmas(roots: readonly Node[]): Node[] {
  const nodes = new Set(roots);
  for (const { operator, operands } of nodes) {
    for (const operand of operator === 'rarely' ? [operands[0], operands[2]] : operands) nodes.add(operand);
  }
  return [...nodes].filter(({ operator, traits }) => operator === 'fma' && traits & VARYING);
}

/** Works out what follows in a lane where one node is NaN. */
class AssumedNaN {
  private readonly facts = new Map<Node, 'nan' | boolean | undefined>();

  constructor(private readonly source: Node) {}

  /** Returns whether a float is surely NaN, or the value of a condition, or else undefined. */
  factOf(node: Node): 'nan' | boolean | undefined {
    return cached(this.facts, node, () => {
      const { operator, operands } = node;
      if (node === this.source) return 'nan';
      const [first, second, third] = operands.map((operand) => this.factOf(operand));
      if (operator === 'select' || operator === 'rarely') {
        if (first === true) return second;
        return first === false || second === third ? third : undefined;
      }
      if (![first, second, third].includes('nan')) return undefined;
      if (COMPARISONS.has(operator)) return operator === 'fne';
      const clearsSign = operator === 'and' && operands.some((each) => isConstant(each) && each.immediate === ~SIGN);
      return clearsSign || SPREADS_NAN.has(operator) ? 'nan' : undefined;
    });
  }

  /** Returns whether it can matter to any of the roots which NaN it is. */
  reaches(roots: readonly Node[]): boolean {
    const needed = new Set(roots);
    for (const node of needed) {
      const { operator, operands } = node;
      if (typeof this.factOf(node) === 'boolean' && COMPARISONS.has(operator)) continue;
      const choice = operator === 'select' || operator === 'rarely' ? this.factOf(operands[0]) : undefined;
      if (typeof choice === 'boolean') needed.add(operands[choice ? 1 : 2]);
      else for (const operand of operands) needed.add(operand);
    }
    return needed.has(this.source);
  }
}

/** Returns those of `fmas` whose NaN does not spread to one of `later` through arithmetic alone. */
function notUpstreamOf(later: readonly Node[], fmas: readonly Node[]): Node[] {
  const upstream = new Set(later.flatMap(({ operands }) => operands));
  for (const { operator, operands } of upstream) {
    if (SPREADS_NAN.has(operator)) for (const operand of operands) upstream.add(operand);
  }
  return fmas.filter((node) => !upstream.has(node));
}

/** Each result that is watched costs time, so this leaves out those whose NaN shows in another or does not matter. */
function fmasToWatch(roots: readonly Node[]): Node[] {
  const fmas = findFmas(roots);
  const stored = fmas.filter((node) => roots.includes(node));
  const doubtful = notUpstreamOf(stored, fmas).filter((node) => !stored.includes(node));
  if (doubtful.length > MOST_ANALYSED) return notUpstreamOf(fmas, fmas);
  const inner = doubtful
    .map((node) => ({ node, assumed: new AssumedNaN(node) }))
    .filter(({ assumed }) => assumed.reaches(roots));
  const all = [...stored, ...inner.map(({ node }) => node)];
  const unseen = inner.filter(
    ({ node, assumed }) => !all.some((other) => other !== node && assumed.factOf(other) === 'nan'),
  );
  return [...notUpstreamOf(stored, stored), ...unseen.map(({ node }) => node)];
}

/** Adds in pairs, so that the additions do not wait for each other. */
function sum(terms: readonly Float[]): Float[] {
  const half = terms.length >> 1;
  return half === 0 ? [...terms] : [sum(terms.slice(0, half))[0].add(sum(terms.slice(half))[0])];
}

/** Returns a float that is NaN wherever the choice of a NaN can matter to `roots`, or undefined if it never can. */
export function nanWitness(roots: readonly Node[]): Float | undefined {
  const watched = fmasToWatch(roots).map((node) => new Float(node));
  // A condition that holds has all bits set, which is a NaN.
  const doubles = sum(watched.filter(({ node }) => node.double)).map((total) => new Float(total.isNaN().node));
  return sum([...watched.filter(({ node }) => !node.double), ...doubles]).at(0);
}

export function hasFma(node: Node): boolean {
  return findFmas([node]).length > 0;
}

/**
 * Returns expressions that correct the rows after a whole loop has stored the CPU's results in them. That takes no branch
 * in the loop. It returns undefined if an expression would need the old value of a row that has been overwritten.
 *
 * An accumulator, which has only had products added to it, does not need its old value. Where it is now NaN, adding the
 * products again either puts the right NaN in its place, or leaves it as it is if no product is NaN.
 */
export function correctionsOf(
  rows: ReadonlyMap<number, Node>,
  conditions: readonly Node[],
): Map<number, Node> | undefined {
  const corrections = new Map<number, Node>();
  const inputs = new Set(conditions.filter(hasFma));
  for (const [row, value] of [...rows].filter(([, each]) => hasFma(each))) {
    const factors: Node[] = [];
    let addend = value;
    for (; addend.operator === 'fma'; addend = addend.operands[2]) factors.push(...addend.operands.slice(0, 2));
    const accumulates = addend.operator === 'vector' && addend.immediate === row;
    const stored = new Float(addend);
    corrections.set(row, accumulates ? stored.isNaN().select(new Float(value), stored).node : value);
    for (const input of accumulates ? factors : [value]) inputs.add(input);
  }
  for (const { operator, operands, immediate } of inputs) {
    if (operator === 'vector' && rows.has(immediate)) return undefined;
    for (const operand of operands) inputs.add(operand);
  }
  return corrections;
}
