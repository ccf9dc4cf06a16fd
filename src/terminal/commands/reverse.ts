/** The recording, and the commands that move through it. */
import { counted } from '../../common/counted.js';
import type { Move } from '../../session/control/moves.js';
import type { Bookmark } from '../../session/history/bookmarks.js';
import type { Destination } from '../../session/history/time-travel.js';
import { numberOf, splitWord } from '../arguments.js';
import { errors } from '../errors.js';
import { tableText } from '../present/columns.js';
import { droppedText, sizeText } from '../present/history.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';
import { completeExpression } from './data/completion.js';
import { continueMove, moving } from './running.js';

type MoveReader = (terminal: Terminal, argument: string) => Move | Promise<Move>;

function backwards(moveOf: MoveReader): TerminalCommand['run'] {
  return moving(async (terminal, argument) => ({ ...(await moveOf(terminal, argument)), reverse: true }));
}

function stepsBack(kind: 'step' | 'next' | 'stepi' | 'nexti', alias: string, summary: string): TerminalCommand {
  const run = backwards(async (terminal, argument) => ({ kind, count: await numberOf(terminal, argument, 1) }));
  return { name: `reverse-${kind}`, aliases: [alias], category: 'reverse', usage: '[N] [&]', summary, run };
}

function refuseJunk(argument: string): void {
  if (argument) throw errors.junk(argument);
}

function record({ session }: Terminal, argument: string): void {
  refuseJunk(argument);
  session.timeTravel.start();
}

function goTo(terminal: Terminal, destination: Destination): Promise<void> {
  return terminal.resume(() => terminal.session.control.goTo(destination), false);
}

async function goToNamed(terminal: Terminal, argument: string): Promise<void> {
  const [name, rest] = splitWord(argument);
  if (!name) throw errors.argumentRequired('a bookmark, "start" or "end"');
  if (name === 'dispatch' && rest) return goTo(terminal, { kind: 'dispatch', id: await numberOf(terminal, rest) });
  refuseJunk(rest);
  if (name === 'start' || name === 'begin') return goTo(terminal, { kind: 'begin' });
  return goTo(terminal, name === 'end' ? { kind: 'end' } : { kind: 'bookmark', name });
}

function placeOf({ style }: Terminal, { function: name, position }: Bookmark): string {
  const where = position ? ` at ${style.file(position.file.name)}:${position.line}` : '';
  return name ? `in ${style.function(name)}${where}` : 'on the host';
}

function bookmarkNames({ session }: Terminal): string[] {
  return session.timeTravel.bookmarks.all.map(({ name, number }) => name ?? String(number));
}

function showRecording(terminal: Terminal): void {
  const { timeTravel, settings } = terminal.session;
  const status = timeTravel.status();
  if (!status) {
    const idle = 'The recording will begin when the program first uses the GPU.';
    terminal.out.line(timeTravel.recording ? idle : 'No recording is currently active.');
    return;
  }
  const size = `${sizeText(status.bytes)}; the budget is ${sizeText(settings.recordBudget)}`;
  terminal.out.line(`The recording holds ${counted(status.instructions, 'instruction')}, in ${size}.`);
  if (status.hasDropped) terminal.out.line(droppedText(terminal));
  const distance = `the past, ${counted(status.instructionsBack, 'instruction')} ago`;
  terminal.out.line(`The device is shown in ${timeTravel.inPast ? distance : 'the present'}.`);
}

