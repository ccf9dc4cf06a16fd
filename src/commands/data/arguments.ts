/** The `/FORMAT` and the options that come before an expression. */
import type { FormatLetter, PrintSettings } from '../../service/index.js';
import type { Interpreter } from '../command.js';
import { dataErrors } from './errors.js';

const UNIT_SIZES: Readonly<Record<string, number | undefined>> = { b: 1, h: 2, w: 4, g: 8 };

export interface Formatted {
  /** The format is as typed, with its slash. It is empty if there is none. */
  readonly format: string;
  readonly count?: number;
  readonly letter?: FormatLetter;
  readonly size?: number;
  readonly expression: string;
}

export function splitFormat(argument: string): Formatted {
  const [, format = '', count = '', letters = '', expression] = /^(\/(-?\d*)([a-z]*))?\s*(.*)$/s.exec(argument) ?? [];
  let letter: FormatLetter | undefined;
  let size: number | undefined;
  for (const each of letters.replaceAll('r', '')) {
    if (UNIT_SIZES[each]) size = UNIT_SIZES[each];
    else if ('xduotcafszi'.includes(each)) letter = each as FormatLetter;
    else throw dataErrors.unknownFormat(each);
  }
  return { format, count: count === '' ? undefined : Number(count === '-' ? -1 : count), letter, size, expression };
}

export function rawLetter(format: string): 'r' | undefined {
  return format.includes('r') ? 'r' : undefined;
}

/** A format for a value, which has no use for what `x` takes. */
export function valueLetter({ format, count, letter, size }: Formatted, command: string): FormatLetter | undefined {
  if (size !== undefined) throw dataErrors.meaninglessSize(command);
  if ((count ?? 1) !== 1) throw dataErrors.meaninglessCount(command);
  if (letter === 'i') throw dataErrors.meaninglessInstructions(command);
  return letter ?? rawLetter(format);
}

/** `-pretty -elements 4 --`, which lasts for one command. Without the `--`, a minus sign starts the expression. */
export function splitOptions(argument: string): { options: string; rest: string } {
  const [, options = '', rest = argument] = /^((?:-[a-z][\w-]*\s+(?:\w+\s+)?)*--(?:\s+|$))(.*)$/s.exec(argument) ?? [];
  return { options, rest };
}

const OPTIONS = {
  address: 'printAddress',
  array: 'printArray',
  'array-indexes': 'printArrayIndexes',
  elements: 'printElements',
  'max-depth': 'printMaxDepth',
  'null-stop': 'printNullStop',
  object: 'printObject',
  pretty: 'printPretty',
  'raw-values': 'printRawValues',
  repeats: 'printRepeats',
  'static-members': 'printStaticMembers',
  symbol: 'printSymbol',
} as const satisfies Record<string, keyof PrintSettings>;

export function withOptions(settings: PrintSettings, options: string): PrintSettings {
  if (options === '') return settings;
  const entries = [...options.matchAll(/-([a-z][\w-]*)\s+(\w+)?/g)].map(([text, word, value]) => {
    const matches = Object.entries(OPTIONS).filter(([name]) =>
      Object.hasOwn(OPTIONS, word) ? name === word : name.startsWith(word),
    );
    if (matches.length !== 1) throw dataErrors.unknownOption(text.trim());
    const [[name, key]] = matches;
    if (typeof settings[key] === 'boolean') return [key, !/^(of|n|0|d)/.test(value ?? 'on')];
    if (!/^(\d+|u\w*)$/.test(value ?? '')) throw dataErrors.badOptionValue(name);
    return [key, Number(value) || (key === 'printMaxDepth' && value === '0' ? 0 : Number.POSITIVE_INFINITY)];
  });
  return { ...settings, ...Object.fromEntries(entries) };
}

/** Hands `COMMAND EXPRESSION` to gdb if the expression is the host's, and says whether it did. */
export async function forwarded(
  interpreter: Interpreter,
  command: string,
  expression: string,
  forward = (line: string): Promise<unknown> => interpreter.forward(line),
): Promise<boolean> {
  const { expressions } = interpreter.here;
  const text = await expressions.forHost(expression);
  if (text === undefined) return false;
  await forward(`${command} ${text}`);
  await expressions.takeFromHost(expression);
  return true;
}

/** Shows the warnings of one action. Those that a display or a view has left behind are not about it. */
export async function withWarnings<T>({ here, out }: Interpreter, action: () => Promise<T>): Promise<T> {
  here.expressions.takeWarnings();
  try {
    return await action();
  } finally {
    for (const warning of here.expressions.takeWarnings()) out.warning(warning);
  }
}
