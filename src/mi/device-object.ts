/** A variable object of the device's side: a node of the tree of values, with what the client was last told of it. */

import { attempt } from '../common/user-error.js';
import type { BoundValue, Focus, FormatLetter, ValueNode, View } from '../service/index.js';
import { errors } from './errors.js';
import type { PrintValues } from './input.js';
import type { Fields } from './output.js';

export const FORMATS: Readonly<Record<string, FormatLetter | undefined>> = {
  natural: undefined,
  binary: 't',
  decimal: 'd',
  hexadecimal: 'x',
  octal: 'o',
  'zero-hexadecimal': 'z',
};

/** What all objects of one tree share. */
interface Origin extends BoundValue {
  readonly language: 'C' | 'C++' | 'Python';
  readonly client: Client;
}

export interface Client {
  /** It has sent `-enable-pretty-printing`. */
  readonly usesPrinters: boolean;
}

function shownForm(node: ValueNode, { usesPrinters }: Client): ValueNode {
  return (!usesPrinters && node.raw?.()) || node;
}

/** This limits a client that asks for all of a long array at once. */
const MOST_CHILDREN = 100_000;

function hasGroups({ shape, type, isPresented, isPython }: ValueNode): boolean {
  return shape !== 'array' && type !== '' && !isPresented && !isPython;
}

/** As gdb shows them: in C++, the members of a record lie under a node for each kind of access. */
async function childrenOf(
  { language, client }: Origin,
  node: ValueNode,
  from: number,
  to: number,
): Promise<ValueNode[]> {
  const own = async (first: number, end: number): Promise<ValueNode[]> =>
    (await node.children(first, end)).map((child) => shownForm(child, client));
  if (language === 'C' || !hasGroups(node)) return own(from, to);
  const all = await own(0, node.childCount);
  const groups = (['public', 'private', 'protected'] as const).flatMap((name): ValueNode[] => {
    const members = all.filter(({ access }) => access === name);
    const group: ValueNode = {
      ...node,
      name,
      expression: '',
      type: '',
      shape: 'record',
      childCount: members.length,
      children: async (first, end) => members.slice(first, end),
    };
    return members.length > 0 ? [group] : [];
  });
  return [...all.filter(({ role }) => role !== 'member'), ...groups].slice(from, to);
}

export class DeviceObject {
  format = 'natural';
  isFrozen = false;
  private readonly children = new Map<number, DeviceObject>();
  private value = '';
  private isInScope = true;
  /** The next update tells of it, whatever its value. */
  private wasAssigned = false;

  private constructor(
    private readonly origin: Origin,
    readonly name: string,
    public node: ValueNode,
    private readonly place?: { readonly parent: DeviceObject; readonly index: number },
  ) {}

  static async create(
    view: View,
    name: string,
    expression: string,
    floats: boolean,
    client: Client,
  ): Promise<DeviceObject> {
    const source = view.waveFrame()?.position?.file.name ?? '';
    const bound = await view.bind(expression, floats);
    const origin: Origin = {
      ...bound,
      read: (here) => bound.read(here).then((node) => node && shownForm(node, client)),
      client,
      language: source.endsWith('.py') ? 'Python' : /\.(cl|c)$/.test(source) ? 'C' : 'C++',
    };
    const node = await origin.read(view.focus);
    const object = node && (await new DeviceObject(origin, name, node).sample());
    if (!object) throw errors.misuse('unable to create variable object');
    return object;
  }

  get language(): string {
    return this.origin.language;
  }

  get isEditable(): boolean {
    const { shape, isTemporary } = this.node;
    return this.isInScope && !isTemporary && (shape === 'scalar' || shape === 'pointer');
  }

  find(name: string): DeviceObject | undefined {
    if (name === this.name) return this;
    const likely = [...this.children.values()].filter((child) => name.startsWith(child.name));
    return likely.map((child) => child.find(name)).find(Boolean);
  }

  async childCount(): Promise<number> {
    const { node } = this;
    return hasGroups(node) ? (await childrenOf(this.origin, node, 0, node.childCount)).length : node.childCount;
  }

  async describe(values: PrintValues): Promise<Fields> {
    const { owner } = this.origin;
    return {
      name: this.name,
      exp: this.node.name,
      numchild: await this.childCount(),
      value: this.shownValue(values),
      type: this.node.type || undefined,
      'thread-id': owner?.thread.number,
      'lane-id': owner?.lane,
      frozen: this.isFrozen ? 1 : undefined,
    };
  }

