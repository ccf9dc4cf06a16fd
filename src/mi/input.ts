/** The syntax of MI's commands. */
import { unescaped } from '../service/index.js';
import { errors } from './errors.js';

export interface Request {
  /** The name is without its dash. */
  readonly name: string;
  readonly thread?: number;
  readonly frame?: number;
  readonly lane?: number;
  readonly group?: string;
  readonly language?: string;
  readonly all: boolean;
  /** What follows the options that every command takes, as it was written. */
  readonly text: string;
  /** The same, word by word and unquoted. */
  readonly words: readonly string[];
}

/** The limit is in characters, and is enough to write a mebibyte of memory. */
export const LONGEST_LINE = 1 << 22;
const MOST_WORDS = 10_000;

const COMMON_OPTION = /^--(?:(all)(?=\s|$)|(thread-group|thread|frame|lane|language)(?:\s+(\S+)|$))\s*/;

/** `line` starts with the dash. */
export function parseRequest(line: string): Request {
  const [, name, rest] = /^-(\S*)\s*(.*)$/s.exec(line) ?? [];
  const options = new Map<string, string>();
  let text = rest.trimEnd();
  for (let found = COMMON_OPTION.exec(text); found; found = COMMON_OPTION.exec(text)) {
    const option = found[1] ?? found[2];
    if (options.has(option)) throw errors.duplicateOption(option);
    options.set(option, found[3] ?? '');
    text = text.slice(found[0].length);
  }
  const number = (option: string): number | undefined => {
    const value = options.get(option);
    if (value !== undefined && !/^\d+$/.test(value)) throw errors.badOption(option);
    return value === undefined ? undefined : Number(value);
  };
  return {
    name,
    thread: number('thread'),
    frame: number('frame'),
    lane: number('lane'),
    group: options.get('thread-group'),
    language: options.get('language'),
    all: options.has('all'),
    text,
    // The commands that take a line of the console's have no need of words, and may have quotes that make none.
    get words(): string[] {
      return wordsOf(name, text);
    },
  };
}

function wordsOf(name: string, text: string): string[] {
  const words: string[] = [];
  // With each escape blanked out, a string simply ends at the next quote.
  for (const { 0: word, 1: quoted, index } of text.replace(/\\["\\]/g, '__').matchAll(/("[^"]*")(?=\s|$)|\S+/g)) {
    const written = text.slice(index, index + word.length);
    if (!quoted && word.startsWith('"')) throw errors.badArguments(name, text);
    if (words.length === MOST_WORDS) throw errors.tooManyWords(MOST_WORDS);
    words.push(quoted ? Buffer.from(unescaped(written.slice(1, -1))).toString() : written);
  }
  return words;
}

export interface Options {
  /** A flag's value is empty. */
  readonly options: ReadonlyMap<string, string>;
  readonly operands: readonly string[];
}

/** `known` lists the options, as in `-t -c= --source=`, with `=` after those that take a value. */
export function takeOptions(words: readonly string[], known: string): Options {
  const specs = known.split(' ');
  const options = new Map<string, string>();
  let index = 0;
  for (; words[index]?.startsWith('-') && !/^-\d/.test(words[index]); index++) {
    const word = words[index];
    if (word === '--') return { options, operands: words.slice(index + 1) };
    const takesValue = specs.includes(`${word}=`);
    if (!takesValue && !specs.includes(word)) throw errors.misuse(`Unknown option \`\`${word.slice(1)}''`);
    if (takesValue && ++index === words.length) throw errors.misuse(`Option ${word} requires an argument`);
    options.set(word, takesValue ? words[index] : '');
  }
  return { options, operands: words.slice(index) };
}

export function integerOf(word: string): number {
  if (!/^-?(\d{1,15}|0x[\da-f]{1,13})$/i.test(word)) throw errors.badNumber(word);
  return word.startsWith('-') ? -Number(word.slice(1)) : Number(word);
}

export type PrintValues = 'none' | 'all' | 'simple';

export function printValuesOf(word: string): PrintValues {
  const index = Math.max(
    ['0', '1', '2'].indexOf(word),
    ['--no-values', '--all-values', '--simple-values'].indexOf(word),
  );
  if (index < 0) throw errors.badPrintValues();
  return (['none', 'all', 'simple'] as const)[index];
}
