/** Counts violations, and tells the main thread of the first at each site and of later changes to its status. */
import { INTERNAL_IDS } from '../../gpu/contract.js';
import type { Kind, Status, Violation } from '../contract.js';
import type { FromChecks, Question, StopMessage } from '../messages.js';
import { type ProbePoint, SITE_BITS } from './sites.js';
import type { WaveState } from './wave-state.js';

export type Classification = Omit<Status, 'count'>;

export const ERROR: Classification = { severity: 'error' };
export const WARNING: Classification = { severity: 'warning' };

/** Violations at the same sites make one diagnostic only if they have the same category. */
export const Category = {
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
  waitForLds: 10,
  miscountedWait: 11,
  lostAtomic: 12,
  shuffle: 20,
  laneUse: 21,
  doubtfulLaneUse: 22,
} as const;

export function keyOf(category: number, site: number, other = 0): number {
  return (category * 2 ** SITE_BITS + site) * 2 ** SITE_BITS + other;
}

export interface NewDiagnostic {
  readonly violation: Violation;
  /** This is called again whenever a dispatch that added to the count ends. `settled` is false only the first time. */
  classify(settled: boolean): Classification;
}

interface Entry {
  readonly id: number;
  readonly classify: NewDiagnostic['classify'];
  classification: Classification;
  count: number;
}

export class Diagnostics {
  /** The current instruction has been checked already, or is not the user's. */
  muted = false;
  private readonly kinds: ReadonlySet<Kind>;
  private readonly entries = new Map<number, Entry>();
  private readonly unsettled = new Set<Entry>();
  private readonly unsent = new Set<Entry>();
  private forStop: (FromChecks | Question)[] = [];

  constructor(
    kinds: readonly Kind[],
    private readonly tell: (message: FromChecks) => void,
  ) {
    this.kinds = new Set(kinds);
  }

  wants(kind: Kind): boolean {
    return this.kinds.has(kind);
  }

  /** Every probe that can find something calls this first, and returns what `pass` returns. */
  begin(wave: WaveState, point: ProbePoint): void {
    const { retrying } = wave;
    const again = retrying !== undefined && retrying.pc === point.pc;
    if (retrying === point || !again) wave.retrying = undefined;
    this.muted = again || wave.group.run.launch.dispatch.id > INTERNAL_IDS;
  }

  /** Tells whether the wave can go on. If not, it stops or changes its mode, and then comes to the probe again. */
  pass(wave: WaveState, point: ProbePoint, changesMode = false): boolean {
    if (!this.stops && !changesMode) return true;
    wave.retrying = point;
    wave.withdrawClearance();
    return false;
  }

  add(key: number, count: number, describe: () => NewDiagnostic): void {
    const found = this.muted ? undefined : this.count(key, count, describe);
    if (found) this.forStop.push(found);
  }

  /** Adds a violation that no wave makes, such as a copy's. */
  addWithoutStop(key: number, describe: () => NewDiagnostic): void {
    const found = this.count(key, 1, describe);
    if (found) this.tell(found);
  }

  /** Has a diagnostic classified again, because there is new evidence on it. */
  reconsider(key: number): void {
    const entry = this.entries.get(key);
    if (entry) this.unsettled.add(entry);
  }

  get stops(): boolean {
    return this.forStop.length > 0;
  }

  ask(question: Question): void {
    this.forStop.push(question);
  }

  takeStop(): StopMessage | undefined {
    return this.stops ? this.forStop.splice(0) : undefined;
  }

  settle(): void {
    for (const entry of this.unsettled) {
      const classification = entry.classify(true);
      if (classification.severity !== entry.classification.severity) this.unsent.add(entry);
      entry.classification = classification;
    }
    this.unsettled.clear();
  }

  send(): void {
    if (this.unsent.size === 0) return;
    const statuses = new Map(
      Array.from(this.unsent, ({ id, classification, count }) => [id, { ...classification, count }]),
    );
    this.unsent.clear();
    this.tell({ kind: 'statuses', statuses });
  }

  private count(key: number, count: number, describe: () => NewDiagnostic): FromChecks | undefined {
    const known = this.entries.get(key);
    if (known) {
      known.count += count;
      this.unsettled.add(known);
      this.unsent.add(known);
      return undefined;
    }
    const { violation, classify } = describe();
    if (!this.wants(violation.kind)) return undefined;
    const entry = { id: this.entries.size, classify, classification: classify(false), count };
    this.entries.set(key, entry);
    this.unsettled.add(entry);
    return { kind: 'found', diagnostic: { id: entry.id, violation, status: { ...entry.classification, count } } };
  }
}
