import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../../common/user-error.js';
import { nestingChange, readBlock } from '../blocks.js';
import { errors } from '../errors.js';
import { pathOf, readUserFile } from '../files.js';
import { ScriptLines } from '../input.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';

/** `loop_break` or `loop_continue`. It is an error only if no loop catches it. */
class LoopJump extends UserError {
  constructor(readonly breaks: boolean) {
    super(errors.outsideBlock(breaks ? 'loop_break' : 'loop_continue').message);
  }
}

export async function sourceFile(terminal: Terminal, path: string): Promise<void> {
  terminal.scriptPaths.add(resolve(path));
  if (path.endsWith('.py')) return terminal.forward(`source ${path}`);
  const lines = new ScriptLines(readUserFile(path).split(/\r\n|\r|\n/));
  try {
    await terminal.runLines(lines);
  } catch (error) {
    const isLocated = !(error instanceof UserError) || error.message.includes('Error in sourced command file');
    throw isLocated ? error : errors.inScript(path, lines.lineNumber, error);
  }
}

async function holds({ session }: Terminal, condition: string): Promise<boolean> {
  if (!condition) throw errors.argumentRequired('boolean expression');
  return (await session.evaluator.integer(condition)) !== 0n;
}

async function branch(terminal: Terminal, condition: string): Promise<void> {
  const lines = await readBlock(terminal, 'if');
  let depth = 0;
  const otherwise = lines.findIndex((line) => {
    depth += nestingChange(line);
    return depth === 0 && line.trim() === 'else';
  });
  const end = otherwise < 0 ? lines.length : otherwise;
  await terminal.runLines((await holds(terminal, condition)) ? lines.slice(0, end) : lines.slice(end + 1));
}

async function loop(terminal: Terminal, condition: string): Promise<void> {
  const lines = await readBlock(terminal, 'while');
  while (await holds(terminal, condition)) {
    try {
      await terminal.runLines(lines);
    } catch (error) {
      if (!(error instanceof LoopJump)) throw error;
      if (error.breaks) return;
    }
    await terminal.breathe();
  }
}

function userCommand(name: string, body: readonly string[]): TerminalCommand {
  return {
    name,
    category: 'user',
    summary: 'User-defined.',
    run(terminal, argument): Promise<void> {
      const args = argument.match(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|\S)+/g) ?? [];
      const substitute = (line: string): string =>
        line.replace(/\$arg(c|\d+)\b/g, (whole, index: string) =>
          index === 'c' ? String(args.length) : (args[Number(index)] ?? whole),
        );
      return terminal.runLines(body.map(substitute));
    },
  };
}

async function define(terminal: Terminal, name: string): Promise<void> {
  if (!name) throw errors.argumentRequired('name of command to define');
  const body = await readBlock(terminal, 'define', `Type commands for definition of "${name}".`);
  addUserCommand(terminal, userCommand(name, body));
}

function alias(terminal: Terminal, argument: string): void {
  const [, name, meaning] = /^(?:-a\s+)?(?:--\s+)?(\S+?)\s*=\s*(.+)$/.exec(argument) ?? [];
  if (!name) throw errors.argumentRequired('NAME = COMMAND');
  const run: TerminalCommand['run'] = (_, rest) => terminal.execute(`${meaning} ${rest}`);
  addUserCommand(terminal, { name, category: 'user', summary: `Short for "${meaning}".`, run });
}

function addUserCommand(terminal: Terminal, command: TerminalCommand): void {
  const { name } = command;
  const { root } = terminal.table;
  const existing = root.children.get(name) ?? root.aliases.get(name);
  if (!/^[A-Za-z_][\w-]*$/.test(name)) throw errors.badCommandName(name);
  if (existing && existing.command?.category !== 'user') throw errors.builtIn(name);
  terminal.table.add(command);
}

