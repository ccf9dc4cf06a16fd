/** The `printf` command's formats, which are C's. */
import { hex } from '../../common/hex.js';
import { checkOneNumber } from '../tensors/objects.js';
import { addressIn, decayed, wholeNumberOf } from './convert.js';
import { valueErrors } from './errors.js';
import { fixedText, generalText, scientificText } from './float-text.js';
import type { Store, Value } from './model.js';
import { isNull, spacePrefix } from './pointers.js';
import { readCString } from './strings.js';
import { asArray, byteSize } from './types.js';
import { addressOf, bytesOf, numberOf, referent, stringValue } from './value.js';

const WIDEST_FIELD = 4096;

interface Specifier {
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  readonly length: string;
  readonly letter: string;
}

export type PrintfFormat = readonly (string | Specifier)[];

export function parsePrintfFormat(format: string): PrintfFormat {
  return [...format.matchAll(/[^%]+|%([-+ #0']*)(\d*)(?:\.(\d*))?(hh|ll|[hlLzjt]|)(.?)/gs)].map((found) => {
    const [whole, flags, width, precision, length, letter] = found;
    if (flags === undefined) return whole;
    if (letter === '%') return '%';
    if (letter === '') throw valueErrors.incompleteSpecifier();
    if (letter === '*') throw valueErrors.starInSpecifier();
    if (!'diuxXocspeEfFgG'.includes(letter)) throw valueErrors.unknownSpecifier(letter);
    if (Number(width) > WIDEST_FIELD || Number(precision) > WIDEST_FIELD) throw valueErrors.fieldTooWide(WIDEST_FIELD);
    return { flags, width: Number(width), precision: precision === undefined ? undefined : +precision, length, letter };
  });
}

/** With `%s`, a value of Python's is shown as `textOf` gives it. */
export function printfText(
  store: Store,
  format: PrintfFormat,
  values: readonly Value[],
  textOf: (value: Value) => string,
): string {
  if (format.filter((piece) => typeof piece !== 'string').length !== values.length) throw valueErrors.argumentCount();
  let next = 0;
  const nextFor = ({ letter }: Specifier): Value => {
    const value = values[next++];
    const object = letter === 's' ? value.python?.object : undefined;
    const isString = object?.kind === 'constant' && typeof object.value === 'string';
    return object && !isString ? stringValue(textOf(value)) : value;
  };
  return format.map((piece) => (typeof piece === 'string' ? piece : field(store, piece, nextFor(piece)))).join('');
}

/** The text of a string literal, of an array of characters, or of what a pointer points to. */
export function stringIn(store: Store, value: Value): string {
  const source = referent(store, value);
  if (asArray(source.type) && !addressOf(source)) return Buffer.from(bytesOf(store, source)).toString().split('\0')[0];
  const { bytes, error } = readCString(store, addressIn(store, source));
  if (error) throw error;
  return Buffer.from(bytes).toString();
}

function field(store: Store, specifier: Specifier, value: Value): string {
  const { letter, precision } = specifier;
  if (value.python && letter !== 's') checkOneNumber(value.python.object);
  if (letter === 's') {
    const isLiteral = asArray(value.type) !== undefined;
    const text = !isLiteral && isNull(addressIn(store, value)) ? '(null)' : stringIn(store, value);
    return padded(specifier, '', text.slice(0, precision), false);
  }
  if (letter === 'p') {
    const address = addressIn(store, value);
    return padded(specifier, '', isNull(address) ? '(nil)' : spacePrefix(address.space) + hex(address.offset), false);
  }
  const operand = decayed(store, value);
  if ('eEfFgG'.includes(letter)) return floatField(specifier, numberOf(store, operand));
  const integer = wholeNumberOf(store, operand);
  if (letter === 'c') return padded(specifier, '', String.fromCharCode(Number(integer & 0xffn)), false);
  // Someone who writes Python expects no length to be needed.
  return integerField(value.python && byteSize(value.type) === 8 ? { ...specifier, length: 'll' } : specifier, integer);
}

function padded({ flags, width }: Specifier, prefix: string, body: string, takesZeros: boolean): string {
  if (flags.includes('-')) return (prefix + body).padEnd(width);
  if (takesZeros && flags.includes('0')) return prefix + body.padStart(width - prefix.length, '0');
  return (prefix + body).padStart(width);
}

function signOf({ flags }: Specifier, isNegative: boolean): string {
  return isNegative ? '-' : (['+', ' '].find((sign) => flags.includes(sign)) ?? '');
}

function integerField(specifier: Specifier, integer: bigint): string {
  const { flags, letter, length, precision } = specifier;
  const bits = { '': 32, h: 16, hh: 8 }[length] ?? 64;
  const isSigned = letter === 'd' || letter === 'i';
  const value = isSigned ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer);
  const digits = (value < 0n ? -value : value).toString({ o: 8, x: 16, X: 16 }[letter] ?? 10);
  const body = precision === 0 && value === 0n ? '' : digits.padStart(precision ?? 0, '0');
  const marksBase = flags.includes('#') && value !== 0n && !(letter === 'o' && body.startsWith('0'));
  const base = marksBase ? ({ o: '0', x: '0x', X: '0x' }[letter] ?? '') : '';
  const text = padded(specifier, isSigned ? signOf(specifier, value < 0n) : base, body, precision === undefined);
  return letter === 'X' ? text.toUpperCase() : text;
}

function floatField(specifier: Specifier, value: number): string {
  const { flags, letter, precision = 6 } = specifier;
  const magnitude = Math.abs(value);
  const style = letter.toLowerCase();
  let body: string;
  if (!Number.isFinite(value)) body = Number.isNaN(value) ? 'nan' : 'inf';
  else if (style === 'g') body = generalText(magnitude, precision || 1, flags.includes('#'));
  else body = (style === 'e' ? scientificText : fixedText)(magnitude, precision);
  if (flags.includes('#') && !body.includes('.')) body = body.replace(/^\d+/, '$&.');
  const text = padded(specifier, signOf(specifier, value < 0 || Object.is(value, -0)), body, Number.isFinite(value));
  return style === letter ? text : text.toUpperCase();
}
