/** NumPy's .npy files, for arrays of plain numbers. */
import type { Source } from '../../binary/source.js';
import { alignUp } from '../../common/ranges.js';
import { errors } from './errors.js';
import { type Scalar, scalarOf } from './scalars.js';

const MAGIC = '\x93NUMPY';

export interface ArrayLayout {
  readonly type: Scalar;
  readonly shape: readonly number[];
  /** The elements are used in the order in which they are stored, whichever that is. */
  readonly fortranOrder?: boolean;
}

export function byteLength({ type, shape }: ArrayLayout): number {
  return shape.reduce((product, length) => product * length, type.size);
}

export function readNpy(file: Source): { layout: ArrayLayout; data: Source } {
  const refuse = (reason: string): never => {
    throw errors.badNpy(file.name, reason);
  };
  if (!file.startsWith(MAGIC) || file.size < 12) refuse('it is not a .npy file');
  const start = file.read(0, 12);
  const [at, length] = start[6] === 1 ? [10, start.readUInt16LE(8)] : [12, start.readUInt32LE(8)];
  if (at + length > Math.min(file.size, 1 << 20)) refuse('its header is cut short');
  const header = file.read(at, length).toString();

  const [, order, kind, size] = /['"]descr['"]: *['"]([<>|=])([iufb])(\d)['"]/.exec(header) ?? [];
  const type = scalarOf(kind === 'b' ? 'u' : (kind as Scalar['kind']), Number(size));
  if (!type || (order === '>' && type.size > 1)) {
    return refuse('its elements are not little-endian integers or floats. Convert them with astype');
  }
  const lengths = /['"]shape['"]: *\(([\d, ]*)\)/.exec(header)?.[1] ?? refuse('its header has no shape');
  const shape = (lengths.match(/\d+/g) ?? []).map(Number);
  const layout = { type, shape, fortranOrder: /['"]fortran_order['"]: *True/.test(header) };
  if (at + length + byteLength(layout) > file.size) refuse('it holds fewer elements than its shape says');
  return { layout, data: file.slice(at + length, byteLength(layout)) };
}

/** Format version 1.0. */
export function npyHeader({ type, shape, fortranOrder }: ArrayLayout): Buffer {
  const descr = `${type.size === 1 ? '|' : '<'}${type.kind}${type.size}`;
  const lengths = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const fields = `{'descr': '${descr}', 'fortran_order': ${fortranOrder ? 'True' : 'False'}, 'shape': (${lengths}), }`;
  const length = alignUp(10 + fields.length + 1, 64) - 10;
  const start = `${MAGIC}\x01\x00${String.fromCharCode(length & 255, length >> 8)}`;
  return Buffer.from(`${start}${fields.padEnd(length - 1)}\n`, 'latin1');
}
