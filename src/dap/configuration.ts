/** The attributes of a `launch` request that are the adapter's own. Any other may name an option of `wavebreak debug`. */
import { shellQuote } from '../common/shell.js';
import { pathOf } from '../terminal/files.js';
import { enterFolder } from '../terminal/setup.js';
import { errors } from './errors.js';

export interface Configuration {
  readonly program?: string;
  /** As a shell would read them. */
  readonly args: string;
  readonly commands: readonly string[];
  readonly stopOnEntry: boolean;
  readonly noDebug: boolean;
  /** Undefined for "where that is possible". */
  readonly record?: boolean;
  readonly check: boolean;
  readonly maxWaves: number;
}

export type Attributes = Readonly<Record<string, unknown>>;

/** Enough for the work-group that has stopped, and few enough to find the host's threads among them. */
const MAX_WAVES = 32;

const isString = (value: unknown): value is string => typeof value === 'string' && !value.includes('\0');
const isBoolean = (value: unknown): value is boolean => typeof value === 'boolean';
const isCount = (value: unknown): value is number => Number.isInteger(value) && Number(value) > 0;
const isWord = (value: unknown): value is string | number => isString(value) || typeof value === 'number';
const isWords = (value: unknown): value is (string | number)[] => Array.isArray(value) && value.every(isWord);

/** Lua has one kind of empty table, so an empty list may come as an empty object and the other way round. */
const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);

function take<T>(
  attributes: Attributes,
  name: string,
  is: (value: unknown) => value is T,
  what: string,
): T | undefined {
  const value = attributes[name];
  if (isEmpty(value)) return undefined;
  if (!is(value)) throw errors.badArgument(name, what);
  return value;
}

/** No shell has seen it, so a `~` or the quotes of a pasted path are still there. */
function pathIn(attributes: Attributes, name: string): string | undefined {
  return pathOf(take(attributes, name, isString, 'a path')?.trim() ?? '') || undefined;
}

export function readConfiguration(attributes: Attributes): Configuration {
  const flag = (name: string): boolean | undefined => take(attributes, name, isBoolean, 'true or false');
  const { args } = attributes;
  const words = isString(args) ? undefined : take(attributes, 'args', isWords, 'a list of strings, or one string');
  return {
    program: pathIn(attributes, 'program'),
    args: isString(args) ? args : (words ?? []).map((word) => shellQuote(String(word))).join(' '),
    commands: take(attributes, 'commands', isWords, 'a list of strings')?.map(String) ?? [],
    stopOnEntry: flag('stopOnEntry') ?? false,
    noDebug: flag('noDebug') ?? false,
    record: flag('record'),
    check: flag('check') ?? false,
    maxWaves: take(attributes, 'maxWaves', isCount, 'a whole number above 0') ?? MAX_WAVES,
  };
}

/** The adapter serves one launch, so it becomes what `wavebreak debug` would be in that folder and environment. */
export function enterSurroundings(attributes: Attributes): void {
  const isEnvironment = (value: unknown): value is Record<string, string | number | null> =>
    typeof value === 'object' &&
    !Array.isArray(value) &&
    Object.entries(value ?? {}).every(([name, text]) => /^[^=\0]+$/.test(name) && (text === null || isWord(text)));
  const variables = take(attributes, 'env', isEnvironment, 'an object of strings, such as {"NAME": "value"}') ?? {};
  const folder = pathIn(attributes, 'cwd');
  if (folder) enterFolder(folder);
  for (const [name, value] of Object.entries(variables)) {
    if (value === null) delete process.env[name];
    else process.env[name] = String(value);
  }
}
