/** The small generated functions that keep a wave's records. Each takes the wave first. */
import { FIRST_TEMPORARY_ROW, TEMPORARY_SCALAR, VECTOR_ROWS } from '../isa/ir/state.js';
import { FRAME_POINTER, Scalar, STACK_POINTER } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { Assembler, type Callee, ValueType } from './assembler.js';
import { CALL_RECORD_BYTES, CallField, SWITCHED_OFF_RECORD_BYTES, SwitchedOffField, WaveField } from './layout.js';
import { i32, i64, SELECT, v128 } from './opcodes.js';
import { LaneLoop, pushExec } from './wave-code.js';

const WAVE = 0;
const RECORD = WaveField.switchedOff;

function routine(parameters: number, results: readonly ValueType[] = []): Assembler {
  return new Assembler({ parameters: Array.from({ length: parameters }, () => ValueType.i32), results });
}

/** Pushes the address of the call record whose index is in a local. Calls past the capacity share the last record. */
function pushCallRecord(code: Assembler, index: number): void {
  const last = code.local(ValueType.i32);
  code.get(WAVE).memory(i32.load, WaveField.callCapacity).i32(1).op(i32.sub).set(last);
  code.get(index).get(last).get(index).get(last).op(i32.lt_u).op(SELECT);
  code.i32(CALL_RECORD_BYTES).op(i32.mul).get(WAVE).memory(i32.load, WaveField.callStack).op(i32.add);
}

/** Takes the low word of the return address, and the bytes of a vector register. `save` is a tape's. */
export function buildOpenCall(save?: Callee): Assembler {
  const code = routine(3);
  const [depth, call, lane] = [code.local(ValueType.i32), code.local(ValueType.i32), code.local(ValueType.i32)];
  code.get(WAVE).get(WAVE).memory(i32.load, WaveField.depth).tee(depth);
  code.i32(1).op(i32.add).memory(i32.store, WaveField.depth);
  pushCallRecord(code, depth);
  if (save) code.tee(call).i32(CALL_RECORD_BYTES).call(save).get(call);
  code.tee(call).get(1).memory(i32.store, CallField.returnAddress);
  code.get(call).get(WAVE).memory(i32.load, WaveField.scalars + STACK_POINTER * 4);
  code.memory(i32.store, CallField.stackPointer);
  code.get(call).get(WAVE).memory(i32.load, WaveField.scalars + FRAME_POINTER * 4);
  code.memory(i32.store, CallField.framePointer);
  code.get(WAVE).memory(i64.load, WaveField.scalars + Scalar.execLo * 4).op(i64.ctz).op(i32.wrap_i64);
  code.i32(2).op(i32.shl).get(WAVE).op(i32.add).set(lane);
  code.get(call).get(lane).memory(i32.load, WaveField.vectors).memory(i32.store, CallField.firstArgument);
  code.get(call).get(lane).get(2).op(i32.add).memory(i32.load, WaveField.vectors);
  code.memory(i32.store, CallField.firstArgument + 4);
  code.get(call).get(WAVE).memory(i64.load, WaveField.scalars + Scalar.execLo * 4);
  return code.memory(i64.store, CallField.exec);
}

/** Takes the low word of a jump's target. Returns whether the jump was a return that reached the stop depth. */
export function buildCloseCallIfReturn(): Assembler {
  const code = routine(2, [ValueType.i32]);
  const depth = code.local(ValueType.i32);
  code.block((noReturn) => {
    code.get(WAVE).memory(i32.load, WaveField.depth).i32(1).op(i32.sub).tee(depth).i32(0).op(i32.lt_s).jumpIf(noReturn);
    pushCallRecord(code, depth);
    code.memory(i32.load, CallField.returnAddress).get(1).op(i32.ne).jumpIf(noReturn);
    code.get(WAVE).get(depth).memory(i32.store, WaveField.depth);
    code.get(depth).get(WAVE).memory(i32.load, WaveField.stopDepth).op(i32.le_s).return();
  });
  return code.i32(0);
}

/**
 * Follows the instruction at `pc`, which has changed exec. A call costs as much as a short loop's body, so the two
 * common cases are inline: no lane goes off, or all were on until now.
 */
