/**
 * The scheduler's innermost loop, as generated code: most turns are so short that JavaScript between them would take
 * longer than they do. A barrier counts arrivals, and opens by moving on to its next generation.
 */
import type { GroupRef, WaveRef } from '../common/addresses.js';
import { Assembler, type Callee, ValueType } from '../jit/assembler.js';
import { Exit } from '../jit/host.js';
import { WaveField } from '../jit/layout.js';
import { i32 } from '../jit/opcodes.js';
import { Control, GroupRecord, WaveRecord } from './records.js';

const WAVE = 0;

/** Emits code on the records' fields, which are word indices. */
class RecordCode extends Assembler {
  field(record: number, index: number): this {
    return this.get(record).memory(i32.load, index * 4);
  }

  setField(record: number, index: number, value: number | (() => void)): this {
    this.get(record);
    if (typeof value === 'number') this.i32(value);
    else value();
    return this.memory(i32.store, index * 4);
  }

  addToField(record: number, index: number, amount: number): this {
    return this.setField(record, index, () => this.field(record, index).i32(amount).op(i32.add));
  }
}

function routine(title: string, parameters: number, results: readonly ValueType[]): RecordCode {
  return new RecordCode({ parameters: Array.from({ length: parameters }, () => ValueType.i32), results }, title);
}

/** Takes a wave and an exit from `Exit.end` to `Exit.barrier`, and does what that asks of its work-group. */
export function buildSettle(): Assembler {
  const code = routine('settle', 2, []);
  const EXIT = 1;
  const group = code.local(ValueType.i32);
  const pushGeneration = (): RecordCode => code.field(group, GroupRecord.barrierGeneration);
  code.field(WAVE, WaveRecord.group).set(group).setField(WAVE, WaveRecord.sleeps, 0);
  code.get(EXIT).i32(Exit.end).op(i32.eq).when(
    () => {
      // A barrier does not wait for waves that have ended.
      pushGeneration().field(WAVE, WaveRecord.arrivedIn).op(i32.eq);
      code.when(() => code.addToField(group, GroupRecord.barrierArrived, -1));
      code.setField(WAVE, WaveRecord.id, 0).addToField(group, GroupRecord.liveWaves, -1);
    },
    () => {
      code.get(EXIT).i32(Exit.waitAtBarrier).op(i32.ne).when(() => {
        code.setField(WAVE, WaveRecord.arrivedIn, pushGeneration).addToField(group, GroupRecord.barrierArrived, 1);
      });
      code.get(EXIT).i32(Exit.arriveAtBarrier).op(i32.ne).when(() => {
        code.setField(WAVE, WaveRecord.waitsOn, () => {
          code.get(group).i32(2).op(i32.shr_u).i32(GroupRecord.barrierGeneration).op(i32.add);
        });
      });
    },
  );
  code.field(group, GroupRecord.barrierArrived).field(group, GroupRecord.liveWaves).op(i32.ge_u).when(() => {
    code.setField(group, GroupRecord.barrierArrived, 0).addToField(group, GroupRecord.barrierGeneration, 1);
  });
  return code;
}

export type RunRound = (
  wave: WaveRef,
  end: WaveRef,
  waveBytes: number,
  slot: GroupRef,
  flags: number,
  slice: number,
) => WaveRef;

/**
 * Gives a turn to each wave from `wave` up to `end`, for as long as they only end or come to barriers. Returns `end`,
 * or the wave that needs more, with its `pendingExit` set. The others' instructions are added to `spentInRound`.
 */
export function buildRound(dispatch: Callee, settle: Callee): Assembler {
  const code = routine('round', 6, [ValueType.i32]);
  const [END, WAVE_BYTES, SLOT, FLAGS, SLICE] = [1, 2, 3, 4, 5];
  const [exit, waitsOn, zero] = [0, 1, 2].map(() => code.local(ValueType.i32));
  const BUDGET = WaveField.budget >> 2;
  const handOver = (): void => {
    code.setField(WAVE, WaveRecord.pendingExit, () => code.get(exit)).get(WAVE).return();
  };
  code.loop((nextWave) => {
    code.block((skip) => {
      code.field(WAVE, WaveRecord.id).op(i32.eqz).jumpIf(skip);
      code.setField(WAVE, BUDGET, () => code.get(SLICE)).i32(Exit.next).set(exit);
      code.field(zero, Control.pause).field(zero, Control.onlyWave).op(i32.or);
      for (const field of [WaveRecord.held, WaveRecord.stepState, WaveRecord.stoppedAt]) {
        code.field(WAVE, field).op(i32.or);
      }
      code.when(handOver);
      code.field(WAVE, WaveRecord.waitsOn).tee(waitsOn).when(() => {
        code.get(waitsOn).i32(2).op(i32.shl).memory(i32.load).field(WAVE, WaveRecord.arrivedIn).op(i32.eq).jumpIf(skip);
        code.setField(WAVE, WaveRecord.waitsOn, 0).setField(WAVE, WaveRecord.arrivedIn, -1);
      });
      code.loop((goOn) => {
        code.get(WAVE).get(FLAGS).i32(0).call(dispatch).tee(exit);
        code.i32(Exit.end).op(i32.sub).i32(Exit.barrier - Exit.end).op(i32.gt_u).when(handOver);
        code.get(WAVE).get(exit).call(settle).get(exit).i32(Exit.arriveAtBarrier).op(i32.eq).jumpIf(goOn);
      });
      code.setField(SLOT, GroupRecord.spentInRound, () => {
        code.field(SLOT, GroupRecord.spentInRound).get(SLICE).op(i32.add).field(WAVE, BUDGET).op(i32.sub);
      });
    });
    code.get(WAVE).get(WAVE_BYTES).op(i32.add).tee(WAVE).get(END).op(i32.ne).jumpIf(nextWave);
  });
  return code.get(END);
}
