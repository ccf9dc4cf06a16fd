/** The tree of a value of Python's: a tensor opens to its rows, a tuple to its items, and a pointer to its tensor. */

import { attempt, attemptNow } from '../../common/user-error.js';
import { memoryOf, objectOfValue } from '../../source/tensors/c-values.js';
import { tensorErrors } from '../../source/tensors/errors.js';
import { rowOf } from '../../source/tensors/indexing.js';
import type { PythonObject, PythonValue } from '../../source/tensors/model.js';
import { typeOfObject } from '../../source/tensors/objects.js';
import { pointedTo } from '../../source/tensors/pointers.js';
import { addressOfTensor, onlyElement } from '../../source/tensors/tensor.js';
import { pythonText } from '../../source/tensors/text.js';
import type { PrintSettings, Store } from '../../source/values/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import type { Evaluator } from '../expressions/model.js';
import { assignTo } from '../expressions/python/evaluate.js';
import type { ValueNode } from './model.js';

interface Needs {
  readonly evaluator: Evaluator;
  readonly settings: PrintSettings;
  readonly store: Store;
}

interface Label extends Pick<ValueNode, 'name' | 'role' | 'expression'> {
  /** A part of a tensor is named by one subscript, as in `acc[3, 5]`. */
  readonly within?: { readonly operand?: string; readonly indices: readonly number[] };
}

function operandOf(expression: string | undefined): string | undefined {
  return expression && (/^[\w$]+(\.\w+|\[[^[\]]*\])*$/.test(expression) ? expression : `(${expression})`);
}

export function pythonNode(needs: Needs, { within, ...label }: Label, value: PythonValue): ValueNode {
  const { evaluator, settings, store } = needs;
  const { object, passed } = value;
  const tensor = object.kind === 'tensor' ? object : undefined;
  const isPointer = tensor?.dtype.kind === 'pointer' && tensor.shape.length === 0;
  const { count, at } = childrenOf(store, { ...label, within }, object);
  const isIndexed = tensor !== undefined && (tensor.passed?.tensor ?? tensor).shape.length > 0;
  const address = tensor && addressOfTensor(tensor);
  return {
    ...label,
    type: typeOfObject(object),
    shape: isIndexed ? 'array' : isPointer ? 'pointer' : object.kind === 'tuple' ? 'record' : 'scalar',
    isPython: true,
    isTemporary: !tensor?.storage.write || tensor.storage.keeps !== undefined,
    childCount: count,
    text: async (letter) => pythonText(value, { store, settings, letter, form: 'line' }),
    children: async (from, to) =>
      Array.from({ length: Math.max(Math.min(to, count) - from, 0) }, (_, index) => {
        const [childLabel, child] = at(from + index);
        return pythonNode(needs, childLabel, { object: child, passed });
      }),
    async assign(expression): Promise<void> {
      if (!tensor) throw tensorErrors.notAssignable();
      assignTo(tensor, objectOfValue(store, await evaluator.evaluate(expression), expression));
    },
    address: async () => (address === undefined ? undefined : globalAddress(address)),
    target: () => attempt(async () => (isPointer ? globalAddress(BigInt(onlyElement(tensor))) : undefined)),
  };
}

interface Children {
  readonly count: number;
  at(index: number): [Label, PythonObject];
}

function childrenOf(store: Store, { name, expression, within }: Label, object: PythonObject): Children {
  const parent = operandOf(expression);
  if (object.kind === 'tuple') {
    const at: Children['at'] = (index) => {
      const field = object.fields?.[index];
      const path = parent && (field ? `${parent}.${field}` : `${parent}[${index}]`);
      return [{ name: field ?? `${index}`, role: field ? 'member' : 'element', expression: path }, object.items[index]];
    };
    return { count: object.items.length, at };
  }
  const tensor = object.kind === 'tensor' ? (object.passed?.tensor ?? object) : undefined;
  if (tensor && tensor.shape.length > 0) {
    const at: Children['at'] = (index) => {
      const { operand, indices } = within ?? { operand: parent, indices: [] };
      const own = { operand, indices: [...indices, index] };
      const path = operand && `${operand}[${own.indices.join(', ')}]`;
      return [{ name: `${index}`, role: 'element', expression: path, within: own }, rowOf(tensor, index)];
    };
    return { count: tensor.shape[0], at };
  }
  const target = object.kind === 'tensor' ? attemptNow(() => pointedTo(memoryOf(store), object)) : undefined;
  const label: Label = { name: `*${name}`, role: 'target', expression: parent && `*${parent}` };
  return { count: target ? 1 : 0, at: () => [label, target ?? object] };
}
