import { UserError } from '../common/user-error.js';
import type { Reader } from './command.js';

/** Each whole line that `line` can be continued to. */
export async function completeLine(reader: Reader, line: string): Promise<string[]> {
  try {
    return [...new Set(await candidates(reader, line))].filter((each) => each.startsWith(line)).sort();
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

export async function completeOnHost({ here }: Reader, line: string): Promise<string[]> {
  return (await here.host?.complete(line)) ?? [];
}

/** The names are those of device functions and files, and the host's. */
export async function completeLocation(reader: Reader, argument: string): Promise<string[]> {
  const { symbols } = reader.here;
  const host = (await completeOnHost(reader, `break ${argument}`)).map((line) => line.slice('break '.length));
  const names = [...symbols.complete(argument, 'function'), ...symbols.complete(argument, 'file'), ...host];
  return names.filter((name) => !name.includes('__device_stub_'));
}

async function candidates(reader: Reader, line: string): Promise<string[]> {
  const start = line.search(/[\w-]*$/);
  const head = reader.table.resolve(line.slice(0, start));
  const atWord = head.argument === '' && (start === 0 || line[start - 1] === ' ');
  const words = atWord ? [...head.node.children.keys()].map((word) => line.slice(0, start) + word) : [];
  const { command } = head.node;
  const onHost = command?.forwardsOnHost && reader.here.isOnHost;
  if (!command || onHost) return [...words, ...(await completeOnHost(reader, line))];
  const argumentStart = head.argument === '' ? start : line.slice(0, start).lastIndexOf(head.argument);
  const rest = (await command.complete?.(reader, line.slice(argumentStart))) ?? [];
  return [...words, ...rest.map((argument) => line.slice(0, argumentStart) + argument)];
}
