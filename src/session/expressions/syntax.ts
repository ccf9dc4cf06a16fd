/** An expression as a tree. Names and types are already looked up. */
import type { AddressSpace } from '../../common/address-space.js';
import type { Type } from '../../dwarf/types.js';
import type { Binding } from '../../source/frames/model.js';
import type { Conversion } from '../../source/values/convert.js';
import type { Value } from '../../source/values/model.js';
import type { PythonNode } from './python/syntax.js';

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^' | '<<' | '>>';
export type ComparisonOperator = '==' | '!=' | '<' | '>' | '<=' | '>=';
export type UnaryOperator = '-' | '+' | '!' | '~';

export interface NameNode {
  readonly kind: 'name';
  readonly name: string;
  /** Undefined for a name that the device's debug info lacks. It may still be one of HIP's, or the host's. */
  readonly binding?: Exclude<Binding, { kind: 'type' | 'namespace' }>;
}

/** `name` is without the first `$`, so it is empty for `$`, `3` for `$3`, and `$2` for `$$2`. */
export interface DollarNode {
  readonly kind: 'dollar';
  readonly name: string;
}

/** `operands` are in the order of the text. */
export type Operation = { readonly operands: readonly Node[] } & (
  | { readonly kind: 'unary'; readonly operator: UnaryOperator }
  | { readonly kind: 'arithmetic'; readonly operator: ArithmeticOperator }
  | { readonly kind: 'comparison'; readonly operator: ComparisonOperator }
  | { readonly kind: 'logical'; readonly operator: '&&' | '||' }
  /** `x += 1` has an operator, and so do `++x` and `x++`, which are parsed as that. */
  | {
      readonly kind: 'assignment';
      readonly operator?: ArithmeticOperator;
      readonly isStep?: boolean;
      readonly givesOld?: boolean;
    }
  | { readonly kind: 'member'; readonly name: string; readonly arrow: boolean }
  | { readonly kind: 'cast'; readonly type: Type; readonly how: Conversion }
  /** `{TYPE} ADDRESS`. */
  | { readonly kind: 'at'; readonly type: Type }
  /** `SPACE#OFFSET`. */
  | { readonly kind: 'space'; readonly space: AddressSpace }
  | { readonly kind: 'dereference' | 'address' | 'sizeof' | 'index' | 'call' | 'conditional' | 'comma' }
  /** `OBJECT.*MEMBER`, and `POINTER->*MEMBER`. */
  | { readonly kind: 'memberAt' }
  /** `FIRST@COUNT`, and `{A, B}`. */
  | { readonly kind: 'repeat' | 'list' }
  /** A whole expression in Python's spelling. The operands only tell of its `$` names and its assignments. */
  | { readonly kind: 'python'; readonly tree: PythonNode }
);

export type Node = { readonly kind: 'literal'; readonly value: Value } | NameNode | DollarNode | Operation;

/** The node and all below it. */
export function nodesOf(root: Node): Node[] {
  const nodes = [root];
  for (const node of nodes) {
    for (const operand of 'operands' in node ? node.operands : []) nodes.push(operand);
  }
  return nodes;
}
