import type { SessionView } from '../session/contract.js';
import type { Style } from './style.js';

export interface Output {
  /** Writes to stdout as is. */
  write(text: string): void;
  /** Writes to stdout, and ends the line. */
  line(text?: string): void;
  /** Writes `warning: TEXT` to stderr. */
  warning(text: string): void;
}

/** The commands that write files. */
export type Writer = 'dump' | 'append' | 'gcore' | 'save breakpoints' | 'logging';

/** What a handler is given. It reports a failure by throwing a `UserError`. */
export interface CommandContext {
  readonly session: SessionView;
  readonly out: Output;
  readonly style: Style;
  /** Runs another command line, as `thread apply` does. */
  execute(line: string): Promise<void>;
  /** Hands a command line to gdb unchanged, and prints the answer. */
  forward(line: string): Promise<void>;
  /** Throws if writing to a file would destroy an input, or another output. */
  checkOutput(writer: Writer, path: string): void;
}

export type Category =
  | 'running'
  | 'reverse'
  | 'breakpoints'
  | 'threads'
  | 'stack'
  | 'data'
  | 'status'
  | 'settings'
  | 'scripts'
  | 'support'
  | 'user'
  /** Not listed by `help` or in the reference. */
  | 'hidden';

/** A row of the command table, from which `help`, completion and docs/commands.md all come. */
export interface Command<Context = CommandContext> {
  /** One word, or several for a subcommand: `info locals`. Any prefix of a word that is not ambiguous is accepted. */
  readonly name: string;
  /** Other names, and the abbreviations that win although they are ambiguous: `p`, `info r`. */
  readonly aliases?: readonly string[];
  readonly category: Category;
  /** What follows the name: `[/FORMAT] EXPRESSION`. */
  readonly usage?: string;
  /** One sentence. */
  readonly summary: string;
  /** More for `help NAME` and the reference, in plain text. */
  readonly details?: string;
  /**
   * Goes to gdb unchanged unless a wave has the focus. Without this, the handler always runs.
   */
  readonly forwardsOnHost?: boolean;
  /** What Enter does next: by default the same line, for `false` nothing, or this command with another argument. */
  readonly repeat?: false | ((argument: string) => string);
  /** `argument` is the rest of the line, trimmed. For `p/x y` it is `/x y`. */
  run(context: Context, argument: string): void | Promise<void>;
  /** Each way to go on from `argument`, which ends at the cursor, as a whole argument. */
  complete?(context: Context, argument: string): readonly string[] | Promise<readonly string[]>;
}

/** A group of commands with the state that they share, made once for each terminal. */
export interface CommandGroup {
  readonly commands: readonly Command[];
  /** Called after each stop has been printed, with the focus on the thread that stopped: the place for `display`. */
  afterStop?(context: CommandContext): void | Promise<void>;
  /** Called whenever a frame's source line is shown, so that `list` can go on from there. */
  sourceShown?(position: { readonly path: string; readonly line: number }): void;
}
