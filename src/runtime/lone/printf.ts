/**
 * OpenCL's printf. The buffer starts with the count of bytes used and its capacity. Each call appends the id of its
 * format in the metadata, then its arguments, each padded to four bytes.
 */
import { formatInC } from '../c-format.js';
import { readScalar, type Scalar, scalarOf } from './scalars.js';

export const PRINTF_BYTES = 1 << 24;
const HEADER_BYTES = 8;
const CONVERSION = /%%|%([-+ #0]*\d*(?:\.\d*)?)(?:v(\d+))?(hh|hl|h|ll?|z)?([diouxXfFeEgGaAcsp])/g;
const ELEMENT_BYTES: Record<string, number> = { hh: 1, h: 2, hl: 4, l: 8, ll: 8, z: 8 };
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

interface Format {
  readonly sizes: readonly number[];
  readonly text: string;
}

/** From `ID:COUNT:SIZE:...:TEXT`, where the compiler has escaped control characters and colons. */
function parseFormat(entry: string): [number, Format] {
  const [id, count, ...rest] = entry.split(':');
  const text = rest
    .slice(Number(count))
    .join(':')
    .replace(/\\(72|[abfnrtv])/g, (_, code: string) => ESCAPES[code] ?? ':');
  return [Number(id), { sizes: rest.slice(0, Number(count)).map(Number), text }];
}

function formatArgument(
  bytes: Buffer,
  flags: string,
  lanes: number,
  length: string | undefined,
  conversion: string,
): string {
  if (conversion === 's') return formatInC(`%${flags}s`, 'str', bytes.toString().split('\0')[0]);
  if (conversion === 'c') return formatInC(`%${flags}c`, 'int', bytes[0]);
  const kind = 'di'.includes(conversion) ? 'i' : 'ouxXp'.includes(conversion) ? 'u' : 'f';
  const stride = bytes.length / (lanes === 3 ? 4 : lanes);
  const size = kind === 'f' ? stride : Math.min(stride, ELEMENT_BYTES[length ?? ''] ?? stride);
  const type: Scalar | undefined = scalarOf(kind, size);
  if (!type) return '?';
  const format = `%${flags}${kind === 'f' || conversion === 'p' ? '' : 'll'}${conversion}`;
  const passedAs = { f: 'double', i: 'int64_t', u: 'uint64_t' }[kind];
  return Array.from({ length: lanes }, (_, lane) =>
    formatInC(format, passedAs, readScalar(type, bytes, lane * stride)),
  ).join(',');
}

export function preparePrintfBuffer(buffer: Buffer): void {
  buffer.writeUInt32LE(buffer.length - HEADER_BYTES, 4);
}

export function printedText(buffer: Buffer, entries: readonly string[]): string {
  const formats = new Map(entries.map(parseFormat));
  const end = Math.min(HEADER_BYTES + buffer.readUInt32LE(0), buffer.length);
  let text = '';
  for (let at = HEADER_BYTES; at + 4 <= end; ) {
    // A wave that was stopped may have taken its room and not yet filled it.
    const format = formats.get(buffer.readUInt32LE(at));
    at += 4;
    if (!format) continue;
    const args = format.sizes.map((size) => {
      at += size;
      return buffer.subarray(at - size, at);
    });
    text += format.text.replace(CONVERSION, (whole, flags, lanes = 1, length, conversion) => {
      if (whole === '%%') return '%';
      const bytes = args.shift();
      return bytes ? formatArgument(bytes, flags, Number(lanes), length, conversion) : whole;
    });
  }
  return text;
}
