/** Counts what the checks find, and tells the main thread of the first case of each and of what becomes of it. */
import { INTERNAL_IDS } from '../../gpu/records.js';
import type { DeviceKind, Status, Trouble } from '../contract.js';
import type { FromChecks, StopMessage, VariableQuestion } from '../messages.js';
import { SITE_BITS, type Spot } from './sites.js';
import type { WaveState } from './waves.js';

export type Ruling = Omit<Status, 'count'>;

export const ERROR: Ruling = { severity: 'error' };
export const WARNING: Ruling = { severity: 'warning' };

/** Cases at the same sites are one finding only if they have the same topic. */
export const Topic = {
  outOfBounds: 0,
  useAfterFree: 1,
  undefinedUse: 2,
  undefinedOnHost: 3,
  undefinedCopy: 4,
  race: 5,
  raceInWave: 6,
  raceWithoutFence: 7,
  barrier: 8,
  wait: 9,
} as const;

export function keyOf(topic: number, site: number, other = 0): number {
  return (topic * 2 ** SITE_BITS + site) * 2 ** SITE_BITS + other;
}

export interface Diagnostic {
  readonly trouble: Trouble;
  /** Asked again whenever a dispatch that added to the count ends. `settled` is false only the first time. */
  rule(settled: boolean): Ruling;
}

interface Entry {
  readonly id: number;
  readonly rule: Diagnostic['rule'];
  ruling: Ruling;
  count: number;
}

export class Findings {
  /** The instruction in hand has been checked already, or is not the user's. */
  muted = false;
  private readonly kinds: ReadonlySet<DeviceKind>;
  private readonly entries = new Map<number, Entry>();
  private readonly unsettled = new Set<Entry>();
  private readonly unsent = new Set<Entry>();
  private forStop: (FromChecks | VariableQuestion)[] = [];

  constructor(
    kinds: readonly DeviceKind[],
    private readonly tell: (message: FromChecks) => void,
  ) {
    this.kinds = new Set(kinds);
  }

  wants(kind: DeviceKind): boolean {
    return this.kinds.has(kind);
  }

  /** Every probe that can find something calls this first, and returns what `pass` returns. */
  begin(wave: WaveState, spot: Spot): void {
    const { retrying } = wave;
    const again = retrying !== undefined && retrying.pc === spot.pc;
    if (retrying === spot || !again) wave.retrying = undefined;
    this.muted = again || wave.group.run.launch.dispatch.id > INTERNAL_IDS;
  }

  /** Whether the wave can go on. If not, it stops or changes its mode, and then comes to the probe again. */
  pass(wave: WaveState, spot: Spot, changesMode = false): boolean {
    if (!this.stops && !changesMode) return true;
    wave.retrying = spot;
    return false;
  }

  add(key: number, count: number, describe: () => Diagnostic): void {
    const found = this.muted ? undefined : this.count(key, count, describe);
    if (found) this.forStop.push(found);
  }

  /** For what no wave does. */
  addWithoutStop(key: number, describe: () => Diagnostic): void {
    const found = this.count(key, 1, describe);
    if (found) this.tell(found);
  }

  /** There is new evidence on a finding. */
  reconsider(key: number): void {
    const entry = this.entries.get(key);
    if (entry) this.unsettled.add(entry);
  }

  get stops(): boolean {
    return this.forStop.length > 0;
  }

  ask(question: VariableQuestion): void {
    this.forStop.push(question);
  }

  takeStop(): StopMessage | undefined {
    return this.stops ? this.forStop.splice(0) : undefined;
  }

  settle(): void {
    for (const entry of this.unsettled) {
      const ruling = entry.rule(true);
      if (ruling.severity !== entry.ruling.severity) this.unsent.add(entry);
      entry.ruling = ruling;
    }
    this.unsettled.clear();
  }

  send(): void {
    if (this.unsent.size === 0) return;
    const verdicts = new Map(Array.from(this.unsent, ({ id, ruling, count }) => [id, { ...ruling, count }]));
    this.unsent.clear();
    this.tell({ kind: 'verdicts', verdicts });
  }

  private count(key: number, count: number, describe: () => Diagnostic): FromChecks | undefined {
    const known = this.entries.get(key);
    if (known) {
      known.count += count;
      this.unsettled.add(known);
      this.unsent.add(known);
      return undefined;
    }
    const { trouble, rule } = describe();
    if (!this.wants(trouble.kind)) return undefined;
    const entry = { id: this.entries.size, rule, ruling: rule(false), count };
    this.entries.set(key, entry);
    this.unsettled.add(entry);
    return { kind: 'found', finding: { id: entry.id, trouble, status: { ...entry.ruling, count } } };
  }
}
