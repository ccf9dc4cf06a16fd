/** What is on the device: agents, queues, dispatches, waves and code objects. */

import { hex } from '../../common/hex.js';
import type { Dispatch, DispatchStatus, Focus, Inferior } from '../../service/index.js';
import { idFilter, numberOf, patternOf, splitWord, takeFlags } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { pcText } from '../present/frames.js';
import { signalText } from '../present/stops.js';
import { focusText } from '../present/threads.js';

/** The dispatch of the wave in focus. */
export function focusedDispatch({ thread }: Focus): Dispatch | undefined {
  return thread?.state === 'exited' ? undefined : thread?.wave?.dispatch;
}

function kernelName({ kernel, entryAddress }: DispatchStatus): string {
  return kernel ?? hex(entryAddress, 16);
}

/** `rowsOf` gives an inferior's rows, each with its id in the first cell. It is told of the dispatch in focus there. */
async function showListing(
  interpreter: Interpreter,
  plural: string,
  list: string,
  headings: string[],
  rowsOf: (inferior: Inferior, focused?: Dispatch) => Row[],
): Promise<void> {
  const { inferiors: all, selection, hasSeveralInferiors: areSeveral } = interpreter.service;
  const shows = await idFilter(interpreter, list, plural.replace(/e?s$/, plural === 'queues' ? 'e' : ''));
  const chosen = all.flatMap((inferior) =>
    rowsOf(inferior, inferior === selection.inferior ? focusedDispatch(selection) : undefined)
      .filter(({ cells }) => shows(Number(cells[0]), inferior.number))
      .map(({ cells: [id, ...rest], ...row }) => ({
        ...row,
        cells: [areSeveral ? `${inferior.number}.${id}` : id, ...rest],
      })),
  );
  if (chosen.length > 0) interpreter.out.write(tableText(headings, chosen));
  else interpreter.out.line(list ? `No active ${plural} match '${list}'.` : `No ${plural} are currently active.`);
}

async function showProgram(interpreter: Interpreter): Promise<void> {
  const { here, service, out } = interpreter;
  const { thread, breakpoints = [], signal, isStepEnd } = service.lastStop ?? {};
  if (here.host && !thread?.wave && here.isOnHost) return interpreter.forward('info program');
  if (!thread || !here.focus.thread) return out.line('The program being debugged is not being run.');
  out.line(`Last stopped for thread ${await focusText(interpreter, thread)}.`);
  if (thread.state !== 'stopped')
    return out.line(thread.state === 'exited' ? 'Thread has since exited.' : 'Thread is now running.');
  const [{ pc }] = await thread.stack(0, 1);
  out.line(`Program stopped at ${hex(pc)}.`);
  const isKept = (hit: number): boolean => service.breakpoints.all().some(({ number }) => number === hit);
  for (const { number } of breakpoints)
    out.line(`It stopped at ${isKept(number) ? `breakpoint ${number}` : 'a breakpoint that has since been deleted'}.`);
  if (isStepEnd) out.line('It stopped after being stepped.');
  if (signal) out.line(`It stopped with signal ${signalText(signal)}.`);
}

function listAgents(interpreter: Interpreter, argument: string): Promise<void> {
  const rows = (inferior: Inferior, focused?: Dispatch): Row[] =>
    inferior.agents().map(({ id, targetId, architecture, ...agent }) => ({
      current: focused?.agentId === id,
      cells: [id, 'A', targetId, architecture, agent.name, agent.cores, agent.threads, agent.location].map(String),
    }));
  const headings = ['Id', 'State', 'Target Id', 'Architecture', 'Device Name', 'Cores', 'Threads', 'Location'];
  return showListing(interpreter, 'agents', argument, headings, rows);
}

