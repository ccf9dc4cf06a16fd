/**
 * On hardware, the waves of a work-group start together, so when one hits a breakpoint the others are about as far.
 * Here the first wave gets there before the rest have had a turn. They are given one before the stop is reported.
 */
import type { Wave } from '../../gpu/contract.js';
import type { ThreadList } from '../thread-list.js';
import type { WaveThread } from '../threads.js';

export class CatchUp {
  /** The waves of a group hit a breakpoint one after another, and only the first of those stops has work to do. */
  private lastGroup?: string;

  constructor(private readonly threads: ThreadList) {}

  atBreakpoint({ inferior, wave, hiddenFrames }: WaveThread): void {
    const { dispatch } = wave;
    const group = groupOf(wave);
    if (wave.pc === dispatch.entryAddress || group === this.lastGroup) return;
    this.lastGroup = group;
    // No wave can tell whether another has run the kernel's prologue, so there the other groups come along too.
    const isAtStart = wave.pc === inferior.code.loaded.functionAt(dispatch.entryAddress)?.bodyStart;
    const unstarted = this.threads
      .residentWaves(inferior)
      .filter(({ wave: other }) => other.pc === dispatch.entryAddress && other.dispatch.id === dispatch.id)
      .filter((other) => isAtStart || groupOf(other.wave) === group);
    inferior.device?.runAhead(unstarted.map((other) => other.wave));
    // Those that have come to this breakpoint are shown at its line too, and not in an inlined call that starts there.
    for (const other of unstarted)
      if (other.state !== 'exited' && other.wave.pc === wave.pc) other.hiddenFrames = hiddenFrames;
  }
}

function groupOf({ dispatch, groupId }: Wave): string {
  return `${dispatch.id} ${groupId}`;
}
