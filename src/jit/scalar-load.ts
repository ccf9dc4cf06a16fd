import type { AccessOptions } from './access.js';
import { type Assembler, type Callee, ValueType } from './assembler.js';
import { checkGlobal, checkUnwatched } from './bounds.js';
import { WatchBounds } from './layout.js';
import { i32, i64 } from './opcodes.js';
import { copyWhole } from './whole-moves.js';
import { assemblerFor } from './wide.js';

const [WAVE, ADDRESS, NUMBER, REGISTERS] = [0, 1, 2, 3];

/** The routine returns whether the load happened. */
export function buildScalarLoad(bytes: number, slowLoad: Callee, { watchable, reach }: AccessOptions): Assembler {
  const parameters = [ValueType.i32, ValueType.i64, ValueType.i32, ValueType.i32];
  const code = assemblerFor(reach, { parameters, results: [ValueType.i32] });
  const span = { start: code.local(ValueType.i32), length: code.local(ValueType.i64) };
  const pushHigh = (): Assembler => code.get(ADDRESS).i64(32).op(i64.shr_u).op(i32.wrap_i64);
  code.get(ADDRESS).op(i32.wrap_i64).set(span.start).i64(bytes).set(span.length);
  code.block((slow) => {
    pushHigh();
    checkGlobal(code, span, slow);
    if (watchable) checkUnwatched(code, span, WatchBounds.global, slow);
    copyWhole(code, bytes, span.start, REGISTERS, code.local(ValueType.v128));
    code.i32(1).return();
  });
  code.get(WAVE).get(NUMBER).get(ADDRESS).op(i32.wrap_i64);
  return pushHigh().call(slowLoad);
}
