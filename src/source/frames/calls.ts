/** Finds the value that a function returned, and sets up calls of our own. */

import { PRIVATE_APERTURE } from '../../common/address-space.js';
import { toLittleEndian } from '../../common/bytes.js';
import { alignUp } from '../../common/ranges.js';
import { At, CallingConvention } from '../../dwarf/constants.js';
import { alignmentOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { GlobalMemory, Wave } from '../../gpu/contract.js';
import { FRAME_POINTER, STACK_POINTER } from '../../isa/registers.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import type { NamedRange } from '../symbols/image.js';
import type { FunctionSymbol } from '../symbols/model.js';
import { passInputs, WORK_ITEM_ID } from './call-inputs.js';
import { passingOf, registersCharged, resultPassingOf, STRUCT_REGISTERS } from './calling-convention.js';
import { errors, reasons } from './errors.js';
import type { Slot } from './llvm-layout.js';
import { privateMemory, readWhole, registerLocation, writeLocation } from './locations.js';
import type { Frame, LaneRef, Location, PreparedCall } from './model.js';
import { declaredAlignment } from './record-traits.js';
import { isOpenCl } from './shared-memory/declarations.js';
import { usesSharedVariables } from './shared-memory/layout.js';

import { kernelOf } from './variables.js';

const UNDETERMINED: Location = { kind: 'unknown', reason: reasons.returnValue };

const STACK_ALIGNMENT = 16;
/** From this release on, a large struct is passed as a pointer to a copy, and no longer on the stack. */
const FIRST_WITH_COPIES = 18;

/** From this release on, HIP passes the address of a result as a private pointer, as OpenCL always has. */
const FIRST_WITH_PRIVATE_RESULTS = 21;

/** Undefined for the release of AMD's compiler whose number does not tell. */
function resultPointerOf({ die, type }: FunctionSymbol): 'private' | 'generic' | undefined {
  if (type && resultPassingOf(type.returns).kind === 'demoted') return 'private';
  const { clangVersion = Infinity, isAmd } = die?.unit.compiler() ?? {};
  if ((die && isOpenCl(die)) || clangVersion >= FIRST_WITH_PRIVATE_RESULTS) return 'private';
  return isAmd && clangVersion === FIRST_WITH_PRIVATE_RESULTS - 1 ? undefined : 'generic';
}

/** The optimiser may drop or change the arguments and the result of a function that no other file can call. */
function hasOwnConvention({ die }: FunctionSymbol): boolean {
  return die?.holderOf(At.callingConvention)?.number(At.callingConvention) === CallingConvention.noCall;
}

/** Copies the value out of the registers. Padding that no register holds reads as zero. */
function gather(slots: readonly Slot[], size: number, from: LaneRef): Location {
  const bytes = new Uint8Array(size);
  slots.forEach(
    (slot, index) => void bytes.set(readWhole(registerLocation('vector', index), slot.size, from) ?? [], slot.offset),
  );
  return { kind: 'constant', bytes };
}

function resultOf(type: Type, from: LaneRef, address: number | undefined): Location | undefined {
  if (underlying(type).kind === 'void') return undefined;
  const [passing, size] = [resultPassingOf(type), sizeOf(type) ?? 0];
  if (passing.kind === 'registers') return gather(passing.slots, size, from);
  const bytes =
    passing.kind === 'unknown' || address === undefined ? undefined : readWhole(privateMemory(address), size, from);
  return bytes ? { kind: 'constant', bytes } : UNDETERMINED;
}

/**
 * Call it while `frame` is still open. The result, called once the wave is back in the caller, gives the returned
 * value: undefined for `void`, and `unknown` where it cannot be determined.
 */
export function returnValueOf(frame: Frame): () => Location | undefined {
  const callee = frame.function;
  const type = callee?.type?.returns;
  if (!callee || !type || callee.isInlined || frame.depth === 0 || underlying(type).kind === 'void')
    return () => undefined;
  if (hasOwnConvention(callee)) return () => UNDETERMINED;
  const address = resultAddressOf(frame, callee);
  return () => resultOf(type, frame, address);
}

/** A result that is built in shared or global memory has another address in each lane, and we know only one. */
function resultAddressOf({ wave, depth }: Frame, callee: FunctionSymbol): number | undefined {
  const { firstArgument } = wave.calls()[depth - 1];
  const isPrivate = resultPointerOf(callee) === 'private' || firstArgument >> 32n === BigInt(PRIVATE_APERTURE);
  return isPrivate ? Number(BigInt.asUintN(32, firstArgument)) : undefined;
}

/** Call it while `frame` is still open. The result puts a lane's value where the caller looks for it. */
export function resultSetterOf(frame: Frame, type: Type): (to: LaneRef, bytes: Uint8Array) => void {
  const { function: callee } = frame;
  const name = callee?.name ?? '??';
  if (callee && hasOwnConvention(callee))
    throw errors.cannotSetResult(name, 'the optimiser changed how it is passed; build with -O0');
  const passing = resultPassingOf(type);
  if (passing.kind === 'registers')
    return ({ wave, lane }, bytes) =>
      passing.slots.forEach((slot, index) => void wave.setVector(index, lane, wordIn(bytes, slot)));
  const address = passing.kind === 'unknown' || !callee ? undefined : resultAddressOf(frame, callee);
  if (address === undefined) throw errors.cannotSetResult(name, 'it cannot be told where the caller expects it');
  return (to, bytes) => writeLocation(privateMemory(address), bytes, to);
}

function wordIn(bytes: Uint8Array, { offset, size, isSigned }: Slot): number {
  const word = Buffer.from(bytes.subarray(offset, offset + size));
  return isSigned ? word.readIntLE(0, size) : word.readUIntLE(0, size);
}

/** The registers and the stack of a call, before anything is written to the wave. */
class Arguments {
  readonly words: number[] = [];
  readonly copies: { readonly address: number; readonly bytes: Uint8Array }[] = [];
  /** What the callee finds at its stack pointer. */
  readonly onStack: Uint8Array[] = [];
  private registersLeft = STRUCT_REGISTERS;
  private stackBytes = 0;

  constructor(
    private readonly callee: FunctionSymbol,
    public top: number,
  ) {}

  /** Reserves private memory, and passes its address. */
  addCopy(type: Type, bytes: Uint8Array): number {
    const address = alignUp(this.top, alignmentOf(type));
    this.copies.push({ address, bytes });
    this.top = address + bytes.length;
    this.addWord(address);
    return address;
  }

  add(type: Type, bytes: Uint8Array): void {
    const passing = passingOf(type, this.registersLeft);
    this.registersLeft = Math.max(this.registersLeft - registersCharged(type, passing), 0);
    const usesCopies = (this.callee.die?.unit.compiler().clangVersion ?? Infinity) >= FIRST_WITH_COPIES;
    if (passing.kind === 'unknown')
      throw errors.cannotCall(this.callee.name, 'the debug info does not tell how an argument is passed');
    if (passing.kind === 'registers') {
      for (const slot of passing.slots) this.addWord(wordIn(bytes, slot));
    } else if (passing.kind === 'reference' || usesCopies) this.addCopy(type, bytes);
    else this.push(bytes, Math.max(declaredAlignment(type), 4));
  }

  addWord(word: number): void {
    if (this.words.length < WORK_ITEM_ID) this.words.push(word >>> 0);
    else this.push(toLittleEndian(BigInt(word), 4), 4);
  }

  private push(bytes: Uint8Array, alignment: number): void {
    const start = alignUp(this.stackBytes, alignment);
    this.onStack.push(new Uint8Array(start - this.stackBytes), bytes);
    this.stackBytes = start + bytes.length;
  }
}

/** Refuses a function that would hang, or would take another variable's shared memory for its own. */
function checkRunsAlone({ code, entry, name }: FunctionSymbol, wave: Wave): void {
  const analysis = analysisOf(code.image, wave.size);
  const reached = (start?: NamedRange): NamedRange[] => (start ? [...analysis.reachedFrom(start).functions] : []);
  const functions = reached(code.image.functionAt(entry - code.loadBias));
  const [x, y, z] = wave.dispatch.groupSize;
  if (x * y * z > wave.size && functions.some((each) => analysis.factsOf(each).hasBarrier)) {
    throw errors.cannotCall(name, 'it has a barrier, which the other waves of the work-group would never reach');
  }
  const ofKernel = reached(kernelOf(code, wave));
  if (functions.some((each) => !ofKernel.includes(each) && usesSharedVariables(analysis, each))) {
    throw errors.cannotCall(name, 'it uses shared variables, and this kernel never calls it');
  }
}

/**
 * Sets the wave up to run `callee` in that one lane. Each argument has the bytes of its parameter's type; a reference's
 * are the generic address. Then run the wave alone until its depth is back.
 */
export function prepareCall(
  from: LaneRef,
  callee: FunctionSymbol,
  args: readonly Uint8Array[],
  memory: GlobalMemory,
): PreparedCall {
  const { wave, lane } = from;
  const { type, name } = callee;
  if (callee.isKernel) throw errors.cannotCall(name, 'it is a kernel');
  if (!type) throw errors.cannotCall(name, 'it has no debug info; build with -g');
  if (hasOwnConvention(callee)) throw errors.cannotCall(name, 'the optimiser changed its arguments; build with -O0');
  checkRunsAlone(callee, wave);

  // Above all that the kernel's own calls can use, as the frame that is running does not tell its size.
  const passed = new Arguments(callee, alignUp(wave.dispatch.stackBytes, STACK_ALIGNMENT));
  const returns = underlying(type.returns).kind === 'void' ? undefined : resultPassingOf(type.returns);
  const inMemory = returns && returns.kind !== 'registers';
  if (returns?.kind === 'unknown' || (inMemory && !resultPointerOf(callee)))
    throw errors.cannotCall(name, 'the debug info does not tell how its result is passed');
  const address = inMemory ? passed.addCopy(type.returns, new Uint8Array(sizeOf(type.returns) ?? 0)) : undefined;
  if (inMemory && resultPointerOf(callee) === 'generic') passed.addWord(PRIVATE_APERTURE);
  type.parameters.forEach((parameter, index) => void passed.add(parameter, args[index]));
  const stack = alignUp(passed.top, STACK_ALIGNMENT);

  const { depth, pc } = wave;
  const undo = [wave.enterFunction(callee.entry)];
  const restore = (): void => undo.forEach((step) => void step());
  try {
    undo.push(passInputs(from, callee.code, pc, memory));
    const stackPointer = stack * analysisOf(callee.code.image, wave.size).stackScale;
    for (const index of [STACK_POINTER, FRAME_POINTER]) wave.setScalar(index, stackPointer);
    passed.words.forEach((word, index) => void wave.setVector(index, lane, word));
    for (const { address, bytes } of [...passed.copies, { address: stack, bytes: Buffer.concat(passed.onStack) }]) {
      if (bytes.length > 0) writeLocation(privateMemory(address), bytes, from);
    }
  } catch (error) {
    restore();
    throw error;
  }
  return { depth, restore, result: () => resultOf(type.returns, from, address) };
}
