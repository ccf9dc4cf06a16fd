/**
 * Turns an expression that changes nothing into closures over plain numbers, for a condition that is tested in a
 * million lanes. This is only a short cut: whatever a closure is unsure of, such as an error or an integer past 2^53,
 * it leaves to `evaluate` by throwing `UNSURE`.
 */
import { type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { offsetLocation, readLocation } from '../../source/frames/index.js';
import type { Variable } from '../../source/frames/model.js';
import { decayed } from '../../source/values/convert.js';
import { plainType } from '../../source/values/hip-types.js';
import { findMember } from '../../source/values/members.js';
import type { Value } from '../../source/values/model.js';
import * as types from '../../source/values/types.js';
import { bytesOf } from '../../source/values/value.js';
import { binaryOperation, conversion, decoder, type NumberFunction, unsure } from './compiled-numbers.js';
import { FLOAT_TESTS, MAGNITUDES, mathFunction } from './convenience-functions.js';
import type { Environment, NumberedWave } from './environment.js';
import { evaluateNow, typeOf } from './evaluate.js';
import { isHipName, isUserVariable, namesOuterLocal } from './names.js';
import { COMPARISONS, isShift, pointsToBaseOf, resultType, strideOf } from './operators.js';
import type { NameNode, Node, Operation } from './syntax.js';
import { isHistoryName } from './user-values.js';
import {
  AXES,
  HIP_COORDINATES,
  NUMBER_VARIABLES,
  STRING_VARIABLES,
  UINT32,
  workItemFunction,
} from './wave-variables.js';

/** The lane that is being tested. One object is reused for all of them. */
export interface Cursor {
  thread: NumberedWave;
  wave: Wave;
  lane: number;
  /** This is the depth of the call whose variables are read, if that is not the innermost. */
  depth?: number;
}

/** A number or a pointer. */
interface Scalar {
  readonly type: Type;
  readonly read: (at: Cursor) => number;
}

/** Something that has bytes, and whose parts can be read without the rest. */
interface Stored {
  readonly type: Type;
  readonly bytes: (at: Cursor, offset: number, size: number) => Uint8Array;
}

type Compiled = Scalar | Stored;

/** `environmentAt` serves the parts that have no short cut. */
export function compileTest(
  root: Node,
  environmentAt: (at: Cursor) => Environment,
  first: Cursor,
): (at: Cursor) => boolean {
  return new Compiler(environmentAt, environmentAt(first)).truth(root);
}

function constant(value: Value): Compiled | undefined {
  const { bytes, missing } = value.contents ?? {};
  if (!bytes || missing) return undefined;
  const stored: Stored = { type: value.type, bytes: (_, offset, size) => bytes.subarray(offset, offset + size) };
  const number = decoder(value.type)?.(bytes);
  return number === undefined ? stored : { type: value.type, read: () => number };
}

function storedVariable(variable: Variable): Stored {
  return {
    type: variable.type,
    bytes(at, offset, size): Uint8Array {
      const location = variable.locate(at);
      if (location.kind === 'memory')
        return at.wave.read(location.space, location.address + offset, size, at.lane) ?? unsure();
      const { bytes, missing } = readLocation(offset ? offsetLocation(location, offset) : location, size, at);
      return missing ? unsure() : bytes;
    },
  };
}

function loaded(compiled: Compiled | undefined): Scalar | undefined {
  if (!compiled || 'read' in compiled) return compiled;
  const type = plainType(compiled.type);
  const decode = decoder(type);
  const size = types.byteSize(type);
  return decode && { type, read: (at) => decode(compiled.bytes(at, 0, size)) ?? unsure() };
}

function pointedTo({ type, read }: Scalar): Stored | undefined {
  const pointer = underlying(type);
  if (!('target' in pointer)) return undefined;
  const space = pointer.space ?? 'generic';
  return {
    type: pointer.target,
    bytes: (at, offset, size) => at.wave.read(space, read(at) + offset, size, at.lane) ?? unsure(),
  };
}

/** Follows a reference. */
function referred(compiled: Compiled | undefined): Compiled | undefined {
  if (!compiled || !types.asReference(compiled.type)) return compiled;
  const address = loaded(compiled);
  return address && pointedTo(address);
}

/** A pointer that names no space has the order and the null of a plain number. */
function isPlainPointer(type: Type): boolean {
  const pointer = types.asPointer(type);
  return pointer !== undefined && pointer.space === undefined;
}

function mapped({ read }: Scalar, type: Type, change: NumberFunction | undefined): Scalar | undefined {
  return change && { type, read: (at) => change(read(at)) };
}

function convertedTo(scalar: Scalar | undefined, type: Type): Scalar | undefined {
  if (!scalar || !types.isArithmetic(scalar.type)) return undefined;
  return types.sameType(scalar.type, type) ? { ...scalar, type } : mapped(scalar, type, conversion(scalar.type, type));
}

function test(holds: (at: Cursor) => boolean): Scalar {
  return { type: types.BOOL, read: (at) => (holds(at) ? 1 : 0) };
}

class Compiler {
  constructor(
    private readonly environmentAt: (at: Cursor) => Environment,
    private readonly environment: Environment,
  ) {}

  truth(node: Node): (at: Cursor) => boolean {
    const scalar = this.scalar(node);
    if (!scalar || !(types.isArithmetic(scalar.type) || isPlainPointer(scalar.type))) return unsure;
    const { read } = scalar;
    return (at) => read(at) !== 0;
  }

  private scalar(node: Node): Scalar | undefined {
    return loaded(this.compiled(node)) ?? this.evaluated(node);
  }

  /** A part with no short cut, within a whole that has one. */
  private evaluated(node: Node): Scalar | undefined {
    const type = typeOf(node, this.environment);
    const decode = types.isArithmetic(type) ? decoder(type) : undefined;
    const read = (at: Cursor): number => {
      const environment = this.environmentAt(at);
      const value = decayed(environment.store, evaluateNow(node, environment, 'a condition'));
      return (types.sameType(value.type, type) ? decode?.(bytesOf(environment.store, value)) : undefined) ?? unsure();
    };
    return decode && { type, read };
  }

  private compiled(node: Node): Compiled | undefined {
    if (node.kind === 'literal') return constant(node.value);
    if (node.kind === 'name') return referred(this.name(node));
    if (node.kind !== 'dollar') return referred(this.operation(node));
    const fact = NUMBER_VARIABLES.get(node.name);
    if (fact) return { type: types.INT, read: (at) => fact(at.thread, at.lane) };
    const isKept = isHistoryName(node.name) || isUserVariable(node.name, this.environment);
    return isKept ? referred(constant(this.environment.values.value(node.name))) : undefined;
  }

  private name(node: NameNode): Compiled | undefined {
    if (isHipName(node, this.environment.settings.language)) {
      return node.name === 'warpSize' ? { type: types.INT, read: (at) => at.wave.size } : undefined;
    }
    if (namesOuterLocal(node.name, this.environment)) return undefined;
    if (node.binding?.kind === 'variable') return storedVariable(node.binding.variable);
    return constant(evaluateNow(node, this.environment, 'a condition'));
  }

  private operation(node: Operation): Compiled | undefined {
    const [first, second] = node.operands;
    switch (node.kind) {
      case 'logical': {
        const [left, right] = node.operands.map((operand) => this.truth(operand));
        return test(node.operator === '&&' ? (at) => left(at) && right(at) : (at) => left(at) || right(at));
      }
      case 'conditional': {
        const holds = this.truth(first);
        const [yes, no] = node.operands.slice(1).map((operand) => this.scalar(operand));
        if (!yes || !no || !types.isArithmetic(yes.type) || !types.sameType(yes.type, no.type)) return undefined;
        return { type: yes.type, read: (at) => (holds(at) ? yes.read(at) : no.read(at)) };
      }
      case 'unary':
        return this.unary(node);
      case 'arithmetic':
        return this.arithmetic(node, this.scalar(first), this.scalar(second));
      case 'comparison':
        return this.comparison(node, this.scalar(first), this.scalar(second));
      case 'cast':
        return types.isArithmetic(node.type) ? convertedTo(this.scalar(first), node.type) : undefined;
      case 'sizeof':
        return constant(evaluateNow(node, this.environment, 'a condition'));
      case 'dereference':
        return this.element(this.compiled(first), { type: types.INT, read: () => 0 });
      case 'index':
        return this.element(this.compiled(first), this.scalar(second));
      case 'member':
        return this.member(first, node.name, node.arrow);
      case 'call':
        return this.streq(node.operands) ?? this.math(node.operands) ?? this.position(node.operands);
      default:
        return undefined;
    }
  }

  private unary(node: Operation & { kind: 'unary' }): Scalar | undefined {
    if (node.operator === '!') {
      const holds = this.truth(node.operands[0]);
      return test((at) => !holds(at));
    }
    const scalar = this.scalar(node.operands[0]);
    if (!scalar || !types.isArithmetic(scalar.type)) return undefined;
    const type = types.promoted(scalar.type);
    if (node.operator === '+') return convertedTo(scalar, type);
    if (types.isFloat(type)) return node.operator === '-' ? mapped(scalar, type, (value) => -value) : undefined;
    const subtract = binaryOperation('-', type);
    const minuend = node.operator === '-' ? 0 : -1;
    return mapped(scalar, type, subtract && ((value) => subtract(minuend, value)));
  }

  private arithmetic(
    { operator }: Operation & { kind: 'arithmetic' },
    left?: Scalar,
    right?: Scalar,
  ): Scalar | undefined {
    if (!left || !right || !types.isArithmetic(left.type) || !types.isArithmetic(right.type)) return undefined;
    const type = resultType(operator, left.type, right.type);
    const operation = binaryOperation(operator, type);
    const a = convertedTo(left, type)?.read;
    const b = isShift(operator) ? right.read : convertedTo(right, type)?.read;
    return operation && a && b && { type, read: (at) => operation(a(at), b(at)) };
  }

  private comparison(
    { operator }: Operation & { kind: 'comparison' },
    left?: Scalar,
    right?: Scalar,
  ): Scalar | undefined {
    if (!left || !right || pointsToBaseOf(left.type, right.type) || pointsToBaseOf(right.type, left.type))
      return undefined;
    const holds = COMPARISONS[operator];
    const areNumbers = types.isArithmetic(left.type) && types.isArithmetic(right.type);
    const asAddress = (side: Scalar): Scalar | undefined =>
      isPlainPointer(side.type)
        ? side
        : types.isIntegral(side.type)
          ? convertedTo(side, types.UNSIGNED_LONG)
          : undefined;
    const [a, b] = [left, right].map(
      (side) => (areNumbers ? convertedTo(side, types.commonType(left.type, right.type)) : asAddress(side))?.read,
    );
    return a && b && test((at) => holds(a(at), b(at)));
  }

  private element(container: Compiled | undefined, subscript: Scalar | undefined): Stored | undefined {
    if (!container || !subscript || !types.isIntegral(subscript.type)) return undefined;
    const index = subscript.read;
    const array = types.asArray(container.type);
    if (array && 'bytes' in container) {
      const { element, count = Number.POSITIVE_INFINITY } = array;
      const stride = types.sizeOfComplete(element);
      const checked = (value: number): number => (value >= 0 && value < count ? value : unsure());
      return {
        type: element,
        bytes: (at, offset, size) => container.bytes(at, checked(index(at)) * stride + offset, size),
      };
    }
    const pointer = types.asPointer(container.type);
    const address = pointer && loaded(container);
    const target = address && pointedTo(address);
    if (!pointer || !target) return undefined;
    const stride = strideOf(pointer);
    return { type: target.type, bytes: (at, offset, size) => target.bytes(at, index(at) * stride + offset, size) };
  }

  private member(object: Node, name: string, arrow: boolean): Compiled | undefined {
    const isHip = object.kind === 'name' && isHipName(object, this.environment.settings.language);
    const coordinates = isHip ? HIP_COORDINATES.get(object.name) : undefined;
    const axis = AXES.indexOf(name);
    if (coordinates && axis >= 0) return { type: UINT32, read: (at) => coordinates(at.wave, at.lane)[axis] };
    const named = this.compiled(object);
    const pointer = named && types.asPointer(named.type) && loaded(named);
    // A class may have an `operator->` of its own.
    if (arrow && !pointer) return undefined;
    const whole = pointer ? pointedTo(pointer) : named;
    const record = whole && types.asRecord(whole.type);
    const member = record && findMember(record, name);
    if (!member || !('bytes' in whole) || member.bitSize !== undefined || Number.isNaN(member.bitOffset))
      return undefined;
    const start = member.bitOffset / 8;
    return { type: member.type, bytes: (at, offset, size) => whole.bytes(at, start + offset, size) };
  }

  /** `$_streq($_dispatch_pos, "(1,0,0)/0")` is how ROCgdb's users pick a wave. */
  private streq([callee, ...args]: readonly Node[]): Scalar | undefined {
    if (callee.kind !== 'dollar' || callee.name !== '_streq' || args.length !== 2) return undefined;
    const variable = args.find((node) => node.kind === 'dollar');
    const literal = args.find((node) => node.kind === 'literal')?.value;
    const fact = variable && STRING_VARIABLES.get(variable.name);
    if (!fact || !literal?.contents || !types.asArray(literal.type)) return undefined;
    const [text] = Buffer.from(literal.contents.bytes).toString().split('\0');
    return test((at) => fact(at.thread, at.lane) === text);
  }

  private position([callee, ...args]: readonly Node[]): Scalar | undefined {
    const fact = workItemFunction(callee);
    const axis = fact && args.length === 1 ? this.scalar(args[0]) : undefined;
    if (!fact || !axis || !types.isIntegral(axis.type)) return undefined;
    return { type: types.UNSIGNED_LONG, read: (at) => fact(at.wave, at.lane, axis.read(at), this.environment.symbols) };
  }

  private math([callee, ...args]: readonly Node[]): Scalar | undefined {
    const name = mathFunction(callee);
    const operand = name && args.length === 1 ? this.scalar(args[0]) : undefined;
    if (!name || !operand || !types.isFloat(operand.type)) return undefined;
    const holds = FLOAT_TESTS.get(name);
    if (holds) return test((at) => holds(operand.read(at)));
    const magnitude = convertedTo(operand, MAGNITUDES.get(name) ?? operand.type);
    return magnitude && mapped(magnitude, magnitude.type, Math.abs);
  }
}
