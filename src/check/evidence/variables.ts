/** Finds which variable an access means to reach, and which one an address lies in. */

import { contains } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';
import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import type { Instruction } from '../../isa/instruction.js';
import { framesOf } from '../../source/frames/index.js';
import type { Frame, Variable } from '../../source/frames/model.js';
import { lanesOf } from '../../source/lanes.js';
import { analysisOf } from '../../source/machine-code/code-analysis.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { deviceStack, isInToolchain } from '../../source/stacks/symbolize.js';
import { wasOptimized } from '../../source/symbols/image.js';
import type { CodeSymbols, ProgramSymbols } from '../../source/symbols/model.js';
import { codeLines, sourceLines } from '../../source/symbols/source-text.js';
import type { Access, VariableBounds } from '../contract.js';
import { argumentAt, type Subscripted, subscriptedAt } from './subscripts.js';

type Space = Access['space'];

/** This stands for the end of an `extern __shared__` array, which each launch sizes anew. The segment bounds it. */
export const OPEN_END = 2 ** 31;

/** This skips members and functions, because looking up a name that is no variable is slow in a large program. */
const NAME = /(?<!\.|->)\b[A-Za-z_]\w*\b(?!\s*\()/g;
const NO_VARIABLE = /^((thread|block)Idx|(block|grid)Dim|int|unsigned|float|double|auto|const|else|return)$/;

export function addressesOf(wave: Wave): number[] {
  return [
    wave.pc - (wave.atBarrier ? 4 : 0),
    ...wave
      .calls()
      .map((call) => call.returnAddress)
      .reverse(),
  ];
}

function boundsOf(variable: Variable, frame: Frame, space: Space): VariableBounds | undefined {
  try {
    const location = variable.locate(frame);
    if (location.kind !== 'memory' || location.space !== space) return undefined;
    const size = sizeOf(variable.type);
    return size ? { name: variable.name, start: location.address, end: location.address + size } : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function variableNamed({ scope }: Frame, name: string): Variable | undefined {
  const binding = scope.lookup(name);
  return binding?.kind === 'variable' ? binding.variable : undefined;
}

/** Prefers the variables that the source lines of `stacks` name, because the optimiser lets variables share memory. */
export function variableAt(
  symbols: ProgramSymbols,
  wave: Wave,
  lane: number,
  { space, address }: Access,
  stacks: readonly (readonly SymbolizedFrame[])[],
): VariableBounds | undefined {
  const frames = framesOf(symbols, wave, lane, { followWave: true });
  const lines = stacks.flat().map(({ position }) => (position && codeLines(position.file)?.[position.line - 1]) ?? '');
  const names = [...new Set(lines.join(' ').match(NAME))].filter((name) => !NO_VARIABLE.test(name));
  const holder = (candidatesOf: (frame: Frame) => Variable[]): VariableBounds | undefined => {
    for (const frame of frames) {
      const all = candidatesOf(frame).map((variable) => boundsOf(variable, frame, space));
      const found = all.find((bounds) => bounds && contains(bounds, Number(address)));
      if (found) return found;
    }
    return undefined;
  };
  return (
    holder((frame) => names.flatMap((name) => variableNamed(frame, name) ?? [])) ??
    holder(({ scope }) => [...scope.locals(), ...scope.parameters()])
  );
}

/**
 * Tells whether the path stays inside an object of this type and ends at a scalar. A struct's copy reads elsewhere too.
 */
function staysInside(type: Type | undefined, [step, ...rest]: readonly string[]): boolean {
  const bare = type && underlying(type);
  if (!bare) return false;
  if (bare.kind === 'array' && bare.vectorSize) return true;
  if (step === undefined) return bare.kind === 'base' || bare.kind === 'enum' || bare.kind === 'pointer';
  if (step === '[]') return bare.kind === 'array' && staysInside(bare.element, rest);
  return 'members' in bare && staysInside(partsOf(bare).find(({ name }) => name === step)?.type, rest);
}

export function operationOf({ name }: Instruction): Access['operation'] {
  return /_(load|read)/.test(name) ? 'read' : /_(store|write)/.test(name) ? 'write' : 'atomic';
}

/** Returns each active lane's one or two addresses, for an instruction of the `ds` encoding. */
function localAddresses(wave: Wave, { name, operands: { vaddr }, modifiers: { offset = 0 } }: Instruction): number[][] {
  if (vaddr?.kind !== 'vector') return [];
  const stride = (name.endsWith('64') ? 8 : 4) * (/st(ride)?64/.test(name) ? 64 : 1);
  const offsets = isPaired(name) ? [(offset & 0xff) * stride, (offset >> 8) * stride] : [offset];
  return lanesOf(wave.exec).map((lane) => offsets.map((each) => (wave.vector(vaddr.index, lane) + each) >>> 0));
}

/** Does the same for an instruction that reaches private memory by a vector register and a constant alone. */
function privateAddresses(wave: Wave, { encoding, operands, modifiers: { offset = 0 } }: Instruction): number[][] {
  const { vaddr, sbase, soffset } = operands;
  const isPlain = encoding === 'scratch' ? !sbase : soffset?.kind === 'integer' && soffset.value === 0;
  if (vaddr?.kind !== 'vector' || !isPlain) return [];
  return lanesOf(wave.exec).map((lane) => [(wave.vector(vaddr.index, lane) + offset) >>> 0]);
}

function isPaired(name: string): boolean {
  return /(read|write|xchg)2|2addr/.test(name);
}

/**
 * The optimiser pairs accesses to different arrays, and leaves others with no position, so that they seem to have that
 * of the instruction before. In a correct program, a lane that does reach the variable rules out both.
 */
function isBorneOut(code: CodeSymbols, wave: Wave, instruction: Instruction, bounds: VariableBounds): boolean {
  const isInside = (addresses: number[]): boolean => addresses.every((address) => contains(bounds, address));
  if ((instruction.encoding === 'ds' ? localAddresses : privateAddresses)(wave, instruction).some(isInside))
    return true;
  const own = wave.pc - code.loadBias;
  return !isPaired(instruction.name) && code.image.linesAround(own)?.rowAt(own)?.address === own;
}

/** Columns count bytes, so they fit the text only up to the first character outside ASCII. */
export function textAt({
  position,
  column,
}: SymbolizedFrame): [lines: readonly string[], line: number, column: number] | undefined {
  const lines = position && codeLines(position.file);
  if (!lines || !column) return undefined;
  const start = sourceLines(position.file)?.[position.line - 1]?.slice(0, column) ?? '';
  return Buffer.byteLength(start) === start.length ? [lines, position.line, column] : undefined;
}

/** Tells whether a function only subscripts its parameter, which then keeps the value that it was called with. */
function onlySubscripts({ position, function: owner }: Frame, { name, declaredAt }: Variable): boolean {
  if (!position || !declaredAt || declaredAt.file.path !== position.file.path || !owner?.declaredAt) return false;
  const text = (codeLines(position.file) ?? []).slice(owner.declaredAt.line - 1).join('\n');
  const start = text.indexOf('{', text.search(new RegExp(String.raw`\b${name}\b`)));
  let depth = 0;
  for (const { 0: brace, index } of text.slice(start).matchAll(/[{}]/g)) {
    depth += brace === '{' ? 1 : -1;
    if (depth === 0) return !new RegExp(String.raw`\b${name}\b(?!\s*\[)`).test(text.slice(start, start + index));
  }
  return false;
}

/** Follows a pointer parameter to the array that the caller passed for it. */
function resolve(
  [frame, ...callers]: readonly Frame[],
  [, ...callFrames]: readonly SymbolizedFrame[],
  { name, path }: Subscripted,
  space: Space,
): VariableBounds | undefined {
  const variable = variableNamed(frame, name);
  if (!variable) return undefined;
  const parameters = frame.scope.parameters();
  const index = parameters.indexOf(variable);
  const bare = underlying(variable.type);
  if (bare.kind === 'pointer' && path[0] === '[]' && index >= 0 && callers.length > 0) {
    const call = textAt(callFrames[0]);
    const callee = frame.function?.die?.name?.replace(/<.*/, '') ?? '';
    const isPlain = call && staysInside(bare.target, path.slice(1)) && onlySubscripts(frame, variable);
    const passed = isPlain && argumentAt(...call, callee, { index, count: parameters.length });
    return passed ? resolve(callers, callFrames, { name: passed, path }, space) : undefined;
  }
  // A member of `this` or a lambda's capture is reached through a pointer, whose load has the same position.
  const isOwn = index >= 0 || frame.scope.locals().includes(variable) || !variable.livesInFrame;
  const bounds = isOwn && staysInside(variable.type, path) ? boundsOf(variable, frame, space) : undefined;
  const isDynamic = space === 'local' && bounds?.end === frame.wave.dispatch.localBytes && isExtern(variable);
  return bounds && isDynamic ? { ...bounds, end: OPEN_END } : bounds;
}

/** At -O0, `values[i]` first loads `values` from the stack, and that load has the same position as the element's. */
function loadsPointer(frame: Frame, { name }: Subscripted, { encoding, operands, modifiers }: Instruction): boolean {
  const variable = variableNamed(frame, name);
  if (!variable || underlying(variable.type).kind !== 'pointer') return false;
  const slot = boundsOf(variable, frame, 'private_lane');
  if (!slot || encoding !== 'flat' || operands.vaddr?.kind !== 'vector') return false;
  return (frame.wave.vector(operands.vaddr.index, frame.lane) + (modifiers.offset ?? 0)) >>> 0 === slot.start;
}

function isExtern({ declaredAt }: Variable): boolean {
  return /\b(extern|HIP_DYNAMIC_SHARED)\b/.test(
    (declaredAt && codeLines(declaredAt.file)?.[declaredAt.line - 1]) ?? '',
  );
}

/** Returns the array that the wave's instruction subscripts, if that is certain. */
export function variableMeant(
  symbols: ProgramSymbols,
  wave: Wave,
  space: Space,
  lane: number,
): VariableBounds | undefined {
  const code = symbols.codeAt(wave.pc);
  if (!code?.hasDebugInfo) return undefined;
  const instruction = analysisOf(code.image, wave.size).instructionAt(wave.pc - code.loadBias);
  if (!instruction) return undefined;
  const operation = operationOf(instruction);
  const stack = deviceStack(symbols, addressesOf(wave));
  const level = operation === 'atomic' ? stack.findIndex((each) => !isInToolchain(each)) : 0;
  const text = level >= 0 && !isInToolchain(stack[level]) ? textAt(stack[level]) : undefined;
  const subscripted = text && subscriptedAt(...text, operation);
  if (!subscripted?.path.includes('[]')) return undefined;
  const frames = framesOf(symbols, wave, lane, { followWave: true });
  if (space === 'private_lane' && loadsPointer(frames[0], subscripted, instruction)) return undefined;
  const bounds = resolve(frames.slice(level), stack.slice(level), subscripted, space);
  // A `__managed__` array is a block of its own, and what a kernel reads of its code object is the pointer to that.
  if (bounds && space === 'global' && !code.image.objectAt(bounds.start - code.loadBias)) return undefined;
  const isCertain =
    bounds && (!wasOptimized(code.functionAt(wave.pc)?.die) || isBorneOut(code, wave, instruction, bounds));
  return isCertain ? bounds : undefined;
}
