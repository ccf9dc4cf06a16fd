/** The program's file, its surroundings and its symbols. */

import { addDirectories, searchPathText } from '../../commands/groups/source-search.js';
import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import { userPattern } from '../../common/user-pattern.js';
import type { View } from '../../service/index.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { type Request, takeOptions } from '../input.js';
import type { Fields } from '../output.js';
import { recordsOf } from '../output.js';
import { positionFields } from '../records/frames.js';
import { libraryFields } from '../records/libraries.js';

/** gdb's part of an answer that both sides add to. */
async function fromHost({ host }: View, request: Request, name: string): Promise<Fields[]> {
  const answer = await attempt(async () => host?.mi(`-${request.name}`, request.text));
  return recordsOf(answer?.[name]);
}

const load: Handler = async ({ service }, { words: [path] }, { focus }) => {
  if (path === undefined) throw errors.usage('FILE');
  await service.programs.load(focus.inferior, path);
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

  'exec-arguments': ({ service }, { text }, { focus }) => service.configureInferior(focus.inferior, { args: text }),

  'environment-cd': async ({ service }, { words: [path] }) => {
    if (path === undefined) throw errors.usage('DIRECTORY');
    await service.programs.changeFolder(path);
  },

  'environment-directory': async ({ console }, { words }) => {
    const { options, operands } = takeOptions(words, '-r');
    await addDirectories(console, operands, !options.has('-r'));
    return { 'source-path': searchPathText(console.service) };
  },

  'environment-pwd': (mi, request, view) => (view.host ? forward(mi, request, view) : { cwd: process.cwd() }),
  'inferior-tty-set': ({ console }, { words: [path] }) => console.setProgramTerminal(path),
  'inferior-tty-show': ({ console }) => ({ inferior_tty_terminal: console.programTerminal }),
  'file-list-shared-libraries': (_, { words: [pattern = ''] }, { focus }) => ({
    'shared-libraries': libraryFields(focus.inferior).filter(({ id }) => userPattern(pattern).test(String(id))),
  }),

  'file-list-exec-source-file': async (mi, request, view) => {
    const { inferior, thread } = view.focus;
    const kernel = inferior.program?.kind === 'kernel' ? view.symbols.firstKernel() : undefined;
    const position = (thread?.state === 'stopped' && view.waveFrame()?.position) || kernel;
    return position
      ? { line: position.line, ...positionFields(position), 'macro-info': 0 }
      : forward(mi, request, view);
  },

  'file-list-exec-source-files': async (_, request, view) => {
    const onHost = await fromHost(view, request, 'files');
    const pattern = userPattern(request.words.findLast((word) => !word.startsWith('--')) ?? '');
    const onDevice = view.symbols
      .sourceFiles()
      .filter(({ path }) => pattern.test(path) && !onHost.some(({ fullname }) => fullname === path));
    return {
      files: [
        ...onHost,
        ...onDevice.map(({ name, path }) => ({ file: name, fullname: path, 'debug-fully-read': 'true' })),
      ],
    };
  },

  'symbol-list-lines': async (_, request, view) => {
    if (request.words.length !== 1) throw errors.usage('SOURCE_FILENAME');
    const onDevice = view.symbols.lineStarts(request.words[0]).map(({ start, line }) => ({ pc: hex(start, 16), line }));
    const lines = [...(await fromHost(view, request, 'lines')), ...onDevice];
    if (lines.length === 0) throw errors.misuse('Unknown source file name.');
    return { lines };
  },
};
