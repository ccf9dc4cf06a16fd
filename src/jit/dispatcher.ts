/** The code that takes a wave from region to region. */
import { INDEX_MODE, INSTRUMENT_MODE } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { TRANSLATED_MODE_BITS } from '../isa/semantics/mode.js';
import { type Assembler, ValueType } from './assembler.js';
import { Exit } from './host.js';
import { ARENA_HIGH_WORD, ENTRY_CACHE_BYTES, WaveField } from './layout.js';
import { i32 } from './opcodes.js';
import { REGION_SIGNATURE } from './region-compiler.js';

/** Where a variant has the wave's two modes. */
export const INDEX_MODE_SHIFT = 26;
export const INSTRUMENT_MODE_SHIFT = 30;

/** An entry is a region's place in the table and the number of one of its blocks. */
export const BLOCK_BITS = 10;

/** A line of the cache holds the low word of a pc, a variant and an entry. */
export const CACHE_LINE_WORDS = 4;
export const CACHE_MASK = ENTRY_CACHE_BYTES - CACHE_LINE_WORDS * 4;

export interface DispatchLocals {
  readonly wave: number;
  readonly flags: number;
  /** If there is none, or it holds 0, the wave's pc is looked up. */
  readonly entry?: number;
  /** It gets the `Exit` with which a region has stopped the wave. */
  readonly exit: number;
}

export function emitDispatch(code: Assembler, locals: DispatchLocals, cacheAddress: number, instrumented: boolean): void {
  const { wave, flags, exit, entry = code.local(ValueType.i32) } = locals;
  const [pc, line] = [0, 1].map(() => code.local(ValueType.i32));
  const pushScalar = (index: number): Assembler => code.get(wave).memory(i32.load, WaveField.scalars + index * 4);
  code.block((done) => {
    const lookUp = (): void => {
      code.get(wave).memory(i32.load, WaveField.pc).tee(pc).i32(2).op(i32.shl).i32(CACHE_MASK).op(i32.and).tee(line);
      code.memory(i32.load, cacheAddress).get(pc).op(i32.xor);
      pushScalar(Scalar.mode).i32(TRANSLATED_MODE_BITS).op(i32.and).get(flags).op(i32.or);
      pushScalar(INDEX_MODE).i32(INDEX_MODE_SHIFT).op(i32.shl).op(i32.or);
      if (instrumented) pushScalar(INSTRUMENT_MODE).i32(INSTRUMENT_MODE_SHIFT).op(i32.shl).op(i32.or);
      code.get(line).memory(i32.load, cacheAddress + 4).op(i32.xor).op(i32.or);
      code.get(wave).memory(i32.load, WaveField.pc + 4).i32(ARENA_HIGH_WORD).op(i32.xor).op(i32.or);
      code.i32(Exit.unknownPc).set(exit).jumpIf(done);
      code.get(line).memory(i32.load, cacheAddress + 8).tee(entry).op(i32.eqz).jumpIf(done);
    };
    code.loop((again) => {
      if (locals.entry === undefined) lookUp();
      else code.get(entry).op(i32.eqz).when(lookUp);
      code.get(wave).get(entry).i32(2 ** BLOCK_BITS - 1).op(i32.and).get(entry).i32(BLOCK_BITS).op(i32.shr_u);
      code.callTable(REGION_SIGNATURE).set(exit).i32(0).set(entry).get(exit).op(i32.eqz).jumpIf(again);
    });
  });
}
