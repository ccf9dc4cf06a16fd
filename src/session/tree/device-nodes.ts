/** The tree of a value that we have evaluated ourselves. */

import { attempt, attemptNow } from '../../common/user-error.js';
import { type RecordType, underlying } from '../../dwarf/types.js';
import { converted } from '../../source/values/convert.js';
import { valueErrors } from '../../source/values/errors.js';
import { valueText } from '../../source/values/format.js';
import { plainType } from '../../source/values/hip-types.js';
import { asMdspan } from '../../source/values/mdspans.js';
import { declaredMembers } from '../../source/values/members.js';
import type { FormatLetter, PrintSettings, Store, Value } from '../../source/values/model.js';
import { basePart } from '../../source/values/objects.js';
import { presentationOf } from '../../source/values/presentations.js';
import { asSmallFloats } from '../../source/values/small-floats.js';
import { typeName } from '../../source/values/type-names.js';
import { asArray, asPointer, asRecord, asReference, byteSize, isCharacter } from '../../source/values/types.js';
import {
  addressOf,
  assigned,
  bytesOf,
  elementOf,
  memberOf,
  memoryValue,
  referent,
  targetOf,
} from '../../source/values/value.js';
import type { Evaluator } from '../expressions/model.js';
import { cutShort, operand, type ValueNode } from './model.js';

export interface NodeContext {
  readonly evaluator: Evaluator;
  readonly settings: PrintSettings;
  readonly store: Store;
}

type Label = Pick<ValueNode, 'name' | 'role' | 'access' | 'expression'>;

/** Reaching a value may read memory, as through a pointer, and so may fail. Its type is known all the same. */
export interface LazyValue {
  readonly type: Value['type'];
  get(): Value;
}

interface Children {
  readonly count: number;
  between(from: number, to: number): ValueNode[];
}

const NO_CHILDREN = listed([]);

/** More than fit on a line. */
const SUMMARY_ELEMENTS = 64;

export function deviceNode(context: NodeContext, label: Label, declared: LazyValue): ValueNode {
  const { evaluator, store } = context;
  const type = plainType(asReference(declared.type)?.target ?? declared.type);
  const value: LazyValue = { type, get: () => ({ ...referent(store, declared.get()), type }) };
  const presented = presentedChildren(context, label, value);
  const children = presented ?? childrenOf(context, label, value);
  const ownShape = asArray(type) ? 'array' : asRecord(type) ? 'record' : asPointer(type) ? 'pointer' : 'scalar';
  const shape = !presented ? ownShape : presented.count > 0 ? 'record' : 'scalar';
  const raw = (): ValueNode => deviceNode({ ...context, store: withoutPrinters(store) }, label, declared);
  return {
    ...label,
    isPresented: presented !== undefined,
    raw: presented && store.printerFor?.(type) && raw,
    type: typeName(declared.type),
    shape,
    childCount: children.count,
    text: async (letter) => summaryOf(context, value.get(), letter),
    children: async (from, to) => children.between(from, Math.min(to, children.count)),
    async assign(expression): Promise<void> {
      const result = converted(store, await evaluator.evaluate(expression), type, 'implicit');
      assigned(store, value.get(), bytesOf(store, result));
    },
    address: () => attempt(async () => addressOf(value.get())),
    target: () => attempt(async () => (shape === 'pointer' ? targetOf(store, value.get()) : undefined)),
  };
}

/** Only the start of an array is read, so its size does not matter. */
function summaryOf({ settings: usual, store }: NodeContext, value: Value, letter?: FormatLetter): string {
  const settings = { ...usual, printPretty: false, printArray: false };
  const array = asArray(value.type);
  if (!array?.count) {
    const isHuge = byteSize(value.type) > store.maxValueSize;
    const text = isHuge ? '{...}' : valueText(store, value, settings, letter);
    return asRecord(value.type) ? cutShort(text) : text;
  }
  const fitting = Math.floor(store.maxValueSize / (byteSize(array.element) || 1));
  const count = Math.min(array.count, fitting, isCharacter(array.element) ? array.count : SUMMARY_ELEMENTS);
  if (count === array.count) return cutShort(valueText(store, value, settings, letter));
  if (count === 0) return '{...}';
  const start = { ...value, type: { ...array, count }, contents: undefined };
  const read = value.contents ? { ...start, contents: value.contents } : start;
  // A count of repeats would be that of the part that was read.
  const text = valueText(store, read, { ...settings, printRepeats: Number.POSITIVE_INFINITY }, letter);
  return cutShort(text.replace(/\}$/, ', ...}'));
}

