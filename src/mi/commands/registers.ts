/**
 * A register's number is its place among those of the thread in focus, as host threads and waves have different ones.
 */
import type { FormatLetter, RegisterRow } from '../../service/index.js';
import type { Mi } from '../command.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { integerOf } from '../input.js';
import type { Fields } from '../output.js';

type Row = RegisterRow & { readonly number: number };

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
const lastSeen = new WeakMap<Mi, string[]>();

function onEitherSide(onWave: (rows: Row[], words: readonly string[], mi: Mi) => Fields): Handler {
  return (mi, request, view) => {
    const rows = view.registers.all()?.map((row, number) => ({ ...row, number }));
    if (rows) return onWave(rows, request.words, mi);
    if (view.host) return forward(mi, request, view);
    if (request.name !== 'data-list-register-names') throw errors.noRegisters();
    return { 'register-names': [] };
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

  'data-list-changed-registers': onEitherSide((rows, words, mi) => {
    const before = lastSeen.get(mi) ?? [];
    const now = rows.map(({ text }) => text('x'));
    lastSeen.set(mi, now);
    return {
      'changed-registers': chosen(rows, words)
        .map(({ number }) => number)
        .filter((number) => now[number] !== before[number]),
    };
  }),
};
