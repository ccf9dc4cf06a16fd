/** The registers of a call that is not the innermost: kept by its callees, saved by one of them, or lost. */
import { toLittleEndian } from '../../common/bytes.js';
import { FRAME_POINTER, Scalar, STACK_POINTER } from '../../isa/registers.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { VECTOR } from '../machine-code/tracker.js';
import type { CodeSymbols } from '../symbols/model.js';
import { OPTIMIZED_OUT, privateMemory, readNumber, registerLocation } from './locations.js';
import type { Activation, Frame, Location } from './model.js';

function known(value: number | bigint): Location {
  return { kind: 'constant', bytes: toLittleEndian(BigInt(value), 4) };
}

/**
 * The four bytes of a register as an activation has them. `key` numbers it as the tracker does. A vector register is
 * that of `lane`, or else of the activation's own.
 */
export function registerIn(code: CodeSymbols, activation: Activation, key: number, lane?: number): Location {
  const { wave, depth, parked } = activation;
  const earlier = activation.earlier?.get(key);
  if (earlier !== undefined) return known(earlier);
  const live = key < VECTOR ? registerLocation('scalar', key) : { ...registerLocation('vector', key - VECTOR), lane };
  const isInnermost = depth === undefined || depth >= wave.depth;
  const holdsFrame = key === STACK_POINTER || key === FRAME_POINTER;
  if (parked && key < VECTOR && !holdsFrame) return OPTIMIZED_OUT;
  if (isInnermost) return live;

  const calls = wave.calls();
  if (holdsFrame) return known(key === STACK_POINTER ? calls[depth].stackPointer : calls[depth].framePointer);
  if (key === Scalar.execLo || key === Scalar.execHi)
    return known(calls[depth].exec >> (key === Scalar.execHi ? 32n : 0n));

  const analysis = analysisOf(code.image, wave.size);
  const pcAt = (level: number): number => (calls[level]?.returnAddress ?? wave.pc) - code.loadBias;
  for (let level = depth + 1; level <= calls.length; level++) {
    const owner = code.image.functionAt(pcAt(level) - (level < calls.length ? 1 : 0));
    const caller = code.image.functionAt(pcAt(level - 1) - 1);
    if (!owner || !caller) return OPTIMIZED_OUT;
    const facts = analysis.factsOf(owner);
    // A lane that never entered the callee keeps its vector registers, unless they are used to spill scalars.
    if (parked) {
      if (facts.laneSpills.has(key)) return OPTIMIZED_OUT;
      continue;
    }
    const called = analysis.factsOf(caller).calls.get(pcAt(level - 1))?.target;
    const cameByTailCall = called !== owner;
    if (cameByTailCall && analysis.clobbers(called, key)) return OPTIMIZED_OUT;

    const save = facts.saves.get(key);
    if (!save) {
      if (analysis.clobbers(owner, key)) return OPTIMIZED_OUT;
    } else if (pcAt(level) >= save.from) {
      if (save.kind === 'lane')
        return registerIn(code, { wave, lane: activation.lane, depth: level }, save.register, save.lane);
      const address = calls[level - 1].stackPointer / analysis.stackScale + save.offset;
      if (lane === undefined) return privateMemory(address);
      return { kind: 'memory', space: 'private_wave', address: address * wave.size + 4 * lane };
    } else if (pcAt(level) > (facts.writes.get(key) ?? Infinity)) {
      return OPTIMIZED_OUT;
    }
  }
  return live;
}

/** A scalar register as a frame has it. Undefined if a callee may have changed it. */
export function frameScalar(frame: Frame, index: number): number | undefined {
  const { wave, lane, depth } = frame;
  if (depth === wave.depth) return wave.scalar(index);
  return frame.function && readNumber(registerIn(frame.function.code, { wave, lane, depth }, index), 4, frame);
}

/** The stack or frame pointer of an activation, as an address in `private_lane`. */
export function stackAddress(code: CodeSymbols, { wave, depth }: Activation, register: number): number {
  const call = depth === undefined || depth >= wave.depth ? undefined : wave.calls()[depth];
  const value = call ? (register === STACK_POINTER ? call.stackPointer : call.framePointer) : wave.scalar(register);
  return value / analysisOf(code.image, wave.size).stackScale;
}

/** Whether the instructions from `pc` lead to the return without restoring the frame pointer, as it is restored already. */
export function hasLeftFrame(code: CodeSymbols, activation: Activation, pc: number): boolean {
  const analysis = analysisOf(code.image, activation.wave.size);
  for (let address = pc - code.loadBias; ; ) {
    const instruction = analysis.instructionAt(address);
    if (!instruction || /^s_(c?branch|swappc|getpc|call|endpgm|trap)/.test(instruction.name)) return false;
    const { dst } = instruction.operands;
    if (dst?.kind === 'scalar' && dst.index === FRAME_POINTER) return false;
    if (instruction.name === 's_setpc_b64') return true;
    address += instruction.size;
  }
}
