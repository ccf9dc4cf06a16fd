/** Turns a variable's entry and a pc into a function that finds its bytes in any wave and lane. */

import { toLittleEndian } from '../../common/bytes.js';
import { contains } from '../../common/ranges.js';
import { At, Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { DwarfError } from '../../dwarf/errors.js';
import { evaluate } from '../../dwarf/evaluate.js';
import { type Operation, parseExpression } from '../../dwarf/operations.js';
import { constantOf } from '../../dwarf/type-reader.js';
import { sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { FRAME_POINTER, STACK_POINTER } from '../../isa/registers.js';
import { isCredible } from '../machine-code/claims.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { VECTOR } from '../machine-code/tracker.js';
import type { CodeSymbols } from '../symbols/model.js';
import { reasons } from './errors.js';
import { hasLeftFrame, registerIn, stackAddress } from './frame-registers.js';
import { flatMemory, OPTIMIZED_OUT, privateMemory, readNumber, readWhole } from './locations.js';
import type { Activation, Location, Variable } from './model.js';
import { arithmeticWidth, dialectOf, withoutTags } from './upstream-expressions.js';
import { type CodePoint, dwarfRegister, frameRegisterOf, WaveMachine } from './wave-machine.js';

export type Locator = Variable['locate'];

const WORD = 2 ** 32;
/** Stands for the size of `T[]`, so that any element can be reached. */
const UNBOUNDED_BITS = 2 ** 40;

export function always(location: Location): Locator {
  return () => location;
}

export function inWave(name: string, locate: (activation: Activation) => Location): Locator {
  return (activation) => (activation ? locate(activation) : { kind: 'unknown', reason: reasons.needsWave(name) });
}

/** `point` is where the wave stands, and is undefined for a global that is looked up from nowhere. */
export function locatorOf(code: CodeSymbols, die: Die, type: Type, point?: CodePoint): Locator {
  try {
    const holder = die.holderOf(At.location);
    if (!holder) return always(constantLocation(die, type));
    if (!point && holder.locationList(At.location)) return listedGlobalLocator(code, die, type);
    const expression = holder.expressionAt(At.location, point && point.pc - code.loadBias);
    if (!expression?.length) return always(OPTIMIZED_OUT);
    const operations = parseExpression(expression, holder.unit);
    const dialect = dialectOf(operations);
    const plain = dialect === 'lane' ? withoutTags(operations, type) : operations;
    const name = die.name ?? '';
    const address = symbolAddress(plain);
    if (address !== undefined) return globalLocator(code, address, name);
    if (dialect === 'lane' && point)
      return inWave(name, ifCredible(laneLocator(plain, holder, type, point), plain, holder, type, point));
    return inWave(name, (activation) => {
      const owner = point?.owner ?? code.functionAt(activation.wave.pc);
      return owner
        ? evaluated(plain, holder, type, point ?? { owner, pc: activation.wave.pc }, activation)
        : OPTIMIZED_OUT;
    });
  } catch (error) {
    return always(unreadable(error));
  }
}

/** Where a global has a location list, the entry for the pc of the frame in focus counts. */
function listedGlobalLocator(code: CodeSymbols, die: Die, type: Type): Locator {
  return (activation) => {
    if (!activation) return OPTIMIZED_OUT;
    const { wave, depth = wave.depth } = activation;
    const pc = depth < wave.depth ? wave.calls()[depth].returnAddress - 1 : wave.pc;
    const owner = code.functionAt(pc);
    return owner ? locatorOf(code, die, type, { owner, pc })(activation) : OPTIMIZED_OUT;
  };
}

export function unreadable(error: unknown): Location {
  if (error instanceof DwarfError) return { kind: 'unknown', reason: error.message };
  throw error;
}

function constantLocation(die: Die, type: Type): Location {
  const holder = die.holderOf(At.constValue);
  const value = holder && constantOf(holder);
  return value === undefined ? OPTIMIZED_OUT : { kind: 'constant', bytes: toLittleEndian(value, sizeOf(type) ?? 8) };
}

/** The address in an expression that is nothing but a global one. */
function symbolAddress([first, ...rest]: readonly Operation[]): number | undefined {
  const isGlobalSpace = rest.length === 2 && rest[0].operands[0] <= 1n && rest[1].name === 'form_aspace_address';
  return first?.name === 'addr' && (rest.length === 0 || isGlobalSpace) ? Number(first.operands[0]) : undefined;
}

/** The symbol of a `__managed__` variable is a pointer to it, and `NAME.managed` holds only its first value. */
export function managedPointer({ image, loadBias }: CodeSymbols, symbol: string): number | undefined {
  const named = (wanted: string): number | undefined => image.objects().find((each) => each.name === wanted)?.start;
  const pointer = named(`${symbol}.managed`) === undefined ? undefined : named(symbol);
  return pointer === undefined ? undefined : pointer + loadBias;
}

export function globalLocator(code: CodeSymbols, address: number, name: string): Locator {
  if (address === 0) return always(OPTIMIZED_OUT);
  const pointer = managedPointer(code, code.image.objectAt(address)?.name.replace(/\.managed$/, '') ?? '');
  if (pointer === undefined) return always(flatMemory(address + code.loadBias));
  return inWave(name, (activation) => {
    const target = readNumber(flatMemory(pointer), 8, activation);
    return target ? flatMemory(target) : OPTIMIZED_OUT;
  });
}

function evaluated(
  operations: readonly Operation[],
  die: Die,
  type: Type,
  point: CodePoint,
  activation: Activation,
): Location {
  try {
    const dialect = dialectOf(operations);
    const width = dialect === 'lane' ? arithmeticWidth(operations, type) : undefined;
    if (width === 'unknown') return OPTIMIZED_OUT;
    const machine = Object.assign(new WaveMachine(point, activation, dialect), { signedBits: width });
    const size = sizeOf(type);
    return machine.locationOf(evaluate(operations, die.unit, machine), size === undefined ? UNBOUNDED_BITS : 8 * size);
  } catch (error) {
    return unreadable(error);
  }
}

function registersIn(operations: readonly Operation[], ...names: Operation['name'][]): number[] {
  return operations
    .filter(({ name }) => names.includes(name))
    .map(({ operands }) => dwarfRegister(Number(operands[0]))?.key ?? 0);
}

function isStackRegister(key: number): boolean {
  return key === FRAME_POINTER || key === STACK_POINTER;
}

function isAggregate(type: Type): boolean {
  const bare = underlying(type);
  return 'members' in bare || bare.kind === 'array';
}

/** Whether clang wrote something that it cannot have meant. */
function isMisleading(operations: readonly Operation[], type: Type): boolean {
  const bare = underlying(type);
  const isScalar = (key: number): boolean => key < VECTOR && !isStackRegister(key);
  // A bool in a scalar register may be a mask of all lanes, of which the expression would take lane 0's bit.
  if (bare.kind === 'base' && bare.encoding === 'boolean' && registersIn(operations, 'reg', 'breg').some(isScalar))
    return true;
  // The optimiser turns `-(x + 1)` into `~x`, and leaves that with the variable that was `x + 1`.
  if (operations.some(({ name }, index) => name === 'not' && operations[index + 1]?.name === 'xor')) return true;
  // A conversion gives a value, though clang may leave out the operation that says so.
  if (operations.at(-1)?.name === 'convert') return true;
  // Half of a 64-bit pointer is no address. Only a whole variable behind a vector register is private memory.
  return operations.some(({ name, operands }, index) => {
    const key = dwarfRegister(Number(operands[0]))?.key ?? 0;
    const next = operations[index + 1]?.name;
    return (
      name === 'breg' &&
      !isStackRegister(key) &&
      (next === undefined ? key < VECTOR || !isAggregate(type) : next.endsWith('piece'))
    );
  });
}

function ifCredible(
  locate: (activation: Activation) => Location,
  operations: readonly Operation[],
  die: Die,
  type: Type,
  { owner, pc }: CodePoint,
): (activation: Activation) => Location {
  const { image, loadBias } = owner.code;
  const range = die
    .locationList(At.location)
    ?.find((entry) => entry.range && contains(entry.range, pc - loadBias))?.range;
  const registers = registersIn(operations, 'reg', 'breg').filter((key) => !isStackRegister(key));
  const symbol = image.functionAt(pc - loadBias);
  if (!range || !symbol || registers.length === 0) return locate;
  const isPair = registers.length === 2 && sizeOf(type) === 8 && !isAggregate(type);
  const claim = {
    ...range,
    registers,
    isPair,
    isArgument: die.tag === Tag.formalParameter && die.parent === owner.die,
  };
  let isTrusted: boolean | undefined;
  return (activation) => {
    isTrusted ??= isCredible(analysisOf(image, activation.wave.size), symbol, claim, pc - loadBias);
    return isTrusted ? locate(activation) : OPTIMIZED_OUT;
  };
}

function laneLocator(
  operations: readonly Operation[],
  die: Die,
  type: Type,
  point: CodePoint,
): (activation: Activation) => Location {
  if (isMisleading(operations, type)) return () => OPTIMIZED_OUT;
  const { owner, pc } = point;
  const frameRegister = frameRegisterOf(point);
  const usesFrame =
    operations.some(({ name }) => name === 'fbreg') || registersIn(operations, 'breg').some(isStackRegister);
  if (usesFrame && pc < owner.bodyStart && frameRegister !== STACK_POINTER) return () => OPTIMIZED_OUT;

  const locate = fastLocator(operations, type, point, frameRegister) ?? generalLocator(operations, die, type, point);
  if (!usesFrame || owner.isKernel || frameRegister !== FRAME_POINTER) return locate;
  let isGone: boolean | undefined;
  return (activation) => {
    isGone ??= hasLeftFrame(owner.code, activation, pc);
    return isGone && !activation.parked ? OPTIMIZED_OUT : locate(activation);
  };
}

/** The two forms that nearly all variables have, for conditions that are tested in a million lanes. */
function fastLocator(
  [only, ...rest]: readonly Operation[],
  type: Type,
  { owner }: CodePoint,
  frameRegister: number | undefined,
): ((activation: Activation) => Location) | undefined {
  if (!only || rest.length > 0) return undefined;
  const operand = Number(only.operands[0]);
  if (only.name === 'fbreg' && frameRegister !== undefined) {
    const inKernel = privateMemory(operand);
    if (owner.isKernel) return () => inKernel;
    return (activation) => privateMemory(stackAddress(owner.code, activation, frameRegister) + operand);
  }
  const register = only.name === 'reg' && (sizeOf(type) ?? 8) <= 4 ? dwarfRegister(operand) : undefined;
  return register && ((activation) => registerIn(owner.code, activation, register.key));
}

function generalLocator(
  operations: readonly Operation[],
  die: Die,
  type: Type,
  point: CodePoint,
): (activation: Activation) => Location {
  const pointer: Type = { kind: 'pointer', size: 8, target: type };
  if (operations.at(-1)?.name === 'deref') {
    return (activation) =>
      behindPointer(evaluated(operations.slice(0, -1), die, pointer, point, activation), activation);
  }
  return (activation) => {
    const location = evaluated(operations, die, type, point, activation);
    const isNarrow = location.kind === 'memory' && location.space === 'global' && location.address < WORD;
    return isNarrow ? privateMemory(location.address) : location;
  };
}

/** An argument or a result that is passed through memory has a private pointer of 4 bytes, and all else one of 8. */
function behindPointer(slot: Location, activation: Activation): Location {
  const wide = slot.kind === 'memory' && slot.address % 8 !== 0 ? undefined : readNumber(slot, 8, activation);
  const target = wide === undefined || wide < WORD ? undefined : flatMemory(wide);
  if (target && readWhole(target, 1, activation)) return target;
  const narrow = readNumber(slot, 4, activation);
  return narrow === undefined ? OPTIMIZED_OUT : privateMemory(narrow);
}
