/** What is on the device: agents, queues, dispatches, waves and code objects. */
import { hex } from '../../common/hex.js';
import type { Dispatch } from '../../gpu/contract.js';
import { agentsOf, dispatchTargetId, kernelOf, queueTargetId } from '../../session/target-ids.js';
import { idFilter, patternOf, takeFlags } from '../arguments.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { addressText } from '../present/frames.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';

const BARRIER_BIT = 8;
const ACQUIRE_SCOPE_SHIFT = 9;
const RELEASE_SCOPE_SHIFT = 11;

export function focusedDispatch({ session }: Terminal): Dispatch | undefined {
  const thread = session.focus?.thread;
  return thread?.kind === 'wave' && thread.state !== 'exited' ? thread.wave.dispatch : undefined;
}

export function dispatchesOf({ session }: Terminal): Dispatch[] {
  const all = session.whilePaused(() => session.device?.dispatches() ?? []);
  return all.filter((dispatch) => !session.code.isInternal(dispatch.entryAddress));
}

function kernelName({ session }: Terminal, dispatch: Dispatch): string {
  return kernelOf(session, dispatch)?.signature ?? hex(dispatch.entryAddress, 16);
}

/** `rowsOf` gives the current inferior's rows, each with its id in the first cell. */
async function showListing(
  terminal: Terminal,
  plural: string,
  list: string,
  headings: string[],
  rowsOf: () => Row[],
): Promise<void> {
  const { all, current, areSeveral } = terminal.session.inferiors;
  const shows = await idFilter(terminal, list, plural.replace(/e?s$/, plural === 'queues' ? 'e' : ''));
  const chosen = all.flatMap((inferior) =>
    inferior
      .within(rowsOf)
      .filter(({ cells }) => shows(Number(cells[0]), inferior.number))
      .map(({ cells: [id, ...rest], ...row }) => ({
        current: row.current && inferior === current,
        cells: [areSeveral ? `${inferior.number}.${id}` : id, ...rest],
      })),
  );
  if (chosen.length > 0) terminal.out.write(tableText(headings, chosen));
  else terminal.out.line(list ? `No active ${plural} match '${list}'.` : `No ${plural} are currently active.`);
}

function listAgents(terminal: Terminal, argument: string): Promise<void> {
  const { session } = terminal;
  const rows = (): Row[] =>
    (session.device ? agentsOf(session.device) : []).map(({ id, targetId, architecture, ...agent }) => ({
      current: focusedDispatch(terminal)?.agentId === id,
      cells: [id, 'A', targetId, architecture, agent.name, agent.cores, agent.threads, agent.location].map(String),
    }));
  const headings = ['Id', 'State', 'Target Id', 'Architecture', 'Device Name', 'Cores', 'Threads', 'Location'];
  return showListing(terminal, 'agents', argument, headings, rows);
}

function listQueues(terminal: Terminal, argument: string): Promise<void> {
  const rows = (): Row[] =>
    (terminal.session.device?.queues() ?? []).map((queue): Row => {
      const { id, readIndex, writeIndex, ringBytes, ringAddress } = queue;
      const cells = [
        id,
        queueTargetId(queue),
        'HSA',
        readIndex,
        writeIndex,
        ringBytes,
        addressText(terminal, ringAddress),
      ];
      return { current: focusedDispatch(terminal)?.queueId === id, cells: cells.map(String) };
    });
  const headings = ['Id  ', 'Target Id', 'Type        ', 'Read  ', 'Write ', 'Size    ', 'Address'];
  return showListing(terminal, 'queues', argument, headings, rows);
}

export function fenceText({ header }: Dispatch): string {
  const scope = (letter: string, shift: number): string => ['', `${letter}a`, `${letter}s`, ''][(header >> shift) & 3];
  const parts = [
    (header >> BARRIER_BIT) & 1 ? 'B' : '',
    scope('A', ACQUIRE_SCOPE_SHIFT),
    scope('R', RELEASE_SCOPE_SHIFT),
  ];
  return parts.filter(Boolean).join('|');
}

