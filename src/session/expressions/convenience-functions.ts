/** Functions that need no device code: `$_streq` and its kin, and a few of C's own. */

import { userPattern } from '../../common/user-pattern.js';
import { type Type, underlying } from '../../dwarf/types.js';
import { framesOf } from '../../source/frames/index.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { addressIn, decayed } from '../../source/values/convert.js';
import { valueErrors } from '../../source/values/errors.js';
import { valueText } from '../../source/values/format.js';
import type { Value } from '../../source/values/model.js';
import { stringIn } from '../../source/values/printf.js';
import { asSmallFloats, numbersIn } from '../../source/values/small-floats.js';
import {
  arrayOf,
  asRecord,
  FLOAT,
  INT,
  isArithmetic,
  isFloat,
  promoted,
  UNSIGNED_LONG,
} from '../../source/values/types.js';
import {
  booleanValue,
  bytesOf,
  bytesValue,
  floatValue,
  integerOf,
  integerValue,
  numberOf,
  referent,
  stringValue,
} from '../../source/values/value.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';
import type { Node, Operation } from './syntax.js';
import { workItemFunction } from './wave-variables.js';

type Body = (args: readonly Value[], environment: Environment) => boolean | number | string;

const matches = (text: string, pattern: string): boolean => userPattern(pattern, 'y').test(text);

const sameMemory: Body = ([a, b, length], { store }) => {
  const size = Math.max(Number(integerOf(store, length)), 0);
  if (size > store.maxValueSize) throw valueErrors.tooLarge(size);
  return Buffer.compare(store.readMemory(addressIn(store, a), size), store.readMemory(addressIn(store, b), size)) === 0;
};

const callerIs: Body = ([name], { place, store, symbols }) => {
  if (!place) return false;
  const { activation } = place;
  const level = 'level' in activation ? activation.level : 0;
  return framesOf(symbols, activation.wave, activation.lane)[level + 1]?.function?.name === stringIn(store, name);
};

const FUNCTIONS = new Map<string, [argumentCount: number, body: Body]>([
  ['_streq', [2, ([a, b], { store }) => stringIn(store, a) === stringIn(store, b)]],
  ['_strlen', [1, ([text], { store }) => Buffer.byteLength(stringIn(store, text))]],
  ['_regex', [2, ([text, pattern], { store }) => matches(stringIn(store, text), stringIn(store, pattern))]],
  ['_memeq', [3, sameMemory]],
  ['_isvoid', [1, ([value]) => underlying(value.type).kind === 'void']],
  ['_as_string', [1, ([value], { store, settings }) => valueText(store, value, settings)]],
  ['_caller_is', [1, callerIs]],
]);

const SCALED_FLOAT = '_mx_get_scaled_float';

/** The numbers in a value of one of the small formats, times a scale, as a vector of floats. */
function scaledFloats(args: readonly Value[], { store }: Environment): Value {
  if (args.length < 1 || args.length > 2) throw expressionErrors.scaledFloatUsage();
  const [value, scale = integerValue(INT, 1)] = args.map((each) => referent(store, each));
  const floats = asRecord(value.type) && asSmallFloats(value.type);
  if (!floats) throw expressionErrors.notSmallFloats();
  const encoded = asSmallFloats(scale.type);
  if (encoded ? encoded.count > 1 : !isArithmetic(decayed(store, scale).type)) throw expressionErrors.notArithmetic();
  const factor = encoded ? encoded.at(bytesOf(store, scale), 0) : numberOf(store, decayed(store, scale));
  const products = Float32Array.from(numbersIn(floats, bytesOf(store, value)), (number) => number * factor);
  const type = { ...arrayOf(FLOAT, floats.count), vectorSize: products.byteLength };
  return bytesValue(type, new Uint8Array(products.buffer));
}

export const CONVENIENCE_FUNCTIONS = [...FUNCTIONS.keys(), SCALED_FLOAT];

type BuiltIn = (args: readonly Value[], environment: Environment) => Value;

export const FLOAT_TESTS = new Map<string, (value: number) => boolean>([
  ['isnan', Number.isNaN],
  ['isinf', (value) => Math.abs(value) === Number.POSITIVE_INFINITY],
  ['isfinite', Number.isFinite],
]);

/** The type of each one's result, or undefined for that of its argument. */
export const MAGNITUDES = new Map<string, Type | undefined>([
  ['abs', undefined],
  ['fabs', undefined],
  ['fabsf', FLOAT],
]);

/**
 * The name of one of C's functions that hunts for a wrong number need in conditions, where no device function can be
 * called. A function of that name outside the compiler's and HIP's headers is the program's own.
 */
export function mathFunction(callee: Node): string | undefined {
  if (callee.kind !== 'name') return undefined;
  const { binding } = callee;
  const name = callee.name.replace(/^(std)?::/, '');
  const inHeader = (each: FunctionSymbol): boolean =>
    /\/(__clang_\w+\.h|cmath|hip\/.*)$/.test(each.declaredAt?.file.path ?? '/cmath');
  const isOwn = binding !== undefined && (binding.kind !== 'functions' || !binding.functions.every(inHeader));
  return !isOwn && (FLOAT_TESTS.has(name) || MAGNITUDES.has(name)) ? name : undefined;
}

function math(name: string, value: Value, { store }: Environment): Value {
  const operand = decayed(store, value);
  if (!isArithmetic(operand.type)) throw expressionErrors.notArithmetic();
  const test = FLOAT_TESTS.get(name);
  if (test) return booleanValue(test(numberOf(store, operand)));
  const type = MAGNITUDES.get(name) ?? promoted(operand.type);
  if (isFloat(type)) return floatValue(type, Math.abs(numberOf(store, operand, type)));
  const integer = integerOf(store, operand);
  return integerValue(type, integer < 0n ? -integer : integer);
}

/** The function that the debugger itself provides under that name, if any. */
export function builtInFunction(callee: Node): BuiltIn | undefined {
  const checked =
    (name: string, count: number, run: BuiltIn): BuiltIn =>
    (args, environment) => {
      if (args.length !== count) throw expressionErrors.functionArguments(name, count);
      return run(args, environment);
    };
  const fact = workItemFunction(callee);
  if (fact && callee.kind === 'name') {
    return checked(callee.name, 1, ([axis], { place, store, symbols, whyNoLane }) => {
      if (!place) throw whyNoLane ?? expressionErrors.needsWave(callee.name);
      const { wave, lane } = place.activation;
      return integerValue(UNSIGNED_LONG, fact(wave, lane, Number(integerOf(store, decayed(store, axis))), symbols));
    });
  }
  const name = mathFunction(callee);
  if (name) return checked(name, 1, ([value], environment) => math(name, value, environment));
  if (callee.kind === 'dollar' && callee.name === SCALED_FLOAT) return scaledFloats;
  const [count, body] = (callee.kind === 'dollar' && FUNCTIONS.get(callee.name)) || [];
  if (callee.kind !== 'dollar' || count === undefined || !body) return undefined;
  return checked(`$${callee.name}`, count, (args, environment) => {
    const result = body(args, environment);
    if (typeof result === 'string') return stringValue(result);
    return typeof result === 'boolean' && callee.name !== '_isvoid'
      ? booleanValue(result)
      : integerValue(INT, Number(result));
  });
}

export function isBuiltInCall(node: Node): node is Operation {
  return node.kind === 'call' && builtInFunction(node.operands[0]) !== undefined;
}