  async list(here: Focus, from: number, to: number): Promise<DeviceObject[]> {
    const end = Math.min(to, from + MOST_CHILDREN);
    const make = async (parent: ValueNode, isReadable: boolean): Promise<DeviceObject[]> => {
      const objects: DeviceObject[] = [];
      for (const [offset, node] of (await childrenOf(this.origin, parent, from, end)).entries()) {
        const index = from + offset;
        const label = node.name.startsWith('<anonymous') ? `${index}_anonymous` : node.name;
        const child =
          this.children.get(index) ??
          new DeviceObject(this.origin, `${this.name}.${label}`, node, { parent: this, index });
        if (!this.children.has(index) && isReadable) await child.sample();
        this.children.set(index, child);
        objects.push(child);
      }
      return objects;
    };
    return (await this.current(here, (node) => make(node, true))) ?? make(this.node, false);
  }

  /** With no format, what the last update found. */
  async text(here: Focus, format?: string): Promise<string> {
    if (format === undefined) return this.value;
    return (await this.current(here, (node) => textOf(node, format))) ?? '';
  }

  async setFormat(here: Focus, format: string): Promise<string> {
    this.format = format;
    this.value = await this.text(here, format);
    return this.value;
  }

  async assign(here: Focus, expression: string): Promise<string> {
    const done =
      this.isEditable && (await this.current(here, (node) => node.assign(expression).then(() => true), true));
    if (!done) throw errors.misuse('Variable object is not editable');
    const before = this.value;
    this.wasAssigned ||= (await this.setFormat(here, this.format)) !== before;
    return this.value;
  }

  /** Returns how many objects are gone. */
  delete(childrenOnly: boolean): number {
    const count = [...this.children.values()].reduce((sum, child) => sum + child.delete(false), 0);
    if (!childrenOnly) this.place?.parent.children.delete(this.place.index);
    return count + Number(!childrenOnly);
  }

  /** The changes to it and its children. One that is frozen changes only if it `isNamed`. */
  async update(here: Focus, values: PrintValues, isNamed: boolean): Promise<Fields[]> {
    if (this.origin.owner?.thread.state === 'running' || (this.isFrozen && !isNamed)) return [];
    const changes = await this.current(here, (node) => this.compare(node, values));
    if (changes) return changes;
    const wasInScope = this.isInScope;
    this.isInScope = false;
    return wasInScope ? [{ name: this.name, in_scope: 'false', type_changed: 'false', has_more: 0 }] : [];
  }

  private async compare(node: ValueNode, values: PrintValues): Promise<Fields[]> {
    const before = { value: this.value, type: this.node.type, isInScope: this.isInScope, count: this.node.childCount };
    Object.assign(this, { node, isInScope: true });
    await this.sample();
    const isNewType = node.type !== before.type;
    const isResized = !isNewType && node.childCount !== before.count;
    if (isNewType || isResized) this.children.clear();
    const changes: Fields[] = [];
    if (isNewType || isResized || this.wasAssigned || !before.isInScope || this.value !== before.value) {
      const type = (isNewType || isResized) && {
        new_type: isNewType ? node.type : undefined,
        new_num_children: await this.childCount(),
      };
      const value = this.shownValue(values);
      changes.push({ name: this.name, value, in_scope: 'true', type_changed: String(isNewType), ...type, has_more: 0 });
    }
    this.wasAssigned = false;
    for (const [index, child] of [...this.children].sort(([a], [b]) => a - b)) {
      const [now] = child.isFrozen ? [] : await childrenOf(this.origin, node, index, index + 1);
      if (now) changes.push(...(await child.compare(now, values)));
    }
    return changes;
  }

  /** Runs `use` on this object's node as it is now. Undefined if it is out of scope. */
  private async current<T>(here: Focus, use: (node: ValueNode) => Promise<T>, throws = false): Promise<T | undefined> {
    const { place, origin } = this;
    const useRoot = (): Promise<T | undefined> => origin.read(here).then((node) => node && use(node));
    if (!place) return throws ? useRoot() : attempt(useRoot);
    const { parent, index } = place;
    return parent.current(here, async (node) => use((await childrenOf(origin, node, index, index + 1))[0]), throws);
  }

  private async sample(): Promise<this> {
    this.value = await textOf(this.node, this.format);
    return this;
  }

  private shownValue(values: PrintValues): string | undefined {
    const isSimple = this.node.type === '' || this.node.shape === 'scalar' || this.node.shape === 'pointer';
    return values === 'all' || (values === 'simple' && isSimple) ? this.value : undefined;
  }
}

/** Empty for what cannot be read. */
async function textOf(node: ValueNode, format: string): Promise<string> {
  if (node.type === '') return '';
  if (node.shape === 'array' && !node.isPython) return `[${node.childCount}]`;
  return node.shape === 'record' && !node.isPresented && !node.isPython
    ? '{...}'
    : ((await attempt(() => node.text(FORMATS[format]))) ?? '');
}
