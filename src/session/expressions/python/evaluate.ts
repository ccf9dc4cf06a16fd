/** Walks an expression in Python's spelling. */

import { objectOfValue, valueOfObject } from '../../../source/tensors/c-values.js';
import { INT1 } from '../../../source/tensors/dtypes.js';
import { tensorErrors } from '../../../source/tensors/errors.js';
import { type Index, indexed, positionIn, sliceOf } from '../../../source/tensors/indexing.js';
import type { Dtype, PythonObject, TensorView } from '../../../source/tensors/model.js';
import {
  asInteger,
  asTensor,
  constant,
  constantNumber,
  holds,
  isNone,
  snapshotOf,
  truthOf,
  typeOfObject,
} from '../../../source/tensors/objects.js';
import { binary, compared, unary } from '../../../source/tensors/operators.js';
import { addressOfObject, indexedFrom, pointedTo } from '../../../source/tensors/pointers.js';
import { cast } from '../../../source/tensors/promotion.js';
import { countOf, onlyElement, scalarTensor, scatter, tabulated } from '../../../source/tensors/tensor.js';
import type { Value } from '../../../source/values/model.js';
import { fetched } from '../../../source/values/value.js';
import { builtInFunction } from '../convenience-functions.js';
import type { Environment } from '../environment.js';
import { dollarValue, isUserVariable } from '../names.js';
import { type Argument, Arguments, type Call, type PythonFunction } from './arguments.js';
import { attribute, MODULES, moduleMember, NUMBERS, SUBMODULES } from './attributes.js';
import { pythonErrors } from './errors.js';
import { BARE_FUNCTIONS, METHODS, MODULE_FUNCTIONS } from './functions.js';
import { Namespace } from './namespace.js';
import { namesIn, type PythonNode } from './syntax.js';

export function evaluatePython(root: PythonNode, environment: Environment): Value {
  const namespace = new Namespace(environment);
  return valueOfObject(objectFor(root, namespace), namespace.passed);
}

/** The first of the expression's names that means nothing in the frame. */
export function unknownNameIn(root: PythonNode, environment: Environment): Error | undefined {
  const namespace = new Namespace(environment);
  const isKnown = (name: string): boolean =>
    MODULES.has(name) ||
    NUMBERS.has(name) ||
    BARE_FUNCTIONS.has(name) ||
    namespace.variables.some((each) => each.name === name);
  const unknown = namesIn(root).find((name) => !isKnown(name));
  return unknown === undefined ? undefined : noName(unknown, namespace);
}

function noName(name: string, { variables }: Namespace): Error {
  const known = [...variables.map((each) => each.name), 'True', 'False', 'None'];
  const similar = known.find((each) =>
    [name, `${name}_ptr`].some((guess) => guess.toLowerCase() === each.toLowerCase()),
  );
  return pythonErrors.noName(name, similar);
}

export function objectFor(node: PythonNode, namespace: Namespace): PythonObject {
  const operand = (index: number): PythonObject => objectFor(node.operands[index], namespace);
  switch (node.kind) {
    case 'literal':
      return node.object;
    case 'name':
      return named(node.name, namespace);
    case 'dollar': {
      const value = dollarValue(node.name, namespace.environment);
      namespace.notePassed(value.python?.passed ?? []);
      return objectOfValue(namespace.environment.store, value, `$${node.name}`);
    }
    case 'attribute': {
      const path = modulePath(node.operands[0], namespace);
      return path ? moduleMember(path, node.name) : attribute(operand(0), node.name, namespace);
    }
    case 'unary':
      return unary(node.operator, operand(0));
    case 'binary':
      if (node.operator === '@' && node.operands[0].kind === 'dereference') return repeated(node, namespace);
      return binary(node.operator, operand(0), operand(1));
    case 'comparison': {
      let left = operand(0);
      return joined('and', node.operators.length, (index) => {
        const previous = left;
        left = operand(index + 1);
        return compared(node.operators[index], previous, left);
      });
    }
    case 'logical':
      return joined(node.operator, node.operands.length, operand);
    case 'conditional':
      return operand(truthOf(operand(0)) ? 1 : 2);
    case 'tuple':
      return {
        kind: 'tuple',
        items: node.operands.map((_, index) => operand(index)),
        type: node.isList ? 'list' : undefined,
      };
    case 'subscript':
      return subscript(operand(0), indicesOf(node, namespace), namespace);
    case 'call':
      return call(node, namespace);
    case 'dereference':
      return pointedTo(namespace.memory, asTensor(operand(0)));
    case 'address':
      return addressOfObject(operand(0));
    case 'assignment':
      return assignment(node, namespace);
    default:
      throw pythonErrors.syntax('', '');
  }
}

function named(name: string, namespace: Namespace): PythonObject {
  const number = NUMBERS.get(name);
  const object = namespace.lookup(name) ?? (number === undefined ? undefined : constant(number));
  if (object) return object;
  if (MODULES.has(name)) throw pythonErrors.isModule(name);
  throw noName(name, namespace);
}

/** `tl` or `triton.language`, unless a variable hides it. */
export function modulePath(node: PythonNode, namespace: Namespace): string | undefined {
  if (node.kind === 'name')
    return MODULES.has(node.name) && (namespace.lookup(node.name)?.kind ?? 'opaque') === 'opaque'
      ? node.name
      : undefined;
  const outer = node.kind === 'attribute' && SUBMODULES.includes(node.name) && modulePath(node.operands[0], namespace);
  return outer ? `${outer}.${node.name}` : undefined;
}

/** GDB's `*POINTER@COUNT`. */
function repeated({ operands: [{ operands }, count] }: PythonNode, namespace: Namespace): PythonObject {
  const pointer = asTensor(objectFor(operands[0], namespace));
  return pointedTo(namespace.memory, pointer, Math.max(asInteger(objectFor(count, namespace)), 0));
}

