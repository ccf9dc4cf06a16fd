/** What a row of the table of settings holds, and the kinds of value that it can take. */

import type { InferiorSettings, Settings } from '../service/index.js';
import type { Interpreter } from './command.js';
import { errors } from './errors.js';
import type { Preferences } from './preferences.js';

export type Values = Omit<Settings, 'recording'> & InferiorSettings & Preferences;

export interface Kind {
  readonly usage: string;
  readonly choices?: readonly string[];
  parse(text: string): unknown;
}

export interface Setting {
  readonly name: string;
  readonly key: keyof Values;
  readonly kind: Kind;
  readonly summary: string;
  /** What `show` says, with `%` for the value. */
  readonly shown: string | ((interpreter: Interpreter, value: string) => string | Promise<string>);

  /** Called before the value is stored. */
  apply?(interpreter: Interpreter, value: unknown): void | Promise<void>;
}

export function parseSwitch(text: string): boolean {
  if (!/^(on|1|yes|enable|off?|0|no|disable|)$/.test(text)) throw errors.onOrOff();
  return /^(on|1|yes|enable|)$/.test(text);
}

export const SWITCH: Kind = { usage: 'on | off', choices: ['on', 'off'], parse: parseSwitch };

export const COUNT: Kind = {
  usage: 'N',
  parse(text): number {
    if (!/^(\d+|0x[\da-f]+)$/i.test(text))
      throw text ? errors.badNumber(text) : errors.argumentRequired('integer to set it to');
    return Number(text);
  },
};

export const LIMIT: Kind = {
  usage: 'N | unlimited',
  choices: ['unlimited'],
  parse: (text) => (text && 'unlimited'.startsWith(text) ? 0 : COUNT.parse(text)) || Number.POSITIVE_INFINITY,
};

/** A limit for which 0 is a number like any other. */
export const DEPTH: Kind = { ...LIMIT, parse: (text) => (text === '0' ? 0 : LIMIT.parse(text === '-1' ? '0' : text)) };

export const TEXT: Kind = { usage: 'TEXT', parse: (text) => text };

export function oneOf(...choices: string[]): Kind {
  const parse = (text: string): string | number => {
    const found = choices.includes(text) ? [text] : choices.filter((choice) => text && choice.startsWith(text));
    if (found.length !== 1) throw errors.badChoice(text, choices);
    return /^\d+$/.test(found[0]) ? Number(found[0]) : found[0];
  };
  return { usage: choices.join(' | '), choices, parse };
}
