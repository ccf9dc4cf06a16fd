import type { EditorConsole } from '../commands/editor-console.js';
import type { Service, View } from '../service/index.js';
import type { Request } from './input.js';
import type { Notices } from './notices.js';
import type { Fields, Writer } from './output.js';
import type { VariableObjects } from './variable-objects.js';

/** What the handlers of MI's commands share. */
export interface Mi {
  readonly service: Service;
  /** The console, which takes what a person has typed into the client. */
  readonly console: EditorConsole;
  readonly writer: Writer;
  readonly notices: Notices;
  readonly variables: VariableObjects;
  /** `mi-async`: whether commands are read while the program runs. */
  /** Whether the program was last resumed by an `-exec` command, and not from the console. */
  movedByExec: boolean;
  /** How often the program has been let go. */
  readonly resumes: number;
  execute(request: Request): Promise<Fields | undefined>;
}

/**
 * `view` has the focus that the request's options name. It returns the fields of `^done`. A command that resumes the
 * program has been answered with `^running` by then.
 */
export type Handler = (mi: Mi, request: Request, view: View) => Answer | Promise<Answer>;

// biome-ignore lint/suspicious/noConfusingVoidType: most commands answer with no fields
type Answer = Fields | void;

/** The names are without their dash. */
export type Commands = Readonly<Record<string, Handler>>;

/** Hands the command to gdb, which has the host thread and frame in focus selected. */
export async function forward(_: Mi, { name, text }: Request, view: View): Promise<Fields> {
  return view.requireHost().mi(`-${name}`, text);
}
