import { type ArenaOffset, asOffset, type OffsetRange, plus, rangeAt } from '../common/addresses.js';
import { alignUp } from '../common/ranges.js';

/** Large blocks come from the top and small ones from the bottom, so that small ones do not split the free space. */
const LARGE_BYTES = 1 << 21;

export interface ZoneOptions {
  /** Every range starts and ends at a multiple of this, and one more of these is kept unused behind it. */
  readonly unit: number;
  /** Red zones are left out once all of them together would be longer than this. */
  readonly redZoneBudget: number;
  /** The addresses of freed ranges stay out of use until there are this many, or they are needed. */
  readonly quarantineBytes: number;
}

/** Hands out the offsets of near memory, or of far memory. */
export class Zone {
  /** The gaps are sorted. */
  private gaps: OffsetRange[];
  private unused: number;
  /** What each range has taken, with the unused bytes behind it. The keys are starts. */
  private readonly taken = new Map<ArenaOffset, { readonly bytes: number; readonly redZone: number }>();
  private redZoneBytes = 0;
  /** Oldest first. */
  private readonly quarantine: OffsetRange[] = [];
  private quarantinedBytes = 0;

  constructor(
    whole: OffsetRange,
    private readonly options: ZoneOptions,
  ) {
    this.gaps = [whole];
    this.unused = whole.end - whole.start;
  }

  get available(): number {
    return this.unused + this.quarantinedBytes;
  }

  confineTo(room: readonly OffsetRange[]): void {
    this.gaps = [...room];
  }

  /** The red zone is more unused space behind the range, which it gets if there is room. */
  take(length: number, alignment: number, wantedRedZone = 0): ArenaOffset | undefined {
    const { unit, redZoneBudget } = this.options;
    const least = alignUp(length, unit) + unit;
    let redZone = this.redZoneBytes + wantedRedZone > redZoneBudget ? 0 : alignUp(wantedRedZone, unit);
    let start = this.cut(least + redZone, Math.max(alignment, unit));
    if (start === undefined) {
      this.shrinkQuarantine(0);
      redZone = 0;
      start = this.cut(least, Math.max(alignment, unit));
    }
    if (start === undefined) return undefined;
    this.taken.set(start, { bytes: least + redZone, redZone });
    this.redZoneBytes += redZone;
    return start;
  }

  /** Returns the range with all that lay unused behind it, or undefined if none was taken there. */
  release(start: ArenaOffset): OffsetRange | undefined {
    const taken = this.taken.get(start);
    if (!taken) return undefined;
    const { quarantineBytes } = this.options;
    const range = rangeAt(start, taken.bytes);
    this.taken.delete(start);
    this.redZoneBytes -= taken.redZone;
    this.quarantine.push(range);
    this.quarantinedBytes += taken.bytes;
    this.shrinkQuarantine(quarantineBytes > 0 ? Math.max(quarantineBytes, taken.bytes) : 0);
    return range;
  }

  private shrinkQuarantine(bytes: number): void {
    while (this.quarantinedBytes > bytes) {
      const [range] = this.quarantine.splice(0, 1);
      this.quarantinedBytes -= range.end - range.start;
      this.giveBack(range);
    }
  }

  private cut(length: number, alignment: number): ArenaOffset | undefined {
    const fits = (gap: OffsetRange): boolean => alignUp(gap.start, alignment) + length <= gap.end;
    const large = length >= LARGE_BYTES;
    const index = large ? this.gaps.findLastIndex(fits) : this.gaps.findIndex(fits);
    if (index < 0) return undefined;
    const gap = this.gaps[index];
    const start = asOffset(
      large ? Math.floor((gap.end - length) / alignment) * alignment : alignUp(gap.start, alignment),
    );
    const rest = [
      { start: gap.start, end: start },
      { start: plus(start, length), end: gap.end },
    ];
    this.gaps.splice(index, 1, ...rest.filter((part) => part.end > part.start));
    this.unused -= length;
    return start;
  }

  private giveBack(range: OffsetRange): void {
    const index = this.gaps.findLastIndex((gap) => gap.end <= range.start) + 1;
    const before = this.gaps[index - 1]?.end === range.start ? 1 : 0;
    const after = this.gaps[index]?.start === range.end ? 1 : 0;
    const merged = {
      start: before ? this.gaps[index - 1].start : range.start,
      end: after ? this.gaps[index].end : range.end,
    };
    this.gaps.splice(index - before, before + after, merged);
    this.unused += range.end - range.start;
  }
}
