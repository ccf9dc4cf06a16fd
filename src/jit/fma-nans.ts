/**
 * When the product in a fused multiply-add is NaN, a GPU returns that NaN. The CPU's choice among several NaNs depends on
 * the registers that V8 picks. Choosing as the GPU does makes arithmetic up to two thirds slower, so a loop over lanes
 * uses the CPU's instruction alone, and a second loop that chooses runs only if the first has met a NaN.
 */
import { cached } from '../common/collections.js';
import { Float } from '../isa/ir/float.js';
import { isConstant, type Node, type Operator, VARYING } from '../isa/ir/node.js';
import { choosesAmongNaNs } from './term.js';

const SIGN = 1 << 31;

/** Each has a bit of a word. */
const MOST_ANALYSED = 31;

/** The result of these is NaN if any operand is. */
const SPREADS_NAN: ReadonlySet<Operator> = new Set(['fadd', 'fsub', 'fmul', 'fdiv', 'fma', 'sqrt', 'fneg', 'fabs']);
const COMPARISONS: ReadonlySet<Operator> = new Set(['feq', 'fne', 'flt', 'fle']);

/** Leaves out what is rarely worked out or is the same in all lanes, where the choice is always made. */
function findFmas(roots: readonly Node[]): Node[] {
  const nodes = new Set(roots);
  for (const { operator, operands } of nodes) {
    for (const operand of operator === 'rarely' ? [operands[0], operands[2]] : operands) nodes.add(operand);
  }
  return [...nodes].filter((node) => choosesAmongNaNs(node) && node.traits & VARYING);
}

/** What follows for a node, with a bit for each of some sources that is assumed to be NaN. */
interface Facts {
  readonly nan: number;
  readonly holds: number;
  readonly fails: number;
}

const NO_FACTS: Facts = { nan: 0, holds: 0, fails: 0 };

function derive({ operator, operands }: Node, facts: readonly Facts[]): Facts {
  if (operator === 'select' || operator === 'rarely') {
    const [{ holds, fails }, then, otherwise] = facts;
    const chosen = (fact: keyof Facts): number => (holds & then[fact]) | ((fails | then[fact]) & otherwise[fact] & ~holds);
    return { nan: chosen('nan'), holds: chosen('holds'), fails: chosen('fails') };
  }
  const nan = facts.reduce((any, each) => any | each.nan, 0);
  if (nan === 0) return NO_FACTS;
  if (COMPARISONS.has(operator)) return { ...NO_FACTS, [operator === 'fne' ? 'holds' : 'fails']: nan };
  const clearsSign = operator === 'and' && operands.some((each) => isConstant(each) && each.immediate === ~SIGN);
  return clearsSign || SPREADS_NAN.has(operator) ? { ...NO_FACTS, nan } : NO_FACTS;
}

/** In the result, each node comes after its operands. */
function assumeNaNs(sources: readonly Node[], roots: readonly Node[]): Map<Node, Facts> {
  const known = new Map<Node, Facts>();
  const factsOf = (node: Node): Facts => {
    if (!(node.traits & VARYING)) return NO_FACTS;
    return cached(known, node, () => {
      const facts = derive(node, node.operands.map(factsOf));
      return sources.includes(node) ? { ...facts, nan: facts.nan | (1 << sources.indexOf(node)) } : facts;
    });
  };
  roots.forEach(factsOf);
  return known;
}

/** Returns, for each node, the assumptions under which its value can matter to the roots. */
function findNeeded(known: ReadonlyMap<Node, Facts>, roots: readonly Node[]): Map<Node, number> {
  const needed = new Map(roots.map((root) => [root, -1]));
  for (const [node, own] of [...known].reverse()) {
    const { operator, operands } = node;
    const { holds, fails } = known.get(operands[0]) ?? NO_FACTS;
    const spared = operator === 'select' || operator === 'rarely' ? [holds | fails, fails, holds] : [];
    const bits = (needed.get(node) ?? 0) & ~(COMPARISONS.has(operator) ? own.holds | own.fails : 0);
    for (const [at, operand] of operands.entries()) needed.set(operand, (needed.get(operand) ?? 0) | (bits & ~(spared[at] ?? 0)));
  }
  return needed;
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
function fmasToWatch(roots: readonly Node[], doubts: readonly Node[]): Node[] {
  const fmas = findFmas([...roots, ...doubts]);
  const stored = fmas.filter((node) => roots.includes(node));
  const last = notUpstreamOf(stored, stored);
  const doubtful = notUpstreamOf(stored, fmas).filter((node) => !stored.includes(node));
  if (doubtful.length === 0) return last;
  if (doubtful.length > MOST_ANALYSED) return notUpstreamOf(fmas, fmas);
  const known = assumeNaNs(doubtful, [...roots, ...doubts]);
  const needed = findNeeded(known, [...roots, ...doubts]);
  const caught = doubts.reduce((any, doubt) => any | (known.get(doubt)?.holds ?? 0), 0);
  const inner = doubtful.filter((node, at) => (needed.get(node) ?? 0) & ~caught & (1 << at));
  const showsIn = (node: Node, other: Node): boolean =>
    other !== node && ((known.get(other)?.nan ?? 0) & (1 << doubtful.indexOf(node))) !== 0;
  return [...last, ...inner.filter((node) => ![...stored, ...inner].some((other) => showsIn(node, other)))];
}

/** Adds in pairs, so that the additions do not wait for each other. */
function sum(terms: readonly Float[]): Float[] {
  const half = terms.length >> 1;
  return half === 0 ? [...terms] : [sum(terms.slice(0, half))[0].add(sum(terms.slice(half))[0])];
}

/** Returns a float that is NaN wherever none of `doubts` holds and the choice of a NaN can matter, if it ever can. */
export function nanWitness(roots: readonly Node[], doubts: readonly Node[]): Float | undefined {
  const watched = fmasToWatch(roots, doubts).map((node) => new Float(node));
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