function listQueues(interpreter: Interpreter, argument: string): Promise<void> {
  const rows = (inferior: Inferior, focused?: Dispatch): Row[] =>
    inferior.queues().map((queue): Row => {
      const { id, readIndex, writeIndex, ringBytes, ringAddress } = queue;
      const cells = [id, queue.targetId, 'HSA', readIndex, writeIndex, ringBytes, pcText(interpreter, ringAddress)];
      return { current: focused?.queueId === id, cells: cells.map(String) };
    });
  const headings = ['Id  ', 'Target Id', 'Type        ', 'Read  ', 'Write ', 'Size    ', 'Address'];
  return showListing(interpreter, 'queues', argument, headings, rows);
}

function listDispatches(interpreter: Interpreter, argument: string): Promise<void> {
  const { flags, rest } = takeFlags(argument, ['-full']);
  const full = <T>(...cells: T[]): T[] => (flags.has('-full') ? cells : []);
  const rows = (inferior: Inferior, focused?: Dispatch): Row[] =>
    inferior.dispatches().map((dispatch): Row => {
      const shape = (sizes: readonly number[]): string => `[${sizes.slice(0, dispatch.dimensions)}]`;
      const { descriptorAddress, kernargAddress, completionSignal } = dispatch;
      const addresses = [descriptorAddress, kernargAddress, completionSignal].map((at) =>
        at ? pcText(interpreter, at) : '(nil)',
      );
      const cells = [
        ...[String(dispatch.id), dispatch.targetId, shape(dispatch.gridSize), shape(dispatch.groupSize)],
        dispatch.fence,
        ...full(`Shared(${dispatch.localBytes}), Private(${dispatch.privateBytes})`, ...addresses),
        interpreter.style.function(kernelName(dispatch)),
      ];
      return { current: focused?.id === dispatch.id, cells };
    });
  const more = full('Address Spaces', 'Kernel Descriptor', 'Kernel Args', 'Completion Signal');
  const headings = ['Id  ', 'Target Id', 'Grid', 'Workgroup', 'Fence', ...more, 'Kernel Function'];
  return showListing(interpreter, 'dispatches', rest, headings, rows);
}

/** `fieldsOf` gives the name of each thing, the title of a field, and the field's text. */
function finding(plural: string, fieldsOf: (inferior: Inferior) => string[][]): Command['run'] {
  return (interpreter, argument) => {
    const pattern = patternOf(argument);
    const { inferiors: all, hasSeveralInferiors: areSeveral } = interpreter.service;
    const fields = all.flatMap((inferior) =>
      fieldsOf(inferior).map(([name, ...rest]) => [
        areSeveral ? name.replace(' ', ` ${inferior.number}.`) : name,
        ...rest,
      ]),
    );
    const found = fields.filter(([, , text]) => pattern.test(text));
    const lines = found.map(([name, title, text]) => `${name} has ${title} '${text}'`);
    interpreter.out.line(lines.join('\n') || `No ${plural} match '${argument}'`);
  };
}

async function listCodeObjects(interpreter: Interpreter, argument: string): Promise<void> {
  const { here, out, style } = interpreter;
  const footnote = '(*): Shared library is missing debugging information.';
  const pattern = argument ? patternOf(argument) : undefined;
  const onHost = (await here.host?.console(`info sharedlibrary ${argument}`))?.split('\n') ?? [];
  const rows = onHost.filter((line) => /^(0x| +(Yes|No))/.test(line));
  for (const { name, ranges, device } of here.focus.inferior.libraries()) {
    if (!device || pattern?.test(name) === false) continue;
    const [from, to] = [ranges[0].start, ranges[0].end].map((address) => pcText(interpreter, address));
    const isRead = !device.isRead ? 'No' : device.hasDebugInfo ? 'Yes' : 'Yes (*)';
    rows.push(`${from}  ${to}  ${isRead.padEnd(11)} ${style.file(name)}`);
  }
  if (rows.length === 0) {
    out.line(argument ? 'No shared libraries matched.' : 'No shared libraries loaded at this time.');
    return;
  }
  out.line(['From                To                  Syms Read   Shared Object Library', ...rows].join('\n'));
  if (rows.some((row) => row.includes('(*)'))) out.line(footnote);
}

