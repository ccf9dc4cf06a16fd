/** NumPy's .npy files, for arrays of plain numbers. */
import type { Source } from '../../binary/source.js';
import { LONGEST_BUFFER } from '../../common/libc.js';
import { alignUp } from '../../common/ranges.js';
import { errors } from './errors.js';
import { type Scalar, scalarOf } from './scalars.js';

const MAGIC = '\x93NUMPY';
const CHUNK_BYTES = 1 << 22;
/** NumPy's own limit. */
const MAX_DIMENSIONS = 64;

export interface ArrayLayout {
  readonly type: Scalar;
  readonly shape: readonly number[];
}

export function byteLength({ type, shape }: { type: Pick<Scalar, 'size'>; shape: readonly number[] }): number {
  return shape.reduce((product, length) => product * length, type.size);
}

export const isNpy = (file: Source): boolean => file.startsWith(MAGIC);

export const isNpyName = (path: string): boolean => /\.npy$/i.test(path);

/** Copies elements that are stored with the first index running fastest, so that the last one does. */
function copyTransposed(data: Source, target: Buffer, { type: { size }, shape }: ArrayLayout): void {
  const strides = shape.map((_, axis) => byteLength({ type: { size }, shape: shape.slice(axis + 1) }));
  const index = shape.map(() => 0);
  let to = 0;
  for (let start = 0; start < data.size; start += CHUNK_BYTES) {
    const chunk = data.read(start, Math.min(CHUNK_BYTES, data.size - start));
    for (let from = 0; from < chunk.length; from += size) {
      for (let byte = 0; byte < size; byte++) target[to + byte] = chunk[from + byte];
      for (let axis = 0; axis < shape.length; axis++) {
        to += strides[axis];
        if (++index[axis] < shape[axis]) break;
        to -= strides[axis] * shape[axis];
        index[axis] = 0;
      }
    }
  }
}

function swapBytes(bytes: Buffer, size: number): void {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const chunk = bytes.subarray(start, start + CHUNK_BYTES);
    if (size === 2) chunk.swap16();
    else if (size === 4) chunk.swap32();
    else if (size === 8) chunk.swap64();
  }
}

/** `fill` gives the elements in C order and little-endian, however they are stored. */
export function readNpy(file: Source): { layout: ArrayLayout; fill(bytes: Buffer, start: number): void } {
  const refuse = (reason: string): never => {
    throw errors.badNpy(file.name, reason);
  };
  if (!isNpy(file) || file.size < 12) refuse('it is not a .npy file');
  const start = file.read(0, 12);
  const [at, length] = start[6] === 1 ? [10, start.readUInt16LE(8)] : [12, start.readUInt32LE(8)];
  if (at + length > Math.min(file.size, 1 << 20)) refuse('its header is cut short');
  const header = file.read(at, length).toString();

  const [, order, kind, size] = /['"]descr['"]: *['"]([<>|=])([iufb])(\d)['"]/.exec(header) ?? [];
  const type = scalarOf(kind === 'b' ? 'u' : (kind as Scalar['kind']), Number(size));
  if (!type)
    return refuse('its elements are not integers or floats of up to 64 bits. Convert them with astype or view');
  const lengths = /['"]shape['"]: *\(([\dL, ]*)\)/.exec(header)?.[1] ?? refuse('its header has no shape');
  const shape = (lengths.match(/\d+/g) ?? []).map(Number);
  if (shape.length > MAX_DIMENSIONS) refuse(`it has more than ${MAX_DIMENSIONS} dimensions`);
  const fortranOrder = /['"]fortran_order['"]: *(True|False)/.exec(header)?.[1] ?? refuse('its header has no order');
  const layout = { type, shape };
  if (at + length + byteLength(layout) > file.size) refuse('it holds fewer elements than its shape says');
  const data = file.slice(at + length, byteLength(layout));
  if (fortranOrder === 'True' && data.size > LONGEST_BUFFER) refuse('it is in Fortran order, and larger than 4 GiB');
  const fill = (bytes: Buffer, start: number): void => {
    if (fortranOrder === 'True') copyTransposed(data, bytes, layout);
    else data.slice(start, bytes.length).copyTo(bytes);
    if (order === '>') swapBytes(bytes, type.size);
  };
  return { layout, fill };
}

/** Format version 1.0. */
export function npyHeader({ type, shape }: ArrayLayout): Buffer {
  const descr = `${type.size === 1 ? '|' : '<'}${type.kind}${type.size}`;
  const lengths = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${lengths}), }`;
  const length = alignUp(10 + fields.length + 1, 64) - 10;
  const start = `${MAGIC}\x01\x00${String.fromCharCode(length & 255, length >> 8)}`;
  return Buffer.from(`${start}${fields.padEnd(length - 1)}\n`, 'latin1');
}
