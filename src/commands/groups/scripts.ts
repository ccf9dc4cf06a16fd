import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../../common/user-error.js';
import { nestingChange, readBlock } from '../blocks.js';
import type { Command, Interpreter } from '../command.js';
import { completeExpression } from '../data/completion.js';
import { errors } from '../errors.js';
import { pathOf, readUserFile } from '../files.js';
import { ScriptLines } from '../lines.js';

/** `loop_break` or `loop_continue`. It is an error only if no loop catches it. */
class LoopJump extends UserError {
  constructor(readonly breaks: boolean) {
    super(errors.outsideBlock(breaks ? 'loop_break' : 'loop_continue').message);
  }
}

export async function sourceFile(interpreter: Interpreter, path: string): Promise<void> {
  interpreter.service.programs.scriptPaths.add(resolve(path));
  if (path.endsWith('.py')) return interpreter.forward(`source ${path}`);
  const lines = new ScriptLines(readUserFile(path).split(/\r\n|\r|\n/));
  try {
    await interpreter.runLines(lines);
  } catch (error) {
    const isLocated = !(error instanceof UserError) || error.message.includes('Error in sourced command file');
    throw isLocated ? error : errors.inScript(path, lines.lineNumber, error);
  }
}

async function holds({ here }: Interpreter, condition: string): Promise<boolean> {
  if (!condition) throw errors.argumentRequired('boolean expression');
  return here.expressions.holds(condition);
}

async function branch(interpreter: Interpreter, condition: string): Promise<void> {
  const lines = await readBlock(interpreter, 'if');
  let depth = 0;
  const otherwise = lines.findIndex((line) => {
    depth += nestingChange(line);
    return depth === 0 && line.trim() === 'else';
  });
  const end = otherwise < 0 ? lines.length : otherwise;
  await interpreter.runLines((await holds(interpreter, condition)) ? lines.slice(0, end) : lines.slice(end + 1));
}

async function loop(interpreter: Interpreter, condition: string): Promise<void> {
  const lines = await readBlock(interpreter, 'while');
  while (await holds(interpreter, condition)) {
    try {
      await interpreter.runLines(lines);
    } catch (error) {
      if (!(error instanceof LoopJump)) throw error;
      if (error.breaks) return;
    }
    await interpreter.checkInterrupt();
  }
}

function userCommand(name: string, body: readonly string[]): Command {
  return {
    name,
    category: 'user',
    summary: 'User-defined.',
    run(interpreter, argument): Promise<void> {
      const args = argument.match(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|\S)+/g) ?? [];
      const substitute = (line: string): string =>
        line.replace(/\$arg(c|\d+)\b/g, (whole, index: string) =>
          index === 'c' ? String(args.length) : (args[Number(index)] ?? whole),
        );
      return interpreter.runLines(body.map(substitute));
    },
  };
}

async function define(interpreter: Interpreter, name: string): Promise<void> {
  if (!name) throw errors.argumentRequired('name of command to define');
  const body = await readBlock(interpreter, 'define', `Type commands for definition of "${name}".`);
  addUserCommand(interpreter, userCommand(name, body));
}

function alias(interpreter: Interpreter, argument: string): void {
  const [, name, meaning] = /^(?:-a\s+)?(?:--\s+)?(\S+?)\s*=\s*(.+)$/.exec(argument) ?? [];
  if (!name) throw errors.argumentRequired('NAME = COMMAND');
  const run: Command['run'] = (_, rest) => interpreter.execute(`${meaning} ${rest}`);
  addUserCommand(interpreter, { name, category: 'user', summary: `Short for "${meaning}".`, run });
}

function addUserCommand(interpreter: Interpreter, command: Command): void {
  const { name } = command;
  const { root } = interpreter.table;
  const existing = root.children.get(name) ?? root.aliases.get(name);
  if (!/^[A-Za-z_][\w-]*$/.test(name)) throw errors.badCommandName(name);
  if (existing && existing.command?.category !== 'user') throw errors.builtIn(name);
  interpreter.table.add(command);
}

async function document(interpreter: Interpreter, name: string): Promise<void> {
  const [summary = '', ...details] = await readBlock(
    interpreter,
    'document',
    `Type documentation for "${name}".`,
    true,
  );
  const command = interpreter.table.root.children.get(name)?.command;
  if (!command) throw errors.undefinedCommand('', name, []);
  if (command.category !== 'user') throw errors.builtIn(name);
  interpreter.table.add({ ...command, summary, details: details.join('\n') });
}

async function shell({ service, out }: Interpreter, command: string, input?: string): Promise<void> {
  await out.pager?.caughtUp();
  const files = service.settings.streams?.map((path) => openSync(path, constants.O_RDWR | constants.O_NOCTTY)) ?? [];
  const [stdin = 'inherit', stdout = 'inherit', stderr = 'inherit'] = files as (number | 'inherit')[];
  const child = spawn(process.env.SHELL || '/bin/sh', command ? ['-c', command] : [], {
    stdio: [input === undefined ? stdin : 'pipe', stdout, stderr],
  });
  for (const file of files) closeSync(file);
  child.stdin?.on('error', () => {}).end(input);
  await once(child, 'exit');
}

const COMMANDS: readonly Omit<Command, 'category'>[] = [
  {
    name: 'source',
    aliases: ['so'],
    usage: 'FILE',
    summary: 'Run the commands in a file, up to the first that fails.',
    run(interpreter, argument): Promise<void> {
      if (!argument) throw errors.argumentRequired('file name');
      return sourceFile(interpreter, pathOf(argument));
    },
  },
  {
    name: 'if',
    usage: 'CONDITION',
    summary: 'Run the lines up to "else" or "end" if a condition holds.',
    run: branch,
    complete: completeExpression,
  },
  {
    name: 'while',
    usage: 'CONDITION',
    summary: 'Run the lines up to "end" as long as a condition holds.',
    run: loop,
    complete: completeExpression,
  },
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
    run: async (interpreter, argument) => interpreter.execute(await interpreter.here.expressions.printf(argument)),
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
    run: (interpreter, command) => shell(interpreter, command),
  },
  {
    name: 'pipe',
    aliases: ['|'],
    usage: 'COMMAND | SHELL_COMMAND',
    summary: "Send a command's output to a shell command.",
    async run(interpreter, argument): Promise<void> {
      const [, command, consumer] = /^(.+?)\|(.+)$/.exec(argument) ?? [];
      if (!command) throw errors.argumentRequired('COMMAND | SHELL_COMMAND');
      const { text, failure } = await interpreter.out.capture(() => interpreter.execute(command));
      if (failure) throw failure;
      await shell(interpreter, consumer, text);
    },
  },
  {
    name: 'python',
    aliases: ['py'],
    usage: '[STATEMENT]',
    summary: 'Run Python in gdb, or the lines up to "end". It sees only the host.',
    async run(interpreter, statement): Promise<void> {
      const code = statement || (await readBlock(interpreter, 'python', undefined, true)).join('\n');
      await interpreter.forward(`python exec(${JSON.stringify(code)})`);
    },
  },
];

export const SCRIPT_COMMANDS = COMMANDS.map((command): Command => ({ ...command, category: 'scripts', repeat: false }));