function listed(nodes: readonly (() => ValueNode)[]): Children {
  return { count: nodes.length, between: (from, to) => nodes.slice(from, to).map((make) => make()) };
}

function withoutPrinters(store: Store): Store {
  return Object.assign(Object.create(store), { printerFor: undefined });
}

/** A child that a pretty-printer gives as text. */
function textNode(label: Label, text: string): ValueNode {
  return {
    ...label,
    isTemporary: true,
    type: 'const char *',
    shape: 'scalar',
    childCount: 0,
    text: async () => text,
    children: async () => [],
    assign: () => Promise.reject(valueErrors.notAnLvalue()),
    address: async () => undefined,
    target: async () => undefined,
  };
}

/** Undefined for a value that shows its members. */
function presentedChildren(context: NodeContext, { expression }: Label, value: LazyValue): Children | undefined {
  const { store, settings } = context;
  if (settings.printRawValues) return undefined;
  const mayBePresented = asMdspan(value.type) ?? store.printerFor?.(value.type);
  const whole = mayBePresented && attemptNow(value.get);
  const presentation = whole && presentationOf(store, whole);
  if (!presentation) return asSmallFloats(value.type) && NO_CHILDREN;
  const between = (from: number, to: number): ValueNode[] =>
    presentation.children(from, to).map(({ name, value: child }) => {
      const path = expression && 'mdspan' in presentation ? `${operand(expression)}(${name.slice(1, -1)})` : undefined;
      const label: Label = { name, role: 'presented', expression: path };
      if (typeof child === 'string') return textNode(label, child);
      return { ...deviceNode(context, label, { type: child.type, get: () => child }), isTemporary: !child.place };
    });
  return { count: presentation.count(), between };
}

function childrenOf(context: NodeContext, { name, expression }: Label, value: LazyValue): Children {
  const parent = expression && operand(expression);
  const array = asArray(value.type);
  if (array) {
    const at = (index: number): ValueNode =>
      deviceNode(
        context,
        { name: String(index), role: 'element', expression: parent && `${parent}[${index}]` },
        { type: array.element, get: () => elementOf(value.get(), index) },
      );
    const between = (from: number, to: number): ValueNode[] =>
      Array.from({ length: to - from }, (_, index) => at(from + index));
    return { count: array.count ?? 0, between };
  }
  const record = asRecord(value.type);
  if (record) return membersOf(context, record, parent && `${parent}.`, value);

  const pointer = asPointer(value.type);
  if (!pointer || ['void', 'function'].includes(underlying(pointer.target).kind)) return NO_CHILDREN;
  const type = plainType(pointer.target);
  const target: LazyValue = { type, get: () => memoryValue(type, targetOf(context.store, value.get())) };
  const pointed = asRecord(type);
  const mayBePresented = asMdspan(type) ?? asSmallFloats(type) ?? (pointed && context.store.printerFor?.(type));
  if (pointed && !mayBePresented) return membersOf(context, pointed, parent && `${parent}->`, target);
  const label: Label = { name: `*${name}`, role: 'target', expression: parent && `*${parent}` };
  return listed([() => deviceNode(context, label, { ...target, type: pointer.target })]);
}

/** `prefix` is an expression up to where a member's name follows. */
function membersOf(context: NodeContext, record: RecordType, prefix: string | undefined, whole: LazyValue): Children {
  const { store } = context;
  const object = prefix?.replace(/\.$/, '').replace(/^(.*)->$/s, '*$1');
  const bases = record.bases.map((base) => () => {
    const name = typeName(base.type);
    const label: Label = { name, role: 'base', expression: object && `(${name} &) ${object}` };
    return deviceNode(context, label, { type: base.type, get: () => basePart(store, whole.get(), base) });
  });
  const fields = declaredMembers(record).filter((member) => 'bitOffset' in member);
  const members = fields.map((member) => () => {
    const label: Label = {
      name: member.name ?? `<anonymous ${underlying(member.type).kind}>`,
      role: 'member',
      access: member.access ?? (record.kind === 'class' ? 'private' : 'public'),
      // The members of an anonymous member are named as the record's own.
      expression: member.name === undefined ? object : prefix && prefix + member.name,
    };
    return deviceNode(context, label, { type: member.type, get: () => memberOf(whole.get(), member) });
  });
  return listed([...bases, ...members]);
}
