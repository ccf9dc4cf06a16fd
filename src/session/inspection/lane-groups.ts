/** A wave's lanes, grouped by what they are doing and where. */
import { cached } from '../../common/collections.js';
import type { Wave } from '../../gpu/contract.js';
import { framesOf } from '../../source/frames/index.js';
import { activeLanes, laneBit, lanesOf, usedLanes } from '../../source/lanes.js';
import { nearnessToUser } from '../../source/stacks/symbolize.js';
import type { ProgramSymbols, SourcePosition } from '../../source/symbols/model.js';
import type { WaveThread } from '../threads.js';

/** `waiting` is switched off by a branch, and `ready` has not run an instruction yet. */
export type LaneActivity = 'active' | 'waiting' | 'barrier' | 'faulted' | 'ready' | 'running';

export interface LaneGroup {
  readonly activity: LaneActivity;
  readonly lanes: bigint;
  /**
   * The position is in the user's own code, if the lanes are in any: a barrier is shown at the call of
   * `__syncthreads`.
   */
  readonly position?: SourcePosition;
}

function hasStarted(wave: Wave): boolean {
  return wave.pc !== wave.dispatch.entryAddress;
}

/** Thousands of waves stand at the same few places, so use one for them all. It is good until the device resumes. */
export class LaneGrouper {
  private readonly positions = new Map<string, SourcePosition | undefined>();

  constructor(private readonly symbols: ProgramSymbols) {}

  groupsOf({ wave, state, fault }: WaveThread): LaneGroup[] {
    if (state === 'running') return [{ activity: 'running', lanes: usedLanes(wave) }];
    const calls = wave.calls().map((call) => call.returnAddress);
    const parked = new Map<string, bigint>();
    let on = usedLanes(wave);
    for (let lane = 0; lane < wave.usedLanes; lane++) {
      const off = wave.switchedOffAt(lane);
      if (!off) continue;
      const key = `${off.pc} ${off.depth}`;
      parked.set(key, (parked.get(key) ?? 0n) | laneBit(lane));
      on &= ~laneBit(lane);
    }

    const placeOf = (key: string, find: () => (SourcePosition | undefined)[]): SourcePosition | undefined =>
      cached(this.positions, `${key} ${wave.pc} ${calls}`, () => usersPosition(find()));
    // The pc of a wave at a barrier is past it, and may belong to the next line.
    const addresses = [wave.pc - Number(wave.atBarrier), ...calls.map((address) => address - 1).reverse()];
    const position = placeOf(`${wave.atBarrier}`, () =>
      addresses.flatMap((address) => this.symbols.levelsAt(address).map((level) => level.position)),
    );
    const culprit = fault?.kind === 'memory' ? fault.lane : undefined;
    const faulted = !fault ? 0n : culprit === undefined ? on : laneBit(culprit);
    const active = activeLanes(wave) & on & ~faulted;
    const groups: LaneGroup[] = [
      { activity: 'faulted', lanes: faulted, position },
      { activity: wave.atBarrier ? 'barrier' : hasStarted(wave) ? 'active' : 'ready', lanes: active, position },
      { activity: 'waiting', lanes: on & ~active & ~faulted, position },
    ];
    for (const [key, lanes] of parked) {
      const find = (): (SourcePosition | undefined)[] =>
        framesOf(this.symbols, wave, lanesOf(lanes)[0]).map((frame) => frame.position);
      groups.push({ activity: 'waiting', lanes: lanes & ~faulted, position: placeOf(key, find) });
    }
    return groups.filter(({ lanes }) => lanes !== 0n);
  }
}

function usersPosition(positions: readonly (SourcePosition | undefined)[]): SourcePosition | undefined {
  return positions.filter(Boolean).sort((a, b) => nearnessToUser({ position: b }) - nearnessToUser({ position: a }))[0];
}
