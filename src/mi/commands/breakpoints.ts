import type { Breakpoint } from '../../session/breakpoints/model.js';
import { errors as sessionErrors, UnresolvedLocation } from '../../session/errors.js';
import { quote } from '../../session/host/mi.js';
import { asConsole, type Commands, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';
import type { Interpreter } from '../interpreter.js';
import type { Fields } from '../output.js';
import { tableFields, watchFields } from '../records/breakpoints.js';

const INSERT_OPTIONS = '-t -h -f -d -c= -i= -p= --force-condition --qualified --source= --function= --label= --line=';

function explicitLocation(options: ReadonlyMap<string, string>): string {
  const parts = ['source', 'function', 'label', 'line'].flatMap((name) => {
    const value = options.get(`--${name}`);
    const mark = value?.includes('"') ? "'" : name === 'line' || !/\s/.test(value ?? '') ? '' : '"';
    return value === undefined ? [] : [`-${name} ${mark}${value}${mark}`];
  });
  return parts.join(' ');
}

async function insert(mi: Interpreter, words: readonly string[], prints: boolean): Promise<Fields> {
  const { breakpoints } = mi.session;
  const { options, operands } = takeOptions(words, INSERT_OPTIONS);
  const explicit = explicitLocation(options);
  const [place, format, ...values] = explicit ? [explicit, ...operands] : operands;
  if (place === undefined) throw errors.misuse('Missing <location>');
  if (prints && format === undefined) throw errors.misuse('Missing <format>');
  if (!prints && format !== undefined) throw errors.misuse('Garbage following <location>');
  const [thread, ignoreCount] = ['-p', '-i'].map((name) =>
    options.has(name) ? integerOf(options.get(name) ?? '') : undefined,
  );
  const request = {
    location: options.has('--qualified') && !explicit ? `-qualified ${place}` : place,
    temporary: options.has('-t'),
    condition: options.get('-c'),
    forcesCondition: options.has('--force-condition'),
    thread,
    format: prints ? [quote(format), ...values].join(',') : undefined,
  };
  const breakpoint = await breakpoints.create(request).catch((error) => {
    if (!(error instanceof UnresolvedLocation) || !options.has('-f')) throw error;
    mi.writer.stream('&', `${error.message}\n`);
    return breakpoints.create({ ...request, allowsPending: true });
  });
  if (ignoreCount) await breakpoints.setIgnoreCount(breakpoint, ignoreCount);
  if (options.has('-d')) await breakpoints.setEnabled(breakpoint, false);
  return { bkpt: mi.notices.takeBreakpoint(breakpoint) };
}

/** The client is not told of a change that it has asked for. */
function changing(handler: Handler): Handler {
  return async (mi, request) => {
    await handler(mi, request);
    mi.notices.takeBreakpoints();
  };
}

/** As in gdb, a number that names nothing is no error: a temporary breakpoint may have just gone. */
function onEach(command: string): Handler {
  return changing(async ({ session, terminal }, { words }) => {
    if (words.length === 0) await terminal.quietly(command);
    for (const word of words) {
      const isGone = /^\d+$/.test(word) && !session.breakpoints.all.some(({ number }) => number === Number(word));
      if (isGone) terminal.out.line(sessionErrors.noBreakpoint(Number(word)).message);
      else await terminal.quietly(`${command} ${word}`);
    }
  });
}

function breakpointNamed({ session }: Interpreter, word: string | undefined, usage: string): Breakpoint {
  if (word === undefined) throw errors.usage(usage);
  return session.breakpoints.get(integerOf(word));
}

function catching(event: string): Handler {
  return async (mi, { words }) => {
    const { options, operands } = takeOptions(words, '-t -d -r= -c=');
    const { breakpoints } = mi.session;
    const number = breakpoints.nextNumber;
    await mi.terminal.quietly(
      `${options.has('-t') ? 'tcatch' : 'catch'} ${event} ${options.get('-r') ?? operands.join(' ')}`,
    );
    const made = breakpoints.get(number);
    if (options.has('-c')) await breakpoints.setCondition(made, options.get('-c'));
    if (options.has('-d')) await breakpoints.setEnabled(made, false);
    return { bkpt: mi.notices.takeBreakpoint(made) };
  };
}

export const BREAKPOINT_COMMANDS: Commands = {
  'break-insert': (mi, { words }) => insert(mi, words, false),
  'dprintf-insert': (mi, { words }) => insert(mi, words, true),
  'break-delete': onEach('delete'),
  'break-enable': onEach('enable'),
  'break-disable': onEach('disable'),
  'break-after': changing(asConsole('ignore')),

  'break-condition': changing((mi, { words }) => {
    const [number, ...condition] = words[0] === '--force' ? words.slice(1) : words;
    const breakpoint = breakpointNamed(mi, number, '[--force] NUMBER [EXPRESSION]');
    return mi.session.breakpoints.setCondition(breakpoint, condition.join(' ') || undefined, words[0] === '--force');
  }),

  'break-commands': changing((mi, { words: [number, ...commands] }) => {
    breakpointNamed(mi, number, 'NUMBER [COMMAND]...').commands = commands;
  }),

  'break-watch': async (mi, { words }) => {
    const { options, operands } = takeOptions(words, '-r -a');
    if (operands.length !== 1)
      throw errors.misuse(operands.length ? 'Garbage following <expression>' : 'Missing <expression>');
    const access = options.has('-r') ? 'read' : options.has('-a') ? 'access' : 'write';
    const expression = operands[0].replace(/^-l(ocation)?\s+/, '');
    const made = await mi.session.watchpoints.create({ access, expression, byLocation: expression !== operands[0] });
    mi.notices.takeBreakpoint(made);
    return watchFields(made);
  },

  'break-list': ({ session, notices }) =>
    tableFields(session.breakpoints.all.map((each) => notices.takeBreakpoint(each))),

  'break-info': ({ session, notices }, { words }) => {
    const chosen = session.breakpoints.all.filter(
      ({ number }) => words.length === 0 || words.map(integerOf).includes(number),
    );
    return tableFields(chosen.map((each) => notices.takeBreakpoint(each)));
  },

  ...Object.fromEntries(
    ['throw', 'rethrow', 'catch', 'load', 'unload', 'hiperr'].map((event) => [`catch-${event}`, catching(event)]),
  ),
};
