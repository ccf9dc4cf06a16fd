import type { DeviceAddress, Range } from './addresses.js';

/** The addresses from `start` up to, but not including, `end`. */
export type AddressRange = Range<DeviceAddress>;

export function contains<Unit extends number>(range: Range<Unit>, position: NoInfer<Unit>): boolean {
  return position >= range.start && position < range.end;
}

export function overlaps<Unit extends number>(a: Range<Unit>, b: Range<NoInfer<Unit>>): boolean {
  return a.start < b.end && b.start < a.end;
}

/** Cuts a range at each multiple of `bytes`. */
export function* piecesOf<Unit extends number>({ start, end }: Range<Unit>, bytes: number): Generator<Range<Unit>> {
  for (let at = start; at < end; ) {
    const next = Math.min(alignUp(at + 1, bytes), end) as Unit;
    yield { start: at, end: next };
    at = next;
  }
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}
