/** Decides whether an expression is Python's or C's. In a Triton frame it is Python's, unless only C makes sense of it. */

import { attemptNow, UserError } from '../../common/user-error.js';
import type { Type } from '../../dwarf/types.js';
import { TritonCode } from '../../source/triton/code.js';
import type { Environment } from './environment.js';
import { registerNamed, unboundNames } from './names.js';
import { unknownNameIn } from './python/evaluate.js';
import { PythonParser } from './python/parser.js';
import { namesIn, type PythonNode, pythonNodesOf } from './python/syntax.js';
import { type Node, nodesOf } from './syntax.js';
import { isHostValue } from './user-values.js';

export interface ExpressionParser {
  expression(): Node;
  /** Expressions that commas separate, as `printf` takes them. */
  expressions(): Node[];
  /** The type, if the whole text is one. */
  wholeType(): Type | undefined;
}

/** The `$` names in an expression of either language, without the first `$`. */
export function dollarNames(text: string): string[] {
  return [...text.matchAll(/(?<!\w)\$(\$?\w*)/g)].map(([, name]) => name);
}

/** A tensor in the history or in a variable brings its language along, to the host and past the program's end. */
export function speaksPython(text: string, { triton, scope, settings, values }: Environment): boolean {
  if (settings.language !== 'auto') return false;
  const holdsTensor = (name: string): boolean => {
    const kept = attemptNow(() => values.kept(name));
    const object = kept && !isHostValue(kept) ? kept.python?.object : undefined;
    return object?.kind === 'tuple' || (object?.kind === 'tensor' && object.shape.length > 0);
  };
  const isKernels = triton !== undefined || scope.function?.code instanceof TritonCode;
  return isKernels || dollarNames(text.replace(/^\s*\$\w+\s*=(?!=)/, '')).some(holdsTensor);
}

function pythonNode(tree: PythonNode): Node {
  const operands = pythonNodesOf(tree).flatMap((node): Node[] => {
    if (node.kind === 'dollar') return [{ kind: 'dollar', name: node.name }];
    return node.kind === 'assignment' ? [{ kind: 'assignment', operands: [] }] : [];
  });
  return { kind: 'python', tree, operands };
}

/** `$pc + 4`, `$v0[3] = 1` and `$_strlen($name)` are the debugger's own business, and keep their meaning. */
function isMachines(tree: PythonNode, environment: Environment): boolean {
  if (tree.kind === 'dollar') return true;
  const isOwn = (node: PythonNode): boolean =>
    node.kind === 'dollar'
      ? registerNamed(node.name, environment) !== undefined
      : node.kind === 'call' && node.operands[0].kind === 'dollar';
  const nodes = pythonNodesOf(tree);
  const isPythons = (node: PythonNode): boolean => node.kind === 'attribute' || node.kind === 'slice';
  return nodes.some(isOwn) && namesIn(tree).length === 0 && !nodes.some(isPythons);
}

export class TwoLanguageParser implements ExpressionParser {
  constructor(
    private readonly text: string,
    private readonly environment: Environment,
    private readonly inC: () => ExpressionParser,
  ) {}

  expression(): Node {
    return this.parsed(
      (parser) => [parser.expression()],
      (parser) => [parser.expression()],
    )[0];
  }

  expressions(): Node[] {
    return this.parsed(
      (parser) => parser.expressions(),
      (parser) => parser.expressions(),
    );
  }

  wholeType(): undefined {
    return undefined;
  }

  private parsed(python: (parser: PythonParser) => PythonNode[], c: (parser: ExpressionParser) => Node[]): Node[] {
    const { environment } = this;
    const hidden = new Set(environment.triton?.variables.map(({ name }) => name));
    const asC = (): Node[] | undefined => {
      const roots = attemptNow(() => c(this.inC()));
      const isSound = (root: Node): boolean =>
        unboundNames(root, environment.settings.language).length === 0 &&
        !nodesOf(root).some((node) => node.kind === 'name' && hidden.has(node.name));
      return roots?.every(isSound) ? roots : undefined;
    };
    let trees: PythonNode[];
    try {
      trees = python(new PythonParser(this.text));
    } catch (error) {
      const roots = error instanceof UserError ? asC() : undefined;
      if (roots) return roots;
      throw error;
    }
    const prefersC =
      trees.every((tree) => isMachines(tree, environment)) || trees.some((tree) => unknownNameIn(tree, environment));
    return (prefersC ? asC() : undefined) ?? trees.map(pythonNode);
  }
}
