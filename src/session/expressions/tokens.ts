/** Cuts an expression into tokens, and gives literals their values. */
import type { BaseType } from '../../dwarf/types.js';
import type { Value } from '../../source/values/model.js';
import * as types from '../../source/values/types.js';
import { floatValue, integerValue } from '../../source/values/value.js';
import { expressionErrors } from './errors.js';

export const LONGEST_EXPRESSION = 100_000;

export type Token = { readonly text: string; readonly start: number; readonly end: number } & (
  | { readonly kind: 'name' | 'dollar' | 'operator' | 'end' }
  /** A name in single quotes, which may hold any character. `text` is without them. */
  | { readonly kind: 'quoted' }
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'string'; readonly bytes: Uint8Array }
);

const TOKEN = new RegExp(
  [
    String.raw`(?<number>0[xX](?:[pP][-+]|[\w.])*|\.?\d(?:[eE][-+]|[\w.])*)`,
    String.raw`(?<name>[\p{L}_][\p{L}\p{N}_$]*)`,
    String.raw`(?<dollar>\$\$?\w*)`,
    String.raw`"(?<string>(?:[^"\\]|\\.)*)"`,
    String.raw`'(?<quoted>(?:[^'\\]|\\.)*)'`,
    String.raw`(?<operator><<=|>>=|::|->\*?|\.\*|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|[-+*/%&|^<>=!~?:,.@#()[\]{}])`,
    String.raw`(?<other>\S)`,
  ].join('|'),
  'gsu',
);

const OPERATOR_WORDS = new Map(
  Object.entries({ and: '&&', or: '||', not: '!', xor: '^', bitand: '&', bitor: '|', compl: '~', not_eq: '!=' }),
);

/** The last token is always the end. */
export function tokenize(source: string): Token[] {
  if (source.length > LONGEST_EXPRESSION) throw expressionErrors.tooLong(LONGEST_EXPRESSION);
  const tokens = [...source.matchAll(TOKEN)].map(tokenOf);
  return [...tokens, { kind: 'end', text: '', start: source.length, end: source.length }];
}

function tokenOf(found: RegExpExecArray): Token {
  const [text] = found;
  const span = { text, start: found.index, end: found.index + text.length };
  const { number, name, dollar, string, quoted, operator } = found.groups ?? {};
  if (number) return { kind: 'literal', ...span, value: numberValue(number) };
  if (operator || OPERATOR_WORDS.has(text))
    return { kind: 'operator', ...span, text: OPERATOR_WORDS.get(text) ?? text };
  if (name || dollar) return { kind: name ? 'name' : 'dollar', ...span };
  if (string !== undefined) return { kind: 'string', ...span, bytes: unescaped(string) };
  if (text === '"') throw expressionErrors.unterminatedString();
  if (text === "'") throw expressionErrors.unmatchedQuote();
  if (quoted === undefined) throw expressionErrors.invalidCharacter(text);
  const bytes = unescaped(quoted);
  if (bytes.length === 0) throw expressionErrors.emptyCharacter();
  if (bytes.length > 1) return { kind: 'quoted', ...span, text: quoted };
  return { kind: 'literal', ...span, value: integerValue(types.CHAR, bytes[0]) };
}

const ESCAPES = new Map(Object.entries({ a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 }));

/** The bytes that C's escape sequences stand for. */
export function unescaped(text: string): Uint8Array {
  const bytes = Buffer.from(text)
    .toString('latin1')
    .replace(/\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|(.?))/gs, (_, octal?: string, hex?: string, other = '') => {
      const code = octal ? Number.parseInt(octal, 8) : hex ? Number.parseInt(hex, 16) : ESCAPES.get(other);
      return code === undefined ? other : String.fromCharCode(code);
    });
  return Buffer.from(bytes, 'latin1');
}

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)$/;
const DECIMAL_FLOAT = /^((?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+)(f16|[flh]|)$/;
const HEX_FLOAT = /^0x([\da-f]*)\.?([\da-f]*)p([-+]?\d+)(f16|[flh]|)$/;

function numberValue(text: string): Value {
  const lower = text.toLowerCase();
  const integer = INTEGER.exec(lower);
  if (integer) return integerLiteral(integer[1], integer[2]);
  const decimal = DECIMAL_FLOAT.exec(lower);
  if (decimal) return floatValue(floatType(decimal[2]), Number(decimal[1]));
  const [, whole, fraction, exponent, suffix] = HEX_FLOAT.exec(lower) ?? [];
  if (!whole && !fraction) throw expressionErrors.invalidNumber(text);
  return floatValue(floatType(suffix), Number(`0x${whole}${fraction}`) * 2 ** (Number(exponent) - 4 * fraction.length));
}

function floatType(suffix: string): BaseType {
  return { f: types.FLOAT, f16: types.HALF, h: types.HALF }[suffix] ?? types.DOUBLE;
}

/** Of the types that the suffix allows, the first that holds the value. */
function integerLiteral(digits: string, suffix: string): Value {
  const value = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const ranks = [
    [types.INT, types.UNSIGNED],
    [types.LONG, types.UNSIGNED_LONG],
    [types.LONG_LONG, types.UNSIGNED_LONG_LONG],
  ];
  const candidates = ranks.slice(suffix.replace('u', '').length).flatMap(([signed, unsigned]) => {
    if (suffix.includes('u')) return [unsigned];
    return digits.startsWith('0') || signed.size === 8 ? [signed, unsigned] : [signed];
  });
  const type = candidates.find((each) => value < 1n << BigInt(each.size * 8 - (types.isSigned(each) ? 1 : 0)));
  if (!type) throw expressionErrors.numberTooLarge();
  return integerValue(type, value);
}