export function emitNoteSwitchedOff(code: Assembler, waveSize: WaveSize, pc: number, routine: Callee): void {
  const pushEarlier = (): Assembler => code.get(WAVE).memory(i64.load, WaveField.logicalExec);
  const pushOff = (): Assembler => {
    pushExec(code, WAVE, waveSize);
    code.i64(-1).op(i64.xor);
    return pushEarlier().op(i64.and);
  };
  code.block((done) => {
    pushOff().i64(0).op(i64.ne).when(() => {
      pushEarlier().i64(waveSize === 64 ? -1 : 2 ** 32 - 1).op(i64.ne);
      code.when(() => code.get(WAVE).i32(pc).call(routine).jump(done));
      code.get(WAVE);
      pushOff().memory(i64.store, RECORD + SwitchedOffField.lanes);
      code.get(WAVE).i32(pc).memory(i32.store, RECORD + SwitchedOffField.pc);
      code.get(WAVE).get(WAVE).memory(i32.load, WaveField.depth).memory(i32.store, RECORD + SwitchedOffField.depth);
      code.get(WAVE).i32(SWITCHED_OFF_RECORD_BYTES).memory(i32.store, WaveField.switchedOffBytes);
    });
    code.get(WAVE);
    pushExec(code, WAVE, waveSize);
    code.memory(i64.store, WaveField.logicalExec);
  });
}

/** Takes the low word of the pc of an instruction that has switched lanes off. */
export function buildNoteSwitchedOff(waveSize: WaveSize): Assembler {
  const code = routine(2);
  const [exec, off, lanes] = [0, 1, 2].map(() => code.local(ValueType.i64));
  const [from, to, end] = [0, 1, 2].map(() => code.local(ValueType.i32));
  pushExec(code, WAVE, waveSize);
  code.tee(exec).i64(-1).op(i64.xor).get(WAVE).memory(i64.load, WaveField.logicalExec).op(i64.and).set(off);
  code.get(WAVE).get(exec).memory(i64.store, WaveField.logicalExec);

  // Older records lose the lanes that have been on since, and those that are left empty go.
  code.get(WAVE).tee(from).tee(to).get(WAVE).memory(i32.load, WaveField.switchedOffBytes).op(i32.add).set(end);
  code.block((done) => {
    code.loop((next) => {
      code.get(from).get(end).op(i32.eq).jumpIf(done);
      code.get(exec).get(off).op(i64.or).i64(-1).op(i64.xor).get(from).memory(i64.load, RECORD).op(i64.and).set(lanes);
      code.get(to).get(lanes).memory(i64.store, RECORD + SwitchedOffField.lanes);
      for (const field of [SwitchedOffField.pc, SwitchedOffField.depth]) {
        code.get(to).get(from).memory(i32.load, RECORD + field).memory(i32.store, RECORD + field);
      }
      code.get(lanes).i64(0).op(i64.ne).i32(SWITCHED_OFF_RECORD_BYTES).op(i32.mul).get(to).op(i32.add).set(to);
      code.get(from).i32(SWITCHED_OFF_RECORD_BYTES).op(i32.add).set(from).jump(next);
    });
  });
  code.get(to).get(off).memory(i64.store, RECORD + SwitchedOffField.lanes);
  code.get(to).get(1).memory(i32.store, RECORD + SwitchedOffField.pc);
  code.get(to).get(WAVE).memory(i32.load, WaveField.depth).memory(i32.store, RECORD + SwitchedOffField.depth);
  code.get(WAVE).get(to).get(WAVE).op(i32.sub).i32(SWITCHED_OFF_RECORD_BYTES).op(i32.add);
  return code.memory(i32.store, WaveField.switchedOffBytes);
}

/** Turns the register number in a parameter into an address. A number out of range stands for `spare`. */
function locate(code: Assembler, parameter: number, count: number, spare: number, bytes: number): void {
  code.get(parameter).i32(spare).get(parameter).i32(count).op(i32.lt_u).op(SELECT);
  code.i32(bytes).op(i32.mul).get(WAVE).op(i32.add).set(parameter);
}

/** Takes two row numbers. As on hardware, a source out of range is v0, and a write out of range is lost. */
export function buildCopyVector(waveSize: WaveSize): Assembler {
  const code = routine(3);
  const loop = new LaneLoop(code, waveSize, code.local(ValueType.i64));
  locate(code, 1, FIRST_TEMPORARY_ROW + 8, 0, waveSize * 4);
  locate(code, 2, FIRST_TEMPORARY_ROW + 8, VECTOR_ROWS - 1, waveSize * 4);
  pushExec(code, WAVE, waveSize);
  code.set(loop.exec);
  const pushSource = (): void => {
    loop.pushInRow(1);
    code.memory(v128.load, WaveField.vectors);
  };
  loop.activeQuads(() => loop.storeMasked(() => loop.pushInRow(2), WaveField.vectors, pushSource));
  return code;
}

export function buildCopyScalar(): Assembler {
  const code = routine(3);
  locate(code, 1, TEMPORARY_SCALAR + 2, 0, 4);
  locate(code, 2, Scalar.m0, Scalar.null, 4);
  return code.get(2).get(1).memory(i32.load, WaveField.scalars).memory(i32.store, WaveField.scalars);
}
