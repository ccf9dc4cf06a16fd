/** Commands that are not in the table go to gdb. */
import { errors as sessionErrors } from '../session/errors.js';
import { splitWord } from './arguments.js';
import { errors } from './errors.js';
import { pathOf } from './files.js';
import type { Resolution } from './table.js';
import type { Terminal } from './terminal.js';

/** gdb's commands that mean the same whichever thread has the focus. Any other would answer for the wrong thread. */
const THREADLESS =
  /^(set|show|unset|handle|t?catch|pwd|tty|path|python|py|(no)?sharedlibrary|maint\w*|info (signals|handle|proc|os|auxv|files|target|sources|copying|warranty|auto-load|pretty-printer))\b/;

/** The session cannot stop and resume host threads without these. */
const VITAL_SETTING = /^(mt|mai\w*)\s+set?\s+target-[an]/;

/** `dump` and `append`, with their format and their subject, however these are cut short. */
const WRITES_FILE = /^(du|app)\w*\s+(?:(?:b|i|s|t|ver)\w*\s+)?[mv]\w*\s+(\S+)/;

export async function forward({ session, out, checkOutput }: Terminal, line: string): Promise<void> {
  const host = session.requireHost();
  if (VITAL_SETTING.test(line)) throw errors.unsupported(line, 'wavebreak needs gdb to be asynchronous and non-stop');
  const [, writer, path] = WRITES_FILE.exec(line) ?? [];
  if (path) checkOutput(writer === 'du' ? 'dump' : 'append', pathOf(path));
  const before = session.breakpoints.nextNumber;
  const { text, warnings, error } = await host.tryConsole(line);
  const created = session.breakpoints.nextNumber !== before;
  if (error === undefined) out.write(warnings, 'stderr');
  out.write(created ? text.replace(/^.*$/gm, (each) => session.breakpoints.host.renumber(each)) : text);
  if (error !== undefined) throw sessionErrors.fromGdb(error);
}

export async function forwardUnknown(terminal: Terminal, { node, argument }: Resolution): Promise<void> {
  const { session, table } = terminal;
  if (argument === '') throw errors.needsSubcommand(node.name);
  const word = /^[\w-]+/.exec(argument)?.[0] ?? splitWord(argument)[0];
  const name = `${node.name} ${word}`.trim();
  const help = await session.host?.tryConsole(`help ${name}`);
  if (!help || help.error?.startsWith('Undefined')) {
    const suggestions = table.suggestions(node, word);
    const missing = session.program?.kind === 'host' && !session.host && suggestions.length === 0;
    if (missing) terminal.out.warning(session.whyNoHost?.message ?? '');
    throw errors.undefinedCommand(node.name, word, suggestions);
  }
  const line = `${node.name} ${argument}`.trim();
  if (session.focus?.thread.kind === 'wave' && !THREADLESS.test(line)) throw sessionErrors.needsHostThread(`"${name}"`);
  await forward(terminal, line);
}
