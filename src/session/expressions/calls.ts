/** Picks the function that a call means, and turns the arguments into what it takes. */

import type { FunctionType, Type } from '../../dwarf/types.js';
import type { Scope } from '../../source/frames/model.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { converted, decayed } from '../../source/values/convert.js';
import { plainType, smallFloatDecoder } from '../../source/values/hip-types.js';
import { asMemberPointer } from '../../source/values/member-pointers.js';
import { baseOffset, hierarchy } from '../../source/values/members.js';
import type { Store, Value } from '../../source/values/model.js';
import { partOfType, virtualEntry } from '../../source/values/objects.js';
import { globalAddress } from '../../source/values/pointers.js';
import { parameterList } from '../../source/values/type-names.js';
import {
  asArray,
  asPointer,
  asRecord,
  asReference,
  asVector,
  byteSize,
  DOUBLE,
  FLOAT,
  isArithmetic,
  isBoolean,
  isFloat,
  isIntegral,
  promoted,
  sameType,
  UNKNOWN_FUNCTION,
  VOID,
} from '../../source/values/types.js';
import { addressOf, bytesOf, memoryValue, pointerValue, referent } from '../../source/values/value.js';
import { narrowed } from './access.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';

export interface CallRequest {
  readonly callee: FunctionSymbol;
  readonly returns: Type;
  /** The bytes of each parameter. */
  readonly args: readonly Uint8Array[];
}

/** It yields each call of a device function, and is resumed with the result. */
export type Evaluation<T = Value> = Generator<CallRequest, T, Value>;

/** A function that a call may mean, with the object that it takes as `this`. */
export interface Candidate {
  readonly callee: FunctionSymbol;
  readonly self?: Value;
  /** For a virtual method, `callee` has only a name and a type, and this finds the object's own. */
  dispatch?(): FunctionSymbol;
}

export function functionValue(overloads: readonly FunctionSymbol[]): Value {
  const [{ type, entry = 0 }] = overloads;
  return { ...memoryValue(type ?? UNKNOWN_FUNCTION, globalAddress(entry)), overloads };
}

export function functionsNamed(scope: Scope, name: string): readonly FunctionSymbol[] {
  const binding = scope.lookup(name);
  return binding?.kind === 'functions' ? binding.functions : [];
}

/** The methods of that name in the nearest class that has any. Undefined if none does; empty if none has code. */
export function methodsOf({ scope, store, symbols }: Environment, whole: Value, name: string): Candidate[] | undefined {
  const wholeRecord = asRecord(whole.type);
  if (!wholeRecord) return undefined;
  const [object, record, bare] = narrowed(store, whole, wholeRecord, name);
  for (const { record: owner } of hierarchy(record)) {
    const declared =
      owner.methods?.filter((method) => [method.name, method.name.replace(/(?<=\w)<.*/, '')].includes(bare)) ?? [];
    const functions = owner.name === undefined ? [] : functionsNamed(scope, `${owner.name}::${bare}`);
    if (declared.length === 0 && functions.length === 0) continue;
    const isStatic = declared.length > 0 && declared.every((method) => method.isStatic);
    // `Base::name` means that very method.
    const virtuals = bare === name ? declared.filter(({ slot }) => slot !== undefined) : [];
    const overriders = virtuals.map(
      ({ type, slot = 0 }): Candidate => ({
        callee: { name: bare, signature: bare + parameterList(type.parameters), type } as FunctionSymbol,
        self: object,
        dispatch(): FunctionSymbol {
          const found = symbols.functionAt(virtualEntry(store, partOfType(store, object, owner) ?? object, slot));
          if (!found) throw expressionErrors.badVtable(bare);
          // A thunk has no type of its own.
          return Object.create(found, { type: { value: type } });
        },
      }),
    );
    const isVirtual = ({ type }: FunctionSymbol): boolean =>
      virtuals.some(
        (each) => parameterList(each.type.parameters.slice(1)) === parameterList(type?.parameters.slice(1) ?? []),
      );
    const plain = functions.filter((each) => !isVirtual(each));
    return [...overriders, ...plain.map((callee) => ({ callee, self: isStatic ? undefined : object }))];
  }
  return undefined;
}

const EXACT = 0;
const PROMOTION = 1;
/** As in GDB, an integer would rather stay one. C++ would call that ambiguous. */
const SAME_KIND = 1.5;
const CONVERSION = 2;
/** This is not C++, but GDB lets a user pass a number for a pointer, or one pointer for another. */
export const LENIENT = 3;
/** A conversion function or a constructor has to be called. */
const BY_PROGRAM = 100;
export const IMPOSSIBLE = Number.POSITIVE_INFINITY;

