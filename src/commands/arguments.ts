/** The small grammars that many commands share. */
import { userPattern } from '../common/user-pattern.js';
import type { Interpreter } from './command.js';
import { errors } from './errors.js';

export interface IdRange {
  readonly first: number;
  readonly last: number;
  /** Set if it was written as `INF.N`. */
  readonly inferior?: number;
}

const ID_RANGE = /^(?:(\d+|\$\w+)\.)?(\d+|\$\w*)(?:-(\d+|\$\w*))?$/;

/** The first word, and the rest without the space before it. */
export function splitWord(text: string): [string, string] {
  const [, word, rest] = /^(\S*)\s*([\s\S]*)$/.exec(text.trim()) ?? [];
  return [word, rest];
}

/** Takes those of `known` that start the argument, up to an optional `--`. */
export function takeFlags(text: string, known: readonly string[]): { flags: Set<string>; rest: string } {
  const flags = new Set<string>();
  let rest = text;
  for (let [word, after] = splitWord(rest); word === '--' || known.includes(word); [word, after] = splitWord(rest)) {
    rest = after;
    if (word === '--') break;
    flags.add(word);
  }
  return { flags, rest };
}

/** A number, or any expression that gives one. */
export async function numberOf(interpreter: Interpreter, text: string, fallback?: number): Promise<number> {
  if (text === '' && fallback !== undefined) return fallback;
  return /^-?\d+$/.test(text) ? Number(text) : Number(await interpreter.here.expressions.integer(text));
}

/** Takes the list, such as `0-3 8 $n`, that starts the argument. The id of something in an inferior may be `INF.N`. */
export async function takeIds(
  interpreter: Interpreter,
  text: string,
  what: string,
  ofInferior = true,
): Promise<{ ids: IdRange[]; rest: string }> {
  const ids: IdRange[] = [];
  let rest = text;
  while (/^(-?\d|\$)/.test(rest)) {
    const [word, after] = splitWord(rest);
    if (word.startsWith('-')) throw errors.negativeValue();
    const [, owner, from, to] = ID_RANGE.exec(word.replace(/\.\*$/, `.1-${2 ** 31}`)) ?? [];
    if (from === undefined || (owner && !ofInferior)) throw errors.badId(what, word);
    const inferior = owner ? await numberOf(interpreter, owner) : undefined;
    const range = { first: await numberOf(interpreter, from), last: await numberOf(interpreter, to ?? from), inferior };
    if (range.last < range.first) throw errors.invertedRange();
    ids.push(range);
    rest = after;
  }
  return { ids, rest };
}

/** An empty list lets every id through. An id with no inferior before it is one of the current inferior. */
export async function idFilter(
  interpreter: Interpreter,
  text: string,
  what: string,
): Promise<(id: number, inferior?: number) => boolean> {
  const { ids, rest } = await takeIds(interpreter, text, what);
  const current = interpreter.service.selection.inferior.number;
  if (rest) throw errors.badId(what, rest);
  return (id, inferior = current) =>
    ids.length === 0 || ids.some((range) => (range.inferior ?? current) === inferior && includesId([range], id));
}

export function includesId(ids: readonly IdRange[], id: number): boolean {
  return ids.some(({ first, last }) => id >= first && id <= last);
}

export function patternOf(text: string): RegExp {
  if (!text) throw errors.argumentRequired('a regular expression');
  return userPattern(text);
}
