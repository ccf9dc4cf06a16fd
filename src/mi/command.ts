import type { Request } from './input.js';
import type { Interpreter } from './interpreter.js';
import type { Fields } from './output.js';

/** Returns the fields of `^done`. A command that resumes the program has been answered with `^running` by then. */
export type Handler = (mi: Interpreter, request: Request) => Answer | Promise<Answer>;

// biome-ignore lint/suspicious/noConfusingVoidType: most commands answer with no fields
type Answer = Fields | void;

/** By name, without the dash. */
export type Commands = Readonly<Record<string, Handler>>;

/** Hands the command to gdb, which has the host thread and frame in focus selected. */
export async function forward({ session }: Interpreter, { name, text }: Request): Promise<Fields> {
  return session.requireHost().mi(`-${name}`, text);
}

/** For an MI command that is another name for one of the console's. */
export function asConsole(command: string): Handler {
  return async (mi, { words }) => void (await mi.terminal.quietly([command, ...words].join(' ')));
}
