/**
 * HIP makes device copies and fills with kernels of its own, at a few bytes a work-item. Moving the bytes at once is a
 * hundred times quicker. A kernel whose signature is not listed here, or that would fault, runs as waves.
 */
import { plus } from '../common/addresses.js';
import type { AddressRange } from '../common/ranges.js';
import { copyInPieces } from '../common/whole-copy.js';
import type { Arena } from './arena.js';
import { type HostMapping, readMapped, writeMapped } from './host-mappings.js';
import type { RuntimeKernel } from './model.js';

/** Bounds the buffer of a transfer that leaves the arena. Every pattern's length divides it. */
const CHUNK_BYTES = 1 << 22;

export interface Area {
  readonly address: number;
  readonly rowPitch?: number;
  readonly slicePitch?: number;
}

export interface Transfer {
  readonly to: Area;
  readonly from: Area;
  /** A fill repeats this many bytes of `from`. */
  readonly patternBytes?: number;
  readonly rowBytes: number;
  readonly rows?: number;
  readonly slices?: number;
}

/** The arguments, with each `ulong4` as four numbers. */
type Reading = (args: readonly number[]) => Transfer | undefined;

function linear(to: number, from: number, rowBytes: number): Transfer {
  return { to: { address: to }, from: { address: from }, rowBytes };
}

/** One of four pointers is set, and its place in the list gives the size of an element. */
function fill(args: readonly number[]): Transfer | undefined {
  const [pattern, patternElements, origin, width, rows, pitch = 0] = args.slice(4);
  const index = args.slice(0, 4).findLastIndex((pointer) => pointer !== 0);
  if (index < 0 || (rows !== undefined && patternElements !== 1)) return undefined;
  const unit = 1 << index;
  const patternBytes = patternElements * unit;
  const to = { address: args[index] + origin * unit, rowPitch: pitch * unit };
  return { to, from: { address: pattern }, patternBytes, rowBytes: width * patternBytes, rows };
}

function fillUpTo([to, pattern, patternElements, unit, end]: readonly number[]): Transfer {
  return { ...linear(to, pattern, end - to), patternBytes: patternElements * unit };
}

/** The bytes past the last whole word are counted in the top quarter of the last argument. */
function unalignedFill([to, pattern, ...rest]: readonly number[]): Transfer {
  const [patternBytes, tailOffset, , , , , counts] = rest.slice(7);
  return { ...linear(to, pattern, tailOffset + Math.floor(counts / 2 ** 48)), patternBytes };
}

function rectangle(args: readonly number[], unit: number): Transfer {
  const area = (base: number, [row, slice, origin]: readonly number[]): Area => ({
    address: base + origin * unit,
    rowPitch: row * unit,
    slicePitch: slice * unit,
  });
  const [width, rows, slices] = args.slice(10);
  return { from: area(args[0], args.slice(2)), to: area(args[1], args.slice(6)), rowBytes: width * unit, rows, slices };
}

const alignedUnit = (alignment: number): number => (alignment === 16 ? 16 : 4);

/** What `copyBuffer` of HIP 5 is given as its remainder when it copies bytes and not words. */
const BY_BYTES = 8;

/** A key is a name and the sizes of the arguments, which tell HIP's releases apart. */
const READINGS: Readonly<Record<string, Reading>> = {
  'fillBufferAligned 8,8,8,8,8,4,8,8': fill,
  'fillBufferAligned2D 8,8,8,8,8,4,8,8,8,8': fill,
  'fillBufferAligned 8,8,4,4,8,4': fillUpTo,
  'fillBufferAligned 8,8,4,4,8,4,4': fillUpTo,
  'fillBufferUnAligned 8,8,16,8,8,8,8,8,8,8,8,8,8,8,8': unalignedFill,
  'copyBuffer 8,8,8,8,8,4': ([from, to, fromOrigin, toOrigin, count, remainder]) =>
    linear(to + toOrigin, from + fromOrigin, remainder === BY_BYTES ? count : 4 * (count - 1) + remainder),
  'copyBuffer 8,8,8,4,4,8,4': ([from, to, bytes]) => linear(to, from, bytes),
  'copyBuffer 8,8,8,4,4,8,4,4': ([from, to, bytes]) => linear(to, from, bytes),
  'copyBufferAligned 8,8,8,8,8,4': ([from, to, fromOrigin, toOrigin, count, alignment]) => {
    const unit = alignedUnit(alignment);
    return linear(to + toOrigin * unit, from + fromOrigin * unit, count * unit);
  },
  'copyBufferRect 8,8,32,32,32': (args) => rectangle(args, 1),
  'copyBufferRectAligned 8,8,32,32,32': (args) => rectangle(args, alignedUnit(args[13])),
};

