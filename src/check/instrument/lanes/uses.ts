/**
 * Tells the uses of a value that a shuffle did not get from the work on surplus results, which a reduction drops.
 *
 * Terms:
 * - A shuffle's *leader* is its first active lane. A reduction ends with its result there.
 * - A lane is *astray* from a branch on such a value until the lanes meet again. That alone is no use, since `max` is a
 *   branch at -O0. What the lane stores meanwhile is undefined, and a store to global memory is a use.
 */
import { Scalar } from '../../../isa/registers.js';
import type { Actor, Violation } from '../../contract.js';
import type { Lack, LaneDoubt, LaneUse } from '../../lane-contract.js';
import type { AccessBatch } from '../access-batch.js';
import { Category, type Diagnostics, ERROR, keyOf, type NewDiagnostic, WARNING } from '../diagnostics.js';
import type { Site } from '../sites.js';
import { History, type Origins, type ShuffleOrigin } from '../uninitialized/origins.js';
import { type Astray, actorOf, firstLane, laneCount, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';

type LaneViolation = Extract<Violation, { kind: 'inactive-lane' }>;

/** The violation is shown in `lane` if that lane got no value, and otherwise in the first that got none. */
export function shuffleViolation(
  { run, serial, gap }: Pick<ShuffleOrigin, 'run' | 'serial' | 'gap'>,
  lane: number,
): LaneViolation {
  const { site, lacks, kind, hitsLeader } = gap;
  const [reader, lack] = [...lacks].find(([each]) => each === lane) ?? [...lacks][0];
  return { kind: 'inactive-lane', actor: actorOf(run, serial, site.stack, reader), shuffle: kind, lack, hitsLeader };
}

/** Returns `none` if the program is right as it stands. */
function doubtOf(
  origin: ShuffleOrigin,
  lack: Lack,
  history: number,
  isSurplus: boolean,
): LaneDoubt | 'none' | undefined {
  const { kind: shuffle, isBroadcast, readsOnlyTail } = origin.gap;
  const isAdded = (history & History.added) !== 0;
  // Such a shuffle is defined to give a lane its own value, which does no harm to a maximum.
  if (lack.reason === 'distance') return isAdded ? undefined : 'none';
  if (lack.reason === 'width' || lack.reason === 'lane' || lack.reason === 'cut') return undefined;
  if (shuffle === 'permlane' || (shuffle === 'readlane' && lack.reason === 'inactive')) return 'defined';
  // A value that is broadcast from a leader is no term of a reduction.
  if (isAdded && shuffle !== 'dpp' && shuffle !== 'readlane' && (readsOnlyTail || !isBroadcast)) return 'added';
  return isSurplus ? 'surplus' : undefined;
}

export class LaneUses {
  constructor(
    private readonly words: Int32Array,
    private readonly waves: Waves,
    private readonly origins: Origins,
    private readonly diagnostics: Diagnostics,
  ) {}

  report(wave: WaveState, site: Site, use: LaneUse, lanes: bigint, origin: number): void {
    // A ballot that was cut is wrong above all for the upper half.
    const isCut = this.origins.shuffleOf(origin, 0)?.gap.kind === 'ballot';
    const lane = firstLane(isCut && lanes >> 32n ? (lanes >> 32n) << 32n : lanes);
    const isSurplus = use === 'store-to-host' && this.isSurplus(wave, lanes);
    const found = this.diagnose(origin, lane, use, site, wave.actor(site.stack, lane), isSurplus);
    if (found) this.diagnostics.add(found.key, laneCount(lanes), () => found);
  }

  /** The host has copied bits that a wave left in global memory. */
  copied(origin: number): void {
    const { store } = this.origins.shuffleOf(origin, 0) ?? {};
    const found = store && this.diagnose(origin, store.actor.lane ?? 0, 'kept', store.site, store.actor, false);
    if (found) this.diagnostics.addWithoutStop(found.key, () => found);
  }

  /** A wave that stores a good value from its first lane may be storing all of a reduction's lanes. */
  isSurplus(wave: WaveState, lanes: bigint): boolean {
    return firstLane(lanes) !== firstLane(this.waves.maskAt(wave, Scalar.execLo));
  }

  /** Tells whether these lanes' values cannot be surplus. */
  areWanted(wave: WaveState, lanes: bigint, origin: number): boolean {
    const shuffle = this.origins.shuffleOf(origin, firstLane(lanes));
    if (shuffle?.serial !== wave.serial || shuffle.run !== wave.group.run) return !this.isSurplus(wave, lanes);
    return shuffle.gap.isBroadcast || ((lanes >> BigInt(firstLane(shuffle.gap.exec))) & 1n) === 1n;
  }

  /** Call this before exec is written with these bits undefined. */
  branch(wave: WaveState, site: Site, lanes: bigint, origin: number): void {
    const exec = this.waves.maskAt(wave, Scalar.execLo);
    const shuffle = this.origins.shuffleOf(origin, firstLane(lanes));
    if (!shuffle || wave.astray) return;
    // Without the optimiser, the test of the value may come before the test that drops it.
    const isLastTest =
      shuffle.gap.isOptimized || shuffle.gap.isBroadcast || (exec !== shuffle.gap.exec && lanes === exec);
    if (isLastTest && this.areWanted(wave, lanes, origin)) this.report(wave, site, 'branch', lanes, origin);
    else {
      wave.astray = { site, lanes, origin, entry: exec | lanes, depth: this.waves.depthOf(wave), branches: 0 };
      this.words[wave.at + wave.layout.astray] = 1;
      wave.withdrawClearance();
    }
  }

  /** Call this after each write to exec while lanes are astray. */
  execChanged(wave: WaveState, joins: boolean): true {
    const { astray } = wave;
    if (astray && !joins) astray.branches++;
    else if (!astray || (astray.entry & ~this.waves.maskAt(wave, Scalar.execLo)) === 0n) {
      wave.astray = undefined;
      this.words[wave.at + wave.layout.astray] = 0;
    }
    return true;
  }

  /** Returns the lanes of a store whose data is to count as undefined, because they are astray. */
  storing({ wave, space }: AccessBatch, astray: Astray): bigint {
    const exec = this.waves.maskAt(wave, Scalar.execLo);
    // A call saves its caller's registers, and a spill switches all lanes on.
    if (space !== 'global')
      return this.waves.depthOf(wave) === astray.depth && (exec & ~astray.entry) === 0n ? astray.lanes & exec : 0n;
    // In the branch's own body, the lanes that have skipped the store count too.
    const lanes = astray.branches <= 1 ? astray.lanes : astray.lanes & exec;
    if (lanes !== 0n) this.report(wave, astray.site, 'branch', lanes, astray.origin);
    return 0n;
  }

  private diagnose(
    origin: number,
    lane: number,
    how: LaneUse,
    site: Site,
    actor: Actor,
    isSurplus: boolean,
  ): (NewDiagnostic & { key: number }) | undefined {
    const shuffle = this.origins.shuffleOf(origin, lane);
    if (!shuffle) return undefined;
    const violation = shuffleViolation(shuffle, lane);
    const isLowerHalf = shuffle.gap.kind === 'ballot' && lane < 32;
    const doubt = isLowerHalf
      ? 'lower-half'
      : doubtOf(shuffle, violation.lack, origin, isSurplus || (how === 'kept' && shuffle.store?.isSurplus === true));
    if (doubt === 'none') return undefined;
    return {
      key: keyOf(doubt ? Category.doubtfulLaneUse : Category.laneUse, shuffle.gap.site.id, site.id),
      violation: { ...violation, use: { how, actor, doubt } },
      classify: () => (doubt ? WARNING : ERROR),
    };
  }
}
