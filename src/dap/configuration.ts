/**
 * The attributes of a `launch` request that are the adapter's own. Any other may name an option of `wavebreak debug`.
 */

import * as v from 'valibot';
import { pathOf } from '../commands/files.js';
import { shellQuote } from '../common/shell.js';
import { enterFolder } from '../service/index.js';
import { errors } from './errors.js';

export interface Configuration {
  readonly program?: string;
  /** The arguments are as a shell would read them. */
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

const Text = v.pipe(v.string(), v.excludes('\0'));
const Word = v.union([Text, v.number()]);
const Words = v.array(Word);
const Count = v.pipe(v.number(), v.integer(), v.minValue(1));
const Environment = v.pipe(
  v.custom((value) => !Array.isArray(value)),
  v.record(v.pipe(Text, v.regex(/^[^=]+$/)), v.nullable(Word)),
);

/** Lua has one kind of empty table, so an empty list may come as an empty object and the other way round. */
const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);

function take<T>(
  attributes: Attributes,
  name: string,
  schema: v.GenericSchema<unknown, T>,
  what: string,
): T | undefined {
  if (isEmpty(attributes[name])) return undefined;
  const result = v.safeParse(schema, attributes[name]);
  if (!result.success) throw errors.badArgument(name, what);
  return result.output;
}

/** No shell has seen it, so a `~` or the quotes of a pasted path are still there. */
function pathIn(attributes: Attributes, name: string): string | undefined {
  return pathOf(take(attributes, name, Text, 'a path')?.trim() ?? '') || undefined;
}

export function readConfiguration(attributes: Attributes): Configuration {
  const flag = (name: string): boolean | undefined => take(attributes, name, v.boolean(), 'true or false');
  const { args } = attributes;
  const words = v.is(Text, args) ? undefined : take(attributes, 'args', Words, 'a list of strings, or one string');
  return {
    program: pathIn(attributes, 'program'),
    args: v.is(Text, args) ? args : (words ?? []).map((word) => shellQuote(String(word))).join(' '),
    commands: take(attributes, 'commands', Words, 'a list of strings')?.map(String) ?? [],
    stopOnEntry: flag('stopOnEntry') ?? false,
    noDebug: flag('noDebug') ?? false,
    record: flag('record'),
    check: flag('check') ?? false,
    maxWaves: take(attributes, 'maxWaves', Count, 'a whole number above 0') ?? MAX_WAVES,
  };
}

/** The adapter serves one launch, so it becomes what `wavebreak debug` would be in that folder and environment. */
export function enterSurroundings(attributes: Attributes): void {
  const variables = take(attributes, 'env', Environment, 'an object of strings, such as {"NAME": "value"}') ?? {};
  const folder = pathIn(attributes, 'cwd');
  if (folder) enterFolder(folder);
  for (const [name, value] of Object.entries(variables)) {
    if (value === null) delete process.env[name];
    else process.env[name] = String(value);
  }
}
