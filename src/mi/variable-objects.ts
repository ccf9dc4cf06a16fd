/** Variable objects. Those of the host are gdb's own, under the same names. Those of the device are made here. */

import { quote } from '../common/quote.js';
import { attempt } from '../common/user-error.js';
import type { Service, View } from '../service/index.js';
import { DeviceObject } from './device-object.js';
import { errors } from './errors.js';
import type { PrintValues } from './input.js';
import type { Fields } from './output.js';
import { recordsOf } from './output.js';

interface Root {
  readonly expression: string;
  /** It is evaluated in the frame in focus, and so may change sides. */
  readonly floats: boolean;
  /** Undefined if gdb holds it. */
  object?: DeviceObject;
  /** It floats, and means nothing on the side that has the focus. */
  isStranded?: boolean;
  /** gdb is asked about each root by name, which would update a frozen one too. */
  isFrozen?: boolean;
}

const PRINT_VALUES = { none: '0', all: '1', simple: '2' };

export class VariableObjects {
  private readonly roots = new Map<string, Root>();
  private nextNumber = 1;
  usesPrinters = false;

  constructor(private readonly service: Service) {}

  async create(view: View, wanted: string, frame: string, expression: string): Promise<Fields> {
    const name = wanted === '-' ? `var${this.nextNumber++}` : wanted;
    if (!/^[a-z]/i.test(name)) throw errors.misuse('name of object must begin with a letter');
    if (this.roots.has(name)) throw errors.duplicateVariableObject();
    const root: Root = { expression, floats: frame === '@' };
    const fields = await this.make(view, name, root, frame);
    this.roots.set(name, root);
    return fields;
  }

  /** Undefined if it is gdb's. */
  onDevice(name: string): DeviceObject | undefined {
    const owner =
      [...this.roots].find(([root]) => root === name) ?? [...this.roots].find(([root]) => name.startsWith(`${root}.`));
    const found = owner?.[1].object?.find(name);
    if (!owner || (owner[1].object && !found)) throw errors.noVariableObject();
    return found;
  }

  setFrozen(name: string, isFrozen: boolean): void {
    const root = this.roots.get(name);
    if (root) root.isFrozen = isFrozen;
  }

  forget(name: string): void {
    this.roots.delete(name);
  }

  /** Asks gdb, and puts the session's thread numbers for its own. */
  async ask(view: View, command: string, ...words: string[]): Promise<Fields> {
    const { threads } = this.service;
    const renumbered = (fields: Fields): Fields => {
      const id = fields['thread-id'];
      return id === undefined ? fields : { ...fields, 'thread-id': threads.byGdbNumber(Number(id))?.number ?? id };
    };
    const answer = await view.requireHost().mi(command, ...words);
    return { ...renumbered(answer), ...(answer.children && { children: recordsOf(answer.children).map(renumbered) }) };
  }

  /** `*` is all of them, and `@` those that float. As in gdb, the newest comes first. */
  async update(view: View, name: string, values: PrintValues): Promise<Fields[]> {
    const many = [...this.roots].filter(([, { floats }]) => name === '*' || (name === '@' && floats)).reverse();
    if (name !== '*' && name !== '@') return this.updateOne(view, name, values, true);
    const changes: Fields[] = [];
    for (const [each] of many) changes.push(...(await this.updateOne(view, each, values, false)));
    return changes;
  }

  private async updateOne(view: View, name: string, values: PrintValues, isNamed: boolean): Promise<Fields[]> {
    const root = this.roots.get(name);
    const moved = root?.floats ? await this.changeSides(view, name, root, values) : undefined;
    if (moved) return moved;
    const object = this.onDevice(name);
    if (object) return object.update(view.focus, values, isNamed);
    if (!isNamed && root?.isFrozen) return [];
    const answer = await attempt(() => this.ask(view, '-var-update', PRINT_VALUES[values], quote(name)));
    return (answer?.changelist as Fields[]) ?? [{ name, in_scope: 'invalid', has_more: 0 }];
  }

  /** Undefined if a floating object is on the right side already. */
  private async changeSides(view: View, name: string, root: Root, values: PrintValues): Promise<Fields[] | undefined> {
    const isForHost = (await attempt(() => view.expressions.forHost(root.expression))) !== undefined;
    const wasOnHost = !root.object;
    if (isForHost === wasOnHost && !root.isStranded) return undefined;
    if (wasOnHost) await attempt(() => this.ask(view, '-var-delete', quote(name)));
    const { isStranded } = root;
    const made = await attempt(() => this.make(view, name, root, '@'));
    root.isStranded = !made;
    if (!made) return isStranded ? [] : [{ name, in_scope: 'false', type_changed: 'false', has_more: 0 }];
    const value = values === 'none' ? undefined : made.value;
    return [
      {
        name,
        value,
        in_scope: 'true',
        type_changed: 'true',
        new_type: made.type,
        new_num_children: made.numchild,
        has_more: 0,
      },
    ];
  }

  private async make(view: View, name: string, root: Root, frame: string): Promise<Fields> {
    const forHost = await view.expressions.forHost(root.expression);
    if (forHost === undefined) {
      if (Number(frame)) throw errors.frameAddress();
      root.object = await DeviceObject.create(view, name, root.expression, root.floats, this);
      const { exp: _, ...fields } = await root.object.describe('all');
      return { ...fields, has_more: 0 };
    }
    const fields = await this.ask(view, '-var-create', quote(name), quote(frame), quote(forHost));
    root.object = undefined;
    return fields;
  }
}