const BATCH = 'copyBufferBatch 8,4,4';

/** One copy of a batch. It is so many elements of one size, and then a tail of bytes. */
const BatchField = { from: 0, to: 8, elements: 16, elementBytes: 24, tailBytes: 28 } as const;
const BATCH_ENTRY_BYTES = 32;

function readBatch(arena: Arena, address: number, count: number): Transfer[] {
  const start = arena.offsetOf(address, count * BATCH_ENTRY_BYTES);
  if (start === undefined) return [];
  return Array.from({ length: count }, (_, index) => {
    const long = (field: number): number => arena.readLong(plus(start, index * BATCH_ENTRY_BYTES + field));
    const word = (field: number): number => arena.wordAt(plus(start, index * BATCH_ENTRY_BYTES + field));
    const bytes = long(BatchField.elements) * word(BatchField.elementBytes) + word(BatchField.tailBytes);
    return linear(long(BatchField.to), long(BatchField.from), bytes);
  });
}

/** There are none if the kernel is not known. A batch has one for each row of the grid. */
export function readTransfers(
  arena: Arena,
  { name, args }: RuntimeKernel,
  kernarg: number,
  gridRows: number,
): Transfer[] {
  const key = `${name} ${args.map((arg) => arg.size)}`;
  const start = arena.offsetOf(kernarg, Math.max(0, ...args.map(({ offset, size }) => offset + size)));
  if (start === undefined || !(READINGS[key] || key === BATCH)) return [];
  const numbers = args.flatMap(({ offset, size }) =>
    size === 4
      ? [arena.wordAt(plus(start, offset)) >>> 0]
      : Array.from({ length: size / 8 }, (_, index) => arena.readLong(plus(start, offset + 8 * index))),
  );
  return key === BATCH ? readBatch(arena, numbers[0], gridRows) : [READINGS[key](numbers) ?? []].flat();
}

/** Hears of each row before it is written. A fill has no `from`, and only the parts in `changed` can change. */
export type Announce = (to: AddressRange, from: number | undefined, changed: readonly AddressRange[]) => void;

/** Returns false if it was not done, or only in part, and the kernel has to run. */
export function runTransfer(
  arena: Arena,
  mappings: readonly HostMapping[],
  transfer: Transfer,
  announce: Announce,
): boolean {
  if (transfer.rowBytes < 0) return false;
  const { to, from, patternBytes, rowBytes, rows = 1, slices = 1 } = transfer;
  const read = (address: number, length: number): Uint8Array | undefined =>
    arena.view(address, length) ?? readMapped(mappings, address, length);
  const write = (address: number, bytes: Uint8Array): boolean => {
    const view = arena.view(address, bytes.length);
    if (view) copyInPieces(view, bytes);
    return view !== undefined || writeMapped(mappings, address, bytes);
  };

  const pattern = patternBytes && CHUNK_BYTES % patternBytes === 0 ? read(from.address, patternBytes) : undefined;
  if (patternBytes !== undefined && !pattern) return false;
  const filler = pattern && Buffer.allocUnsafe(Math.min(rowBytes, CHUNK_BYTES)).fill(pattern);
  for (let row = 0; row < rows * slices; row++) {
    const startIn = ({ address, rowPitch = 0, slicePitch = 0 }: Area): number =>
      address + (row % rows) * rowPitch + Math.floor(row / rows) * slicePitch;
    const whole = { start: startIn(to), end: startIn(to) + rowBytes };
    const parts = pattern ? arena.partsToFill(whole, pattern) : [whole];
    announce(whole, pattern ? undefined : startIn(from), parts);
    for (const { start, end } of parts) {
      for (let at = start; at < end; at += CHUNK_BYTES) {
        const length = Math.min(CHUNK_BYTES, end - at);
        const bytes = filler?.subarray(0, length) ?? read(startIn(from) + at - whole.start, length);
        if (!bytes || !write(at, bytes)) return false;
      }
    }
  }
  return true;
}
