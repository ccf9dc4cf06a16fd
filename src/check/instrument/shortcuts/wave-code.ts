/** Emits what all shortcuts do with their wave, and the shortcuts of barriers.ts. */
import type { WaveRef } from '../../../common/addresses.js';
import {
  DEBUGGER_CALL,
  type PointerCode,
  registersOf,
  scalarInRow,
  type Value,
  value,
} from '../../../gpu/instrument-contract.js';
import { INSTRUMENT_TAG } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import type { WaveSize } from '../../../isa/targets.js';
import { GroupWords, WaveWords } from '../records.js';
import { SHADOW_LAYOUTS, type ShadowLayout } from '../shadow-registers.js';
import { Permit, type Permits } from './permits.js';
import { RowCode } from './rows.js';

export class WaveCode {
  readonly rows: RowCode;
  readonly layout: ShadowLayout;
  /** These point to the wave's scalar registers, to its `WaveWords` and to its `GroupWords`. */
  readonly scalars: Value;
  readonly state: Value;
  readonly group: Value;
  readonly context: Value;

  /** The routine returns 0 at once unless the wave may take shortcuts. `arena` points to near memory. */
  constructor(
    private readonly code: PointerCode,
    arena: number,
    readonly size: WaveSize,
    record: Value,
  ) {
    this.rows = new RowCode(code, arena, size);
    this.layout = SHADOW_LAYOUTS[size];
    const scalars = code.let(record.add(arena + 4 * registersOf(0 as WaveRef)));
    const state = code.let(scalars.at(this.layout.wave));
    this.scalars = scalars;
    this.state = state;
    this.context = code.let(state.long(WaveWords.callers));
    code.require(scalars.word(INSTRUMENT_TAG).ne(0));
    code.require(this.context.lowWord().ne(0));
    code.require(scalars.word(DEBUGGER_CALL.register).ne(DEBUGGER_CALL.value));
    const group = code.let(value(arena).at(state.word(WaveWords.group)));
    this.group = group;
    code.if(state.word(WaveWords.rank).eq(0), () => {
      code.store('word', group, GroupWords.ranks, group.word(GroupWords.ranks).add(1));
      code.store('word', state, WaveWords.rank, group.word(GroupWords.ranks));
    });
  }

  /** Returns a pointer to a vector register. */
  rowAt(row: Value): Value {
    return this.scalars.at(row.mul(this.size).add(scalarInRow(0, this.size)));
  }

  /** The whole wave comes to a barrier that no wave has missed. */
  arrive(permits: Permits, point: Value): void {
    const { code, group, state, rows } = this;
    const site = code.let(permits.require(code, point, this.context).word(Permit.site).add(1));
    const arrived = code.let(group.word(GroupWords.arrived));
    code.require(rows.maskAt(state, WaveWords.usedLanes).without(rows.maskAt(this.scalars, Scalar.execLo)).eq(0));
    code.require(group.word(GroupWords.liveWaves).eq(group.word(GroupWords.waveCount)));
    code.if(
      arrived.ne(0),
      () => code.require(group.word(GroupWords.arrivalSite).eq(site)),
      () => {
        code.store('word', group, GroupWords.arrivalSite, site);
        code.store('word', group, GroupWords.firstArrival, state.word(WaveWords.serial));
      },
    );
    code.store('word', state, WaveWords.lastSite, 0);
    code.store('word', state, WaveWords.lastBarrier, site);
    arrived.set(arrived.add(1));
    code.if(arrived.ge(group.word(GroupWords.liveWaves)), () => {
      arrived.set(0);
      code.store('word', group, GroupWords.barrierClock, group.word(GroupWords.clock));
    });
    code.store('word', group, GroupWords.arrived, arrived);
    code.return(1);
  }

  /** A shuffle that the source has no doubts about finds all its lanes, or does not need them. */
  shuffle(permits: Permits, point: Value): void {
    const { code } = this;
    const permit = permits.require(code, point, this.context);
    code.require(this.scalars.long(this.layout.kept).eq(0).or(permit.word(Permit.ignoresLanes).ne(0)));
    code.return(1);
  }

  /** The wave ends with no scratch to give back, while others of its group go on and none waits. It then sets a word. */
  end(pc: Value, flag: number): void {
    const { code, group, state } = this;
    code.require(group.word(GroupWords.arrived).eq(0).and(group.word(GroupWords.liveWaves).gt(1)));
    code.require(state.long(WaveWords.scratch).eq(0));
    code.store('word', state, WaveWords.ended, 1);
    code.store('word', state, WaveWords.endPc, pc);
    code.store('word', group, GroupWords.liveWaves, group.word(GroupWords.liveWaves).sub(1));
    code.store('word', value(flag), 0, 1);
    code.return(1);
  }
}
