import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Command, CommanderError } from 'commander';
import { addCheckCommand } from './check-command.js';
import { addDebugCommand } from './debug-command.js';
import { ExitStatus, exit, noticeLostOutput, reportError } from './exit.js';
import { addProfileCommand } from './profile-command.js';
import { addRunCommand } from './run-command.js';

function createProgram(): Command {
  const { description, version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('wavebreak')
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error: /, 'wavebreak: ')) });
  // Each command imports its implementation only when it runs, which keeps start-up quick.
  addRunCommand(program);
  addCheckCommand(program);
  addProfileCommand(program);
  addDebugCommand(program);
  program
    .command('dap')
    .description('serve an editor on stdin and stdout, with the Debug Adapter Protocol')
    .action(async () => (await import('./dap.js')).dap());
  program
    .command('doctor')
    .description('check the compilers, the HIP runtime, gdb and this machine')
    .action(async () => exit(await (await import('./doctor.js')).doctor()));
  program
    .command('include-dir')
    .description("print the folder of wavebreak/pool.h, for the compiler's -I")
    .action(() => console.log(fileURLToPath(new URL('../../include', import.meta.url))));
  return program;
}

function fail(error: unknown): Promise<never> {
  // Commander has already printed its errors, and it ends --help and --version with one too.
  if (error instanceof CommanderError) return exit(error.exitCode === 0 ? 0 : ExitStatus.refused);
  reportError(error);
  return exit(ExitStatus.refused);
}

export async function runCommandLine(args: readonly string[]): Promise<void> {
  process.on('uncaughtException', fail);
  // Opening the streams makes pipes non-blocking, which a program would trip over. So it is done now: starting the
  // program makes them blocking again.
  noticeLostOutput();
  await createProgram().parseAsync(args, { from: 'user' }).catch(fail);
}
