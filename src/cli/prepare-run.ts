/** Resolves PROGRAM for a command that runs it to its end, and refuses outputs that would destroy something. */

import { isSameFile } from '../common/file-identity.js';
import type { Program } from '../runtime/contract.js';
import { prepareProgram } from '../runtime/program.js';
import type { Input } from '../session/overwrites.js';
import { isStdout } from './report-file.js';
import type { RunOptions } from './requests.js';

interface FileOptions extends RunOptions {
  readonly core?: string;
  readonly output?: string;
  readonly suppressions?: readonly string[];
}

export async function prepareRun(command: string, args: readonly string[], options: FileOptions): Promise<Program> {
  const program = await prepareProgram(command, options);
  const { core, output, save, suppressions = [], cflags } = options;
  const named = [
    ...(core === undefined ? [] : [{ path: core, writer: '--core' }]),
    ...(output === undefined || isStdout(output) ? [] : [{ path: output, writer: '--output' }]),
  ];
  // The readers of debug info would slow the start of a run that writes nothing.
  if (named.length === 0 && !save) return program;
  const { checkOutputs, filesAmong, inputsOf, savedFiles } = await import('../session/overwrites.js');
  checkOutputs([...savedFiles(program), ...named], function* (): Generator<Input> {
    yield* inputsOf(command, program, cflags);
    for (const file of suppressions) yield { file, role: 'the suppressions' };
    yield* filesAmong(args, "a file among the program's arguments");
    yield { file: 0, role: "the program's standard input" };
    // A report or a buffer is added to such a file, but a core would take its place.
    if (core !== undefined)
      for (const file of [1, 2]) yield* isSameFile(core, file) ? [{ file, role: "the program's output" }] : [];
  });
  return program;
}
