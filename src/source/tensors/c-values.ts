/**
 * Python's objects as the debugger's values, and back. Each gets the C type that has the same bytes, so that the value
 * history, `printf`, `x` and `dump` need to know little of it.
 */

import { type Type, underlying } from '../../dwarf/types.js';
import { valueErrors } from '../values/errors.js';
import type { Store, Value } from '../values/model.js';
import { globalAddress, resolved } from '../values/pointers.js';
import { stringIn } from '../values/printf.js';
import { typeName } from '../values/type-names.js';
import * as types from '../values/types.js';
import { bytesOf, floatValue, integerValue, referent, stringValue, targetOf } from '../values/value.js';
import { DTYPES, INT32, INT64, pointerTo, UINT64 } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { Dtype, PassedTensor, PythonObject } from './model.js';
import { constant, holds, typeOfObject } from './objects.js';
import type { Memory } from './pointers.js';
import { addressOfTensor, bytesTensor, scalarTensor } from './tensor.js';

const NO_MEMBERS = types.recordOf('object', [], types.CHAR);

/** Whether it is the type of an object that C cannot look into, such as `None` or a tuple. */
export function isOpaque(type: Type): boolean {
  return underlying(type) === NO_MEMBERS;
}

export function memoryOf(store: Store): Memory {
  return (address) => ({
    address,
    read: (offset, size) => store.readMemory(globalAddress(BigInt.asUintN(64, BigInt(address + offset))), size),
    write: (offset, bytes) => store.writeMemory(globalAddress(BigInt.asUintN(64, BigInt(address + offset))), bytes),
  });
}

function plainValue(object: PythonObject): Value {
  if (object.kind === 'tensor') {
    const address = addressOfTensor(object);
    const type = object.shape.reduceRight<Type>((element, size) => types.arrayOf(element, size), object.dtype.type);
    return { type, place: address === undefined ? undefined : { kind: 'memory', address: globalAddress(address) } };
  }
  const value = object.kind === 'constant' ? object.value : null;
  if (typeof value === 'string') return stringValue(value);
  if (typeof value === 'number') return floatValue(types.DOUBLE, value);
  if (typeof value === 'boolean') return integerValue(types.BOOL, BigInt(value));
  const dtype = value === null ? undefined : [INT32, INT64, UINT64].find((each) => holds(each, value));
  return dtype && value !== null ? integerValue(dtype.type, value) : { type: NO_MEMBERS };
}

export function valueOfObject(object: PythonObject, passed: readonly PassedTensor[]): Value {
  const { type, ...rest } = plainValue(object);
  return { ...rest, type: { kind: 'typedef', name: typeOfObject(object), target: type }, python: { object, passed } };
}

/** A tensor in memory, as another store reads it. */
export function readThrough(store: Store, value: Value): Value {
  const { object, passed = [] } = value.python ?? {};
  if (object?.kind !== 'tensor' || object.storage.address === undefined) return value;
  return valueOfObject({ ...object, storage: memoryOf(store)(object.storage.address) }, passed);
}

function dtypeOf(type: Type): Dtype | undefined {
  const bare = underlying(type);
  if (types.isFloat(bare) || types.isBoolean(bare)) return DTYPES.find((dtype) => types.sameType(dtype.type, bare));
  if (!types.isIntegral(bare)) return undefined;
  const [size, isSigned] = [types.byteSize(bare), types.isSigned(bare)];
  return DTYPES.find((dtype) => dtype.kind === 'int' && dtype.size === size && dtype.isSigned === isSigned);
}

/** This is for a register, and for a value that an expression in C has left in the history or in a variable. */
export function objectOfValue(store: Store, given: Value, name: string): PythonObject {
  if (given.python) return given.python.object;
  const value = referent(store, given);
  if (underlying(value.type).kind === 'void') throw tensorErrors.expected('a value', `${name}, which is not set`);
  const shape: number[] = [];
  let element = value.type;
  for (let array = types.asArray(element); array; array = types.asArray(element)) {
    shape.push(array.count ?? 0);
    element = array.element;
  }
  if (shape.length === 1 && underlying(element) === types.CHAR) return constant(stringIn(store, value));
  const pointer = shape.length === 0 ? types.asPointer(element) : undefined;
  if (pointer) {
    const { space, offset } = resolved(targetOf(store, value));
    if (space !== 'global') throw valueErrors.pointerSpaces(space, 'global');
    return scalarTensor(pointerTo(dtypeOf(pointer.target) ?? (dtypeOf(types.UNSIGNED_CHAR) as Dtype)), offset);
  }
  const dtype = dtypeOf(element);
  if (!dtype) throw tensorErrors.expected('numbers', `${name}, of type ${typeName(value.type)}`);
  return bytesTensor(dtype, shape, bytesOf(store, value));
}
