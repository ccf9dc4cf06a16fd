import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { MAX_PID } from '../runtime/process-tree.js';
import { exit } from './exit.js';
import { addIdleGdbFlags, normaliseFlags } from './gdb-flags.js';
import { addSharedOptions, collect, wholeNumber } from './options.js';
import type { DebugOptions, DebugRequest, Step } from './requests.js';
import { MI_VERSIONS } from './requests.js';
import { seconds } from './run-command.js';

/** The options that shape a session, whichever front end it has. An editor's launch settings name them too. */
export function addSessionOptions(command: Command): Command {
  return addSharedOptions(command)
    .option('--pid <pid>', 'or -p: attach to a process that "wavebreak run" has started', wholeNumber(1, MAX_PID))
    .addOption(new Option('--core <file>', 'or -c: open a core, which needs no program').conflicts('pid'))
    .option('--finding <id>', 'record a run to a finding of "wavebreak check", before -ex and -x')
    .option('--kinds <list>', 'what "set check on" and --finding look for (default: all)')
    .option('--exact-code', 'debug Triton kernels as a plain run compiles them, with their tensors optimized out')
    .option(
      '--timeout <seconds>',
      'interrupt the program when it runs this long without a stop; exit with 124',
      seconds,
    )
    .option('--jobs <n>', 'only 1, so that sessions repeat', wholeNumber(1, 1));
}

/** As in GDB, a second word names a core or a process, unless the words are the program's own. */
function operandsOf(
  command: Command,
  words: readonly string[],
  options: DebugOptions,
): Pick<DebugRequest, 'program' | 'args' | 'options'> {
  const [program = options.exec, ...args] = words;
  if (args.length === 0 || options.args || !options.escapeArgs) return { program, args, options };
  const [target] = args;
  if (args.length === 1 && options.core === undefined && options.pid === undefined) {
    if (/^[1-9]\d*$/.test(target) && existsSync(`/proc/${target}`))
      return { program, args: [], options: { ...options, pid: Number(target) } };
    if (existsSync(target)) return { program, args: [], options: { ...options, core: target } };
  }
  return command.error(`error: to pass "${target}" to the program, write --args before the program's name`);
}

export function addDebugCommand(program: Command): void {
  const firstSteps: Step[] = [];
  const earlySteps: Step[] = [];
  const steps: Step[] = [];
  const into = (list: Step[], kind: Step['kind']) => (text: string) => void list.push({ kind, text });
  const command = program
    .command('debug')
    .description("debug a program on the virtual GPU, with GDB's commands")
    .usage('[options] [program [core | pid] | --args program args...]')
    .argument('[program...]', 'an executable, a Python script, a HIP source, or a kernel (.cl, .s, .hsaco, .co)')
    .option('--eval-command <command>', 'or -ex: run a command once the program is loaded', into(steps, 'command'))
    .option('--command <file>', 'or -x: run the commands in a file', into(steps, 'file'))
    .option(
      '--init-eval-command <command>',
      'or -iex: as -ex, before the program is loaded',
      into(earlySteps, 'command'),
    )
    .option('--init-command <file>', 'or -ix: as -x, before the program is loaded', into(earlySteps, 'file'))
    .option('--early-init-eval-command <command>', 'or -eiex: as -ex, before ~/.gdbinit', into(firstSteps, 'command'))
    .option('--early-init-command <file>', 'or -eix: as -x, before ~/.gdbinit', into(firstSteps, 'file'))
    .option('--batch', 'exit after -ex and -x, with no prompt')
    .addOption(new Option('--batch-silent', "as --batch, with none of the debugger's output").implies({ batch: true }))
    .option('--args', 'pass the words after the program to it, as its arguments')
    .option('--no-escape-args', 'as --args, but a shell expands the words')
    .option('--exec <program>', 'or -e, -se, -s: the program')
    .option('--directory <folder>', 'or -d: look for source files there too', collect)
    .option('--quiet', 'or -q: print no greeting')
    .option('--nx', 'or -n: read no start-up file')
    .option('--nh', 'read no start-up file from the home folder')
    .option('--fullname', "or -f: mark each source position for Emacs's gud-gdb")
    .addOption(new Option('--annotate <level>', '1 is --fullname').choices(['0', '1']).hideHelp())
    .addOption(new Option('--as-gdb').hideHelp())
    .addOption(
      new Option('--interpreter <name>', "or -i: mi speaks GDB's machine interface").choices([
        'console',
        ...Object.keys(MI_VERSIONS),
      ]),
    )
    .option('--web', 'also show the session in a browser: the lane view')
    .addOption(
      new Option('--web-port <port>', 'the port of --web (default: any free one)')
        .argParser(wholeNumber(1, 65535))
        .implies({ web: true }),
    )
    .option('--cd <folder>', 'work in this folder')
    .option('--tty <path>', "or -t: the terminal for the program's input and output")
    .option('--version', 'print the version as gdb does, for tools that read it')
    .option('--configuration', 'print the configuration as gdb does, for tools that read it')
    .option('--stats', 'print dispatches, instructions and time on stderr, at the end');
  addSessionOptions(addIdleGdbFlags(command)).action(async (words: string[], given: DebugOptions) => {
    if (given.version || given.configuration) {
      const { versionText, configurationText } = await import('../commands/version.js');
      return void process.stdout.write(given.version ? versionText() : configurationText());
    }
    const { program: name, args, options } = operandsOf(command, words, given);
    if (options.web && (options.batch || MI_VERSIONS[options.interpreter ?? 'console'])) {
      command.error(
        `error: --web needs the prompt, so it cannot go with ${options.batch ? '--batch' : '--interpreter'}`,
      );
    }
    if (options.finding !== undefined) steps.unshift({ kind: 'command', text: 'run' });
    const { debug } = await import('./debug.js');
    await exit(await debug({ program: name, args, firstSteps, earlySteps, steps, options }));
  });
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => parseOptions(normaliseFlags(command, words));
}