/** Counts in the inferior of this number, or else in the one in focus. */
async function wavesOf(interpreter: Interpreter, argument: string): Promise<ReturnType<Inferior['countWaves']>> {
  const { inferiors, selection } = interpreter.service;
  const wanted = await numberOf(interpreter, argument, selection.inferior.number);
  const inferior = inferiors.find(({ number }) => number === wanted);
  if (!inferior) throw errors.noInferiorNumber(wanted);
  return inferior.countWaves();
}

async function showWaveCount(interpreter: Interpreter, argument: string): Promise<void> {
  interpreter.out.line(String((await wavesOf(interpreter, argument)).total));
}

async function showWaveStates(interpreter: Interpreter, argument: string): Promise<void> {
  const [word, rest] = splitWord(argument);
  if (word === 'count') return showWaveCount(interpreter, rest);
  const { total, running, stepping, stopped } = await wavesOf(interpreter, argument);
  interpreter.out.line(`${total} waves (${running} running, ${stepping} single-stepping, ${stopped} stopped)`);
}

export const STATUS_COMMANDS: readonly Command[] = [
  {
    name: 'info program',
    category: 'status',
    summary: 'Tell where and why the program last stopped.',
    run: showProgram,
  },
  { name: 'info agents', category: 'status', usage: '[IDS]', summary: 'List the GPUs.', run: listAgents },
  {
    name: 'info waves',
    category: 'status',
    usage: '[count] [INFERIOR]',
    summary: 'Count the resident waves.',
    run: showWaveStates,
  },
  {
    name: 'maintenance info amdgpu wave-count',
    category: 'status',
    usage: '[INFERIOR]',
    summary: 'The same as "info waves count".',
    run: showWaveCount,
  },
  { name: 'info queues', category: 'status', usage: '[IDS]', summary: 'List the queues.', run: listQueues },
  {
    name: 'info dispatches',
    category: 'status',
    usage: '[-full] [IDS]',
    summary: 'List the kernel launches that are running.',
    details: 'The grid counts work-items, not work-groups.',
    run: listDispatches,
  },
  {
    name: 'queue find',
    category: 'status',
    usage: 'REGEXP',
    summary: 'Find queues by target id.',
    run: finding('queues', (inferior) =>
      inferior.queues().map((queue) => [`Queue ${queue.id}`, 'Target Id', queue.targetId]),
    ),
  },
  {
    name: 'dispatch find',
    category: 'status',
    usage: 'REGEXP',
    summary: 'Find dispatches by target id or kernel.',
    run: finding('dispatches', (inferior) =>
      inferior.dispatches().flatMap((dispatch) => [
        [`Dispatch ${dispatch.id}`, 'Target Id', dispatch.targetId],
        [`Dispatch ${dispatch.id}`, 'Kernel Function', kernelName(dispatch)],
      ]),
    ),
  },
  {
    name: 'info sharedlibrary',
    aliases: ['info dll'],
    category: 'status',
    usage: '[REGEXP]',
    summary: "List the host's libraries, then the loaded code objects.",
    run: listCodeObjects,
  },
  {
    name: 'nosharedlibrary',
    category: 'status',
    summary: "Forget the symbols of the host's libraries and of the loaded code objects.",
    details: 'Breakpoints in them are pending until "sharedlibrary".',
    async run({ here, forward }): Promise<void> {
      here.focus.inferior.forgetSymbols();
      if (here.host) await forward('nosharedlibrary');
    },
  },
  {
    name: 'sharedlibrary',
    category: 'status',
    usage: '[REGEXP]',
    summary: 'Read the symbols of libraries and code objects again.',
    async run({ here, forward }, argument): Promise<void> {
      const pattern = argument ? patternOf(argument) : undefined;
      const { inferior } = here.focus;
      inferior.recallSymbols(pattern);
      const matching = inferior.libraries().filter(({ name }) => pattern?.test(name));
      // gdb would say that nothing matches a pattern that only names code objects.
      const isOurs = matching.length > 0 && matching.every(({ device }) => device);
      if (here.host && !isOurs) await forward(`sharedlibrary ${argument}`);
    },
  },
];
