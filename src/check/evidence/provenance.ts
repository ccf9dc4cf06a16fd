/** Finds the pointer that an access's address was made from: by the source at -O0, and otherwise by the machine code. */

import { isInArena } from '../../common/addresses.js';
import { UserError } from '../../common/user-error.js';
import { partsOf, type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { framesOf } from '../../source/frames/index.js';
import type { Variable } from '../../source/frames/model.js';
import { deviceStack, isInToolchain } from '../../source/stacks/symbolize.js';
import { wasOptimized } from '../../source/symbols/image.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { Access } from '../contract.js';
import type { PointerPlace } from '../pool-contract.js';
import { sliceAddress } from './address-slice.js';
import { subscriptedAt } from './subscripts.js';
import { addressesOf } from './variables.js';

/** Returns where in an object the pointer lies that the path subscripts, if the path follows no further pointer. */
function offsetOfPointer(type: Type, [step, ...rest]: readonly string[]): number | undefined {
  const bare = underlying(type);
  if (step === '[]') return bare.kind === 'pointer' && !followsPointer(bare.target, rest) ? 0 : undefined;
  const member = 'members' in bare ? partsOf(bare).find(({ name }) => name === step && step !== undefined) : undefined;
  const inner = member && offsetOfPointer(member.type, rest);
  return member && inner !== undefined ? member.bitOffset / 8 + inner : undefined;
}

function followsPointer(type: Type, [step, ...rest]: readonly string[]): boolean {
  if (step === undefined) return false;
  const bare = underlying(type);
  if (step === '[]') return bare.kind !== 'array' || followsPointer(bare.element, rest);
  const member = 'members' in bare ? partsOf(bare).find(({ name }) => name === step) : undefined;
  return !member || followsPointer(member.type, rest);
}

/** Tells whether the source may have moved a pointer out of its object, as `right - count` does to index two as one. */
function mayBeShifted({ name, declaredAt }: Variable, lines: readonly string[], line: number): boolean {
  const text = lines.slice((declaredAt?.line ?? line) - 1, line).join('\n');
  return new RegExp(String.raw`\b${name}\s*(-=|=(?!=)[^;]*-(?!>))`).test(text);
}

interface NamedPointer {
  /** It lies here in private memory. */
  readonly address: number;
  readonly mayBeShifted: boolean;
}

/** Finds the pointer in `pointer[i]` or `object.pointer[i]`. */
function subscriptedPointer(
  symbols: ProgramSymbols,
  wave: Wave,
  lane: number,
  operation: Access['operation'],
): NamedPointer | undefined {
  const stack = deviceStack(symbols, addressesOf(wave));
  const level = operation === 'atomic' ? stack.findIndex((each) => !isInToolchain(each)) : 0;
  const { position, column } = stack[level] ?? {};
  const lines = position && codeLines(position.file);
  const subscripted = lines && column ? subscriptedAt(lines, position.line, column, operation) : undefined;
  if (!subscripted || !lines) return undefined;
  try {
    const frame = framesOf(symbols, wave, lane, { followWave: true })[level];
    const binding = frame?.scope.lookup(subscripted.name);
    if (binding?.kind !== 'variable') return undefined;
    const { variable } = binding;
    // A member of `this` or a lambda's capture is reached through a pointer, whose load has the same position.
    if (![...frame.scope.locals(), ...frame.scope.parameters()].includes(variable)) return undefined;
    const location = variable.locate(frame);
    const offset = offsetOfPointer(variable.type, subscripted.path);
    const isPrivate = location.kind === 'memory' && location.space === 'private_lane';
    if (!isPrivate || offset === undefined) return undefined;
    return { address: location.address + offset, mayBeShifted: mayBeShifted(variable, lines, position.line) };
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function isUnoptimised(symbols: ProgramSymbols, { pc }: Wave): boolean {
  const die = symbols.functionAt(pc)?.die;
  return die !== undefined && !wasOptimized(die);
}

/** The wave is at an access to global memory. The answer holds for every wave that comes there by the same calls. */
export function pointerPlace(
  symbols: ProgramSymbols,
  wave: Wave,
  lane: number,
  operation: Access['operation'],
): PointerPlace | undefined {
  if (isUnoptimised(symbols, wave)) {
    const pointer = subscriptedPointer(symbols, wave, lane, operation);
    return pointer && !pointer.mayBeShifted ? { private: pointer.address } : undefined;
  }
  const slice = sliceAddress(symbols, wave, lane);
  return slice?.loaded.length === 0 && slice.arguments.size > 0 ? { arguments: [...slice.arguments] } : undefined;
}

/** Returns the value of the pointer in one lane of a wave that is at an access, if only one can be it. */
export function pointerValue(
  symbols: ProgramSymbols,
  wave: Wave,
  lane: number,
  operation: Access['operation'],
): number | undefined {
  const read = (space: Access['space'], address: number | undefined): number | undefined => {
    const bytes = address === undefined ? undefined : wave.read(space, address, 8, lane);
    return bytes && Number(Buffer.from(bytes).readBigUInt64LE());
  };
  if (isUnoptimised(symbols, wave))
    return read('private_lane', subscriptedPointer(symbols, wave, lane, operation)?.address);
  const slice = sliceAddress(symbols, wave, lane);
  if (!slice) return undefined;
  const passed = Array.from(slice.arguments, (offset) => read('global', wave.dispatch.kernargAddress + offset));
  const values = new Set([...passed, ...slice.loaded].filter((value) => value === undefined || isInArena(value)));
  return values.size === 1 ? [...values][0] : undefined;
}
