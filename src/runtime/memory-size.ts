import { alignUp } from '../common/ranges.js';
import { UserError } from '../common/user-error.js';

const UNITS = ['', 'K', 'M', 'G', 'T'];
const [LEAST, MOST] = [2 ** 20, 2 ** 40];
const PAGE_BYTES = 4096;

/** Reads the SIZE of `--memory`, and rounds it up to whole pages. Every unit is a power of 1024, as in Slurm and Docker. */
export function parseMemorySize(size: string | number): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?|B)?$/i.exec(`${size}`) ?? [];
  const bytes = Number(count) * 1024 ** UNITS.indexOf(unit.toUpperCase());
  if (bytes >= LEAST && bytes <= MOST) return alignUp(bytes, PAGE_BYTES);
  throw new UserError(`--memory ${size} is not a size from 1M to 1T. Write it as 512M or 64G`);
}
