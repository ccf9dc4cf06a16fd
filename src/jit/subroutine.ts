import type { RowRange, Subroutine } from '../isa/ir/effects.js';
import { constant } from '../isa/ir/node.js';
import { FIRST_TEMPORARY_ROW } from '../isa/ir/state.js';
import type { WaveSize } from '../isa/targets.js';
import { Assembler, ValueType } from './assembler.js';
import { i32, v128 } from './opcodes.js';
import { Segment } from './segment.js';
import { SegmentCompiler } from './segment-compiler.js';
import { rowOffset } from './wave-code.js';

const WAVE = 0;
const VECTOR_BYTES = 16;

/** The routine takes a wave, and then the address of the first register of each of these. */
export function rangesOf({ inputs, output }: Subroutine): RowRange[] {
  return [...inputs, output];
}

export function buildSubroutine(subroutine: Subroutine, waveSize: WaveSize): Assembler {
  const parameters = [ValueType.i32, ...rangesOf(subroutine).map(() => ValueType.i32)];
  const code = new Assembler({ parameters, results: [] });
  const done = code.local(ValueType.i32);
  const copy = (from: number, fromOffset: number, to: number, toOffset: number, rows: number): void => {
    code.i32(0).set(done);
    code.loop((again) => {
      for (let at = 0; at < waveSize * 4; at += VECTOR_BYTES) {
        code.get(to).get(done).op(i32.add).get(from).get(done).op(i32.add);
        code.memory(v128.load, fromOffset + at).memory(v128.store, toOffset + at);
      }
      code.get(done).i32(waveSize * 4).op(i32.add).tee(done).i32(rows * waveSize * 4).op(i32.ne).jumpIf(again);
    });
  };

  let row = FIRST_TEMPORARY_ROW;
  for (const [position, { count }] of subroutine.inputs.entries()) {
    copy(1 + position, 0, WAVE, rowOffset(row, waveSize), count);
    row += count;
  }
  const segments = new SegmentCompiler(code, waveSize, WAVE);
  for (const writes of subroutine.describe()) {
    const segment = new Segment(waveSize);
    segment.add(writes, []);
    segment.exec = [constant(-1), constant(waveSize === 64 ? -1 : 0)];
    segments.emit(segment, []);
  }
  copy(WAVE, rowOffset(FIRST_TEMPORARY_ROW, waveSize), parameters.length - 1, 0, subroutine.output.count);
  return code;
}
