import type { AccessOptions } from './access.js';
import { type Assembler, type Callee, type Label, ValueType } from './assembler.js';
import { checkGlobal, checkUnwatched, type Span } from './bounds.js';
import { WatchBounds } from './layout.js';
import { i32, i64 } from './opcodes.js';
import { copyWhole } from './whole-moves.js';
import { assemblerFor } from './wide.js';

const [WAVE, ADDRESS, NUMBER, REGISTERS] = [0, 1, 2, 3];

/** The locals of a load. `registers` has the address of the first that it fills. */
export interface ScalarLoadLocals extends Span {
  readonly high: number;
  readonly registers: number;
  readonly vector: number;
}

/** Emits a load that passes the quick checks. Any other jumps to `slow`. */
export function emitQuickScalarLoad(code: Assembler, bytes: number, locals: ScalarLoadLocals, watchable: boolean, slow: Label): void {
  checkGlobal(code.i64(bytes).set(locals.length).get(locals.high), locals, slow);
  if (watchable) checkUnwatched(code, locals, WatchBounds.global, slow);
  copyWhole(code, bytes, locals.start, locals.registers, locals.vector);
}

/** The routine returns whether the load happened. */
export function buildScalarLoad(bytes: number, slowLoad: Callee, { watchable, reach }: AccessOptions): Assembler {
  const parameters = [ValueType.i32, ValueType.i64, ValueType.i32, ValueType.i32];
  const code = assemblerFor(reach, { parameters, results: [ValueType.i32] });
  const [start, high, length, vector] = [ValueType.i32, ValueType.i32, ValueType.i64, ValueType.v128].map((type) => code.local(type));
  code.get(ADDRESS).op(i32.wrap_i64).set(start).get(ADDRESS).i64(32).op(i64.shr_u).op(i32.wrap_i64).set(high);
  code.block((slow) => {
    emitQuickScalarLoad(code, bytes, { start, high, length, registers: REGISTERS, vector }, watchable, slow);
    code.i32(1).return();
  });
  return code.get(WAVE).get(NUMBER).get(ADDRESS).op(i32.wrap_i64).get(high).call(slowLoad);
}
