/** Formats a profile's numbers in the same way in every locale. */

export function grouped(count: number): string {
  return count.toLocaleString('en-US');
}

export function ratio(part: number, whole: number): string {
  return String(Math.round((10 * part) / whole) / 10);
}

/** Rounding never gives 100% for less than all, or 0% for more than none. */
export function percent(share: number): string {
  const tenths = share > 0 && share < 1 ? Math.min(Math.max(Math.round(share * 1000), 1), 999) : share * 1000;
  return `${tenths / 10}%`;
}
