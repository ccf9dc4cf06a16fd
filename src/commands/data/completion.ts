import type { Reader } from '../command.js';

/** Completes the expression at the end of an argument.  */
export async function completeExpression({ here }: Reader, argument: string): Promise<string[]> {
  const [, format = '', expression] = /^(\/\S*\s+)?(.*)$/s.exec(argument) ?? [];
  return (await here.expressions.complete(expression)).map((text) => format + text);
}

export function completeFunction({ here }: Reader, argument: string): string[] {
  const [, before = '', word] = /^(\/\S*\s+)?(.*)$/s.exec(argument) ?? [];
  return here.symbols.complete(word, 'function').map((name) => before + name);
}
