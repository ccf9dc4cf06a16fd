import { type Command, Option } from 'commander';
import { MAX_PID } from '../runtime/process-tree.js';
import { exit } from './exit.js';
import { addSharedOptions, wholeNumber } from './options.js';
import type { DebugOptions, Step } from './requests.js';
import { MI_VERSIONS } from './requests.js';
import { seconds } from './run-command.js';

/** GDB takes each flag with one dash or two, and some under a short name. */
const GDB_SPELLINGS: Readonly<Record<string, string>> = {
  ex: 'eval-command',
  iex: 'init-eval-command',
  c: 'core',
  x: 'command',
  ix: 'init-command',
  i: 'interpreter',
  p: 'pid',
  q: 'quiet',
  silent: 'quiet',
  n: 'nx',
  nh: 'nx',
  nw: 'nx',
  nowindows: 'nx',
  t: 'tty',
};

/** Rewrites GDB's spellings, and ends the options at the program that follows `--args`. */
function normalise(command: Command, words: readonly string[]): string[] {
  const result: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const [, name, value = ''] = /^--?([a-z][\w-]*)(=.*)?$/s.exec(words[index]) ?? [];
    const option = command.options.find(({ long }) => long === `--${GDB_SPELLINGS[name] ?? name}`);
    if (words[index] === '--') return [...result, ...words.slice(index)];
    if (!words[index].startsWith('-') && result.includes('--args')) return [...result, '--', ...words.slice(index)];
    result.push(option ? `${option.long}${value}` : words[index]);
    if (option?.required && !value && index + 1 < words.length) result.push(words[++index]);
  }
  return result;
}

/** The options that shape a session, whichever front end it has. An editor's launch settings name them too. */
export function addSessionOptions(command: Command): Command {
  return addSharedOptions(command)
    .option('--pid <pid>', 'or -p: attach to a process that "wavebreak run" has started', wholeNumber(1, MAX_PID))
    .addOption(new Option('--core <file>', 'or -c: open a core, which needs no program').conflicts('pid'))
    .option('--finding <id>', 'run to a finding of "wavebreak check", before -ex and -x')
    .option('--kinds <list>', 'what "set check on" and --finding look for (default: all)')
    .option(
      '--timeout <seconds>',
      'interrupt the program when it runs this long without a stop; exit with 124',
      seconds,
    )
    .option('--jobs <n>', 'only 1, so that sessions repeat', wholeNumber(1, 1));
}

export function addDebugCommand(program: Command): void {
  const earlySteps: Step[] = [];
  const steps: Step[] = [];
  const into = (list: Step[], kind: Step['kind']) => (text: string) => void list.push({ kind, text });
  const command = program
    .command('debug')
    .description("debug a program on the virtual GPU, with GDB's commands")
    .usage('[options] [program | --args program args...]')
    .argument('[program...]', 'an executable, a HIP source, or a kernel (.cl, .s, .hsaco, .co)')
    .option('--eval-command <command>', 'or -ex: run a command once the program is loaded', into(steps, 'command'))
    .option('--command <file>', 'or -x: run the commands in a file', into(steps, 'file'))
    .option(
      '--init-eval-command <command>',
      'or -iex: as -ex, before the program is loaded',
      into(earlySteps, 'command'),
    )
    .option('--init-command <file>', 'or -ix: as -x, before the program is loaded', into(earlySteps, 'file'))
    .option('--batch', 'exit after -ex and -x, with no prompt')
    .option('--args', 'pass the words after the program to it, as its arguments')
    .option('--quiet', 'or -q: print no greeting')
    .option('--nx', 'accepted for GDB users; no start-up file is read in any case')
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
    .option('--stats', 'print dispatches, instructions and time on stderr, at the end');
  addSessionOptions(command).action(async ([name, ...args]: string[], options: DebugOptions) => {
    if (args.length > 0 && !options.args) {
      command.error(`error: to pass "${args[0]}" to the program, write --args before the program's name`);
    }
    if (options.version) return void process.stdout.write((await import('../commands/version.js')).versionText());
    if (options.web && (options.batch || MI_VERSIONS[options.interpreter ?? 'console'])) {
      command.error(
        `error: --web needs the prompt, so it cannot go with ${options.batch ? '--batch' : '--interpreter'}`,
      );
    }
    if (options.finding !== undefined) steps.unshift({ kind: 'command', text: 'run' });
    const { debug } = await import('./debug.js');
    await exit(await debug({ program: name, args, earlySteps, steps, options }));
  });
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => parseOptions(normalise(command, words));
}
