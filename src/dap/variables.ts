/** Nodes of the tree of values as the protocol's variables. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import { UserError } from '../common/user-error.js';
import type { Focus, ValueNode } from '../service/index.js';
import type { Client } from './client.js';
import { errors } from './errors.js';
import { memoryReference } from './memory-reference.js';
import type { References } from './references.js';

/** A scope, or a variable with children. */
export interface Container {
  readonly focus: Focus;
  readonly isIndexed: boolean;

  children(from: number, to: number): Promise<ValueNode[]>;
}

/** This limits an editor that asks for all of a long array at once. */
export const MOST_CHILDREN = 10_000;

/** The protocol's limit. */
const LARGEST_COUNT = 2 ** 31 - 1;

function nameOf({ name, role }: ValueNode): string {
  return role === 'element' ? `[${name}]` : name;
}

/** The protocol names a variable by its name alone, so those that share one are numbered. */
export function namesOf(nodes: readonly ValueNode[]): string[] {
  const uses = new Map<string, number>();
  return nodes.map(nameOf).map((name) => {
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return uses.get(name) === 1 ? name : `${name} #${uses.get(name)}`;
  });
}

export async function childNamed(container: Container, name: string): Promise<ValueNode> {
  const index = Number(container.isIndexed ? /^\[?(\d+)\]?$/.exec(name)?.[1] : Number.NaN);
  const nodes = await (index >= 0 ? container.children(index, index + 1) : container.children(0, MOST_CHILDREN));
  const node = nodes[index >= 0 ? 0 : namesOf(nodes).indexOf(name)];
  if (!node) throw errors.noVariable(name);
  return node;
}

/** A row that only informs. */
export function factNode(name: string, text: string, children: readonly ValueNode[] = []): ValueNode {
  return {
    name,
    role: 'whole',
    type: '',
    shape: children.length > 0 ? 'record' : 'scalar',
    childCount: children.length,
    text: async () => text,
    children: async (from, to) => children.slice(from, to),
    assign: () => Promise.reject(errors.readOnly(name)),
    address: async () => undefined,
    target: async () => undefined,
  };
}

export async function textOrError(node: ValueNode, format?: DebugProtocol.ValueFormat): Promise<string> {
  try {
    return await node.text(format?.hex ? 'x' : undefined);
  } catch (error) {
    if (error instanceof UserError) return `<error: ${error.message}>`;
    throw error;
  }
}

/** What a variable and the results of `evaluate` and `setVariable` share.  */
export async function detailsOf(
  debuggee: { readonly client: Client; readonly containers: References<Container> },
  focus: Focus,
  node: ValueNode,
): Promise<Pick<DebugProtocol.Variable, 'type' | 'variablesReference' | 'indexedVariables' | 'memoryReference'>> {
  const { features } = debuggee.client;
  const isIndexed = node.shape === 'array';
  const target = await node.target();
  const opens = node.childCount > 0 && !(target?.offset === 0n && target.space === 'global');
  const address = target ?? (await node.address());
  return {
    type: (features.supportsVariableType && node.type) || undefined,
    variablesReference: opens ? debuggee.containers.add({ focus, isIndexed, children: node.children }) : 0,
    indexedVariables: isIndexed ? Math.min(node.childCount, LARGEST_COUNT) : undefined,
    memoryReference: address && memoryReference(focus, address),
  };
}
