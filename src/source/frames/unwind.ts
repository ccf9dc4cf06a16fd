/** Ends calls without running the rest of them, by doing what their epilogues would have done. */
import type { CallRecord, Wave } from '../../gpu/contract.js';
import { FRAME_POINTER, Scalar, STACK_POINTER } from '../../isa/registers.js';
import { lanesOf } from '../lanes.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { type Home, type SavedRegister, savedRegisters } from '../machine-code/saved-registers.js';
import { VECTOR } from '../machine-code/tracker.js';
import type { ProgramSymbols } from '../symbols/model.js';
import { errors } from './errors.js';

interface OpenCall {
  readonly call: CallRecord;
  readonly stackScale: number;
  readonly saved: readonly Required<SavedRegister>[];
}

/** Returns the function that leaves the wave with `depth` calls open. It throws first if that cannot be done. */
export function prepareUnwind(symbols: ProgramSymbols, wave: Wave, depth: number): (wave: Wave) => void {
  const calls = wave.calls();
  if (calls.length < wave.depth) throw errors.cannotReturn('the stack is deeper than the device keeps track of');
  const open = calls.slice(depth).map((call, index): OpenCall => {
    const inner = calls[depth + index + 1];
    const pc = inner?.returnAddress ?? wave.pc;
    const inside = inner ? pc - 1 : pc;
    const code = symbols.codeAt(inside);
    const owner = code?.image.functionAt(inside - code.loadBias);
    if (!code || !owner) throw errors.cannotReturn('the wave is in code that belongs to no function');
    const analysis = analysisOf(code.image, wave.size);
    const saved = savedRegisters(analysis, owner, pc - code.loadBias);
    if (!saved.every((each): each is Required<SavedRegister> => each.home !== undefined))
      throw errors.cannotReturn(
        `it cannot be told where ${code.functionAt(inside)?.name} keeps its caller's registers`,
      );
    return { call, stackScale: analysis.stackScale, saved };
  });
  return (edited) => open.toReversed().forEach((each) => void restoreCaller(edited, each));
}

function restoreCaller(wave: Wave, open: OpenCall): void {
  const { call } = open;
  const everyLane = BigInt.asUintN(wave.size, -1n);
  const masks = { callers: call.exec, others: everyLane ^ call.exec, all: everyLane };
  // All are read before any is written, as one register may be the home of others.
  const values = open.saved.flatMap(({ register, lanes, home }) =>
    (register < VECTOR ? [0] : lanesOf(masks[lanes])).map((lane) => ({
      register,
      lane,
      value: valueAt(wave, open, home, lane),
    })),
  );
  for (const { register, lane, value } of values) {
    if (register < VECTOR) wave.setScalar(register, value);
    else wave.setVector(register - VECTOR, lane, value);
  }
  wave.setScalar(STACK_POINTER, call.stackPointer);
  wave.setScalar(FRAME_POINTER, call.framePointer);
  wave.setScalar(Scalar.execLo, Number(BigInt.asUintN(32, call.exec)));
  if (wave.size === 64) wave.setScalar(Scalar.execHi, Number(call.exec >> 32n));
  wave.jump(call.returnAddress, wave.depth - 1);
}

function valueAt(wave: Wave, { call, stackScale }: OpenCall, home: Home, lane: number): number {
  if (home.kind !== 'stack') {
    const from = home.kind === 'lane' ? home.lane : lane;
    return home.register < VECTOR ? wave.scalar(home.register) : wave.vector(home.register - VECTOR, from);
  }
  const address = (home.base === STACK_POINTER ? call.stackPointer : wave.scalar(home.base)) / stackScale + home.offset;
  const bytes = wave.read('private_lane', address, 4, lane);
  if (!bytes) throw errors.cannotAccess('private_lane', address);
  return Buffer.from(bytes).readUInt32LE();
}
