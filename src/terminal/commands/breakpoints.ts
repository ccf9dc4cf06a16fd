import { hex } from '../../common/hex.js';
import type { Breakpoint, CodeBreakpoint, Watchpoint } from '../../session/breakpoints/model.js';
import type { CodeRequest } from '../../session/breakpoints/table.js';
import { errors as sessionErrors, UnresolvedLocation } from '../../session/errors.js';
import { quote, tupleOf, tuplesOf } from '../../session/host/mi.js';
import { includesId, numberOf, patternOf, splitWord, takeFlags, takeIds } from '../arguments.js';
import { readBlock } from '../blocks.js';
import { completeLocation } from '../completion.js';
import { errors } from '../errors.js';
import { pathOf, writeUserFile } from '../files.js';
import {
  breakpointScript,
  breakpointTable,
  hostWatchpointTitle,
  isWatchpoint,
  placesOf,
} from '../present/breakpoints.js';
import { watchpointTitle } from '../present/stops.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';

type Qualifiers = Pick<CodeRequest, 'condition' | 'forcesCondition' | 'thread' | 'lane'>;

/** Takes `if CONDITION`, `thread N` and `-lane N` off a location or an expression. */
async function splitQualifiers(terminal: Terminal, argument: string): Promise<[string, Qualifiers]> {
  const found = /(?:^|\s)if(?=[\s(]|$)/.exec(argument);
  const condition = found ? argument.slice(found.index + found[0].length).trim() : undefined;
  if (condition === '') throw errors.argumentRequired('boolean expression');
  const before = argument.slice(0, found?.index);
  let rest = before.replace(/(^|\s)-force(-condition)?(?=\s|$)/, '');
  const forcesCondition = rest !== before;
  const take = async (pattern: RegExp): Promise<number | undefined> => {
    const id = pattern.exec(rest)?.[1];
    rest = rest.replace(pattern, '');
    return id === undefined ? undefined : numberOf(terminal, id);
  };
  const inferior = await take(/(?<=(?:^|\s)-?thread\s+)(\d+)\.(?=\d)/);
  const localNumber = await take(/(?:^|\s)-?thread\s+(\d+|\$\w+)(?=\s|$)/);
  const thread = localNumber === undefined ? undefined : terminal.session.threads.byId(localNumber, inferior).number;
  const lane = await take(/(?:^|\s)-?lane\s+(\d+|\$\w+)(?=\s|$)/);
  return [rest.trim(), { condition, forcesCondition, thread, lane }];
}

export function announceBreakpoint(terminal: Terminal, breakpoint: CodeBreakpoint): void {
  const { style, out } = terminal;
  const kind = breakpoint.afterHit === 'delete' ? 'Temporary breakpoint' : 'Breakpoint';
  const title = `${breakpoint.format === undefined ? kind : 'Dprintf'} ${breakpoint.number}`;
  const places = placesOf(terminal, breakpoint);
  const [first] = places;
  if (!first) out.line(`${title} (${breakpoint.spec.text}) pending.`);
  else if (places.length > 1) {
    out.line(`${title} at ${style.address(hex(first.address))}: ${breakpoint.spec.text}. (${places.length} locations)`);
  } else {
    const where = first.file ? `: file ${style.file(first.file)}, line ${first.line}.` : '';
    out.line(`${title} at ${style.address(hex(first.address))}${where}`);
  }
}

async function createBreakpoint(terminal: Terminal, request: CodeRequest): Promise<void> {
  const { session, preferences, out } = terminal;
  try {
    announceBreakpoint(terminal, await session.breakpoints.create(request));
  } catch (error) {
    if (!(error instanceof UnresolvedLocation) || preferences.pendingBreakpoints === 'off') throw error;
    const question = `${error.message}\nMake breakpoint pending on future shared library or code object load?`;
    if (preferences.pendingBreakpoints === 'on') out.write(`${error.message}\n`, 'stderr');
    else if (!terminal.asks) throw errors.notPending(error);
    else if (!(await terminal.confirm(question, false))) return;
    announceBreakpoint(terminal, await session.breakpoints.create({ ...request, allowsPending: true }));
  }
}

function breaking(temporary: boolean): TerminalCommand['run'] {
  return async (terminal, argument) => {
    const [location, qualifiers] = await splitQualifiers(terminal, argument);
    await createBreakpoint(terminal, { location, temporary, ...qualifiers });
  };
}

function watching(access: Watchpoint['access']): TerminalCommand['run'] {
  return async (terminal, argument) => {
    const { flags, rest } = takeFlags(argument, ['-l', '-location']);
    const [expression, { lane, condition, thread }] = await splitQualifiers(terminal, rest);
    if (!expression) throw errors.argumentRequired('expression to compute');
    const tests = [lane !== undefined && `$_lane == ${lane}`, condition].filter(Boolean);
    const request = { access, expression, thread, byLocation: flags.size > 0 };
    const both = tests.length > 1 ? `${tests[0]} && (${tests[1]})` : tests[0] || undefined;
    const made = await terminal.session.watchpoints.create({ ...request, condition: both });
    terminal.out.line(made.kind === 'watch' ? watchpointTitle(made) : hostWatchpointTitle(made));
  };
}

/** Those that a list names, or all for an empty list. A single number that names none is an error. */
async function breakpointsIn(terminal: Terminal, argument: string): Promise<Breakpoint[]> {
  const { breakpoints } = terminal.session;
  const { ids, rest } = await takeIds(terminal, argument, 'breakpoint', false);
  if (rest) throw errors.badNumber(rest);
  for (const { first, last } of ids) if (first === last) breakpoints.get(first);
  return breakpoints.all.filter(({ number }) => ids.length === 0 || includesId(ids, number));
}

function switching(enabled: boolean, afterHit?: Breakpoint['afterHit']): TerminalCommand['run'] {
  return async (terminal, argument) => {
    const { breakpoints } = terminal.session;
    for (const word of argument.replace(/^breakpoints\b\s*/, '').split(/\s+/)) {
      const [, number, location] = /^(\d+)\.(\d+)$/.exec(word) ?? [];
      if (number) await breakpoints.setEnabled(breakpoints.get(Number(number)), enabled, Number(location));
      for (const breakpoint of number ? [] : await breakpointsIn(terminal, word)) {
        breakpoint.afterHit = afterHit ?? breakpoint.afterHit;
        await breakpoints.setEnabled(breakpoint, enabled);
      }
    }
  };
}

async function takeBreakpoint(terminal: Terminal, argument: string): Promise<[Breakpoint, string]> {
  const [number, rest] = splitWord(argument);
  if (!number) throw errors.argumentRequired('breakpoint number');
  if (!/^(\d+|\$\w*)$/.test(number)) throw errors.badNumber(number);
  return [terminal.session.breakpoints.get(await numberOf(terminal, number)), rest];
}

export function ignoreText(number: number, count: number): string {
  if (count < 1) return `Will stop next time breakpoint ${number} is reached.`;
  return `Will ignore next ${count === 1 ? 'crossing' : `${count} crossings`} of breakpoint ${number}.`;
}

function listing(what: string, shows: (breakpoint: Breakpoint) => boolean): TerminalCommand['run'] {
  return async (terminal, argument) => {
    const { ids, rest } = await takeIds(terminal, argument, 'breakpoint', false);
    if (rest) throw errors.badNumber(rest);
    const all = terminal.session.breakpoints.all.filter(shows);
    const chosen = all.filter(({ number }) => ids.length === 0 || includesId(ids, number));
    if (chosen.length > 0) terminal.out.write(breakpointTable(terminal, chosen));
    else terminal.out.line(argument ? `No ${what.replaceAll(/s\b/g, '')} matching '${argument}'.` : `No ${what}.`);
  };
}

async function breakAtMatches(terminal: Terminal, argument: string): Promise<void> {
  const { host, symbols } = terminal.session;
  const pattern = patternOf(argument);
  const files = tuplesOf(
    tupleOf((await host?.mi('-symbol-info-functions', '--name', quote(argument)))?.symbols)?.debug,
  );
  const onHost = files.flatMap((file) => tuplesOf(file.symbols)).map(({ name }) => String(name).replace(/\(.*/, ''));
  const names = [...symbols.complete('', 'function'), ...onHost].filter((name) => !name.includes('__device_stub_'));
  for (const location of new Set(names.filter((name) => pattern.test(name)))) {
    await terminal.breathe();
    await createBreakpoint(terminal, { location });
  }
}

const completeExpression: TerminalCommand['complete'] = (terminal, argument) =>
  terminal.table.resolve('print').node.command?.complete?.(terminal, argument) ?? [];

const WATCH_USAGE = '[-location] EXPRESSION [thread N] [if CONDITION]';

const COMMANDS: readonly Omit<TerminalCommand, 'category'>[] = [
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
    complete: completeLocation,
  },
  {
    name: 'tbreak',
    aliases: ['tb', 'thbreak'],
    usage: '[LOCATION] [thread N] [-lane N] [if CONDITION]',
    summary: 'Set a breakpoint that is deleted when it is hit.',
    run: breaking(true),
    complete: completeLocation,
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
    async run(terminal, argument): Promise<void> {
      const [, location, format] = /^(.*?)\s*,\s*(".*)$/.exec(argument) ?? [];
      if (format === undefined) throw sessionErrors.badFormat();
      await createBreakpoint(terminal, { location, format });
    },
    complete: completeLocation,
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
    async run(terminal, argument): Promise<void> {
      const list = argument.replace(/^breakpoints\b\s*/, '');
      const chosen = await breakpointsIn(terminal, list);
      if (!list && chosen.length > 0 && !(await terminal.confirm('Delete all breakpoints?'))) return;
      for (const breakpoint of chosen) await terminal.session.breakpoints.remove(breakpoint);
    },
  },
  {
    name: 'clear',
    aliases: ['cl'],
    usage: '[LOCATION]',
    summary: 'Delete the breakpoints at a location, or at the present line.',
    async run({ session, out }, argument): Promise<void> {
      const found = await session.breakpoints.at(argument || '+0');
      for (const breakpoint of found) await session.breakpoints.remove(breakpoint);
      out.line(`Deleted breakpoint${found.length > 1 ? 's' : ''} ${found.map(({ number }) => number).join(' ')}`);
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
    name: 'enable delete',
    usage: 'NUMBERS',
    summary: 'Switch breakpoints on, and delete them when they are hit.',
    run: switching(true, 'delete'),
  },
  {
    name: 'condition',
    usage: 'NUMBER [CONDITION]',
    summary: "Set a breakpoint's condition, or take it away.",
    async run(terminal, argument): Promise<void> {
      const { flags, rest } = takeFlags(argument, ['-force']);
      const [breakpoint, condition] = await takeBreakpoint(terminal, rest);
      await terminal.session.breakpoints.setCondition(breakpoint, condition || undefined, flags.size > 0);
      if (!condition) terminal.out.line(`Breakpoint ${breakpoint.number} now unconditional.`);
    },
  },
  {
    name: 'ignore',
    usage: 'NUMBER COUNT',
    summary: 'Pass a breakpoint so many times. A wave counts once, however many lanes hit.',
    async run(terminal, argument): Promise<void> {
      const [breakpoint, count] = await takeBreakpoint(terminal, argument);
      if (!count) throw errors.argumentRequired('ignore count');
      await terminal.session.breakpoints.setIgnoreCount(breakpoint, await numberOf(terminal, count));
      terminal.out.line(ignoreText(breakpoint.number, breakpoint.ignoreCount));
    },
  },
  {
    name: 'commands',
    usage: '[NUMBERS]',
    summary: 'Give the commands to run when a breakpoint is hit, up to a line "end".',
    details:
      'They run for the lane that takes the focus. "silent" as the first keeps the stop from being printed. A command ' +
      'that resumes the program is the last to run.',
    async run(terminal, argument): Promise<void> {
      const last = terminal.session.variable('bpnum');
      if (!argument && last === undefined) throw errors.noBreakpoints();
      const chosen = await breakpointsIn(terminal, argument || String(last));
      const numbers = chosen.map(({ number }) => number).join(' ');
      const lines = await readBlock(terminal, 'commands', `Type commands for breakpoint(s) ${numbers}, one per line.`);
      for (const breakpoint of chosen) breakpoint.commands = lines;
    },
  },
  {
    name: 'save breakpoints',
    usage: 'FILE',
    summary: 'Write the breakpoints and watchpoints as commands, for "source".',
    run({ session, out, checkOutput }, argument): void {
      if (!argument) throw errors.argumentRequired('file name');
      if (session.breakpoints.all.length === 0) throw errors.nothingToSave();
      checkOutput('save breakpoints', pathOf(argument));
      writeUserFile(pathOf(argument), session.breakpoints.all.map(breakpointScript).join(''));
      out.line(`Saved to file '${pathOf(argument)}'.`);
    },
  },
  {
    name: 'info breakpoints',
    aliases: ['info b', 'info br'],
    usage: '[NUMBERS]',
    summary: 'List the breakpoints, watchpoints and catchpoints of both sides.',
    run: listing('breakpoints or watchpoints', () => true),
  },
  {
    name: 'info watchpoints',
    usage: '[NUMBERS]',
    summary: 'List the watchpoints.',
    run: listing('watchpoints', isWatchpoint),
  },
];

export const BREAKPOINT_COMMANDS = COMMANDS.map(
  (command): TerminalCommand => ({ ...command, category: 'breakpoints', repeat: false }),
);
