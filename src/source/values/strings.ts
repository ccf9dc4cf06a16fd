/** Characters and strings, as GDB quotes them. */
import { isUtf8 } from 'node:buffer';
import { UnreadableMemory } from './errors.js';
import type { Address, PrintSettings, Store } from './model.js';
import { advanced } from './pointers.js';

const ESCAPES = new Map([...'abtnvfr'].map((letter, index) => [7 + index, `\\${letter}`]));

function escaped(byte: number, quote: string): string {
  const character = String.fromCharCode(byte);
  if (character === quote || character === '\\') return `\\${character}`;
  if (byte >= 32 && byte < 127) return character;
  return ESCAPES.get(byte) ?? `\\${byte.toString(8).padStart(3, '0')}`;
}

export function characterText(byte: number): string {
  return `'${escaped(byte, "'")}'`;
}

/** One byte, or a printable character of several. */
type Character = number | string;

function characterAt(bytes: Uint8Array, at: number): Character {
  const length = Math.clz32(~bytes[at] << 24);
  const sequence = bytes.subarray(at, at + length);
  if (length < 2 || !isUtf8(sequence)) return bytes[at];
  const text = Buffer.from(sequence).toString();
  return /\p{C}/u.test(text) ? bytes[at] : text;
}

function quoted(character: Character, quote: string): string {
  return typeof character === 'string' ? character : escaped(character, quote);
}

/** `"abc", 'x' <repeats 30 times>`, cut off with `...` after `print elements` characters. */
export function stringText(bytes: Uint8Array, settings: PrintSettings, goesOn = false): string {
  const segments: string[] = [];
  let plain = '';
  const endPlain = (): void => {
    if (plain) segments.push(`"${plain}"`);
    plain = '';
  };
  let at = 0;
  for (let shown = 0; at < bytes.length && shown < settings.printElements; ) {
    const character = characterAt(bytes, at);
    let count = 0;
    for (; at < bytes.length && characterAt(bytes, at) === character; count++) {
      at += typeof character === 'string' ? Buffer.byteLength(character) : 1;
    }
    shown += count;
    if (count > settings.printRepeats) {
      endPlain();
      segments.push(`'${quoted(character, "'")}' <repeats ${count} times>`);
    } else plain += quoted(character, '"').repeat(count);
  }
  endPlain();
  return (segments.join(', ') || '""') + (goesOn || at < bytes.length ? '...' : '');
}

export interface CString {
  /** Without the terminator. */
  readonly bytes: Uint8Array;
  /** The limit came before the terminator. */
  readonly goesOn: boolean;
  /** Readable memory ended before the terminator. */
  readonly error?: UnreadableMemory;
}

/** With `print elements unlimited`, a pointer into a large buffer must still come to an end. */
const LONGEST_STRING = 1 << 20;

export function readCString(store: Store, address: Address, limit = LONGEST_STRING): CString {
  const read: number[] = [];
  const end = Math.min(limit, LONGEST_STRING);
  try {
    for (;;) {
      const [byte] = store.readMemory(advanced(address, read.length), 1);
      if (byte === 0 || read.length === end) return { bytes: Uint8Array.from(read), goesOn: byte !== 0 };
      read.push(byte);
    }
  } catch (error) {
    if (!(error instanceof UnreadableMemory)) throw error;
    return { bytes: Uint8Array.from(read), goesOn: false, error };
  }
}

export function cStringText({ bytes, goesOn, error }: CString, settings: PrintSettings): string {
  const text = error && bytes.length === 0 ? '' : stringText(bytes, settings, goesOn);
  return error ? `${text}<error: ${error.message}>` : text;
}
