/** The settings of the conversation itself: the prompt, questions, paging, history and the log. */

import { closeSync } from 'node:fs';
import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { unescaped } from '../../service/index.js';
import type { Interpreter } from '../command.js';
import { openUserFile, pathOf } from '../files.js';
import type { Kind, Setting } from '../setting.js';
import { DEPTH, LIMIT, oneOf, SWITCH, TEXT } from '../setting.js';

function switchLog({ out, preferences, checkOutput }: Interpreter, on: unknown): void {
  const { logFile, logOverwrites, logRedirects } = preferences;
  const path = pathOf(logFile);
  if (on) checkOutput('logging', path);
  if (out.log) closeSync(out.log.descriptor);
  out.log = undefined;
  if (on)
    out.log = { path: resolve(path), descriptor: openUserFile(path, logOverwrites ? 'w' : 'a'), only: logRedirects };
}

/** GNU readline needs colours marked with \001 and \002, and Node's does not. */
const PROMPT: Kind = {
  usage: 'TEXT',
  parse(text): string {
    const prompt = Buffer.from(unescaped(text).filter((byte) => byte > 2)).toString();
    return stripVTControlCharacters(prompt).endsWith(' ') ? prompt : `${prompt} `;
  },
};

const FILE: Kind = { usage: 'FILE', parse: (text) => text && resolve(pathOf(text)) };

const ASYNC = { key: 'miAsync', kind: SWITCH, shown: 'Whether MI is run in asynchronous mode is %.' } as const;

// biome-ignore format: a table reads best with two lines to a row
export const TERMINAL_SETTINGS: readonly Setting[] = [
  { name: 'confirm', key: 'confirm', kind: SWITCH, shown: 'Whether to confirm potentially dangerous operations is %.',
    summary: 'Whether to ask before killing the program or deleting every breakpoint.' },
  { name: 'prompt', key: 'prompt', kind: PROMPT, shown: 'Gdb\'s prompt is "%".',
    summary: "The prompt, with C's escape sequences. A space is put after it." },
  { name: 'style enabled', key: 'styled', kind: SWITCH, shown: 'CLI output styling is %.',
    summary: 'Whether output is coloured. It starts on at a terminal, unless NO_COLOR is set.' },
  { name: 'trace-commands', key: 'tracesCommands', kind: SWITCH, shown: 'State of GDB CLI command tracing is %.',
    summary: 'Whether each command is printed before it runs.' },
  { name: 'logging enabled', key: 'logging', kind: SWITCH, shown: 'Logging is %.', apply: switchLog,
    summary: "Whether the debugger's output is copied to the log file." },
  { name: 'logging file', key: 'logFile', kind: TEXT, shown: 'The current logfile is "%".', summary: 'The log file.' },
  { name: 'logging overwrite', key: 'logOverwrites', kind: SWITCH, shown: 'Overwriting the log file is %.',
    summary: 'Whether the log file is emptied when logging starts.' },
  { name: 'logging redirect', key: 'logRedirects', kind: SWITCH, shown: 'Sending output only to the log file is %.',
    summary: 'Whether output goes only to the log file, from when logging starts.' },
  { name: 'interactive-mode', key: 'interactiveMode', kind: oneOf('auto', 'on', 'off'),
    shown: "Debugger's interactive mode is %.", summary: 'Whether questions are asked; auto asks only at a terminal.' },
  { name: 'pagination', key: 'pagination', kind: SWITCH, shown: 'State of pagination is %.',
    summary: 'Whether the output of a typed command waits after each screenful.' },
  { name: 'height', key: 'height', kind: LIMIT, shown: 'Number of lines gdb thinks are in a page is %.',
    summary: "The lines in a screenful. It starts as the terminal's height." },
  { name: 'width', key: 'width', kind: LIMIT, shown: 'Number of characters gdb thinks are in a line is %.',
    summary: "The length past which a line counts as two in a screenful. It starts as the terminal's width." },
  { name: 'editing', key: 'editing', kind: SWITCH, shown: 'Editing of command lines as they are typed is %.',
    summary: 'Off draws the line that is being typed without escape sequences, as TERM=dumb does.' },
  { name: 'history save', key: 'savesHistory', kind: SWITCH, shown: 'Saving of the history record on exit is %.',
    summary: 'Whether typed commands are kept for later sessions.' },
  { name: 'history filename', key: 'historyFile', kind: FILE, summary: 'The file that keeps them.',
    shown: 'The filename in which to record the command history is "%".' },
  { name: 'history size', key: 'historySize', kind: DEPTH, shown: 'The size of the command history is %.',
    summary: 'How many earlier commands can be recalled.' },
  { name: 'annotate', key: 'annotates', kind: oneOf('0', '1'), shown: 'Annotation_level is %.',
    summary: "With 1, each source position is also given as a marker for Emacs's gud-gdb." },
  { name: 'mi-async', ...ASYNC, summary: 'Whether GDB/MI takes commands while the program runs.' },
  { name: 'target-async', ...ASYNC, summary: 'The older name of "mi-async".' },
];