/** A single value ends it early, as in Python. Masks are combined element by element, as in a kernel. */
function joined(operator: 'and' | 'or', count: number, operand: (index: number) => PythonObject): PythonObject {
  let result = operand(0);
  for (let index = 1; index < count; index++) {
    const isMask = result.kind === 'tensor' && result.dtype === INT1 && countOf(result.shape) !== 1;
    if (!isMask && truthOf(result) === (operator === 'or')) break;
    const next = operand(index);
    const isNextMask = next.kind === 'tensor' && next.dtype === INT1;
    result = isMask
      ? binary(operator === 'and' ? '&' : '|', result, isNextMask ? next : constant(truthOf(next)))
      : next;
  }
  return result;
}

function indicesOf({ operands, hasComma }: PythonNode & { kind: 'subscript' }, namespace: Namespace): readonly Index[] {
  const indices = operands.slice(1).map((node): Index => {
    if (node.kind === 'ellipsis') return { kind: 'ellipsis' };
    if (node.kind !== 'slice') return objectFor(node, namespace);
    const [start, stop, step] = node.operands
      .map((each) => objectFor(each, namespace))
      .map((bound) => (isNone(bound) ? undefined : asInteger(bound)));
    return { kind: 'slice', start, stop, step };
  });
  const [first] = indices;
  return !hasComma && first.kind === 'tuple' && first.type !== 'list' ? first.items : indices;
}

function subscript(object: PythonObject, indices: readonly Index[], namespace: Namespace): PythonObject {
  if (object.kind === 'unavailable') return indexed(namespace.wholeTensor(object), indices);
  if (object.kind === 'tensor') {
    const addsAxes = indices.length > 0 && indices.every((index) => index.kind === 'constant' && isNone(index));
    if (object.dtype.kind !== 'pointer' || object.shape.length > 0 || addsAxes) return indexed(object, indices);
    return object.passed
      ? indexed(namespace.wholeTensor(object), indices)
      : indexedFrom(namespace.memory, object, indices);
  }
  const [index] = indices;
  if (object.kind !== 'tuple' || indices.length !== 1 || index.kind === 'ellipsis')
    throw pythonErrors.notIndexable(typeOfObject(object));
  const { items, type } = object;
  if (index.kind !== 'slice') return items[positionIn(items.length, asInteger(index), 0)];
  const { start, step, count } = sliceOf(items.length, index);
  return {
    kind: 'tuple',
    items: Array.from({ length: count }, (_, at) => items[start + at * step]),
    type: type === 'list' ? type : undefined,
  };
}

function call(
  { operands: [callee, ...nodes], keywords }: PythonNode & { kind: 'call' },
  namespace: Namespace,
): PythonObject {
  const convenience = callee.kind === 'dollar' && builtInFunction({ kind: 'dollar', name: callee.name });
  if (convenience) {
    const { environment, passed } = namespace;
    const values = nodes.map((node) => valueOfObject(objectFor(node, namespace), passed));
    return objectOfValue(environment.store, convenience(values, environment), 'the result');
  }
  if (callee.kind !== 'name' && callee.kind !== 'attribute') throw pythonErrors.noFunction('that');
  const path = callee.kind === 'attribute' ? modulePath(callee.operands[0], namespace) : undefined;
  const isMethod = callee.kind === 'attribute' && !path;
  const name = path ? `${path}.${callee.name}` : callee.name;
  const given: Argument[] = isMethod ? [{ object: objectFor(callee.operands[0], namespace) }] : [];
  const found: PythonFunction | undefined = (path ? MODULE_FUNCTIONS : isMethod ? METHODS : BARE_FUNCTIONS).get(
    callee.name,
  );
  if (!found) throw pythonErrors.noFunction(name);
  given.push(...nodes.map((node, index) => ({ keyword: keywords[index], object: objectFor(node, namespace) })));
  const context: Call = { name, namespace, library: MODULES.get(path?.split('.')[0] ?? '') ?? 'triton' };
  return found.run(new Arguments(found.parameters, given, context), context);
}

function assignment(
  { operands: [left, right], operator }: PythonNode & { kind: 'assignment' },
  namespace: Namespace,
): PythonObject {
  const { environment } = namespace;
  const source = objectFor(right, namespace);
  const result = operator ? binary(operator, objectFor(left, namespace), source) : source;
  if (left.kind === 'dollar' && isUserVariable(left.name, environment)) {
    const kept = snapshotOf(result);
    if (!environment.typesOnly)
      environment.values.setVariable(left.name, fetched(environment.store, valueOfObject(kept, namespace.passed)));
    return kept;
  }
  const target = objectFor(left, namespace);
  if (left.kind === 'name') throw tensorErrors.keptValue(left.name);
  if (target.kind !== 'tensor') throw tensorErrors.notAssignable();
  if (!environment.typesOnly) assignTo(target, result);
  return target;
}

/** The source is converted and broadcast, as `tl.store` would do it. */
export function assignTo(target: TensorView, source: PythonObject): void {
  scatter(target, convertedFor(target.dtype, source));
}

function convertedFor(dtype: Dtype, source: PythonObject): TensorView {
  if (source.kind === 'tuple')
    return tabulated(dtype, [source.items.length], (index) => onlyElement(convertedFor(dtype, source.items[index])));
  const value = constantNumber(source);
  if (typeof value === 'bigint' && dtype.kind === 'int' && !holds(dtype, value))
    throw tensorErrors.valueRange(value, dtype.name);
  return value === undefined ? cast(asTensor(source), dtype) : scalarTensor(dtype, value);
}
