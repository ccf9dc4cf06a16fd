/** The *details* of an access to one word say which of its bytes were touched, by which lane, at which site. */

export const LANE_SHIFT = 4;
export const SITE_SHIFT = 11;

export const BYTES_MASK = 0xf;

/** Several lanes have each touched some of the bytes, or the whole wave has. */
export const NO_LANE = 1 << 10;

export const LANE_AND_BYTES = (1 << SITE_SHIFT) - 1;

export function detailsOf(site: number, lane: number, bytes: number): number {
  return (site << SITE_SHIFT) | (lane << LANE_SHIFT) | bytes;
}

export function siteIn(details: number): number {
  return details >>> SITE_SHIFT;
}

export function firstLaneIn(details: number): number {
  return (details >> LANE_SHIFT) & 63;
}

export function laneIn(details: number): number | undefined {
  return details & NO_LANE ? undefined : firstLaneIn(details);
}

/** Returns a mask of the bytes in the word that holds `at`, from there up to `end`. */
export function bytesFrom(at: number, end: number): number {
  return (((1 << Math.min(end - at, 4)) - 1) << (at & 3)) & BYTES_MASK;
}
