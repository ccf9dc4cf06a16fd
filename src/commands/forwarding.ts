/** Commands that are not in the table go to gdb. */
import { sessionErrors } from '../service/index.js';
import { splitWord } from './arguments.js';
import type { Command, Interpreter } from './command.js';
import { errors } from './errors.js';
import { pathOf } from './files.js';
import type { Resolution } from './table.js';

/** gdb's commands that mean the same whichever thread has the focus. Any other would answer for the wrong thread. */
const THREADLESS =
  /^(set|show|unset|handle|t?catch|pwd|tty|path|python|py|maint\w*|info (signals|handle|proc|os|auxv|files|target|sources|copying|warranty|auto-load|pretty-printer))\b/;

/** The session cannot stop and resume host threads without these. */
const VITAL_SETTING = /^(mt|mai\w*)\s+set?\s+target-[an]/;

/** `dump` and `append`, with their format and their subject, however these are cut short. */
const WRITES_FILE = /^(du|app)\w*\s+(?:(?:b|i|s|t|ver)\w*\s+)?[mv]\w*\s+(\S+)/;

export async function forward({ here, out, checkOutput }: Interpreter, line: string): Promise<void> {
  here.requireHost();
  if (VITAL_SETTING.test(line)) throw errors.unsupported(line, 'wavebreak needs gdb to be asynchronous and non-stop');
  const [, writer, path] = WRITES_FILE.exec(line) ?? [];
  if (path) checkOutput(writer === 'du' ? 'dump' : 'append', pathOf(path));
  const { text, warnings, error } = await here.forward(line);
  // gdb repeats an error among its warnings, after what led to it, such as Python's traceback.
  out.write(error === undefined ? warnings : warnings.slice(0, Math.max(warnings.lastIndexOf(error), 0)), 'stderr');
  out.write(text);
  if (error !== undefined) throw sessionErrors.fromGdb(error);
}

export async function forwardUnknown(interpreter: Interpreter, { node, argument }: Resolution<Command>): Promise<void> {
  const { here, table } = interpreter;
  if (argument === '') throw errors.needsSubcommand(node.name);
  const word = /^[\w-]+/.exec(argument)?.[0] ?? splitWord(argument)[0];
  const name = `${node.name} ${word}`.trim();
  const help = await here.host?.tryConsole(`help ${name}`);
  if (!help || help.error?.startsWith('Undefined')) {
    const suggestions = table.suggestions(node, word);
    const { whyNoHost } = interpreter.service;
    if (whyNoHost && here.focus.inferior.program?.kind === 'host' && suggestions.length === 0)
      interpreter.out.warning(whyNoHost);
    throw errors.undefinedCommand(node.name, word, suggestions);
  }
  const line = `${node.name} ${argument}`.trim();
  if (!here.isOnHost && !THREADLESS.test(line)) throw sessionErrors.needsHostThread(`"${name}"`);
  await forward(interpreter, line);
}
