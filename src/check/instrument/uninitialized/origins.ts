/** Remembers the latest reads of unwritten memory. Their numbers only grow, and 0 stands for none. */
import type { Access, ObservedAccess } from '../../contract.js';
import type { AccessBatch } from '../access-batch.js';
import type { KernelRun } from '../races/stream-order.js';
import type { Site } from '../sites.js';
import { actorOf } from '../wave-state.js';

const ORIGINS_KEPT = 1 << 14;

/** This marks undefined bits that were stored, and whose read is not known. No read has this number. */
export const UNKNOWN_ORIGIN = 1;

interface Origin {
  readonly id: number;
  readonly run: KernelRun;
  readonly serial: number;
  readonly site: Site;
  readonly space: Access['space'];
  readonly isScalar: boolean;
  /** This maps each lane that got undefined bits to its address. */
  readonly addresses: Map<number, number>;
}

export class Origins {
  private latest = UNKNOWN_ORIGIN;
  private readonly ring: Origin[] = [];

  add({ wave, site, space, isScalar }: AccessBatch): Origin {
    const id = ++this.latest;
    const origin = { id, run: wave.group.run, serial: wave.serial, site, space, isScalar, addresses: new Map() };
    this.ring[id % ORIGINS_KEPT] = origin;
    return origin;
  }

  siteOf(id: number): Site | undefined {
    return this.find(id)?.site;
  }

  /** A register has one origin for all its lanes, so this prefers `lane` if that lane took part in the read. */
  readOf(id: number, lane?: number): ObservedAccess | undefined {
    const origin = this.find(id);
    if (!origin) return undefined;
    const { run, serial, site, space, isScalar, addresses } = origin;
    const [reader] = lane !== undefined && addresses.has(lane) ? [lane] : addresses.keys();
    const { bytes, operation } = site.traits;
    const access = { space, address: BigInt(addresses.get(reader) ?? 0), bytes, operation };
    return { actor: actorOf(run, serial, site.stack, isScalar ? undefined : reader), access };
  }

  private find(id: number): Origin | undefined {
    const origin = this.ring[id % ORIGINS_KEPT];
    return origin?.id === id ? origin : undefined;
  }
}
