/** Turns the text of an `--arg` into what its parameter takes. */
import { Source } from '../../binary/source.js';
import { ArgumentError } from './errors.js';
import { type ArrayLayout, byteLength, readNpy } from './npy.js';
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
  /** Writes the first contents over zeros. */
  fill(bytes: Buffer): void;
}

export type Argument =
  | BufferArgument
  | { readonly kind: 'local'; readonly size: number }
  | { readonly kind: 'value'; readonly bytes: Buffer };

const LOCAL = /^local\s*\[\s*(\d+)\s*\]$/;
const BUFFER = /^([a-z_][\w ]*)\[\s*(\d+)\s*\]\s*(?:=\s*(.*))?$/s;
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
  const values = contents === undefined || contents === 'iota' ? undefined : parseList(type, contents);
  if (values && values.length !== 1 && values.length !== count) {
    throw new ArgumentError(`lists ${values.length} values for ${count} elements`);
  }
  const fill = (bytes: Buffer): void => {
    if (contents === 'iota') writeIota(type, bytes);
    else if (values) bytes.fill(packed(type, values));
  };
  return { kind: 'buffer', layout: { type, shape: [count] }, fill };
}

function fileBuffer(path: string, element: Scalar = BYTE): BufferArgument {
  const file = Source.fromFile(path);
  const raw = { layout: { type: element, shape: [file.size / element.size] }, data: file };
  const { layout, data } = path.endsWith('.npy') ? readNpy(file) : raw;
  if (!layout.shape.every(Number.isInteger)) throw new ArgumentError(`is no whole number of ${element.name} elements`);
  return { kind: 'buffer', layout, fill: (bytes) => data.copyTo(bytes) };
}

function parseBuffer(text: string, element: Scalar | undefined): BufferArgument | undefined {
  if (text.startsWith('@')) return fileBuffer(text.slice(1), element);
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
  if (spelledOut && !parameter.element && byteLength(spelledOut.layout) === parameter.size) {
    spelledOut.fill(bytes);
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
      return { kind: 'value', bytes: parseValue(text, parameter) };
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
