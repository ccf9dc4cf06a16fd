/**
 * The scheduler's innermost loop, as generated code: most turns are so short that JavaScript between them would take
 * longer than they do. A barrier counts arrivals, and opens by moving on to its next generation.
 */
import type { ArenaOffset, GroupRef, WaveRef } from '../common/addresses.js';
import { Assembler, ValueType } from '../jit/assembler.js';
import type { Engine } from '../jit/engine.js';
import { Exit } from '../jit/host.js';
import { WaveField } from '../jit/layout.js';
import { i32 } from '../jit/opcodes.js';
import { Control, GroupRecord, WaveRecord } from './records.js';
import { emitNextGroup } from './wave-template.js';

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

/** Does what an exit from `Exit.end` to `Exit.barrier` asks of the wave's work-group. Both are in locals. */
function emitSettle(code: RecordCode, exit: number, group: number): void {
  const pushGeneration = (): RecordCode => code.field(group, GroupRecord.barrierGeneration);
  code.setField(WAVE, WaveRecord.sleeps, 0);
  code.get(exit).i32(Exit.end).op(i32.eq).when(
    () => {
      // A barrier does not wait for waves that have ended.
      pushGeneration().field(WAVE, WaveRecord.arrivedIn).op(i32.eq);
      code.when(() => code.addToField(group, GroupRecord.barrierArrived, -1));
      code.setField(WAVE, WaveRecord.id, 0).addToField(group, GroupRecord.liveWaves, -1);
    },
    () => {
      code.get(exit).i32(Exit.waitAtBarrier).op(i32.ne).when(() => {
        code.setField(WAVE, WaveRecord.arrivedIn, pushGeneration).addToField(group, GroupRecord.barrierArrived, 1);
      });
      code.get(exit).i32(Exit.arriveAtBarrier).op(i32.ne).when(() => {
        code.setField(WAVE, WaveRecord.waitsOn, () => {
          code.get(group).i32(2).op(i32.shr_u).i32(GroupRecord.barrierGeneration).op(i32.add);
        });
      });
    },
  );
  code.field(group, GroupRecord.barrierArrived).field(group, GroupRecord.liveWaves).op(i32.ge_u).when(() => {
    code.setField(group, GroupRecord.barrierArrived, 0).addToField(group, GroupRecord.barrierGeneration, 1);
  });
}

/** Takes a wave and its exit. */
export function buildSettle(): Assembler {
  const code = routine('settle', 2, []);
  const group = code.local(ValueType.i32);
  emitSettle(code.field(WAVE, WaveRecord.group).set(group), 1, group);
  return code;
}

/**
 * Gives a turn of `slice` instructions to each wave from `wave` on, for as long as they only end or come to barriers.
 * Returns the end of the group's waves, or the wave that needs more, with its `pendingExit` set. The others'
 * instructions are added to `spentInRound`.
 *
 * Until that reaches `groupLeft`, a round in which any wave has moved is followed by another. Until it reaches
 * `dispatchLeft`, a group that has ended is followed by its next follower, which is made from the template.
 */
export type RunRounds = (
  wave: WaveRef,
  slot: GroupRef,
  firstWaveOffset: number,
  waveBytes: number,
  flags: number,
  slice: number,
  groupLeft: number,
  dispatchLeft: number,
  template: ArenaOffset,
) => WaveRef;

const [SLOT, FIRST_WAVE_OFFSET, WAVE_BYTES, FLAGS, SLICE, GROUP_LEFT, DISPATCH_LEFT, TEMPLATE] = [1, 2, 3, 4, 5, 6, 7, 8];

function emitTurn(code: RecordCode, engine: Engine): void {
  const [exit, waitsOn, zero] = [0, 1, 2].map(() => code.local(ValueType.i32));
  const BUDGET = WaveField.budget >> 2;
  const handOver = (): void => {
    code.setField(WAVE, WaveRecord.pendingExit, () => code.get(exit)).get(WAVE).return();
  };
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
      engine.emitDispatch(code, { wave: WAVE, flags: FLAGS, exit });
      code.get(exit).i32(Exit.end).op(i32.sub).i32(Exit.barrier - Exit.end).op(i32.gt_u).when(handOver);
      emitSettle(code, exit, SLOT);
      code.get(exit).i32(Exit.arriveAtBarrier).op(i32.eq).jumpIf(goOn);
    });
    code.setField(SLOT, GroupRecord.spentInRound, () => {
      code.field(SLOT, GroupRecord.spentInRound).get(SLICE).op(i32.add).field(WAVE, BUDGET).op(i32.sub);
    });
  });
}

export function buildRounds(engine: Engine): RunRounds {
  const code = routine('rounds', 9, [ValueType.i32]);
  const [first, end, spentBefore] = [0, 1, 2].map(() => code.local(ValueType.i32));
  const pushSpent = (): RecordCode => code.field(SLOT, GroupRecord.spentInRound);
  const pushTimesWaves = (local: number): RecordCode => code.field(SLOT, GroupRecord.waveCount).get(local).op(i32.mul);
  pushTimesWaves(WAVE_BYTES).get(SLOT).get(FIRST_WAVE_OFFSET).op(i32.add).tee(first).op(i32.add).set(end);
  code.block((done) => {
    code.loop((nextRound) => {
      pushSpent().set(spentBefore);
      code.loop((nextWave) => {
        emitTurn(code, engine);
        code.get(WAVE).get(WAVE_BYTES).op(i32.add).tee(WAVE).get(end).op(i32.ne).jumpIf(nextWave);
      });
      code.get(first).set(WAVE).field(SLOT, GroupRecord.liveWaves).when(() => {
        pushSpent().get(spentBefore).op(i32.eq).jumpIf(done);
        pushSpent().get(GROUP_LEFT).op(i32.lt_s).jumpIf(nextRound).jump(done);
      });
      code.field(SLOT, GroupRecord.followers).op(i32.eqz).jumpIf(done).get(DISPATCH_LEFT);
      pushSpent().op(i32.le_s).jumpIf(done);
      emitNextGroup(code, { template: TEMPLATE, slot: SLOT, first, waveBytes: WAVE_BYTES });
      code.setField(SLOT, GroupRecord.spentBeforeFollower, () => pushSpent().i32(1).op(i32.add));
      pushTimesWaves(SLICE);
      pushSpent().op(i32.add).set(GROUP_LEFT).jump(nextRound);
    });
  });
  return engine.link(code.get(end)).call as RunRounds;
}