function listDispatches(terminal: Terminal, argument: string): Promise<void> {
  const { flags, rest } = takeFlags(argument, ['-full']);
  const full = <T>(...cells: T[]): T[] => (flags.has('-full') ? cells : []);
  const rows = (): Row[] =>
    dispatchesOf(terminal).map((dispatch): Row => {
      const shape = (sizes: readonly number[]): string => `[${sizes.slice(0, dispatch.dimensions)}]`;
      const { descriptorAddress, kernargAddress, completionSignal } = dispatch;
      const addresses = [descriptorAddress, kernargAddress, completionSignal].map((at) =>
        at ? addressText(terminal, at) : '(nil)',
      );
      const cells = [
        ...[String(dispatch.id), dispatchTargetId(dispatch), shape(dispatch.gridSize), shape(dispatch.groupSize)],
        fenceText(dispatch),
        ...full(`Shared(${dispatch.localBytes}), Private(${dispatch.privateBytes})`, ...addresses),
        terminal.style.function(kernelName(terminal, dispatch)),
      ];
      return { current: focusedDispatch(terminal)?.id === dispatch.id, cells };
    });
  const more = full('Address Spaces', 'Kernel Descriptor', 'Kernel Args', 'Completion Signal');
  const headings = ['Id  ', 'Target Id', 'Grid', 'Workgroup', 'Fence', ...more, 'Kernel Function'];
  return showListing(terminal, 'dispatches', rest, headings, rows);
}

/** `fieldsOf` gives the name of each thing, the title of a field, and the field's text. */
function finding(plural: string, fieldsOf: (terminal: Terminal) => string[][]): TerminalCommand['run'] {
  return (terminal, argument) => {
    const pattern = patternOf(argument);
    const { all, areSeveral } = terminal.session.inferiors;
    const fields = all.flatMap((inferior) =>
      inferior
        .within(() => fieldsOf(terminal))
        .map(([name, ...rest]) => [areSeveral ? name.replace(' ', ` ${inferior.number}.`) : name, ...rest]),
    );
    const found = fields.filter(([, , text]) => pattern.test(text));
    const lines = found.map(([name, title, text]) => `${name} has ${title} '${text}'`);
    terminal.out.line(lines.join('\n') || `No ${plural} match '${argument}'`);
  };
}

async function listCodeObjects(terminal: Terminal, argument: string): Promise<void> {
  const { session, out, style } = terminal;
  const footnote = '(*): Shared library is missing debugging information.';
  const pattern = argument ? patternOf(argument) : undefined;
  const onHost = (await session.host?.console(`info sharedlibrary ${argument}`))?.split('\n') ?? [];
  const rows = onHost.filter((line) => /^(0x| +(Yes|No))/.test(line));
  for (const { uri, symbols } of session.code.list().filter((code) => !pattern || pattern.test(code.uri))) {
    const [from, to] = [symbols.textRange.start, symbols.textRange.end].map((address) =>
      addressText(terminal, address),
    );
    rows.push(`${from}  ${to}  ${(symbols.hasDebugInfo ? 'Yes' : 'Yes (*)').padEnd(11)} ${style.file(uri)}`);
  }
  if (rows.length === 0) {
    out.line(argument ? 'No shared libraries matched.' : 'No shared libraries loaded at this time.');
    return;
  }
  out.line(['From                To                  Syms Read   Shared Object Library', ...rows].join('\n'));
  if (rows.some((row) => row.includes('(*)'))) out.line(footnote);
}

export function waveStates({ session }: Terminal): string[] {
  return session.whilePaused(() =>
    session.threads
      .residentWaves()
      .map((thread) => (session.control.runner?.isStepping(thread) ? 'stepping' : thread.state)),
  );
}

function countWaves(terminal: Terminal, argument: string): void {
  if (argument && argument !== 'count') throw errors.junk(argument);
  const states = waveStates(terminal);
  const count = (state: string): number => states.filter((each) => each === state).length;
  const details = `${count('running')} running, ${count('stepping')} single-stepping, ${count('stopped')} stopped`;
  terminal.out.line(argument ? String(states.length) : `${states.length} waves (${details})`);
}

export const STATUS_COMMANDS: readonly TerminalCommand[] = [
  { name: 'info agents', category: 'status', usage: '[IDS]', summary: 'List the GPUs.', run: listAgents },
  {
    name: 'info waves',
    category: 'status',
    usage: '[count]',
    summary: 'Count the resident waves.',
    run: countWaves,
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
    run: finding('queues', ({ session }) =>
      (session.device?.queues() ?? []).map((queue) => [`Queue ${queue.id}`, 'Target Id', queueTargetId(queue)]),
    ),
  },
  {
    name: 'dispatch find',
    category: 'status',
    usage: 'REGEXP',
    summary: 'Find dispatches by target id or kernel.',
    run: finding('dispatches', (terminal) =>
      dispatchesOf(terminal).flatMap((dispatch) => [
        [`Dispatch ${dispatch.id}`, 'Target Id', dispatchTargetId(dispatch)],
        [`Dispatch ${dispatch.id}`, 'Kernel Function', kernelName(terminal, dispatch)],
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
];
