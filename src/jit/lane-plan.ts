/** What the loops of a segment work out: first with shortcuts, and exactly where those fail. */
import { Bool } from '../isa/ir/integer.js';
import { type Node, VARYING } from '../isa/ir/node.js';
import { correctionsOf, hasFma, nanWitness } from './fma-nans.js';
import type { Simplifier } from './simplifier.js';
import { Speculation } from './speculation.js';

export interface Results {
  readonly rows: ReadonlyMap<number, Node>;
  /** The keys number the masks that collect their bits. */
  readonly conditions: ReadonlyMap<number, Node>;
}

export interface LanePlan {
  readonly quick: Results;
  /** It has every case, and chooses among NaNs as a GPU does. There is none if the quick results are always right. */
  readonly exact?: Results;
  /** If this holds in an active lane, the exact loop takes over before the quad's rows are stored. */
  readonly doubt?: Node;
  /** If this holds, the exact loop does all. */
  readonly uniformDoubt?: Node;
  /** If this is NaN in any lane, the exact loop corrects what the quick one has stored. */
  readonly witness?: Node;
}

export function valuesOf({ rows, conditions }: Results): Node[] {
  return [...rows.values(), ...conditions.values()];
}

function anyOf(conditions: readonly Node[]): Node | undefined {
  return conditions.length === 0 ? undefined : conditions.map((node) => new Bool(node)).reduce((a, b) => a.or(b)).node;
}

export function planLanes(exact: Results, simplifier: Simplifier): LanePlan {
  const speculation = new Speculation(simplifier);
  const shortened = (nodes: Results['rows']): Results['rows'] =>
    new Map([...nodes].map(([key, node]) => [key, speculation.formOf(node)]));
  const quick = { rows: shortened(exact.rows), conditions: shortened(exact.conditions) };
  const doubts: Node[] = [...speculation.doubts];
  const witness = nanWitness(valuesOf(quick), doubts);
  const rows = witness && doubts.length === 0 ? correctionsOf(exact.rows, [...exact.conditions.values()]) : undefined;
  if (witness && rows) {
    const conditions = new Map([...exact.conditions].filter(([, node]) => hasFma(node)));
    return { quick, exact: { rows, conditions }, witness: witness.node };
  }
  // The witness of doubles alone is a condition already.
  if (witness) doubts.push(witness.node.operator === 'fne' ? witness.node : witness.isNaN().node);
  if (doubts.length === 0) return { quick };
  const [doubt, uniformDoubt] = [VARYING, 0].map((varies) => anyOf(doubts.filter(({ traits }) => (traits & VARYING) === varies)));
  return { quick, exact, doubt, uniformDoubt };
}
