/** A register's number is its place among those of the thread in focus, as host threads and waves have different ones. */
import { registersOf, registerValue } from '../../session/expressions/registers.js';
import type { Session } from '../../session/session.js';
import { valueText } from '../../source/values/format.js';
import type { FormatLetter } from '../../source/values/model.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { integerOf } from '../input.js';
import type { Fields } from '../output.js';

interface Row {
  readonly number: number;
  readonly name: string;
  text(letter?: FormatLetter): string;
}

const LETTERS: Readonly<Record<string, FormatLetter | undefined>> = {
  x: 'x',
  o: 'o',
  t: 't',
  d: 'd',
  z: 'z',
  r: 'z',
  N: undefined,
};

/** The values that the last `-data-list-changed-registers` saw. */
const lastSeen = new WeakMap<Session, string[]>();

function onEitherSide(onWave: (rows: Row[], words: readonly string[], session: Session) => Fields): Handler {
  return (mi, request) => {
    const { session } = mi;
    const frame = session.focusedFrame();
    if (!frame && !session.host && request.name === 'data-list-register-names') return { 'register-names': [] };
    if (!frame) return session.host ? forward(mi, request) : Promise.reject(errors.noRegisters());
    const { store, settings } = session.evaluator.environment();
    const registers = [...registersOf(frame.wave, session.device?.target).values()].filter(({ groups }) => groups);
    const rows = registers.map((register, number): Row => {
      const text = (letter?: FormatLetter): string => {
        const value = registerValue(register, frame, () => {});
        return value.contents ? valueText(store, value, settings, letter) : '<not saved>';
      };
      return { number, name: register.name, text };
    });
    return onWave(rows, request.words, session);
  };
}

function chosen(rows: Row[], numbers: readonly string[]): Row[] {
  const picked = numbers.map((word) => rows[integerOf(word)]);
  if (!picked.every(Boolean)) throw errors.badRegister();
  return numbers.length > 0 ? picked : rows;
}

export const REGISTER_COMMANDS: Commands = {
  'data-list-register-names': onEitherSide((rows, words) => ({
    'register-names': chosen(rows, words).map(({ name }) => name),
  })),

  'data-list-register-values': onEitherSide((rows, words) => {
    const [format, ...numbers] = words.filter((word) => word !== '--skip-unavailable');
    if (!Object.hasOwn(LETTERS, format))
      throw errors.usage('-data-list-register-values [--skip-unavailable] <format> [<regnum1>...<regnumN>]');
    return {
      'register-values': chosen(rows, numbers).map(({ number, text }) => ({ number, value: text(LETTERS[format]) })),
    };
  }),

  'data-list-changed-registers': onEitherSide((rows, words, session) => {
    const before = lastSeen.get(session) ?? [];
    const now = rows.map(({ text }) => text('x'));
    lastSeen.set(session, now);
    return {
      'changed-registers': chosen(rows, words)
        .map(({ number }) => number)
        .filter((number) => now[number] !== before[number]),
    };
  }),
};
