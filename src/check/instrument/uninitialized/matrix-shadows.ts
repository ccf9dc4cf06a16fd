/**
 * Follows undefined bits through a matrix product, by the same steps on the shadows. A shadow of all ones is a NaN, and one
 * of 0 is zero. So a product of shadows is NaN in just the elements whose row of A, column of B or addend is undefined.
 */
import type { Phase, Subroutine, Write } from '../../../isa/ir/effects.js';
import { type Int, int } from '../../../isa/ir/integer.js';
import { scalar } from '../../../isa/ir/state.js';
import type { ProductStep, Rows, SubroutineStep, Term } from '../../../isa/ir/subroutine-steps.js';
import { type ShadowLayout, shadowRow } from '../shadow-registers.js';
import { History } from './origins.js';
import { ShadowExpressions } from './shadow-expressions.js';

/** A sparse product's index picks one of this many factors of B. */
const SPARSE_CHOICES = 4;

function shadowTerms({ a, b, skip }: Term): Term[] {
  return Array.from({ length: skip ? SPARSE_CHOICES : 1 }, (_, choice) => ({
    a: { ...a, row: shadowRow(a.row) },
    b: { ...b, row: shadowRow(b.row + choice) },
  }));
}

/** The shadows' routine has the product's inputs, whose values its expressions read too, and after those their shadows. */
function shadowSteps({ describe, inputs }: Subroutine, layout: ShadowLayout): SubroutineStep[] {
  const steps = describe();
  const products = steps.filter((step): step is ProductStep => step.kind === 'product');
  const hasDoubles = products.some(({ numbers }) => numbers === 'doubles');
  const shadowOf = (rows: Rows): Rows => {
    if (rows === 'output') return rows;
    return 'input' in rows ? { input: inputs.length + rows.input } : { temporary: shadowRow(rows.temporary) };
  };
  return steps.map((step): SubroutineStep => {
    const to = shadowOf(step.to);
    if (step.kind === 'product') {
      const numbers = hasDoubles ? 'doubles' : 'singles';
      const addend = step.addend && shadowOf(step.addend);
      return { ...step, numbers, flushes: false, terms: step.terms.flatMap(shadowTerms), addend, to };
    }
    const shadows = new ShadowExpressions(layout);
    const bits = step.values.map(({ node }) => shadows.bitsOf(node));
    const wholly = (own: Int, word: number): Int =>
      own
        .or(hasDoubles ? (bits[word ^ 1] ?? 0) : 0)
        .ne(0)
        .toMask();
    // The last step, and the one that keeps C for it, may have two elements in a word.
    const isPacked = step.to === 'output' || steps.indexOf(step) > steps.lastIndexOf(products[products.length - 1]);
    return { kind: 'lanes', input: step.input, values: isPacked ? bits : bits.map(wholly), to };
  });
}

/** These phases go before the product's own, which may overwrite its inputs. */
export function matrixShadows(product: Subroutine, layout: ShadowLayout): Phase[] {
  const { name, inputs, output } = product;
  const [shadowOutput, ...shadowInputs] = [output, ...inputs].map(({ row, count }) => ({ row: shadowRow(row), count }));
  const rowsOf = ({ row, count }: typeof output): number[] => Array.from({ length: count }, (_, word) => row + word);
  const origins = inputs.flatMap(rowsOf).map((row) => scalar(layout.rowOrigins + row));
  const latest = origins.reduce((all, each) => all.maxU(each), int(0));
  const origin = latest.or(latest.minU(History.computed));
  const action: Subroutine = {
    kind: 'subroutine',
    name: `shadows of ${name}`,
    inputs: [...inputs, ...shadowInputs],
    output: shadowOutput,
    describe: () => shadowSteps(product, layout),
  };
  const writes = rowsOf(output).map(
    (row): Write => ({ kind: 'scalar', index: layout.rowOrigins + row, value: origin }),
  );
  return [{ writes, action }];
}
