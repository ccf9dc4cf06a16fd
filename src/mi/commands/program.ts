/** The program's file, its surroundings and its symbols. */

import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import { userPattern } from '../../common/user-pattern.js';
import { quote, tuplesOf } from '../../session/host/mi.js';
import { sourceLines } from '../../source/symbols/index.js';
import { addDirectories, searchPathText } from '../../terminal/commands/source-search.js';
import { loadProgram } from '../../terminal/loading.js';
import { enterFolder } from '../../terminal/setup.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { type Request, takeOptions } from '../input.js';
import type { Interpreter } from '../interpreter.js';
import type { Fields } from '../output.js';
import { positionFields } from '../records/frames.js';
import { libraryFields } from '../records/libraries.js';

/** gdb's part of an answer that both sides add to. */
async function fromHost(mi: Interpreter, request: Request, name: string): Promise<Fields[]> {
  const answer = await attempt(async () => mi.session.host?.mi(`-${request.name}`, request.text));
  return tuplesOf(answer?.[name]);
}

const load: Handler = async ({ terminal }, { words: [path] }) => {
  if (path === undefined) throw errors.usage('FILE');
  await loadProgram(terminal, path);
};

const HOST_ONLY = [
  'environment-path',
  'info-os',
  'symbol-info-functions',
  'symbol-info-module-functions',
  'symbol-info-module-variables',
  'symbol-info-modules',
  'symbol-info-types',
  'symbol-info-variables',
];

export const PROGRAM_COMMANDS: Commands = {
  ...Object.fromEntries(HOST_ONLY.map((name) => [name, forward])),
  'file-exec-and-symbols': load,
  'file-exec-file': load,
  'file-symbol-file': load,

  'exec-arguments': ({ session }, { text }) => {
    session.settings.args = text;
  },

  'environment-cd': async ({ session }, { words: [path] }) => {
    if (path === undefined) throw errors.usage('DIRECTORY');
    enterFolder(path);
    await session.host?.mi('-environment-cd', quote(process.cwd()));
  },

  'environment-directory': async ({ terminal }, { words }) => {
    const { options, operands } = takeOptions(words, '-r');
    await addDirectories(terminal, operands, !options.has('-r'));
    return { 'source-path': searchPathText() };
  },

  'environment-pwd': (mi, request) => (mi.session.host ? forward(mi, request) : { cwd: process.cwd() }),
  'inferior-tty-set': ({ terminal }, { words: [path] }) => terminal.setProgramTerminal(path),
  'inferior-tty-show': ({ terminal }) => ({ inferior_tty_terminal: terminal.programTerminal }),
  'file-list-shared-libraries': ({ session }, { words: [pattern = ''] }) => {
    return {
      'shared-libraries': libraryFields(session, session.inferior).filter(({ id }) =>
        userPattern(pattern).test(String(id)),
      ),
    };
  },

  'file-list-exec-source-file': async (mi, request) => {
    const { session } = mi;
    const { program, focus } = session;
    const kernel =
      program?.kind === 'kernel' ? session.symbols.functionsNamed(program.launch.kernel.name)[0] : undefined;
    const position = (focus?.thread.state === 'stopped' && session.focusedFrame()?.position) || kernel?.declaredAt;
    return position ? { line: position.line, ...positionFields(position), 'macro-info': 0 } : forward(mi, request);
  },

  'file-list-exec-source-files': async (mi, request) => {
    const onHost = await fromHost(mi, request, 'files');
    const pattern = userPattern(request.words.findLast((word) => !word.startsWith('--')) ?? '');
    const onDevice = mi.session.symbols
      .sourceFiles()
      .filter(({ path }) => pattern.test(path) && !onHost.some(({ fullname }) => fullname === path));
    return {
      files: [
        ...onHost,
        ...onDevice.map(({ name, path }) => ({ file: name, fullname: path, 'debug-fully-read': 'true' })),
      ],
    };
  },

  'symbol-list-lines': async (mi, request) => {
    const { symbols } = mi.session;
    if (request.words.length !== 1) throw errors.usage('SOURCE_FILENAME');
    const spans = symbols
      .sourceFiles(request.words[0])
      .flatMap((file) => (sourceLines(file) ?? []).flatMap((_, index) => symbols.lineSpans(file.path, index + 1)));
    const onDevice = spans.sort((a, b) => a.start - b.start).map(({ start, line }) => ({ pc: hex(start, 16), line }));
    const lines = [...(await fromHost(mi, request, 'lines')), ...onDevice];
    if (lines.length === 0) throw errors.misuse('Unknown source file name.');
    return { lines };
  },
};
