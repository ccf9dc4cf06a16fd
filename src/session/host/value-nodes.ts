/** The tree of a host value, made of gdb's variable objects. */

import { quote } from '../../common/quote.js';
import { attempt } from '../../common/user-error.js';
import type { Address, FormatLetter } from '../../source/values/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import { cutShort, operand, type ValueNode } from '../tree/model.js';
import { type MiTuple, textOf, tuplesOf } from './mi.js';
import type { HostView } from './view.js';

interface HostContext {
  readonly host: HostView;
  noteChange(): void;
  /** Whether the expression at the root can be evaluated again with no effect. */
  readonly isPure: boolean;
}

type Label = Pick<ValueNode, 'name' | 'role' | 'expression'>;

const FORMATS: Partial<Record<FormatLetter, string>> = { x: 'hexadecimal', o: 'octal', t: 'binary', d: 'decimal' };

function shapeOf({ value, dynamic, displayhint, numchild }: MiTuple): ValueNode['shape'] {
  if (dynamic) return displayhint === 'string' ? 'scalar' : 'record';
  if (/^\[\d+\]$/.test(String(value))) return 'array';
  if (value === '{...}') return 'record';
  return /^0x/.test(String(value)) || Number(numchild) > 0 ? 'pointer' : 'scalar';
}

/** Makes a variable object in gdb, which `release` frees. */
export async function createHostNode(
  context: HostContext,
  name: string,
  expression: string,
): Promise<{ node: ValueNode; release(): void }> {
  const { host } = context;
  await host.mi('-enable-pretty-printing');
  const object = await host.mi('-var-create', '-', '*', quote(expression));
  return {
    node: hostNode(context, { name, role: 'whole', expression }, object),
    release: () => void host.connection.gdb.ask(`-var-delete ${object.name}`),
  };
}

/** `object` is gdb's description of a variable object, with its value. */
function hostNode(context: HostContext, label: Label, object: MiTuple): ValueNode {
  const { host, isPure } = context;
  const name = quote(String(object.name));
  const shape = shapeOf(object);
  const { expression } = label;
  const again = async (command: string): Promise<string | undefined> =>
    expression && isPure ? attempt(() => host.console(command)) : undefined;
  const addressIn = (text: string | undefined): Address | undefined => {
    const digits = /^0x[\da-f]+/.exec(text ?? '')?.[0];
    return digits === undefined ? undefined : globalAddress(BigInt(digits));
  };
  const plainText = async (letter?: FormatLetter): Promise<string> => {
    const format = letter && FORMATS[letter];
    const { value } = await host.mi('-var-evaluate-expression', ...(format ? ['-f', format] : []), name);
    return textOf(value) || '<unreadable>';
  };
  return {
    ...label,
    type: textOf(object.type) ?? '',
    shape,
    childCount: object.dynamic && shape === 'record' ? Number.POSITIVE_INFINITY : Number(object.numchild),
    async text(letter): Promise<string> {
      const hasParts = shape === 'array' || shape === 'record';
      const whole = hasParts ? await again(`output${letter ? `/${letter}` : ''} ${expression}`) : undefined;
      return whole === undefined ? plainText(letter) : cutShort(whole.replace(/\n\s*/g, ' '));
    },
    children: (from, to) => childrenOf(context, object, from, to, shape === 'array' || Boolean(object.dynamic)),
    async assign(text): Promise<void> {
      await host.mi('-var-assign', name, quote(text));
      context.noteChange();
    },
    address: async () => addressIn(await again(`output/x (unsigned long) &${operand(expression ?? '')}`)),
    target: async () => (shape === 'pointer' ? addressIn(await plainText()) : undefined),
  };
}

/** gdb puts the members of a C++ record under nodes such as `public`, which have no type. Those are left out. */
async function childrenOf(
  context: HostContext,
  parent: MiTuple,
  from: number,
  to: number,
  isLong: boolean,
): Promise<ValueNode[]> {
  const { host } = context;
  const list = async ({ name }: MiTuple, ...range: number[]): Promise<MiTuple[]> =>
    tuplesOf((await host.mi('-var-list-children', '1', quote(String(name)), ...range.map(String))).children);
  const objects: MiTuple[] = [];
  for (const child of await list(parent, ...(isLong ? [from, to] : []))) {
    objects.push(...(child.type === undefined ? await list(child) : [child]));
  }
  const nodes: ValueNode[] = [];
  for (const object of isLong ? objects : objects.slice(from)) {
    const name = String(object.exp);
    const path = await attempt(() => host.mi('-var-info-path-expression', quote(String(object.name))));
    const role = /^\d+$/.test(name) ? 'element' : name.startsWith('*') ? 'target' : 'member';
    nodes.push(hostNode(context, { name, role, expression: textOf(path?.path_expr) || undefined }, object));
  }
  return nodes;
}
