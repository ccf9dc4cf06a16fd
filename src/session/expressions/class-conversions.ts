/** Conversions from and to a class, which only the program's own functions can make. */
import { withoutTemplateArguments } from '../../dwarf/names.js';
import { type Method, type RecordType, type Type, underlying } from '../../dwarf/types.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { type Conversion, converted, decayed, isTrue, unwrapped } from '../../source/values/convert.js';
import { plainType } from '../../source/values/hip-types.js';
import { baseOffset, hierarchy } from '../../source/values/members.js';
import type { Value } from '../../source/values/model.js';
import { typeName } from '../../source/values/type-names.js';
import {
  asArray,
  asRecord,
  asReference,
  BOOL,
  isArithmetic,
  sameType,
  sizeOfComplete,
} from '../../source/values/types.js';
import { bytesOf, bytesValue, memoryValue, referent } from '../../source/values/value.js';
import { type Candidate, conversionCost, type Evaluation, IMPOSSIBLE, LENIENT, methodsOf } from './calls.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';

/** A conversion function of the source's class, or a constructor of the target's. */
interface Converter {
  readonly owner: RecordType;
  readonly method: Method;
  readonly isConstructor: boolean;
  /** The cost is that of the built-in conversion that follows the function, or precedes the constructor. */
  readonly cost: number;
}

export type Invoke = (candidates: readonly Candidate[], args: readonly Value[], environment: Environment) => Evaluation;

const dereferenced = (type: Type): Type => asReference(type)?.target ?? type;

/** C++ has only whole ranks. The finer costs that help a user's call would pick one of two ambiguous conversions. */
function rankOf(from: Type, to: Type): number {
  return Math.ceil(conversionCost(from, to));
}

function constructorName({ name = '', die }: RecordType): string {
  return withoutTemplateArguments(die?.name ?? name);
}

function conversionFunctions(record: RecordType, target: Type, how: Conversion): Converter[] {
  const found: Converter[] = [];
  for (const { record: owner } of hierarchy(record)) {
    for (const method of owner.methods ?? []) {
      const isConversion = /^operator (?!(new|delete|co_await)\b)/.test(method.name);
      const isHidden = found.some((each) => sameType(each.method.type.returns, method.type.returns));
      const cost = rankOf(method.type.returns, target);
      const isUsable = !method.isExplicit || (how !== 'implicit' && cost === 0);
      if (isConversion && isUsable && !isHidden) found.push({ owner, method, isConstructor: false, cost });
    }
  }
  return found;
}

function constructors(owner: RecordType, source: Type, how: Conversion): Converter[] {
  return (owner.methods ?? [])
    .filter(
      ({ name, type }) => withoutTemplateArguments(name) === constructorName(owner) && type.parameters.length === 2,
    )
    .filter(({ isExplicit }) => !isExplicit || how !== 'implicit')
    .map((method) => ({ owner, method, isConstructor: true, cost: rankOf(source, method.type.parameters[1]) }));
}

/** The cheapest ways from one type to the other. There are none between a class and its own bases. */
function bestConverters(from: Type, to: Type, how: Conversion): Converter[] {
  const [source, target] = [from, to].map(dereferenced);
  if (how === 'reinterpret' || sameType(source, target) || baseOffset(source, target) !== undefined) return [];
  const [given, wanted] = [source, target].map((type) => (isArithmetic(plainType(type)) ? undefined : asRecord(type)));
  const all = [
    ...(given ? conversionFunctions(given, target, how) : []),
    ...(wanted ? constructors(wanted, source, how) : []),
  ];
  const least = Math.min(IMPOSSIBLE, ...all.map(({ cost }) => cost));
  return least < LENIENT ? all.filter(({ cost }) => cost === least) : [];
}

export function hasClassConversion(from: Type, to: Type): boolean {
  return bestConverters(from, to, 'implicit').length > 0;
}

/** A cast to a reference gives the same object another type, unless the reference can be bound to a converted copy. */
function takesCopy(type: Type): boolean {
  const reference = asReference(type);
  let target = reference?.target;
  while (target?.kind === 'typedef' || (target?.kind === 'qualified' && target.qualifier !== 'const'))
    target = target.target;
  return reference?.kind !== 'reference' || target?.kind === 'qualified';
}

function hasSignature({ type }: FunctionSymbol, { type: wanted }: Method): boolean {
  const [own, others] = [type ?? wanted, wanted].map(({ returns, parameters }) => [returns, ...parameters.slice(1)]);
  return type !== undefined && own.length === others.length && own.every((each, at) => sameType(each, others[at]));
}

function* throughConverter(value: Value, converter: Converter, environment: Environment, invoke: Invoke): Evaluation {
  const { store, symbols } = environment;
  const { owner, method, isConstructor } = converter;
  const name = `${owner.name}::${method.name}`;
  const self = isConstructor ? memoryValue(owner, store.allocate(new Uint8Array(sizeOfComplete(owner)))) : value;
  const named = isConstructor
    ? symbols.functionsNamed(name).map((callee) => ({ callee, self }))
    : (methodsOf(environment, value, method.name) ?? []);
  const candidates = named.filter(({ callee }) => hasSignature(callee, method));
  if (candidates.length === 0) throw expressionErrors.noConversionCode(name);
  const result = yield* invoke(candidates, isConstructor ? [value] : [], environment);
  return isConstructor ? bytesValue(owner, bytesOf(store, self)) : result;
}

/** This is like `converted`, but calls a conversion function or a constructor where C++ would. */
export function* convertedByProgram(
  given: Value,
  type: Type,
  how: Conversion,
  environment: Environment,
  invoke: Invoke,
): Evaluation {
  const { store } = environment;
  const value = asReference(type) ? referent(store, given) : given;
  if (underlying(type).kind === 'void' || !takesCopy(type)) return converted(store, value, type, how);
  // HIP's small floats need no device code to become numbers.
  const isNumber = isArithmetic(unwrapped(store, value).type) && isArithmetic(plainType(dereferenced(type)));
  const isList = asArray(value.type) !== undefined && value.place === undefined;
  const [converter, ...others] = isNumber || isList ? [] : bestConverters(value.type, type, how);
  if (others.length > 0) {
    const names = [converter, ...others].map(({ method }) => method.name);
    throw expressionErrors.ambiguousConversion(typeName(value.type), typeName(type), [...new Set(names)]);
  }
  const source = converter ? yield* throughConverter(referent(store, value), converter, environment, invoke) : value;
  const bindsCopy = asReference(type) && how === 'cast' && (converter || isNumber);
  return converted(store, source, type, bindsCopy ? 'implicit' : how);
}

/** The value is tested as `if` would test it. */
export function* truthOf(value: Value, environment: Environment, invoke: Invoke): Evaluation<boolean> {
  const { store } = environment;
  const isClass = asRecord(decayed(store, value).type) !== undefined;
  return isTrue(store, isClass ? yield* convertedByProgram(value, BOOL, 'cast', environment, invoke) : value);
}
