import { breakpointsIn, ignoreHits, switchBreakpoints } from '../../commands/groups/breakpoints.js';
import { quote } from '../../common/quote.js';
import type { Focus } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import type { Commands, Handler, Mi } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';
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

async function insert(mi: Mi, focus: Focus, words: readonly string[], prints: boolean): Promise<Fields> {
  const { breakpoints } = mi.service;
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
  const { number, locations } = await breakpoints.create(focus, request, (why) => {
    if (options.has('-f')) mi.writer.stream('&', `${why.message}\n`);
    return options.has('-f');
  });
  if (locations.length > 0 && locations.every(({ isPending }) => isPending))
    mi.writer.stream('&', `The device code of "${place}" is not loaded yet.\n`);
  if (ignoreCount) await breakpoints.setIgnoreCount(number, ignoreCount);
  if (options.has('-d')) await breakpoints.setEnabled(number, false);
  return { bkpt: mi.notices.takeBreakpoint(breakpoints.get(number)) };
}

/** The client is not told of a change that it has asked for. */
function changing(handler: Handler): Handler {
  return async (mi, request, view) => {
    await handler(mi, request, view);
    mi.notices.takeBreakpoints();
  };
}

/** As in gdb, a number that names nothing is no error: a temporary breakpoint may have just gone. */
function onEach(change: (mi: Mi, word: string) => Promise<void>): Handler {
  return changing(async (mi, { words }) => {
    for (const word of words.length > 0 ? words : ['']) {
      const isGone = /^\d+$/.test(word) && !mi.service.breakpoints.all().some(({ number }) => number === Number(word));
      if (isGone) mi.console.out.line(sessionErrors.noBreakpoint(Number(word)).message);
      else await change(mi, word);
    }
  });
}

function breakpointNamed({ service }: Mi, word: string | undefined, usage: string): number {
  if (word === undefined) throw errors.usage(usage);
  return service.breakpoints.get(integerOf(word)).number;
}

function catching(event: string): Handler {
  return async (mi, { words }, { focus }) => {
    const { options, operands } = takeOptions(words, '-t -d -r= -c=');
    const { breakpoints } = mi.service;
    const pattern = options.get('-r') ?? operands.join(' ');
    const { number } = await breakpoints.catch(focus, event, { temporary: options.has('-t'), pattern });
    if (options.has('-c')) await breakpoints.setCondition(focus, number, options.get('-c'));
    if (options.has('-d')) await breakpoints.setEnabled(number, false);
    return { bkpt: mi.notices.takeBreakpoint(breakpoints.get(number)) };
  };
}

export const BREAKPOINT_COMMANDS: Commands = {
  'break-insert': (mi, { words }, { focus }) => insert(mi, focus, words, false),
  'dprintf-insert': (mi, { words }, { focus }) => insert(mi, focus, words, true),
  'break-delete': onEach(async ({ service, console }, word) => {
    for (const { number } of await breakpointsIn(console, word)) await service.breakpoints.remove(number);
  }),
  'break-enable': onEach(({ console }, word) => switchBreakpoints(console, [word], true)),
  'break-disable': onEach(({ console }, word) => switchBreakpoints(console, [word], false)),
  'break-after': changing(({ console }, { words }) => console.silently(() => ignoreHits(console, words.join(' ')))),

  'break-condition': changing((mi, { words }, { focus }) => {
    const [number, ...condition] = words[0] === '--force' ? words.slice(1) : words;
    const breakpoint = breakpointNamed(mi, number, '[--force] NUMBER [EXPRESSION]');
    return mi.service.breakpoints.setCondition(
      focus,
      breakpoint,
      condition.join(' ') || undefined,
      words[0] === '--force',
    );
  }),

  'break-commands': changing((mi, { words: [number, ...commands] }) => {
    mi.service.breakpoints.setActions(breakpointNamed(mi, number, 'NUMBER [COMMAND]...'), { commands });
  }),

  'break-watch': async (mi, { words }, { focus }) => {
    const { options, operands } = takeOptions(words, '-r -a');
    if (operands.length !== 1)
      throw errors.misuse(operands.length ? 'Garbage following <expression>' : 'Missing <expression>');
    const access = options.has('-r') ? 'read' : options.has('-a') ? 'access' : 'write';
    const expression = operands[0].replace(/^-l(ocation)?\s+/, '');
    const made = await mi.service.breakpoints.watch(focus, {
      access,
      expression,
      byLocation: expression !== operands[0],
    });
    mi.notices.takeBreakpoint(made);
    return watchFields(made);
  },

  'break-list': ({ service, notices }) =>
    tableFields(service.breakpoints.all().map((each) => notices.takeBreakpoint(each))),

  'break-info': ({ service, notices }, { words }) => {
    const chosen = service.breakpoints
      .all()
      .filter(({ number }) => words.length === 0 || words.map(integerOf).includes(number));
    return tableFields(chosen.map((each) => notices.takeBreakpoint(each)));
  },

  ...Object.fromEntries(
    ['throw', 'rethrow', 'catch', 'load', 'unload', 'hiperr'].map((event) => [`catch-${event}`, catching(event)]),
  ),
};
