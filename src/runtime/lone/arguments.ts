/** Turns the text of an `--arg` into what its parameter takes. */
import { resolve } from 'node:path';
import { Source } from '../../binary/source.js';
import { ArgumentError, errors } from './errors.js';
import { foreignFormat } from './file-formats.js';
import { type ArrayLayout, byteLength, isNpy, isNpyName, readNpy } from './npy.js';
import {
  INTEGER,
  parseScalar,
  SCALAR_NAMES,
  type Scalar,
  scalarNamed,
  scalarOf,
  writeIota,
  writeScalar,
} from './scalars.js';
import type { Parameter } from './signature.js';

export interface BufferArgument {
  readonly kind: 'buffer';
  readonly layout: ArrayLayout;
  /** The file that it is read from. */
  readonly path?: string;
  readonly isNpy?: boolean;
  /** Set if it has no memory of its own, but lies so many bytes into the buffer of another argument. */
  readonly within?: { readonly index: number; readonly offset: number };
  /** Writes the first contents over zeros. A buffer of more than 4 GiB comes in pieces, each from its `start`. */
  fill(bytes: Buffer, start: number): void;
}

export type Argument =
  | BufferArgument
  | { readonly kind: 'local'; readonly size: number }
  | { readonly kind: 'value'; readonly bytes: Buffer; readonly path?: string };

const LOCAL = /^local\s*\[\s*(\d+)\s*\]$/;
const BUFFER = /^([a-z_][\w ]*)\[\s*(\d+)\s*\]\s*(?:=\s*(.*))?$/s;
const WITHIN = /^arg\s*(\d+)(?:\s*\+\s*(\d+))?$/;
const BYTE: Scalar = { name: 'uchar', kind: 'u', size: 1 };

export function isLocal(text: string): boolean {
  return LOCAL.test(text);
}

/** A list may be pasted with the braces that it is printed in. */
function parseList(type: Scalar, text: string): (number | bigint)[] {
  return text
    .replace(/^\{(.*)\}$/s, '$1')
    .split(',')
    .map((item) => parseScalar(type, item.trim()));
}

function packed(type: Scalar, values: readonly (number | bigint)[]): Buffer {
  const bytes = Buffer.alloc(values.length * type.size);
  for (const [index, value] of values.entries()) writeScalar(type, bytes, index * type.size, value);
  return bytes;
}

function listedBuffer(typeName: string, count: number, contents: string | undefined): BufferArgument {
  const type = scalarNamed(typeName);
  if (!type) throw new ArgumentError(`has an unknown type. Use one of ${SCALAR_NAMES.join(', ')}`);
  const layout = { type, shape: [count] };
  const [, index, offset = 0] = WITHIN.exec(contents ?? '') ?? [];
  if (index)
    return { kind: 'buffer', layout, within: { index: Number(index), offset: Number(offset) }, fill: () => {} };
  const values = contents === undefined || contents === 'iota' ? undefined : parseList(type, contents);
  if (values && values.length !== 1 && values.length !== count) {
    throw new ArgumentError(`lists ${values.length} values for ${count} elements`);
  }
  const fill = (bytes: Buffer, start: number): void => {
    if (contents === 'iota') writeIota(type, bytes, start / type.size);
    else if (values?.some((value) => !Object.is(Number(value), 0))) bytes.fill(packed(type, values));
  };
  return { kind: 'buffer', layout, fill };
}

function pathOf(text: string): string | undefined {
  return text.startsWith('@') ? text.slice(1) : undefined;
}

function fileBuffer(path: string, element: Scalar | undefined): BufferArgument {
  const file = Source.fromFile(path);
  if (isNpy(file) || isNpyName(path)) return { kind: 'buffer', path: resolve(path), isNpy: true, ...readNpy(file) };
  const format = foreignFormat(file, element?.size === 1);
  if (format) throw errors.foreignFormat(path, format);
  const type = element ?? BYTE;
  if (file.size % type.size !== 0) throw new ArgumentError(`is no whole number of ${type.name} elements`);
  return {
    kind: 'buffer',
    path: resolve(path),
    layout: { type, shape: [file.size / type.size] },
    fill: (bytes, start) => file.slice(start, bytes.length).copyTo(bytes),
  };
}

function parseBuffer(text: string, element: Scalar | undefined): BufferArgument | undefined {
  const path = pathOf(text);
  if (path !== undefined) return fileBuffer(path, element);
  const match = isLocal(text) ? null : BUFFER.exec(text);
  return match ? listedBuffer(match[1].trim(), Number(match[2]), match[3]) : undefined;
}

function checkElement({ element }: Parameter, { type }: ArrayLayout): void {
  // Bytes can hold anything, and the sign of an integer changes no bit.
  if (!element || element.size === 1) return;
  if (element.size === type.size && (element.kind === 'f') === (type.kind === 'f')) return;
  throw new ArgumentError(`holds ${type.name}, but the parameter wants ${element.name}`);
}

/** With no type to go by, the way that the number is written decides. */
function typeOfLiteral(text: string, { size, isRecord }: Parameter): Scalar | undefined {
  if (isRecord) return undefined;
  return scalarOf(!INTEGER.test(text) ? 'f' : text.startsWith('-') ? 'i' : 'u', size);
}

function parseValue(text: string, parameter: Parameter): Buffer {
  const bytes = Buffer.alloc(parameter.size);
  const type = parameter.element ?? (text.includes(',') ? undefined : typeOfLiteral(text, parameter));
  const spelledOut = parseBuffer(text, undefined);
  if (spelledOut && !spelledOut.within && !parameter.element && byteLength(spelledOut.layout) === parameter.size) {
    spelledOut.fill(bytes, 0);
    return bytes;
  }
  if (!type) throw new ArgumentError(`must spell out a value of ${parameter.size} bytes as a buffer of that size`);
  if (spelledOut || isLocal(text)) throw new ArgumentError('must be a number');

  const values = parseList(type, text);
  // A vector of three has the size of one of four.
  const count =
    /\D3(u>)?$/.test(parameter.typeName ?? '') && parameter.size === 4 * type.size ? 3 : parameter.size / type.size;
  if (values.length !== count)
    throw new ArgumentError(count === 1 ? 'must be one number' : `must list ${count} numbers`);
  packed(type, values).copy(bytes);
  return bytes;
}

export function parseArgument(text: string, parameter: Parameter): Argument {
  switch (parameter.takes) {
    case 'value':
      return { kind: 'value', bytes: parseValue(text, parameter), path: pathOf(text) && resolve(text.slice(1)) };
    case 'local':
      if (!isLocal(text)) throw new ArgumentError('must be local[BYTES]');
      return { kind: 'local', size: Number(LOCAL.exec(text)?.[1]) };
    case 'buffer': {
      const buffer = parseBuffer(text, parameter.element);
      if (!buffer)
        throw new ArgumentError(`must be a buffer, such as ${parameter.element?.name ?? 'int'}[64] or @in.npy`);
      checkElement(parameter, buffer.layout);
      return buffer;
    }
    default:
      throw new ArgumentError('is an image, a sampler, a pipe or a queue, which cannot be passed');
  }
}
