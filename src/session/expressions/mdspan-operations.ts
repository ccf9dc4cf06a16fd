/** The operators and methods of an mdspan. They need no device code, which is seldom there for more than a few. */

import type { Type } from '../../dwarf/types.js';
import { decayed } from '../../source/values/convert.js';
import {
  asMdspan,
  elementAt,
  elementCount,
  type Mdspan,
  type MdspanType,
  mdspanOf,
} from '../../source/values/mdspans.js';
import type { Value } from '../../source/values/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import { asPointer, asReference, INT, isIntegral, UNSIGNED_LONG } from '../../source/values/types.js';
import { booleanValue, integerOf, integerValue, memoryValue, pointerValue } from '../../source/values/value.js';
import { objectOf } from './access.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';

type Method = (mdspan: Mdspan, type: MdspanType, dimension: number) => Value;

/** Each has the count of its arguments. */
const METHODS = new Map<string, [number, Method]>([
  ['extent', [1, ({ extents }, { indexType }, dimension) => integerValue(indexType, extents[dimension] ?? 1)]],
  ['extent_int', [1, ({ extents }, _, dimension) => integerValue(INT, extents[dimension] ?? 1)]],
  ['stride', [1, ({ strides }, { indexType }, dimension) => integerValue(indexType, strides[dimension] ?? 1)]],
  ['rank', [0, ({ extents }) => integerValue(UNSIGNED_LONG, extents.length)]],
  ['size', [0, (mdspan) => integerValue(UNSIGNED_LONG, elementCount(mdspan))]],
  ['empty', [0, (mdspan) => booleanValue(elementCount(mdspan) === 0n)]],
  ['data', [0, ({ element, data }) => pointerValue(element, data)]],
  ['data_handle', [0, ({ element, data }) => pointerValue(element, data)]],
]);

/** Whether the debugger itself provides this method, or with no name, the call and subscript operators. */
export function isMdspanOperation(type: Type, name?: string): boolean {
  const object = asReference(type)?.target ?? type;
  if (name === undefined) return asMdspan(object) !== undefined;
  return METHODS.has(name) && asMdspan(asPointer(object)?.target ?? object) !== undefined;
}

export function mdspanOperation(
  { store, typesOnly }: Environment,
  target: Value,
  name: string | undefined,
  args: readonly Value[],
): Value {
  const object = objectOf(store, target);
  const type = asMdspan(object.type) as MdspanType;
  const rank = type.extents.length;
  const [count, method] = METHODS.get(name ?? '') ?? [rank];
  if (args.length !== count)
    throw name ? expressionErrors.functionArguments(name, count) : expressionErrors.indexCount(type.name, rank);
  const numbers = args.map((each) => decayed(store, each));
  if (!numbers.every((each) => isIntegral(each.type))) throw expressionErrors.indexNotIntegral();
  if (typesOnly && !method) return memoryValue(type.element, globalAddress(0));
  const indices = numbers.map((each) => integerOf(store, each));
  const mdspan = mdspanOf(store, object, type);
  if (!method) return elementAt(mdspan, indices);
  const dimension = Number(indices[0]);
  // Kokkos gives 1 for an extent past the rank.
  const hasAnyExtent = type.name === 'Kokkos::View' && name !== 'stride';
  if (!typesOnly && (dimension < 0 || (dimension >= rank && !hasAnyExtent)))
    throw expressionErrors.noDimension(dimension, rank);
  return method(mdspan, type, dimension);
}
