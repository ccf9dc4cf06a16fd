import { UserError } from '../common/user-error.js';
import { quote } from '../session/host/mi.js';
import type { Terminal } from './terminal.js';

/** Each whole line that `line` can be continued to. */
export async function completeLine(terminal: Terminal, line: string): Promise<string[]> {
  try {
    return [...new Set(await candidates(terminal, line))].filter((each) => each.startsWith(line)).sort();
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

export async function completeOnHost({ session }: Terminal, line: string): Promise<string[]> {
  const matches = (await session.host?.mi('-complete', quote(line)))?.matches;
  return Array.isArray(matches) ? matches.map(String) : [];
}

/** Device functions and files, and the host's. */
export async function completeLocation(terminal: Terminal, argument: string): Promise<string[]> {
  const { symbols } = terminal.session;
  const host = (await completeOnHost(terminal, `break ${argument}`)).map((line) => line.slice('break '.length));
  const names = [...symbols.complete(argument, 'function'), ...symbols.complete(argument, 'file'), ...host];
  return names.filter((name) => !name.includes('__device_stub_'));
}

async function candidates(terminal: Terminal, line: string): Promise<string[]> {
  const start = line.search(/[\w-]*$/);
  const head = terminal.table.resolve(line.slice(0, start));
  const atWord = head.argument === '' && (start === 0 || line[start - 1] === ' ');
  const words = atWord ? [...head.node.children.keys()].map((word) => line.slice(0, start) + word) : [];
  const { command } = head.node;
  const onHost = command?.forwardsOnHost && terminal.session.focus?.thread.kind !== 'wave' && terminal.session.host;
  if (!command || onHost) return [...words, ...(await completeOnHost(terminal, line))];
  const argumentStart = head.argument === '' ? start : line.slice(0, start).lastIndexOf(head.argument);
  const rest = (await command.complete?.(terminal, line.slice(argumentStart))) ?? [];
  return [...words, ...rest.map((argument) => line.slice(0, argumentStart) + argument)];
}
