/** The library's options as the command line spells them. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ProgramOptions } from '../runtime/contract.js';
import { npyHeader } from '../runtime/lone/npy.js';
import { type Scalar, scalarOf } from '../runtime/lone/scalars.js';
import { type KernelArgument, type KernelOptions, type NumberArray, WavebreakError } from './model.js';

export function isBuffer(argument: KernelArgument): argument is NumberArray {
  return ArrayBuffer.isView(argument);
}

export function bytesOf(array: NumberArray): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/** The tag, unlike the class, is the same in a test runner's sandbox. */
function elementOf(array: NumberArray): Scalar | undefined {
  const tag = array[Symbol.toStringTag];
  return scalarOf(tag.includes('Float') ? 'f' : tag.includes('Uint') ? 'u' : 'i', array.BYTES_PER_ELEMENT);
}

function numberText(value: number | bigint): string {
  return Object.is(value, -0) ? '-0.0' : String(value).replace('Infinity', 'inf').replace('NaN', 'nan');
}

/** Bytes that the arrays of one or more arguments cover together. */
interface Extent {
  /** The argument whose array begins there. */
  readonly owner: number;
  readonly buffer: ArrayBufferLike;
  readonly start: number;
  end: number;
}

/**
 * There is an extent for each argument. Arrays that overlap share an extent, so that they share memory on the device
 * too.
 */
function extentsOf(args: readonly KernelArgument[]): Extent[] {
  const arrays = args.flatMap((array, index) => (isBuffer(array) ? { array, index } : []));
  const latest = new Map<ArrayBufferLike, Extent>();
  const extents: Extent[] = [];
  for (const { array, index } of arrays.sort((a, b) => a.array.byteOffset - b.array.byteOffset)) {
    const { buffer, byteOffset: start, byteLength } = array;
    const before = latest.get(buffer);
    const extent = before && start < before.end ? before : { owner: index, buffer, start, end: start };
    extent.end = Math.max(extent.end, start + byteLength);
    latest.set(buffer, extent);
    extents[index] = extent;
  }
  return extents;
}

/** A buffer goes as a NumPy file, so that its type is checked against the parameter's. */
async function argumentText(argument: KernelArgument, index: number, folder: string, extent?: Extent): Promise<string> {
  if (typeof argument === 'number' || typeof argument === 'bigint') return numberText(argument);
  if (Array.isArray(argument)) return argument.map(numberText).join(',');
  const type = isBuffer(argument) ? elementOf(argument) : undefined;
  if (type && isBuffer(argument)) {
    if (extent && extent.owner !== index) {
      return `${type.name}[${argument.length}]=arg${extent.owner}+${argument.byteOffset - extent.start}`;
    }
    const bytes = extent ? new Uint8Array(extent.buffer, extent.start, extent.end - extent.start) : bytesOf(argument);
    const length = Math.ceil(bytes.length / type.size);
    const padding = new Uint8Array(length * type.size - bytes.length);
    const path = join(folder, `${index}.npy`);
    await writeFile(path, [npyHeader({ type, shape: [length] }), bytes, padding]);
    return `@${path}`;
  }
  if (typeof argument === 'object' && argument) {
    if ('local' in argument) return `local[${argument.local}]`;
    if ('struct' in argument) return argumentText(argument.struct, index, folder);
  }
  throw new WavebreakError(
    `Argument ${index} must be a number, an array of numbers, a typed array, { struct: TYPED_ARRAY } or { local: BYTES }.`,
  );
}

/** `folder` takes the contents of the buffers. */
export async function kernelOptions(options: KernelOptions, folder: string): Promise<ProgramOptions> {
  const { kernel, grid, block, args = [] } = options;
  const extents = extentsOf(args);
  const arg = await Promise.all(args.map((argument, index) => argumentText(argument, index, folder, extents[index])));
  return { kernel, grid: grid?.toString(), block: block?.toString(), arg };
}
