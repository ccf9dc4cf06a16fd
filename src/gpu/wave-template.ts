/** Where a thread keeps the image of a new wave, and the generated code that copies it into a work-group's slot. */
import { type ArenaOffset, type GroupRef, plus, type WaveRef } from '../common/addresses.js';
import { COMPUTE_UNIT, SCALAR_STATE_END } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { Assembler, ValueType } from '../jit/assembler.js';
import { WaveField } from '../jit/layout.js';
import { i32, v128 } from '../jit/opcodes.js';
import { COMPUTE_UNITS, GroupRecord, WAVE_TEMPLATE_BYTES, WAVE_TEMPLATES, WaveRecord } from './records.js';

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

/** These lie among the template's scalars that are not copied. */
export const TemplateField = {
  /** The bytes of each wave's first vector registers. */
  rowBytes: FIRST_SCALARS * 4,
  /** The offsets of two registers that hold the work-group's x. `unused` stands in for one that does not. */
  groupIds: FIRST_SCALARS * 4 + 4,
  unused: FIRST_SCALARS * 4 + 12,
} as const;

type CopyWaves = (template: ArenaOffset, slot: GroupRef, first: WaveRef, waveBytes: number) => void;

/** The locals that hold the parameters of `CopyWaves`. */
type GroupLocals = Readonly<Record<'template' | 'slot' | 'first' | 'waveBytes', number>>;

function emitCopyWaves(code: Assembler, { template, slot, first, waveBytes }: GroupLocals): void {
  const [wave, index, rows, done] = [0, 1, 2, 3].map(() => code.local(ValueType.i32));
  const addTo = (field: number, pushStep: () => void): void => {
    code.get(wave).get(template).memory(i32.load, field).get(index);
    pushStep();
    code.op(i32.mul).op(i32.add).memory(i32.store, field);
  };
  code.i32(0).set(index).get(first).set(wave).get(template).set(rows).loop((nextWave) => {
    for (const [start, end] of COPIED) {
      for (let at = start; at < end; at += VECTOR_BYTES) {
        code.get(wave).get(template).memory(v128.load, at).memory(v128.store, at);
      }
    }
    for (const field of [WaveRecord.id, WaveRecord.indexInGroup]) addTo(field * 4, () => code.i32(1));
    for (const field of [WaveField.callStack, WaveField.privateBase]) addTo(field, () => code.get(waveBytes));
    addTo(WaveField.scalars + WAVE_INDEX.register * 4, () => code.i32(1 << WAVE_INDEX.shift));

    code.i32(0).set(done).loop((again) => {
      for (let at = 0; at < 128; at += VECTOR_BYTES) {
        code.get(wave).get(done).op(i32.add).get(rows).memory(v128.load, TEMPLATE_ROWS + at);
        code.memory(v128.store, WaveField.vectors + at);
      }
      code.get(rows).i32(128).op(i32.add).set(rows).get(done).i32(128).op(i32.add).tee(done);
      code.get(template).memory(i32.load, TemplateField.rowBytes).op(i32.ne).jumpIf(again);
    });
    code.get(wave).get(waveBytes).op(i32.add).set(wave).get(index).i32(1).op(i32.add).tee(index);
    code.get(slot).memory(i32.load, GroupRecord.waveCount * 4).op(i32.ne).jumpIf(nextWave);
  });
}

function buildCopyWaves(): Assembler {
  const code = new Assembler({ parameters: Array.from({ length: 4 }, () => ValueType.i32), results: [] }, 'copyWaves');
  emitCopyWaves(code, { template: 0, slot: 1, first: 2, waveBytes: 3 });
  return code;
}

/** Does what `GroupStarter` does for a follower, where the template still holds the group that has ended in the slot. */
export function emitNextGroup(code: Assembler, locals: GroupLocals): void {
  const { template, slot } = locals;
  const [x, followers, waveId] = [0, 1, 2].map(() => code.local(ValueType.i32));
  const pushField = (index: number): Assembler => code.get(slot).memory(i32.load, index * 4);
  const setField = (index: number, pushValue: () => void): void => {
    code.get(slot);
    pushValue();
    code.memory(i32.store, index * 4);
  };
  setField(GroupRecord.id, () => pushField(GroupRecord.id).i32(1).op(i32.add).tee(x));
  setField(GroupRecord.followers, () => pushField(GroupRecord.followers).i32(1).op(i32.sub).tee(followers));
  setField(GroupRecord.liveWaves, () => pushField(GroupRecord.waveCount));
  for (const index of [GroupRecord.barrierArrived, GroupRecord.barrierGeneration]) setField(index, () => code.i32(0));

  code.get(template);
  pushField(GroupRecord.lastFollowerWaveId);
  pushField(GroupRecord.waveCount).get(followers).op(i32.mul).op(i32.sub).tee(waveId).memory(i32.store, WaveRecord.id * 4);
  code.get(template).get(waveId).i32(1).op(i32.sub);
  pushField(GroupRecord.waveCount).op(i32.div_s).i32(COMPUTE_UNITS - 1).op(i32.and);
  code.memory(i32.store, WaveField.scalars + COMPUTE_UNIT * 4);
  for (const field of [TemplateField.groupIds, TemplateField.groupIds + 4]) {
    code.get(template).get(template).memory(i32.load, field).op(i32.add).get(x).memory(i32.store);
  }
  emitCopyWaves(code, locals);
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
