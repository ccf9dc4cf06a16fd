/** Makes a `Variable` of each thing that a name can stand for. */

import { fromLittleEndian, toLittleEndian } from '../../common/bytes.js';
import { cached } from '../../common/collections.js';
import { hex } from '../../common/hex.js';
import { Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { DwarfError } from '../../dwarf/errors.js';

import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { declarationPosition, type NamedRange } from '../symbols/image.js';
import type { CodeSymbols } from '../symbols/model.js';
import { BYTE } from './builtin-types.js';
import { reasons } from './errors.js';
import { flatMemory, OPTIMIZED_OUT, offsetLocation, readNumber, readWhole } from './locations.js';
import type { Location, Variable } from './model.js';
import { type DynamicArray, sharedForms } from './shared-memory/declarations.js';
import { sharedLocation } from './shared-memory/layout.js';
import { inWave, type Locator, locatorOf, managedPointer } from './variable-locations.js';
import type { CodePoint } from './wave-machine.js';

export function kernelOf(code: CodeSymbols, wave: Wave): NamedRange | undefined {
  return code.image.functionAt(wave.dispatch.entryAddress - code.loadBias);
}

export function staticLocalBytes(code: CodeSymbols, wave: Wave): number | undefined {
  const kernel = kernelOf(code, wave);
  return kernel && code.image.kernelNamed(kernel.name)?.localBytes;
}

function sharedLocator(code: CodeSymbols, die: Die, name: string): Locator {
  const byKernel = new Map<number, Location>();
  return inWave(name, ({ wave }) =>
    cached(byKernel, wave.dispatch.entryAddress, (): Location => {
      const kernel = kernelOf(code, wave);
      const location = kernel && sharedLocation(analysisOf(code.image, wave.size), kernel, die);
      return location ?? { kind: 'unknown', reason: reasons.sharedElsewhere(name) };
    }),
  );
}

function isShared(die: Die, type: Type): boolean {
  try {
    return sharedForms(die, type) !== undefined;
  } catch (error) {
    if (error instanceof DwarfError) return false;
    throw error;
  }
}

/** Whether a variable of a function outlives the call. */
export function isStatic(code: CodeSymbols, die: Die): boolean {
  const type = code.image.debugInfo()?.types.typeOf(die) ?? { kind: 'void' };
  return isShared(die, type) || locatorOf(code, die, type)().kind === 'memory';
}

/** A variable, parameter, static member or template argument. */
export function variableOf(code: CodeSymbols, die: Die, point?: CodePoint): Variable {
  const name = die.name ?? '';
  const type = code.image.debugInfo()?.types.typeOf(die) ?? { kind: 'void' };
  const declaredAt = declarationPosition(die);
  if (isShared(die, type))
    return { name, type, declaredAt, livesInFrame: false, locate: sharedLocator(code, die, name) };
  const locate = locatorOf(code, die, type, point);
  if (!point)
    return {
      name,
      type,
      declaredAt,
      livesInFrame: false,
      locate,
      pointerAddress: managedPointer(code, die.linkageName ?? name),
    };
  const livesInFrame = die.tag !== Tag.templateValueParameter && locate().kind !== 'memory';
  return { name, type, declaredAt, livesInFrame, locate };
}

/** Every such array starts where the kernel's static shared memory ends. `bytes` is how much the launch asked for. */
export function dynamicArrayOf(
  code: CodeSymbols,
  array: DynamicArray,
  innermost: Type | undefined,
  bytes?: number,
): Variable {
  const { name, elementType, innerCounts, declaredAt } = array;
  const element = innerCounts.reduceRight(
    (inner: Type, count): Type => ({ kind: 'array', element: inner, count }),
    innermost ?? BYTE,
  );
  const count = bytes ? Math.floor(bytes / (sizeOf(element) || 1)) : undefined;
  const locate = inWave(name, ({ wave }): Location => {
    const address = staticLocalBytes(code, wave);
    if (address === undefined) return { kind: 'unknown', reason: reasons.sharedElsewhere(name) };
    if (!innermost) return { kind: 'unknown', reason: reasons.sharedType(name, elementType, hex(address)) };
    return { kind: 'memory', space: 'local', address };
  });
  return { name, type: { kind: 'array', element, count }, declaredAt, livesInFrame: false, locate };
}

/** What a pointer or a reference points to. */
export function targetOf(variable: Variable): Variable | undefined {
  const pointer = underlying(variable.type);
  if (!('size' in pointer && 'target' in pointer)) return undefined;
  const locate = inWave(variable.name, (activation) => {
    const address = readNumber(variable.locate(activation), pointer.size, activation);
    if (address === undefined) return OPTIMIZED_OUT;
    return pointer.space ? { kind: 'memory', space: pointer.space, address } : flatMemory(address);
  });
  return { ...variable, type: pointer.target, locate };
}

function bitFieldLocator(whole: Locator, name: string, type: Type, bitOffset: number, bitSize: number): Locator {
  const bare = underlying(type);
  const isSigned = bare.kind === 'enum' ? bare.signed : bare.kind === 'base' && bare.encoding.startsWith('signed');
  const size = sizeOf(type) ?? 4;
  return inWave(name, (activation): Location => {
    const bits = { location: whole(activation), bitOffset, bitSize };
    const zeros = {
      location: { kind: 'constant', bytes: new Uint8Array(size) },
      bitOffset: 0,
      bitSize: 8 * size,
    } as const;
    const bytes = readWhole({ kind: 'pieces', pieces: [bits, zeros] }, size, activation);
    if (!bytes) return OPTIMIZED_OUT;
    const value = fromLittleEndian(bytes);
    return { kind: 'constant', bytes: toLittleEndian(isSigned ? BigInt.asIntN(bitSize, value) : value, size) };
  });
}

/** The members of a record by name, with those of its bases and anonymous members. Its own come first. */
export function membersOf(record: Variable): Variable[] {
  const bare = underlying(record.type);
  if (!('members' in bare)) return [];
  const parts = partsOf(bare).filter(
    (_, index) => index >= bare.bases.length || bare.bases[index].offset !== undefined,
  );
  const members = parts.map(({ name = '', type, bitOffset, bitSize }): Variable => {
    const locate: Locator = bitSize
      ? bitFieldLocator(record.locate, name, type, bitOffset, bitSize)
      : (activation) => offsetLocation(record.locate(activation), bitOffset / 8);
    return { name, type, livesInFrame: record.livesInFrame, locate };
  });
  return [
    ...members.filter(({ name }) => name !== ''),
    ...members.filter(({ name }) => name === '').flatMap(membersOf),
  ];
}
