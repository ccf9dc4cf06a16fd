/** HIP copies arrays with kernels that use image instructions. The device has none, so these copies never run as waves. */
import { type ArenaOffset, plus } from '../common/addresses.js';
import type { Arena } from './arena.js';
import { ImageField } from './host-interface.js';
import type { RuntimeKernel } from './model.js';
import type { Area, Transfer } from './transfer-kernels.js';

/** For each argument that says where one end of the copy lies, its place in the kernel's list. */
type End =
  | { readonly image: number; readonly origin: number }
  | { readonly buffer: number; readonly origin: number; readonly pitches: number };

interface Signature {
  readonly from: End;
  readonly to: End;
  readonly size: number;
}

const BETWEEN_IMAGES: Signature = { from: { image: 0, origin: 2 }, to: { image: 1, origin: 3 }, size: 4 };

/** A key is a name and the sizes of the arguments, as in transfer-kernels.ts. */
const SIGNATURES: Readonly<Record<string, Signature>> = {
  'copyImage 8,8,16,16,16': BETWEEN_IMAGES,
  'copyImage1DA 8,8,16,16,16': BETWEEN_IMAGES,
  'copyBufferToImage 8,8,32,16,16,16,32': {
    from: { buffer: 0, origin: 2, pitches: 6 },
    to: { image: 1, origin: 3 },
    size: 4,
  },
  'copyImageToBuffer 8,8,8,8,16,32,16,16,32': {
    from: { image: 0, origin: 4 },
    to: { buffer: 1, origin: 5, pitches: 8 },
    size: 6,
  },
};

type Image = Required<Area> & { readonly elementBytes: number };

/** The layers of a line are one row apart, so it does not matter whether HIP counts them as rows or as slices. */
function imageAt(arena: Arena, handle: number): Image | undefined {
  const start = arena.offsetOf(handle, ImageField.end);
  if (start === undefined) return undefined;
  return {
    address: arena.readLong(plus(start, ImageField.data)),
    rowPitch: arena.readLong(plus(start, ImageField.rowPitch)),
    slicePitch: arena.readLong(plus(start, ImageField.slicePitch)),
    elementBytes: arena.wordAt(plus(start, ImageField.elementBytes)),
  };
}

export function readImageCopy(arena: Arena, { name, args }: RuntimeKernel, kernarg: number): Transfer | undefined {
  const signature = SIGNATURES[`${name} ${args.map((arg) => arg.size)}`];
  const start = signature && arena.offsetOf(kernarg, Math.max(...args.map(({ offset, size }) => offset + size)));
  if (start === undefined) return undefined;
  const placeOf = (index: number, at: number): ArenaOffset => plus(start, args[index].offset + at);
  const long = (index: number, element = 0): number => arena.readLong(placeOf(index, 8 * element));
  const triple = (index: number): number[] => [0, 4, 8].map((at) => arena.wordAt(placeOf(index, at)));

  const ends = [signature.from, signature.to];
  const images = ends.map((end) => ('image' in end ? imageAt(arena, long(end.image)) : undefined));
  const [elementBytes, ...others] = images.flatMap((image) => image?.elementBytes ?? []);
  // Between elements of two sizes, the kernel would convert.
  if (!elementBytes || others.some((bytes) => bytes !== elementBytes)) return undefined;
  const [from, to] = ends.map((end, index): Area | undefined => {
    if ('buffer' in end) {
      const address = long(end.buffer) + long(end.origin) * Math.min(elementBytes, 4);
      return { address, rowPitch: long(end.pitches) * elementBytes, slicePitch: long(end.pitches, 1) * elementBytes };
    }
    const image = images[index];
    const [x, y, z] = triple(end.origin);
    return image && { ...image, address: image.address + x * elementBytes + y * image.rowPitch + z * image.slicePitch };
  });
  const [width, rows, slices] = triple(signature.size);
  return from && to && { from, to, rowBytes: width * elementBytes, rows, slices };
}
