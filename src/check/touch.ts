import type { Transfer } from '../isa/ir/effects.js';
import type { Access, Deed } from './contract.js';
import type { Shadow } from './shadow.js';
import type { Site } from './sites.js';
import type { WaveState } from './waves.js';

/**
 * Lanes of one access that lie in one block or segment. A lane's bytes start at `words[row + lane] + delta` in its
 * shadow. There is one of these, which is filled in anew for each access.
 */
export class Touch {
  wave!: WaveState;
  site!: Site;
  transfer!: Transfer;
  space: Access['space'] = 'global';
  shadow!: Shadow;
  isOnHost = false;
  /** The address, and the offset in the arena, of the shadow's first byte. The offset is not for private memory. */
  start = 0;
  arenaStart = 0;

  readonly lanes = new Uint8Array(64);
  count = 0;
  row = 0;
  delta = 0;
  bytes = 0;
  /** Each lane moves whole words. */
  aligned = false;
  /** All of the instruction's lanes go to one address. */
  uniform = false;
  /** The whole wave makes it, as lane 0. */
  isScalar = false;
  hasLaneAddresses = false;

  constructor(readonly words: Int32Array) {}

  offsetOf(lane: number): number {
    return (this.words[this.row + lane] + this.delta) >>> 0;
  }

  deed(lane: number): Deed {
    const { wave, site, space, bytes } = this;
    const address = BigInt(this.start + this.offsetOf(lane));
    const access = { space, address, bytes, operation: site.nature.operation };
    return { actor: wave.actor(site.stack, this.isScalar ? undefined : lane), access };
  }
}
