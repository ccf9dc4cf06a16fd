/** An expression in Python's spelling as a tree. Names are looked up only when it is evaluated. */

import type { Constant } from '../../../source/tensors/model.js';
import type { BinaryOperator, Comparison, UnaryOperator } from '../../../source/tensors/operators.js';

export type PythonNode = { readonly operands: readonly PythonNode[] } & (
  | { readonly kind: 'literal'; readonly object: Constant }
  | { readonly kind: 'name' | 'dollar' | 'attribute'; readonly name: string }
  | { readonly kind: 'unary'; readonly operator: UnaryOperator }
  | { readonly kind: 'binary'; readonly operator: BinaryOperator }
  /** `a < b < c` has two operators. */
  | { readonly kind: 'comparison'; readonly operators: readonly Comparison[] }
  | { readonly kind: 'logical'; readonly operator: 'and' | 'or' }
  | { readonly kind: 'assignment'; readonly operator?: BinaryOperator }
  | { readonly kind: 'tuple'; readonly isList?: boolean }
  | { readonly kind: 'subscript'; readonly hasComma: boolean }
  /** The callee is the first operand. There is a keyword, or a gap, for each of the others. */
  | { readonly kind: 'call'; readonly keywords: readonly (string | undefined)[] }
  /** A conditional has its test first. A slice has three operands, with `None` for each that is left out. */
  | { readonly kind: 'conditional' | 'slice' | 'ellipsis' | 'dereference' | 'address' }
);

/** The node and all below it. */
export function pythonNodesOf(root: PythonNode): PythonNode[] {
  return [root, ...root.operands.flatMap(pythonNodesOf)];
}

/** The names that it looks up in the frame. */
export function namesIn(root: PythonNode): string[] {
  return [...new Set(pythonNodesOf(root).flatMap((node) => (node.kind === 'name' ? node.name : [])))];
}
