import { completions } from '../../../session/expressions/completion.js';
import { quote } from '../../../session/host/mi.js';
import type { CommandContext } from '../../command.js';

const HOST_COMMAND = 'print ';

/** Completes the expression at the end of an argument. On a host thread, gdb's names join the device's. */
export async function completeExpression({ session }: CommandContext, argument: string): Promise<string[]> {
  const [, format = '', expression] = /^(\/\S*\s+)?(.*)$/s.exec(argument) ?? [];
  const environment = session.evaluator.environment();
  const found = new Set(completions(expression, environment));
  if (session.host && !environment.place) {
    const { matches = [] } = await session.host.mi('-complete', quote(HOST_COMMAND + expression));
    for (const match of matches as string[]) found.add(match.slice(HOST_COMMAND.length));
  }
  return [...found].sort().map((text) => format + text);
}

export function completeFunction({ session }: CommandContext, argument: string): string[] {
  const [, before = '', word] = /^(\/\S*\s+)?(.*)$/s.exec(argument) ?? [];
  return session.symbols.complete(word, 'function').map((name) => before + name);
}
