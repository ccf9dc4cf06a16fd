/** Keeps the files that wavebreak writes off the files that it reads, and off each other. */
import { isElf64 } from '../binary/elf.js';
import { Source } from '../binary/source.js';
import { isSameFile, statusOf } from '../common/file-identity.js';
import { UserError } from '../common/user-error.js';
import { splitFlags } from '../runtime/compile.js';
import type { Program } from '../runtime/contract.js';
import { sourcesOfProgram } from '../runtime/dependencies.js';
import { sourcePath } from '../source/symbols/index.js';
import { sourceFilesOf } from './cores/sources.js';

export interface Input {
  /** A number is one of our descriptors. */
  readonly file: string | number;
  /** What a message calls it. */
  readonly role: string;
  /** The lone kernel's argument whose buffer is read from it. */
  readonly argument?: number;
}

export interface Output {
  readonly path: string;
  /** The option or the command that writes it. */
  readonly writer: string;
  /** The argument whose buffer it takes. That may go back to the file that it came from. */
  readonly argument?: number;
  /** It takes whatever bytes the user chooses, which may well be code. */
  readonly mayHoldCode?: boolean;
}

/** What a script or a test runner builds and loads cannot be known, so these are never written over. */
const SOURCE_NAME = /\.(hip|cuh?|cl|s|[ch](c|h|pp|xx|\+\+)?|inc|inl|[it]pp|f(90|95|03|08)|py|sh)$/i;
const ELF_TYPE_OFFSET = 16;
const ELF_CORE = 4;

function kindOfCode(path: string): string | undefined {
  if (SOURCE_NAME.test(path)) return 'a source file';
  try {
    const file = Source.fromFile(path);
    return isElf64(file) && file.read(ELF_TYPE_OFFSET, 1)[0] !== ELF_CORE ? 'a program or a library' : undefined;
  } catch {
    return undefined;
  }
}

/** Any word may name a file, alone or after `=`, `@` or a shell's `<`. */
export function filesAmong(words: readonly string[], role: string): Input[] {
  const paths = words.flatMap((word) => [word, word.replace(/^([^=]*=|@|\d?<)/, '')]);
  return paths.filter((path) => statusOf(path)?.isFile()).map((file) => ({ file, role }));
}

/** The files that the buffers of a lone kernel are read from. */
export function argumentFiles(program: Program): (Input & { readonly file: string })[] {
  const args = program.kind === 'kernel' ? program.launch.args : [];
  return args.flatMap(({ argument }, index) =>
    'path' in argument && argument.path
      ? { file: argument.path, role: `the input of argument ${index}`, argument: index }
      : [],
  );
}

export function savedFiles(program: Program): Output[] {
  const args = program.kind === 'kernel' ? program.launch.args : [];
  return args.flatMap(({ savePaths }, argument) =>
    savePaths.map((path) => ({ path, writer: `--save ${argument}`, argument })),
  );
}

/** `command` is PROGRAM as the user named it. The debug info is read last, and only if it comes to that. */
export function* inputsOf(command: string, program: Program, cflags = ''): Generator<Input> {
  yield { file: command, role: 'the program' };
  if (program.kind === 'host') yield { file: program.executable, role: 'the program' };
  yield* argumentFiles(program);
  yield* filesAmong(splitFlags(cflags), 'a file that --cflags names');
  const role = 'a source of the program';
  for (const file of sourcesOfProgram(program)) yield { file, role };
  for (const code of program.codeObjects()) {
    for (const file of sourceFilesOf(code)) yield { file: sourcePath(file), role };
  }
}

function roleAtRisk(output: Output, inputs: Iterable<Input>): string | undefined {
  if (!statusOf(output.path)?.isFile()) return undefined;
  const same = [...inputs].filter(({ file }) => isSameFile(output.path, file));
  const isInPlace = output.argument !== undefined && same.some(({ argument }) => argument === output.argument);
  const lost = same.find(({ argument }) => !isInPlace || argument === undefined);
  return lost?.role ?? (output.mayHoldCode || isInPlace ? undefined : kindOfCode(output.path));
}

/** Throws if `output` would destroy an input, or meet one of the `others` in one file. */
export function checkOutput(output: Output, inputs: Iterable<Input>, others: readonly Output[]): void {
  const { path, writer, argument } = output;
  const role = roleAtRisk(output, inputs);
  if (role) throw new UserError(`${writer} would overwrite ${role}, ${path}. Name another file`);
  const isRepeat = (other: Output): boolean => argument !== undefined && other.argument === argument;
  const other = others.find((each) => !isRepeat(each) && isSameFile(path, each.path));
  if (other) throw new UserError(`${other.writer} and ${writer} would both write ${path}. Give each a file of its own`);
}

export function checkOutputs(outputs: readonly Output[], inputs: () => Iterable<Input>): void {
  for (const [index, output] of outputs.entries()) checkOutput(output, inputs(), outputs.slice(0, index));
}
