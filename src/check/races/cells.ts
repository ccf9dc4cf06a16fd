/** The third word of a shadow cell: which bytes of the word were touched, by which lane, at which site. */
const LANE_SHIFT = 4;
const SITE_SHIFT = 11;

export const BYTES_MASK = 0xf;

/** Several lanes have each touched some of the bytes, or the whole wave has. */
export const NO_LANE = 1 << 10;

export function detailsOf(site: number, lane: number, bytes: number): number {
  return (site << SITE_SHIFT) | (lane << LANE_SHIFT) | bytes;
}

export function siteIn(details: number): number {
  return details >>> SITE_SHIFT;
}

export function laneIn(details: number): number | undefined {
  return details & NO_LANE ? undefined : (details >> LANE_SHIFT) & 63;
}

/** The bytes of the word that holds `at`, from there up to `end`. */
export function bytesFrom(at: number, end: number): number {
  return (((1 << Math.min(end - at, 4)) - 1) << (at & 3)) & BYTES_MASK;
}
