/** The recording, and the commands that move through it. */

import { counted } from '../../common/counted.js';
import type { Bookmark, Destination } from '../../service/index.js';
import { numberOf, splitWord } from '../arguments.js';
import type { Command, Interpreter, Reader } from '../command.js';
import { withWarnings } from '../data/arguments.js';
import { completeExpression } from '../data/completion.js';
import { errors } from '../errors.js';
import { tableText } from '../present/columns.js';
import { droppedText, sizeText } from '../present/history.js';
import type { ResumeParser } from './running.js';
import { parseContinue, parseFinish, resuming, STEPS } from './running.js';

function backwards(parse: ResumeParser): Command['run'] {
  return resuming(async (interpreter, argument) => {
    const resume = await parse(interpreter, argument);
    return resume && { ...resume, reverse: true };
  });
}

function stepsBack(kind: keyof typeof STEPS, alias: string, summary: string): Command {
  return {
    name: `reverse-${kind}`,
    aliases: [alias],
    category: 'reverse',
    usage: '[N] [&]',
    summary,
    run: backwards(STEPS[kind]),
  };
}

function refuseJunk(argument: string): void {
  if (argument) throw errors.junk(argument);
}

function record({ service }: Interpreter, argument: string): void {
  refuseJunk(argument);
  service.history.start(service.selection.inferior);
}

export function goTo(interpreter: Interpreter, destination: Destination): Promise<void> {
  return interpreter.follow(() => interpreter.service.goTo(interpreter.service.selection, destination));
}

async function goToNamed(interpreter: Interpreter, argument: string): Promise<void> {
  const [name, rest] = splitWord(argument);
  if (!name) throw errors.argumentRequired('a bookmark, "start" or "end"');
  if (name === 'dispatch' && rest)
    return goTo(interpreter, { kind: 'dispatch', id: await numberOf(interpreter, rest) });
  refuseJunk(rest);
  if (name === 'start' || name === 'begin') return goTo(interpreter, { kind: 'begin' });
  return goTo(interpreter, name === 'end' ? { kind: 'end' } : { kind: 'bookmark', name });
}

function placeOf({ style }: Interpreter, { function: name, position }: Bookmark): string {
  const where = position ? ` at ${style.file(position.file.name)}:${position.line}` : '';
  return name ? `in ${style.function(name)}${where}` : 'on the host';
}

function bookmarkNames({ service }: Reader): string[] {
  return service.history.bookmarks.map(({ name, number }) => name ?? String(number));
}

function showRecording(interpreter: Interpreter): void {
  const { history, settings, selection } = interpreter.service;
  const status = history.status();
  if (!status) {
    const idle = 'The recording will begin when the program first uses the GPU.';
    interpreter.out.line(settings.recording ? idle : 'No recording is currently active.');
    return;
  }
  const size = `${sizeText(status.bytes)}; the budget is ${sizeText(settings.recordBudget)}`;
  interpreter.out.line(`The recording holds ${counted(status.instructions, 'instruction')}, in ${size}.`);
  if (status.hasDropped) interpreter.out.line(droppedText(interpreter));
  const distance = `the past, ${counted(status.instructionsBack, 'instruction')} ago`;
  interpreter.out.line(`The device is shown in ${selection.inferior.inPast ? distance : 'the present'}.`);
}

export function stopRecording({ service, out }: Interpreter): void {
  service.history.stop();
  out.line('Process record is stopped and all execution logs are deleted.');
}

export const REVERSE_COMMANDS: readonly Command[] = [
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
    run(interpreter, argument): void {
      refuseJunk(argument);
      stopRecording(interpreter);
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
    run: backwards(parseContinue),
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
    run: backwards(parseFinish),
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
    run(interpreter, expression): Promise<void> {
      if (!expression) throw errors.argumentRequired('an expression');
      return withWarnings(interpreter, () => goTo(interpreter, { kind: 'origin', expression }));
    },
    complete: completeExpression,
  },
  {
    name: 'bookmark',
    category: 'reverse',
    usage: '[NAME]',
    summary: 'Mark this moment, with the thread and lane in focus.',
    repeat: false,
    run(interpreter, name): void {
      const bookmark = interpreter.service.history.addBookmark(interpreter.service.selection, name || undefined);
      interpreter.out.line(
        `Saved bookmark ${bookmark.number}${name && ` (${name})`} ${placeOf(interpreter, bookmark)}.`,
      );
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
    complete: (interpreter) => [...bookmarkNames(interpreter), 'start', 'end'],
  },
  {
    name: 'info bookmarks',
    category: 'reverse',
    summary: 'List the bookmarks.',
    run(interpreter): void {
      const rows = interpreter.service.history.bookmarks.map((bookmark) => ({
        cells: [String(bookmark.number), bookmark.name ?? '', placeOf(interpreter, bookmark)],
      }));
      interpreter.out.write(rows.length > 0 ? tableText(['Num', 'Name', 'Where'], rows, false) : 'No bookmarks.\n');
    },
  },
  {
    name: 'delete bookmark',
    category: 'reverse',
    usage: '[NUMBERS or NAMES]',
    summary: 'Delete some bookmarks, or all.',
    repeat: false,
    run: ({ service }, argument) => service.history.removeBookmarks(argument.match(/\S+/g) ?? undefined),
    complete: bookmarkNames,
  },
];