async function document(terminal: Terminal, name: string): Promise<void> {
  const [summary = '', ...details] = await readBlock(terminal, 'document', `Type documentation for "${name}".`, true);
  const command = terminal.table.root.children.get(name)?.command;
  if (!command) throw errors.undefinedCommand('', name, []);
  if (command.category !== 'user') throw errors.builtIn(name);
  terminal.table.add({ ...command, summary, details: details.join('\n') });
}

async function shell({ session }: Terminal, command: string, input?: string): Promise<void> {
  const files = session.settings.streams?.map((path) => openSync(path, constants.O_RDWR | constants.O_NOCTTY)) ?? [];
  const [stdin = 'inherit', stdout = 'inherit', stderr = 'inherit'] = files as (number | 'inherit')[];
  const child = spawn(process.env.SHELL || '/bin/sh', command ? ['-c', command] : [], {
    stdio: [input === undefined ? stdin : 'pipe', stdout, stderr],
  });
  for (const file of files) closeSync(file);
  child.stdin?.on('error', () => {}).end(input);
  await once(child, 'exit');
}

const COMMANDS: readonly Omit<TerminalCommand, 'category'>[] = [
  {
    name: 'source',
    aliases: ['so'],
    usage: 'FILE',
    summary: 'Run the commands in a file, up to the first that fails.',
    run(terminal, argument): Promise<void> {
      if (!argument) throw errors.argumentRequired('file name');
      return sourceFile(terminal, pathOf(argument));
    },
  },
  { name: 'if', usage: 'CONDITION', summary: 'Run the lines up to "else" or "end" if a condition holds.', run: branch },
  { name: 'while', usage: 'CONDITION', summary: 'Run the lines up to "end" as long as a condition holds.', run: loop },
  { name: 'loop_break', summary: 'Leave the innermost "while".', run: () => Promise.reject(new LoopJump(true)) },
  {
    name: 'loop_continue',
    summary: 'Go on with the next round of "while".',
    run: () => Promise.reject(new LoopJump(false)),
  },
  {
    name: 'define',
    usage: 'NAME',
    summary: 'Make a command of the lines up to "end".',
    details:
      'In them $arg0, $arg1 and so on stand for its arguments, and $argc for how many there are. A command named ' +
      '"hook-stop" runs at each stop, and "hook-next" and "hookpost-next" run before and after "next".',
    run: define,
  },
  { name: 'alias', usage: 'NAME = COMMAND [ARGUMENTS]', summary: 'Give a command another name.', run: alias },
  {
    name: 'eval',
    usage: '"FORMAT", ARGUMENTS...',
    summary: 'Run the command that "printf" would print.',
    run: async (terminal, argument) => terminal.execute(await terminal.session.evaluator.printf(argument)),
  },
  {
    name: 'document',
    usage: 'NAME',
    summary: 'Give the help for a command made with "define", up to "end".',
    run: document,
  },
  {
    name: 'shell',
    aliases: ['!'],
    usage: '[COMMAND]',
    summary: 'Run a shell command.',
    run: (terminal, command) => shell(terminal, command),
  },
  {
    name: 'pipe',
    aliases: ['|'],
    usage: 'COMMAND | SHELL_COMMAND',
    summary: "Send a command's output to a shell command.",
    async run(terminal, argument): Promise<void> {
      const [, command, consumer] = /^(.+?)\|(.+)$/.exec(argument) ?? [];
      if (!command) throw errors.argumentRequired('COMMAND | SHELL_COMMAND');
      const { text, failure } = await terminal.out.capture(() => terminal.execute(command));
      if (failure) throw failure;
      await shell(terminal, consumer, text);
    },
  },
  {
    name: 'python',
    aliases: ['py'],
    usage: '[STATEMENT]',
    summary: 'Run Python in gdb, or the lines up to "end". It sees only the host.',
    async run(terminal, statement): Promise<void> {
      const code = statement || (await readBlock(terminal, 'python', undefined, true)).join('\n');
      await terminal.forward(`python exec(${JSON.stringify(code)})`);
    },
  },
];

export const SCRIPT_COMMANDS = COMMANDS.map(
  (command): TerminalCommand => ({ ...command, category: 'scripts', repeat: false }),
);
