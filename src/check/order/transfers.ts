import { withoutAlias } from '../../common/addresses.js';
import type { AddressRange } from '../../common/ranges.js';

/** The rows that a copy or a fill writes and reads. */
export interface Transfer {
  readonly written: readonly AddressRange[];
  readonly read: readonly AddressRange[];
}

/** No memory has more rows than this, so HIP would refuse the copy. */
const MOST_ROWS = 2 ** 24;

/** The values are those of the stand-in's request for a copy. A fill reads from 0. */
export function transferOf([to, from, rowBytes, rows = 1, slices = 1, ...pitches]: readonly number[]): Transfer {
  const rowsAt = (address: number, rowPitch = 0, slicePitch = 0): AddressRange[] => {
    const count = address === 0 || rowBytes === 0 || rows * slices > MOST_ROWS ? 0 : rows * slices;
    return Array.from({ length: count }, (_, index) => {
      const start = withoutAlias(address) + (index % rows) * rowPitch + Math.floor(index / rows) * slicePitch;
      return { start, end: start + rowBytes };
    });
  };
  return { written: rowsAt(to, pitches[0], pitches[1]), read: rowsAt(from, pitches[2], pitches[3]) };
}