export function conversionCost(argument: Type, parameter: Type): number {
  const [source, target] = [argument, parameter].map((type) => asReference(type)?.target ?? type);
  if (sameType(source, target)) return EXACT;
  const from = smallFloatDecoder(source) ? FLOAT : plainType(source);
  const to = plainType(target);
  if (sameType(from, to)) return EXACT;
  if (isBoolean(to) && (asPointer(from) || asMemberPointer(from))) return CONVERSION;
  if (asMemberPointer(to)) return isIntegral(from) ? CONVERSION : IMPOSSIBLE;
  if (isArithmetic(from) && isArithmetic(to)) {
    if (sameType(isFloat(from) ? DOUBLE : promoted(from), to) && byteSize(from) <= 4) return PROMOTION;
    return isFloat(from) === isFloat(to) ? SAME_KIND : CONVERSION;
  }
  const wanted = asPointer(to)?.target;
  const isList = asArray(from) && !asVector(from) && !isArithmetic(to);
  if (!wanted) return baseOffset(from, to) !== undefined ? CONVERSION : isList ? LENIENT : IMPOSSIBLE;
  const given = asPointer(from)?.target ?? asArray(from)?.element ?? (from.kind === 'function' ? from : undefined);
  if (!given) return isIntegral(from) ? LENIENT : IMPOSSIBLE;
  if (sameType(given, wanted)) return EXACT;
  return sameType(wanted, VOID) || baseOffset(given, wanted) !== undefined ? CONVERSION : LENIENT;
}

function typeOfCallee(callee: FunctionSymbol): FunctionType {
  if (!callee.type) throw expressionErrors.noDebugInfo(callee.name);
  return callee.type;
}

export function parametersOf({ callee, self }: Candidate): readonly Type[] {
  return typeOfCallee(callee).parameters.slice(self ? 1 : 0);
}

/** Whether the program has a function that turns one type into the other. */
export type Convertible = (from: Type, to: Type) => boolean;

/** The candidate that takes the arguments most nearly as they are. Undefined if none takes them. */
export function bestCandidate(
  candidates: readonly Candidate[],
  args: readonly Value[],
  convertible?: Convertible,
): Candidate | undefined {
  const costOf = ({ type }: Value, parameter: Type): number => {
    const cost = conversionCost(type, parameter);
    return cost === IMPOSSIBLE && convertible?.(type, parameter) ? BY_PROGRAM : cost;
  };
  const costs = candidates.map((candidate) => {
    const parameters = parametersOf(candidate);
    if (parameters.length !== args.length) return IMPOSSIBLE;
    return parameters.reduce((sum, parameter, index) => sum + costOf(args[index], parameter), 0);
  });
  const least = Math.min(...costs);
  if (least === IMPOSSIBLE) return undefined;
  const best = candidates.filter((_, index) => costs[index] === least);
  // Copies of one function in several code objects, and its const and non-const forms, do the same.
  const distinct = new Set(best.map(({ callee }) => callee.signature.replace(/ const$/, '')));
  if (distinct.size > 1) throw expressionErrors.ambiguousCall(best[0].callee.name, [...distinct]);
  return best[0];
}

/** This is like `bestCandidate`, but says why there is none. */
export function chosenCandidate(
  candidates: readonly Candidate[],
  args: readonly Value[],
  convertible: Convertible,
): Candidate {
  if (candidates.length === 0) throw expressionErrors.noCode();
  const chosen = bestCandidate(candidates, args, convertible);
  if (!chosen) {
    const lacksArguments = candidates.every((candidate) => parametersOf(candidate).length > args.length);
    throw lacksArguments ? expressionErrors.tooFewArguments() : expressionErrors.noOverload(candidates[0].callee.name);
  }
  if (chosen.callee.isKernel) throw expressionErrors.callsKernel(chosen.callee.name);
  return chosen;
}

/** `args` have the types of the parameters. */
export function callRequest({ store, typesOnly }: Environment, chosen: Candidate, args: readonly Value[]): CallRequest {
  const { callee, self } = chosen;
  const { parameters, returns } = typeOfCallee(callee);
  const values = self ? [converted(store, pointerTo(store, self), parameters[0], 'implicit'), ...args] : args;
  const bytes = values.map((value) => bytesOf(store, value));
  return { callee: typesOnly ? callee : (chosen.dispatch?.() ?? callee), returns, args: bytes };
}

function pointerTo(store: Store, value: Value): Value {
  const object = referent(store, value);
  return pointerValue(object.type, addressOf(object) ?? store.allocate(bytesOf(store, object)));
}

/** Whether an operator on this value is the program's own function rather than one of C's. */
export function overloadsOperators(store: Store, value: Value): boolean {
  const { type } = decayed(store, value);
  return asRecord(type) !== undefined && plainType(type) === type;
}
