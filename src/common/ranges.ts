import type { DeviceAddress, Range } from './addresses.js';

/** The addresses from `start` up to, but not including, `end`. */
export type AddressRange = Range<DeviceAddress>;

export function contains<Unit extends number>(range: Range<Unit>, position: NoInfer<Unit>): boolean {
  return position >= range.start && position < range.end;
}

export function overlaps<Unit extends number>(a: Range<Unit>, b: Range<NoInfer<Unit>>): boolean {
  return a.start < b.end && b.start < a.end;
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}
