import { hex } from '../../common/hex.js';
import type { UserError } from '../../common/user-error.js';
import type { Breakpoint, CodeRequest } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { includesId, numberOf, patternOf, splitWord, takeFlags, takeIds } from '../arguments.js';
import { readBlock } from '../blocks.js';
import type { Command, Interpreter } from '../command.js';
import { completeBreakpoint, completeCondition, completeLocation } from '../completion.js';
import { withWarnings } from '../data/arguments.js';
import { completeExpression } from '../data/completion.js';
import { errors } from '../errors.js';
import { pathOf, writeUserFile } from '../files.js';
import {
  breakpointScript,
  breakpointTable,
  notesOnOthers,
  shownLocations,
  watchpointTitle,
} from '../present/breakpoints.js';

type Qualifiers = Pick<CodeRequest, 'condition' | 'forcesCondition' | 'thread' | 'lane'>;

/** Takes `if CONDITION`, `thread N` and `-lane N` off a location or an expression. */
export async function splitQualifiers(interpreter: Interpreter, argument: string): Promise<[string, Qualifiers]> {
  const found = /(?:^|\s)if(?=[\s(]|$)/.exec(argument);
  const condition = found ? argument.slice(found.index + found[0].length).trim() : undefined;
  if (condition === '') throw errors.argumentRequired('boolean expression');
  const before = argument.slice(0, found?.index);
  let rest = before.replace(/(^|\s)-force(-condition)?(?=\s|$)/, '');
  const forcesCondition = rest !== before;
  const take = async (pattern: RegExp): Promise<number | undefined> => {
    const id = pattern.exec(rest)?.[1];
    rest = rest.replace(pattern, '');
    return id === undefined ? undefined : numberOf(interpreter, id);
  };
  const inferior = await take(/(?<=(?:^|\s)-?thread\s+)(\d+)\.(?=\d)/);
  const localNumber = await take(/(?:^|\s)-?thread\s+(\d+|\$\w+)(?=\s|$)/);
  const thread = localNumber === undefined ? undefined : interpreter.service.threads.byId(localNumber, inferior).number;
  const lane = await take(/(?:^|\s)-?lane\s+(\d+|\$\w+)(?=\s|$)/);
  return [rest.trim(), { condition, forcesCondition, thread, lane }];
}

export function announceBreakpoint(interpreter: Interpreter, breakpoint: Breakpoint): void {
  const { style, out } = interpreter;
  const kind = breakpoint.afterHit === 'delete' ? 'Temporary breakpoint' : 'Breakpoint';
  const title = `${breakpoint.format === undefined ? kind : 'Dprintf'} ${breakpoint.number}`;
  const locations = shownLocations(breakpoint);
  const [first] = locations;
  if (!first) out.line(`${title} (${breakpoint.location}) pending.`);
  else if (locations.length > 1) {
    out.line(
      `${title} at ${style.address(hex(first.address))}: ${breakpoint.location}. (${locations.length} locations)`,
    );
  } else {
    const where = first.position ? `: file ${style.file(first.position.file.name)}, line ${first.position.line}.` : '';
    out.line(`${title} at ${style.address(hex(first.address))}${where}`);
  }
}

export async function createBreakpoint(interpreter: Interpreter, request: CodeRequest): Promise<void> {
  const { service, preferences, out } = interpreter;
  let isDeclined = false;
  const mayPend = async (why: UserError): Promise<boolean> => {
    if (preferences.pendingBreakpoints === 'on') out.write(`${why.message}\n`, 'stderr');
    if (preferences.pendingBreakpoints !== 'auto') return preferences.pendingBreakpoints === 'on';
    if (!interpreter.asks) throw errors.notPending(why);
    const question = `${why.message}\nMake breakpoint pending on future shared library or code object load?`;
    isDeclined = !(await interpreter.confirm(question, false));
    return !isDeclined;
  };
  try {
    const made = await service.breakpoints.create(service.selection, request, mayPend);
    if (interpreter.asks) out.write(notesOnOthers(made, service.breakpoints.all()));
    announceBreakpoint(interpreter, made);
  } catch (error) {
    // The question has said why already.
    if (!isDeclined) throw error;
  }
}

function breaking(temporary: boolean): Command['run'] {
  return async (interpreter, argument) => {
    const [location, qualifiers] = await splitQualifiers(interpreter, argument);
    await createBreakpoint(interpreter, { location, temporary, ...qualifiers });
  };
}

function watching(access: NonNullable<Breakpoint['access']>): Command['run'] {
  return async (interpreter, argument) => {
    const { flags, rest } = takeFlags(argument, ['-l', '-location']);
    const [expression, { lane, condition, thread }] = await splitQualifiers(interpreter, rest);
    if (!expression) throw errors.argumentRequired('expression to compute');
    const tests = [lane !== undefined && `$_lane == ${lane}`, condition].filter(Boolean);
    const request = { access, expression, thread, byLocation: flags.size > 0 };
    const both = tests.length > 1 ? `${tests[0]} && (${tests[1]})` : tests[0] || undefined;
    const { service, out } = interpreter;
    const watch = (): Promise<Breakpoint> =>
      service.breakpoints.watch(service.selection, { ...request, condition: both });
    out.line(watchpointTitle(await withWarnings(interpreter, watch)));
  };
}

/** Those that a list names, or all for an empty list. A number that names none is an error unless others do. */
export async function breakpointsIn(interpreter: Interpreter, argument: string): Promise<Breakpoint[]> {
  const { ids, rest } = await takeIds(interpreter, argument, 'breakpoint', false);
  if (rest) throw errors.badNumber(rest);
  const all = interpreter.service.breakpoints.all();
  const chosen = all.filter(({ number }) => ids.length === 0 || includesId(ids, number));
  for (const { first, last } of ids) {
    if (first !== last || chosen.some(({ number }) => number === first)) continue;
    if (chosen.length === 0) throw sessionErrors.noBreakpoint(first);
    interpreter.out.line(sessionErrors.noBreakpoint(first).message);
  }
  return chosen;
}

/** Each word is a list of numbers, or `N.M` for one location. */
export async function switchBreakpoints(
  interpreter: Interpreter,
  words: readonly string[],
  enabled: boolean,
  afterHit?: Breakpoint['afterHit'],
  enableCount = 0,
): Promise<void> {
  const { breakpoints } = interpreter.service;
  if (afterHit && !words.some(Boolean)) throw errors.argumentRequired('one or more breakpoint numbers');
  for (const word of words) {
    const [, owner, location] = /^(\d+)\.(\d+)$/.exec(word) ?? [];
    if (owner) await breakpoints.setEnabled(breakpoints.get(Number(owner)).number, enabled, Number(location));
    for (const { number } of owner ? [] : await breakpointsIn(interpreter, word)) {
      if (afterHit) breakpoints.setActions(number, { afterHit, enableCount });
      await breakpoints.setEnabled(number, enabled);
    }
  }
}

function switching(enabled: boolean, afterHit?: Breakpoint['afterHit']): Command['run'] {
  return (interpreter, argument) =>
    switchBreakpoints(interpreter, argument.replace(/^breakpoints\b\s*/, '').split(/\s+/), enabled, afterHit);
}

/** The argument is a breakpoint's number and a count. */
export async function ignoreHits(interpreter: Interpreter, argument: string): Promise<void> {
  if (!argument) throw errors.argumentRequired('a breakpoint number');
  const [{ number }, text] = await takeBreakpoint(interpreter, argument);
  if (!text) throw errors.noIgnoreCount();
  const count = await numberOf(interpreter, text);
  await interpreter.service.breakpoints.setIgnoreCount(number, count);
  interpreter.out.line(ignoreText(number, count));
}

async function takeBreakpoint(interpreter: Interpreter, argument: string): Promise<[Breakpoint, string]> {
  const [number, rest] = splitWord(argument);
  if (!number) throw errors.argumentRequired('breakpoint number');
  if (!/^(\d+|\$\w*)$/.test(number)) throw errors.badNumber(number);
  return [interpreter.service.breakpoints.get(await numberOf(interpreter, number)), rest];
}

export function ignoreText(number: number, count: number): string {
  if (count < 1) return `Will stop next time breakpoint ${number} is reached.`;
  return `Will ignore next ${count === 1 ? 'crossing' : `${count} crossings`} of breakpoint ${number}.`;
}

function listing(what: string, shows: (breakpoint: Breakpoint) => boolean): Command['run'] {
  return async (interpreter, argument) => {
    const { ids, rest } = await takeIds(interpreter, argument, 'breakpoint', false);
    if (rest) throw errors.badNumber(rest);
    const all = interpreter.service.breakpoints.all().filter(shows);
    const chosen = all.filter(({ number }) => ids.length === 0 || includesId(ids, number));
    if (chosen.length > 0) interpreter.out.write(breakpointTable(interpreter, chosen));
    else interpreter.out.line(argument ? `No ${what.replaceAll(/s\b/g, '')} matching '${argument}'.` : `No ${what}.`);
  };
}

async function breakAtMatches(interpreter: Interpreter, argument: string): Promise<void> {
  patternOf(argument);
  for (const location of await interpreter.here.symbols.functionsMatching(argument)) {
    await interpreter.checkInterrupt();
    await createBreakpoint(interpreter, { location });
  }
}

const WATCH_USAGE = '[-location] EXPRESSION [thread N] [if CONDITION]';

const COMMANDS: readonly Omit<Command, 'category'>[] = [
  {
    name: 'break',
    aliases: ['b', 'br', 'hbreak'],
    usage: '[LOCATION] [thread N] [-lane N] [if CONDITION]',
    summary: 'Stop at a function or a line, on the device, the host or both.',
    details:
      'LOCATION is FUNCTION, FILE:FUNCTION, FILE:LINE, LINE, +OFFSET or *ADDRESS. On the device the condition is ' +
      'evaluated for every active lane. The stop lists the lanes that passed, and the first takes the focus, ' +
      'unless the lane in focus is among them.',
    run: breaking(false),
    complete: completeBreakpoint,
  },
  {
    name: 'tbreak',
    aliases: ['tb', 'thbreak'],
    usage: '[LOCATION] [thread N] [-lane N] [if CONDITION]',
    summary: 'Set a breakpoint that is deleted when it is hit.',
    run: breaking(true),
    complete: completeBreakpoint,
  },
  {
    name: 'rbreak',
    usage: 'REGEXP',
    summary: 'Set a breakpoint in each function whose name matches, on both sides.',
    run: breakAtMatches,
  },
  {
    name: 'dprintf',
    usage: 'LOCATION,"FORMAT",ARGUMENTS...',
    summary: 'Print at a location, without stopping.',
    details: 'On the device it prints for each lane that is on and passes its condition.',
    async run(interpreter, argument): Promise<void> {
      const [, location, format] = /^(.*?)\s*,\s*(".*)$/.exec(argument) ?? [];
      if (format === undefined) throw sessionErrors.badFormat();
      await createBreakpoint(interpreter, { location, format });
    },
    complete: completeBreakpoint,
  },
  {
    name: 'watch',
    aliases: ['wa'],
    usage: WATCH_USAGE,
    summary: 'Stop when the value of an expression changes.',
    details:
      'Any number of watchpoints, of any size, can cover global, shared and private memory and registers. One on ' +
      "device memory also sees copies, and the host's own stores as far as the CPU's four watch registers reach. " +
      '-location watches the memory that the expression stands for now.',
    run: watching('write'),
    complete: completeExpression,
  },
  {
    name: 'rwatch',
    usage: WATCH_USAGE,
    summary: 'Stop when an expression is read.',
    run: watching('read'),
    complete: completeExpression,
  },
  {
    name: 'awatch',
    usage: WATCH_USAGE,
    summary: 'Stop when an expression is read or written.',
    run: watching('access'),
    complete: completeExpression,
  },
  {
    name: 'delete',
    aliases: ['d', 'del'],
    usage: '[NUMBERS]',
    summary: 'Delete some breakpoints and watchpoints, or all.',
    async run(interpreter, argument): Promise<void> {
      const list = argument.replace(/^breakpoints\b\s*/, '');
      const chosen = await breakpointsIn(interpreter, list);
      if (
        !list &&
        chosen.length > 0 &&
        !(await interpreter.confirm('Delete all breakpoints, watchpoints, tracepoints, and catchpoints?'))
      )
        return;
      for (const { number } of chosen) await interpreter.service.breakpoints.remove(number);
    },
  },
  {
    name: 'clear',
    aliases: ['cl'],
    usage: '[LOCATION]',
    summary: 'Delete the breakpoints at a location, or at the present line.',
    async run({ service, out }, argument): Promise<void> {
      const found = await service.breakpoints.at(service.selection, argument || '+0');
      for (const { number } of found) await service.breakpoints.remove(number);
      out.line(`Deleted breakpoint${found.length > 1 ? 's' : ''} ${found.map(({ number }) => number).join(' ')} `);
    },
    complete: completeLocation,
  },
  {
    name: 'disable',
    aliases: ['dis', 'disa'],
    usage: '[NUMBERS]',
    summary: 'Switch some breakpoints off, or all. N.M is one location.',
    run: switching(false),
  },
  {
    name: 'enable',
    aliases: ['en'],
    usage: '[NUMBERS]',
    summary: 'Switch breakpoints on again.',
    run: switching(true),
  },
  {
    name: 'enable once',
    usage: 'NUMBERS',
    summary: 'Switch breakpoints on for one hit.',
    run: switching(true, 'disable'),
  },
  {
    name: 'enable count',
    usage: 'COUNT NUMBERS',
    summary: 'Switch breakpoints on for so many hits.',
    async run(interpreter, argument): Promise<void> {
      const [count, ...words] = argument.split(/\s+/);
      if (!count) throw errors.argumentRequired('hit count');
      await switchBreakpoints(interpreter, words, true, 'disable', await numberOf(interpreter, count));
    },
  },
  {
    name: 'enable delete',
    usage: 'NUMBERS',
    summary: 'Switch breakpoints on, and delete them when they are hit.',
    run: switching(true, 'delete'),
  },
  {
    name: 'condition',
    usage: 'NUMBER [CONDITION]',
    summary: "Set a breakpoint's condition, or take it away.",
    async run(interpreter, argument): Promise<void> {
      const { flags, rest } = takeFlags(argument, ['-force']);
      const [breakpoint, condition] = await takeBreakpoint(interpreter, rest);
      await interpreter.service.breakpoints.setCondition(
        interpreter.service.selection,
        breakpoint.number,
        condition || undefined,
        flags.size > 0,
      );
      if (!condition) interpreter.out.line(`Breakpoint ${breakpoint.number} now unconditional.`);
    },
    complete: completeCondition,
  },
  {
    name: 'ignore',
    usage: 'NUMBER COUNT',
    summary: 'Pass a breakpoint so many times. A wave counts once, however many lanes hit.',
    run: ignoreHits,
  },
  {
    name: 'commands',
    usage: '[NUMBERS]',
    summary: 'Give the commands to run when a breakpoint is hit, up to a line "end".',
    details:
      'They run for the lane that takes the focus. "silent" as the first keeps the stop from being printed. A command ' +
      'that resumes the program is the last to run.',
    async run(interpreter, argument): Promise<void> {
      const last = interpreter.service.breakpoints.lastNumber;
      if (!argument && last === 0) throw errors.noBreakpoints();
      const chosen = await breakpointsIn(interpreter, argument || String(last));
      const numbers = chosen.map(({ number }) => number).join(' ');
      const lines = await readBlock(
        interpreter,
        'commands',
        `Type commands for breakpoint(s) ${numbers}, one per line.`,
      );
      for (const { number } of chosen) interpreter.service.breakpoints.setActions(number, { commands: lines });
    },
  },
  {
    name: 'save breakpoints',
    usage: 'FILE',
    summary: 'Write the breakpoints and watchpoints as commands, for "source".',
    run({ service, out, checkOutput }, argument): void {
      if (!argument) throw errors.argumentRequired('file name');
      if (service.breakpoints.all().length === 0) throw errors.nothingToSave();
      checkOutput('save breakpoints', pathOf(argument));
      writeUserFile(pathOf(argument), service.breakpoints.all().map(breakpointScript).join(''));
      out.line(`Saved to file '${pathOf(argument)}'.`);
    },
  },
  {
    name: 'info breakpoints',
    aliases: ['info b', 'info br'],
    usage: '[NUMBERS]',
    summary: 'List the breakpoints, watchpoints and catchpoints of both sides.',
    run: listing('breakpoints, watchpoints, tracepoints, or catchpoints', () => true),
  },
  {
    name: 'info watchpoints',
    usage: '[NUMBERS]',
    summary: 'List the watchpoints.',
    run: listing('watchpoints', ({ kind }) => kind === 'watch'),
  },
];

export const BREAKPOINT_COMMANDS = COMMANDS.map(
  (command): Command => ({ ...command, category: 'breakpoints', repeat: false }),
);
