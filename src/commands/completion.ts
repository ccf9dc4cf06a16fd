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

/** A location, or the condition that follows it. */
export async function completeBreakpoint(reader: Reader, argument: string): Promise<string[]> {
  const [, head, place, condition] = /^((.*?)(?:(?:^|\s)if(?=[\s(])|,(?=\s*".*"\s*,))\s*)(.*)$/s.exec(argument) ?? [];
  if (head === undefined) return completeLocation(reader, argument);
  const location = place.replace(/(^|\s)(-?(thread|lane)\s+\S+|-force\S*)/g, '').trim();
  return (await reader.here.expressions.completeCondition(condition, location)).map((text) => head + text);
}

/** A breakpoint's number, and then its condition. */
export async function completeCondition({ service, here }: Reader, argument: string): Promise<string[]> {
  const [, head, number, condition] = /^((?:-force\s+)?(\S+)\s+)(.*)$/s.exec(argument) ?? [];
  const all = service.breakpoints.all();
  if (head === undefined) return all.map((each) => String(each.number));
  const { location } = all.find((each) => String(each.number) === number) ?? {};
  const { expressions } = here;
  const texts = await (location ? expressions.completeCondition(condition, location) : expressions.complete(condition));
  return texts.map((text) => head + text);
}

/** The command that follows the ids and flags of `thread apply` and its kin. */
export async function completeApplied(reader: Reader, argument: string): Promise<string[]> {
  const [, head, line] = /^((?:(?:all|[-\d$]\S*)\s+)+)(.*)$/s.exec(argument) ?? [];
  return head === undefined ? ['all'] : (await completeLine(reader, line)).map((text) => head + text);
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
