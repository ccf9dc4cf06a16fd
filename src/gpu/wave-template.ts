/** Where a thread keeps the image of a new wave, and the generated code that copies it into a work-group's slot. */
import { type ArenaOffset, plus, type WaveRef } from '../common/addresses.js';
import { SCALAR_STATE_END } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { Assembler, ValueType } from '../jit/assembler.js';
import { WaveField } from '../jit/layout.js';
import { i32, v128 } from '../jit/opcodes.js';
import { WAVE_TEMPLATE_BYTES, WAVE_TEMPLATES, WaveRecord } from './records.js';

const VECTOR_BYTES = 16;

/** The user's and the system's registers, with all that can be preloaded. */
const FIRST_SCALARS = 40;

/** gfx12 finds its place in the work-group there. */
const WAVE_INDEX = { register: Scalar.ttmp0 + 8, shift: 25 } as const;

/** The bytes of a wave's record that do not start out undefined. */
const COPIED = [
  [WaveField.scalars, WaveField.scalars + FIRST_SCALARS * 4],
  [WaveField.scalars + (Scalar.vccLo & ~3) * 4, WaveField.scalars + SCALAR_STATE_END * 4],
  [WaveField.pc, WaveField.resolved],
] as const;

/** After the first wave's record come the first vector registers of every wave, wave after wave. */
export const TEMPLATE_ROWS = WaveField.resolved;

type CopyWaves = (template: ArenaOffset, first: WaveRef, count: number, waveBytes: number, rowBytes: number) => void;

function buildCopyWaves(): Assembler {
  const code = new Assembler({ parameters: Array.from({ length: 5 }, () => ValueType.i32), results: [] }, 'copyWaves');
  const [TEMPLATE, WAVE, COUNT, WAVE_BYTES, ROW_BYTES] = [0, 1, 2, 3, 4];
  const [index, rows, done] = [0, 1, 2].map(() => code.local(ValueType.i32));
  const addTo = (field: number, pushStep: () => void): void => {
    code.get(WAVE).get(TEMPLATE).memory(i32.load, field).get(index);
    pushStep();
    code.op(i32.mul).op(i32.add).memory(i32.store, field);
  };
  code.get(TEMPLATE).set(rows).loop((nextWave) => {
    for (const [start, end] of COPIED) {
      for (let at = start; at < end; at += VECTOR_BYTES) {
        code.get(WAVE).get(TEMPLATE).memory(v128.load, at).memory(v128.store, at);
      }
    }
    for (const field of [WaveRecord.id, WaveRecord.indexInGroup]) addTo(field * 4, () => code.i32(1));
    for (const field of [WaveField.callStack, WaveField.privateBase]) addTo(field, () => code.get(WAVE_BYTES));
    addTo(WaveField.scalars + WAVE_INDEX.register * 4, () => code.i32(1 << WAVE_INDEX.shift));

    code.i32(0).set(done).loop((again) => {
      for (let at = 0; at < 128; at += VECTOR_BYTES) {
        code.get(WAVE).get(done).op(i32.add).get(rows).memory(v128.load, TEMPLATE_ROWS + at);
        code.memory(v128.store, WaveField.vectors + at);
      }
      code.get(rows).i32(128).op(i32.add).set(rows);
      code.get(done).i32(128).op(i32.add).tee(done).get(ROW_BYTES).op(i32.ne).jumpIf(again);
    });
    code.get(WAVE).get(WAVE_BYTES).op(i32.add).set(WAVE);
    code.get(index).i32(1).op(i32.add).tee(index).get(COUNT).op(i32.ne).jumpIf(nextWave);
  });
  return code;
}

export class WaveTemplate {
  readonly offset: ArenaOffset;
  /** Whatever wrote the record, and a name for what the rows hold. */
  recordOwner: object | undefined;
  rowsKey = '';
  readonly copyWaves: CopyWaves;

  constructor(memory: WebAssembly.Memory, thread: number) {
    this.offset = plus(WAVE_TEMPLATES, thread * WAVE_TEMPLATE_BYTES);
    this.copyWaves = buildCopyWaves().link(memory).call as CopyWaves;
  }
}
