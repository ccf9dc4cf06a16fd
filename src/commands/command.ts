import type { Service, View, Writer } from '../service/index.js';
import type { LineSource } from './lines.js';
import type { Output } from './output.js';
import type { Preferences } from './preferences.js';
import type { Style } from './style.js';
import type { CommandTable } from './table.js';

export interface InterpreterOptions {
  /** Seconds that the program may run in the foreground without a stop. */
  readonly timeout?: number;
}

/** What a command is given. It reports a failure by throwing a `UserError`. */
export interface Interpreter {
  readonly service: Service;
  /** The service's view of the user's selection, as it is at this moment. */
  readonly here: View;
  readonly out: Output;
  readonly style: Style;
  readonly preferences: Preferences;
  readonly table: CommandTable<Command>;
  readonly data: CommandGroup;
  /** Where a command that needs more lines, such as `commands`, gets them. */
  readonly source: LineSource;
  /** Whether a person typed the present command at a terminal, and so can be asked. */
  readonly asks: boolean;
  confirm(question: string, otherwise?: boolean): Promise<boolean>;
  /** Runs another command line, as `thread apply` does. */
  execute(line: string): Promise<void>;
  /** Stops at the first line that fails. */
  runLines(lines: readonly string[] | LineSource): Promise<void>;
  /** Hands a command line to gdb unchanged, and prints the answer. */
  forward(line: string): Promise<void>;
  /** `start` lets the program go. Unless it is to run in the background, this then waits until it stops. */
  follow(start: () => Promise<void>, background?: boolean): Promise<void>;
  /** At a terminal, the stops that the present command brings about are printed after the next prompt. */
  reportAfterPrompt(): void;
  /** Lets a loop notice Ctrl-C. */
  checkInterrupt(): Promise<void>;
  /** Throws if writing to a file would destroy an input, or another output. */
  checkOutput(writer: Writer, path: string): void;
}

/** What completion and the reading of a setting need. An editor may give them a view other than the selection's. */
export type Reader = Pick<Interpreter, 'service' | 'here' | 'table' | 'preferences'>;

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
  /** Such a command is not listed by `help` or in the reference. */
  | 'hidden';

/** A row of the command table, from which `help`, completion and docs/commands.md all come. */
export interface Command {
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
  run(interpreter: Interpreter, argument: string): void | Promise<void>;
  /** Each way to go on from `argument`, which ends at the cursor, as a whole argument. */
  complete?(reader: Reader, argument: string): readonly string[] | Promise<readonly string[]>;
}

/** A group of commands with the state that they share, made once for each interpreter. */
export interface CommandGroup {
  readonly commands: readonly Command[];
  /** Called after each stop has been printed, with the focus on the thread that stopped: the place for `display`. */
  afterStop(interpreter: Interpreter): void | Promise<void>;
  /** Called whenever a frame's source line is shown, so that `list` can go on from there. */
  sourceShown(): void;
}
