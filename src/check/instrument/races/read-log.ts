const HEADER_WORDS = 3;
const FIRST_WORDS = 1 << 12;
const MOST_WORDS = 1 << 15;

interface GroupClocks {
  readonly first: number;
  readonly clock: number;
  readonly barrierClock: number;
}

export type LoggedRead = (serial: number, clock: number, footprint: Int32Array, start: number, end: number) => void;

/**
 * Logs a group's reads of its LDS since the barrier, while nothing has written there. They matter only if a write comes
 * before the next barrier, and mostly none does, so they wait here instead of going into cells.
 */
export class ReadLog {
  /** Each entry holds the wave's serial, the clock, the entry's end, and then the read's footprint. */
  private entries = new Int32Array(FIRST_WORDS);
  private length = 0;
  private group = 0;
  private barrierClock = 0;

  /** Returns false if the log is full. */
  add(serial: number, group: GroupClocks, footprint: Int32Array, footprintEnd: number): boolean {
    this.dropOutdated(group);
    const start = this.length + HEADER_WORDS;
    const end = start + footprintEnd;
    if (end > MOST_WORDS) return false;
    if (end > this.entries.length) this.grow();
    const { entries } = this;
    entries[start - 3] = serial;
    entries[start - 2] = group.clock;
    entries[start - 1] = end;
    for (let index = 0; index < footprintEnd; index++) entries[start + index] = footprint[index];
    this.length = end;
    return true;
  }

  drain(group: GroupClocks, each: LoggedRead): void {
    this.dropOutdated(group);
    const { entries, length } = this;
    for (let at = 0; at < length; at = entries[at + 2])
      each(entries[at], entries[at + 1], entries, at + HEADER_WORDS, entries[at + 2]);
    this.length = 0;
  }

  private dropOutdated({ first, barrierClock }: GroupClocks): void {
    if (first !== this.group || barrierClock !== this.barrierClock) this.length = 0;
    this.group = first;
    this.barrierClock = barrierClock;
  }

  private grow(): void {
    const entries = new Int32Array(2 * this.entries.length);
    entries.set(this.entries);
    this.entries = entries;
  }
}
