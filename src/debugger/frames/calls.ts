/** Finds the value that a function returned, and sets up calls of our own. */
import { toLittleEndian } from '../../common/bytes.js';
import { alignUp } from '../../common/ranges.js';
import { At, CallingConvention } from '../../dwarf/constants.js';
import { alignmentOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { FRAME_POINTER, Scalar, STACK_POINTER } from '../../isa/registers.js';
import type { FunctionSymbol } from '../symbols/model.js';
import { passingOf, registersCharged, type Slot, STRUCT_REGISTERS } from './calling-convention.js';
import { errors, reasons } from './errors.js';
import { privateMemory, readWhole, registerLocation, writeLocation } from './locations.js';
import { analysisOf, KERNEL_ID, RETURN_ADDRESS } from './machine-code/code-analysis.js';
import type { Frame, LaneRef, Location, PreparedCall } from './model.js';

import { kernelOf } from './variables.js';

const UNDETERMINED: Location = { kind: 'unknown', reason: reasons.returnValue };

/** v31 carries the work-item's id, so arguments have the registers below it. */
const WORK_ITEM_ID = 31;
const RESULT_REGISTERS = 32;
const STACK_ALIGNMENT = 16;
/** The scalar registers in which a function expects what a kernel gets from its dispatch. */
const Input = { implicitArguments: 8, dispatchId: 10, groupId: 12 } as const;
/** From this release on, a large struct is passed as a pointer to a copy, and no longer on the stack. */
const FIRST_WITH_COPIES = 18;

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
  const [passing, size] = [passingOf(type), sizeOf(type) ?? 0];
  if (passing.kind === 'registers')
    return passing.slots.length <= RESULT_REGISTERS ? gather(passing.slots, size, from) : UNDETERMINED;
  const bytes =
    passing.kind === 'unknown' || address === undefined ? undefined : readWhole(privateMemory(address), size, from);
  return bytes ? { kind: 'constant', bytes } : UNDETERMINED;
}

/** Where the caller asked for a result that is returned through memory. The code before the call tells. */
function resultAddress({ wave, depth }: Frame, { code }: FunctionSymbol): number | undefined {
  const calls = wave.calls();
  const returnAddress = calls[depth - 1].returnAddress - code.loadBias;
  const caller = code.image.functionAt(returnAddress - 1);
  const analysis = analysisOf(code.image, wave.size);
  const pointer = caller && analysis.factsOf(caller).calls.get(returnAddress)?.firstArgument;
  if (depth === 1) return pointer?.origin === 'constant' ? pointer.offset : undefined;
  return pointer?.origin === STACK_POINTER
    ? calls[depth - 2].stackPointer / analysis.stackScale + pointer.offset
    : undefined;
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
  const address = passingOf(type).kind === 'registers' ? undefined : resultAddress(frame, callee);
  return () => resultOf(type, frame, address);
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
      for (const { offset, size, isSigned } of passing.slots) {
        const word = Buffer.from(bytes.subarray(offset, offset + size));
        this.addWord(isSigned ? word.readIntLE(0, size) : word.readUIntLE(0, size));
      }
    } else if (passing.kind === 'reference' || usesCopies) this.addCopy(type, bytes);
    else this.push(bytes, Math.max(alignmentOf(type), 4));
  }

  private addWord(word: number): void {
    if (this.words.length < WORK_ITEM_ID) this.words.push(word >>> 0);
    else this.push(toLittleEndian(BigInt(word), 4), 4);
  }

  private push(bytes: Uint8Array, alignment: number): void {
    const start = alignUp(this.stackBytes, alignment);
    this.onStack.push(new Uint8Array(start - this.stackBytes), bytes);
    this.stackBytes = start + bytes.length;
  }
}

function passDispatch({ wave, lane }: LaneRef, { code }: FunctionSymbol): void {
  const setPair = (index: number, value: number | bigint): void =>
    writeLocation(registerLocation('scalar', index), toLittleEndian(BigInt(value), 8), { wave, lane });
  const { dispatch } = wave;
  const symbol = kernelOf(code, wave);
  const kernel = symbol && code.image.kernelNamed(symbol.name);
  const calls = symbol ? [...analysisOf(code.image, wave.size).factsOf(symbol).calls.values()] : [];
  wave.setScalar(KERNEL_ID, calls.find(({ kernelId }) => kernelId.origin === 'constant')?.kernelId.offset ?? 0);
  const explicitBytes = Math.max(
    0,
    ...(kernel?.args ?? []).map(({ hidden, offset, size }) => (hidden ? 0 : offset + size)),
  );
  setPair(Input.implicitArguments, dispatch.kernargAddress + alignUp(explicitBytes, 8));
  setPair(Input.dispatchId, dispatch.packetId);
  setPair(RETURN_ADDRESS, wave.pc);
  setPair(Scalar.execLo, 1n << BigInt(lane));
  wave.groupId.forEach((id, axis) => void wave.setScalar(Input.groupId + axis, id));
  const [x, y, z] = wave.workItemId(lane);
  wave.setVector(WORK_ITEM_ID, lane, x | (y << 10) | (z << 20));
}

/**
 * Sets the wave up to run `callee` in that one lane. Each argument has the bytes of its parameter's type; a reference's
 * are the generic address. Then run the wave alone until its depth is back.
 */
export function prepareCall(from: LaneRef, callee: FunctionSymbol, args: readonly Uint8Array[]): PreparedCall {
  const { wave, lane } = from;
  const { type, name } = callee;
  if (callee.isKernel) throw errors.cannotCall(name, 'it is a kernel');
  if (!type) throw errors.cannotCall(name, 'it has no debug info; build with -g');
  if (hasOwnConvention(callee)) throw errors.cannotCall(name, 'the optimiser changed its arguments; build with -O0');

  // Above all that the kernel's own calls can use, as the frame that is running does not tell its size.
  const passed = new Arguments(callee, alignUp(wave.dispatch.privateBytes, STACK_ALIGNMENT));
  const returns = underlying(type.returns).kind === 'void' ? undefined : passingOf(type.returns);
  if (returns?.kind === 'unknown')
    throw errors.cannotCall(name, 'the debug info does not tell how its result is passed');
  const inMemory = returns && returns.kind !== 'registers';
  const address = inMemory ? passed.addCopy(type.returns, new Uint8Array(sizeOf(type.returns) ?? 0)) : undefined;
  type.parameters.forEach((parameter, index) => void passed.add(parameter, args[index]));
  const stack = alignUp(passed.top, STACK_ALIGNMENT);

  const { depth } = wave;
  const restore = wave.checkpoint();
  try {
    passDispatch(from, callee);
    wave.enterFunction(callee.entry);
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
