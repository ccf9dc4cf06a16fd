/** What follows a dot, where it is not called. */

import { DTYPES, dtypeNamed } from '../../../source/tensors/dtypes.js';
import type { Dtype, PythonObject } from '../../../source/tensors/model.js';
import { constant, integers, typeOfObject, unexpected } from '../../../source/tensors/objects.js';
import type { Library } from '../../../source/tensors/reductions.js';
import { countOf } from '../../../source/tensors/tensor.js';
import { pythonErrors } from './errors.js';
import { METHODS, MODULE_FUNCTIONS, transposed } from './functions.js';
import type { Namespace } from './namespace.js';

/** The debugger does not know a script's imports, so these are the usual names. */
export const MODULES: ReadonlyMap<string, Library> = new Map([
  ...['tl', 'triton', 'gl', 'ttgl', 'libdevice'].map((name) => [name, 'triton'] as const),
  ...['torch', 'np', 'numpy', 'math'].map((name) => [name, 'torch'] as const),
]);

export const SUBMODULES = ['language', 'math', 'extra', 'libdevice', 'hip'];

/** Values are printed with these names, so they need no module. */
export const NUMBERS: ReadonlyMap<string, number> = new Map(
  Object.entries({ inf: Number.POSITIVE_INFINITY, nan: Number.NaN }),
);

const MODULE_NUMBERS = new Map([...NUMBERS, ['pi', Math.PI], ['e', Math.E]]);

export const MODULE_MEMBERS = [...MODULE_FUNCTIONS.keys(), ...DTYPES.map(({ name }) => name), ...MODULE_NUMBERS.keys()];

function dtypeObject(dtype: Dtype): PythonObject {
  return { kind: 'dtype', dtype };
}

export function moduleMember(path: string, name: string): PythonObject {
  const [dtype, number] = [dtypeNamed(name), MODULE_NUMBERS.get(name)];
  if (dtype) return dtypeObject(dtype);
  if (number !== undefined) return constant(number);
  if (MODULE_FUNCTIONS.has(name)) throw pythonErrors.notCalled(`${path}.${name}`);
  throw SUBMODULES.includes(name) ? pythonErrors.isModule(`${path}.${name}`) : pythonErrors.noAttribute(path, name, []);
}

export function attributesOf(object: PythonObject, namespace: Namespace): Map<string, () => PythonObject> {
  const attributes: Record<string, () => PythonObject> = {};
  if (object.kind === 'tuple') {
    const { fields = [], items, passed } = object;
    const own = new Map(fields.map((field, index) => [field, () => items[index]]));
    return passed ? own.set('tensor', () => passed.tensor) : own;
  }
  if (object.kind === 'tensor') {
    const { shape } = object.passed?.tensor ?? object;
    Object.assign(attributes, {
      shape: () => integers(shape),
      dtype: () => dtypeObject(object.dtype),
      ndim: () => constant(BigInt(shape.length)),
      numel: () => constant(BigInt(countOf(shape))),
      T: () => transposed(namespace.wholeTensor(object)),
    });
    if (shape.length === 0 || object.passed) attributes.type = attributes.dtype;
    if (object.dtype.target) attributes.tensor = () => namespace.tensorBehind(object);
  } else if (object.kind === 'dtype') {
    const { target, bits, size } = object.dtype;
    if (target) attributes.element_ty = () => dtypeObject(target);
    attributes.primitive_bitwidth = () => constant(BigInt(bits));
    attributes.itemsize = () => constant(BigInt(size));
  } else if (object.kind === 'constant') attributes.value = () => object;
  return new Map(Object.entries(attributes));
}

export function attribute(object: PythonObject, name: string, namespace: Namespace): PythonObject {
  if (object.kind === 'unavailable' && name === 'tensor' && object.passed) return object.passed.tensor;
  if (object.kind === 'unavailable') throw unexpected('a value', object);
  const attributes = attributesOf(object, namespace);
  const found = attributes.get(name);
  if (found) return found();
  if (object.kind === 'tensor' && METHODS.has(name)) throw pythonErrors.notCalled(name);
  throw pythonErrors.noAttribute(typeOfObject(object), name, [...attributes.keys()]);
}
