/** Keeps the commands that write files off the session's inputs, and off its other outputs. */
import { resolve } from 'node:path';
import { checkOutput, filesAmong, type Input, inputsOf, savedFiles } from '../session/overwrites.js';
import type { Writer } from './command.js';
import { scriptsOf } from './files.js';
import { loadedFileOf } from './loading.js';
import type { Terminal } from './terminal.js';

const SHELL_WORD = /(?:'[^']*'|"[^"]*"|[^\s'"<>])+/g;
const OUTPUT_REDIRECTION = />\s*\S+/g;

function* inputsFor(terminal: Terminal, writer: Writer): Generator<Input> {
  for (const inferior of terminal.session.inferiors.all) {
    const { program, core, settings } = inferior;
    // A core or a list of breakpoints may be saved again under the name that it was read from.
    if (core && writer !== 'gcore') yield { file: core.path, role: 'the open core' };
    const file = loadedFileOf(inferior);
    if (program) yield* inputsOf(file ? resolve(file.folder, file.path) : '', program, terminal.options.cflags);
    const words = settings.args.replace(OUTPUT_REDIRECTION, '').match(SHELL_WORD) ?? [];
    yield* filesAmong(
      words.map((word) => word.replace(/['"]/g, '')),
      "a file among the program's arguments",
    );
  }
  if (writer !== 'save breakpoints') yield* scriptsOf(terminal);
  yield { file: 0, role: 'the standard input' };
}

/** Throws if a command must not write to `path`. */
export function checkCommandOutput(terminal: Terminal, writer: Writer, path: string): void {
  const saved = terminal.session.inferiors.all.flatMap(({ program }) => (program ? savedFiles(program) : []));
  const { log } = terminal.out;
  const others = log && writer !== 'logging' ? [...saved, { path: log.path, writer: 'logging' }] : saved;
  const mayHoldCode = writer === 'dump' || writer === 'append';
  checkOutput({ path, writer, mayHoldCode }, inputsFor(terminal, writer), others);
}
