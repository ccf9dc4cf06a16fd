/** The code that works out what an atomic operation stores. */
import type { AtomicUpdate } from '../isa/ir/effects.js';
import { Int } from '../isa/ir/integer.js';
import { leaf } from '../isa/ir/node.js';
import { Assembler, ValueType } from './assembler.js';
import { ExpressionCompiler } from './expression-compiler.js';
import { LocalPool } from './local-pool.js';
import { i32, i64 } from './opcodes.js';

/** A result of 32 bits comes with no sign. */
export type ApplyUpdate = (old: bigint, data: bigint, second: bigint) => bigint;

/** Pushes the new value. Each operand is a list of locals, one for each word. */
export function pushUpdated(code: Assembler, update: AtomicUpdate, operands: readonly (readonly number[])[]): void {
  const inputs = operands.flat();
  const [old, data, second] = operands.map((part) => part.map((at) => new Int(leaf('argument', inputs.indexOf(at)))));
  const updated = update.apply(old, data, second).map((word) => word.node);
  // An update reads nothing of its wave.
  const bindings = { waveSize: 64, wave: -1, lane: -1, quad: -1, arguments: inputs } as const;
  const expressions = new ExpressionCompiler(code, new LocalPool(code), bindings, updated);
  if (update.words === 2) expressions.long(updated[0], updated[1]);
  else expressions.scalar(updated[0]);
}

/** An `ApplyUpdate`. */
export function buildUpdate(update: AtomicUpdate): Assembler {
  const parameters = [ValueType.i64, ValueType.i64, ValueType.i64];
  const code = new Assembler({ parameters, results: [ValueType.i64] }, update.name);
  const operands = parameters.map((_, parameter) =>
    Array.from({ length: update.words }, (_, word) => {
      const local = code.local(ValueType.i32);
      code.get(parameter).i64(32 * word).op(i64.shr_u).op(i32.wrap_i64).set(local);
      return local;
    }),
  );
  pushUpdated(code, update, operands);
  return update.words === 2 ? code : code.op(i64.extend_i32_u);
}