export const REVERSE_COMMANDS: readonly TerminalCommand[] = [
  {
    name: 'record',
    aliases: ['rec'],
    category: 'reverse',
    summary: 'Record the device from now on, so that it can go backwards.',
    details: 'It may come before "run", and stays on from run to run. A recording outlasts the end of its program.',
    repeat: false,
    run: record,
  },
  { name: 'record full', category: 'hidden', summary: 'The same as "record".', repeat: false, run: record },
  { name: 'target record-full', category: 'hidden', summary: 'The same as "record".', repeat: false, run: record },
  {
    name: 'record stop',
    category: 'reverse',
    summary: 'Stop recording, and delete the recording and its bookmarks.',
    repeat: false,
    run({ session, out }, argument): void {
      refuseJunk(argument);
      session.timeTravel.stop();
      out.line('Process record is stopped and all execution logs are deleted.');
    },
  },
  {
    name: 'info record',
    category: 'reverse',
    summary: 'Show how much has been recorded, and how far back the device is shown.',
    run: showRecording,
  },
  {
    name: 'reverse-continue',
    aliases: ['rc'],
    category: 'reverse',
    usage: '[N] [&]',
    summary: 'Run backwards, to a breakpoint, a watchpoint or the start of the recording.',
    details: 'A watchpoint stops just before the access, so its "New value" is the earlier one.',
    run: backwards(continueMove),
  },
  stepsBack('next', 'rn', 'Go back to the source line that the lane ran before, over any calls.'),
  stepsBack('step', 'rs', 'Go back to the source line that the lane ran before, into any calls.'),
  stepsBack('stepi', 'rsi', 'Go back by one instruction of the wave.'),
  stepsBack('nexti', 'rni', 'Go back by one instruction of the wave, or by a whole call.'),
  {
    name: 'reverse-finish',
    category: 'reverse',
    usage: '[&]',
    summary: 'Go back to the call of the frame in focus.',
    run: backwards((_, argument) => {
      refuseJunk(argument);
      return { kind: 'finish' };
    }),
  },
  {
    name: 'origin',
    category: 'reverse',
    usage: 'EXPRESSION',
    summary: 'Go back to just before the last write of some memory, in the lane that made it.',
    details:
      'Breakpoints on the way are passed, and copies within the device are followed to their source. If the host made ' +
      'the write, it says so and stays where it is.',
    repeat: false,
    run(terminal, expression): Promise<void> {
      if (!expression) throw errors.argumentRequired('an expression');
      return goTo(terminal, { kind: 'origin', expression });
    },
    complete: completeExpression,
  },
  {
    name: 'bookmark',
    category: 'reverse',
    usage: '[NAME]',
    summary: 'Mark this moment, with the thread and lane in focus.',
    repeat: false,
    run(terminal, name): void {
      const bookmark = terminal.session.timeTravel.addBookmark(name || undefined);
      terminal.out.line(`Saved bookmark ${bookmark.number}${name && ` (${name})`} ${placeOf(terminal, bookmark)}.`);
    },
  },
  {
    name: 'goto-bookmark',
    aliases: ['record goto'],
    category: 'reverse',
    usage: 'NUMBER | NAME | start | end | dispatch ID',
    summary: 'Go to a bookmark, to the start of the recording, to the present, or to the start of a dispatch.',
    repeat: false,
    run: goToNamed,
    complete: (terminal) => [...bookmarkNames(terminal), 'start', 'end'],
  },
  {
    name: 'info bookmarks',
    category: 'reverse',
    summary: 'List the bookmarks.',
    run(terminal): void {
      const rows = terminal.session.timeTravel.bookmarks.all.map((bookmark) => ({
        cells: [String(bookmark.number), bookmark.name ?? '', placeOf(terminal, bookmark)],
      }));
      terminal.out.write(rows.length > 0 ? tableText(['Num', 'Name', 'Where'], rows, false) : 'No bookmarks.\n');
    },
  },
  {
    name: 'delete bookmark',
    category: 'reverse',
    usage: '[NUMBERS or NAMES]',
    summary: 'Delete some bookmarks, or all.',
    repeat: false,
    run({ session }, argument): void {
      const { bookmarks } = session.timeTravel;
      const chosen = argument.match(/\S+/g)?.map((name) => bookmarks.get(name)) ?? bookmarks.all;
      bookmarks.all = bookmarks.all.filter((bookmark) => !chosen.includes(bookmark));
    },
    complete: bookmarkNames,
  },
];
