import { type Command, InvalidArgumentError } from 'commander';
import { exit } from './exit.js';
import { addSharedOptions, wholeNumber } from './options.js';
import type { PlainRunOptions, RunOptions } from './requests.js';

export const MAX_JOBS = 256;
const MAX_SEEDS = 1_000_000;
/** Node's timers hold 31 bits of milliseconds. */
const MAX_TIMEOUT_SECONDS = 2_000_000;

export function seconds(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= MAX_TIMEOUT_SECONDS) return value;
  throw new InvalidArgumentError(`It must be a number of seconds above 0, and at most ${MAX_TIMEOUT_SECONDS}.`);
}

/** A command that runs PROGRAM to its end. `perform` returns the exit status. */
export function addProgramCommand<Options extends RunOptions>(
  program: Command,
  name: string,
  perform: (command: string, args: string[], options: Options) => Promise<number>,
): Command {
  const command = program
    .command(name)
    .argument(
      '<program>',
      'an executable, a command that starts some, a Python script, a HIP source, or a kernel (.cl, .s, .hsaco, .co)',
    )
    .argument('[args...]', "the program's own arguments")
    .passThroughOptions();
  return addSharedOptions(command)
    .option('--timeout <seconds>', 'stop the program, show where each wave was, and exit with 124', seconds)
    .option('--stats', 'print dispatches, instructions and time on stderr')
    .action(async (path: string, args: string[]) => {
      const { isLoneKernel } = await import('../runtime/program.js');
      // A lone kernel takes no arguments, so what follows it can only be more options.
      const rest = isLoneKernel(path) ? parseTrailingOptions(command, args) : args;
      await exit(await perform(path, rest, command.opts()));
    });
}

export function addRunCommand(program: Command): void {
  addProgramCommand(program, 'run', async (command, args, options: PlainRunOptions) =>
    options.explore === undefined
      ? (await import('./run.js')).run(command, args, options)
      : (await import('./explore.js')).explore(command, args, options),
  )
    .description('run a program on the virtual GPU')
    .option('--jobs <n>', 'threads that execute waves (default: all cores; 1 with --seed)', wholeNumber(1, MAX_JOBS))
    .option('--core <file>', 'on a device fault or a timeout, write a core for "wavebreak debug --core"')
    .option(
      '--explore <n>',
      'try N seeds, and report the first whose status or output differs',
      wholeNumber(1, MAX_SEEDS),
    );
}

function parseTrailingOptions(command: Command, args: string[]): string[] {
  const { operands, unknown } = command.parseOptions(args);
  const [extra] = [...operands, ...unknown];
  if (extra === '--help' || extra === '-h') command.help();
  if (extra !== undefined) command.error(`error: ${extra} is not an option. Pass a kernel's arguments with --arg`);
  return [];
}
