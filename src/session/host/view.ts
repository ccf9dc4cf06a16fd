/** gdb as it looks from one focus: its commands apply to that host thread and frame, or to the last that had it. */

import { hex } from '../../common/hex.js';
import { quote } from '../../common/quote.js';
import { attempt } from '../../common/user-error.js';
import type { Type } from '../../dwarf/types.js';
import type { Printer } from '../../source/values/model.js';
import type { Focus } from '../threads.js';
import type { Answer, Gdb } from './gdb.js';
import { textOf, tupleOf, tuplesOf } from './mi.js';
import type { CodeRow, HostFrame, HostRecord } from './model.js';
import { type PrinterSurroundings, printerFor } from './printers.js';
import { frameOf, rowsOf } from './records.js';
import { withOperatorsNamed } from './subscripts.js';

/** What a view needs of its gdb. */
export interface Connection {
  readonly gdb: Gdb;
  /** Makes gdb select what its next command is to apply to. */
  select(focus: Focus): void;
  /** Returns the text of a console command's answer, or throws its error. */
  accept(answer: Answer): string;
}

export class HostView {
  constructor(
    readonly connection: Connection,
    private readonly focus: Focus,
  ) {}

  /** Runs a command of gdb's own command line, and returns what it printed. gdb's error becomes a `UserError`. */
  async console(command: string): Promise<string> {
    return this.connection.accept(await this.tryConsole(command));
  }

  tryConsole(command: string): Promise<Answer> {
    this.connection.select(this.focus);
    return this.connection.gdb.askConsole(command);
  }

  /** Runs an MI command. Users' text must have gone through `quote`. */
  async mi(operation: string, ...parameters: string[]): Promise<HostRecord> {
    this.connection.select(this.focus);
    return (await this.connection.gdb.require([operation, ...parameters].join(' '))).fields;
  }

  async evaluate(expression: string): Promise<string> {
    return textOf((await this.mi('-data-evaluate-expression', quote(expression))).value) ?? '';
  }

  /** The expression as gdb can parse it. With `addresses`, it is read in the code there. */
  withOperatorsNamed(expression: string, addresses: readonly number[] = []): Promise<string> {
    return withOperatorsNamed(expression, (operand) => {
      this.connection.select(this.focus);
      return this.connection.gdb.python.isMdspan(operand, addresses);
    });
  }

  printerFor(type: Type, around: Omit<PrinterSurroundings, 'select'>): Printer | undefined {
    const { connection, focus } = this;
    return printerFor(connection.gdb.python, type, { ...around, select: () => connection.select(focus) });
  }

  /** The value of one of gdb's settings. */
  async show(name: string): Promise<string> {
    return textOf((await this.mi('-gdb-show', name)).value) ?? '';
  }

  /** Each whole line that gdb can continue `line` to. */
  async complete(line: string): Promise<string[]> {
    return [(await this.mi('-complete', quote(line))).matches ?? []].flat().map(String);
  }

  async frame(): Promise<HostFrame> {
    return frameOf(tupleOf((await this.mi('-stack-info-frame')).frame) ?? {});
  }

  /** The language of the frame, whichever one the user has set. */
  async frameLanguage(): Promise<string | undefined> {
    const { text } = await this.tryConsole('with language auto -- show language');
    return /currently ([^"]+)"/.exec(text)?.[1];
  }

  /** The frames from level `from` up to, but not including, level `to`. */
  async frames(from: number, to: number): Promise<HostFrame[]> {
    return tuplesOf((await this.mi(`-stack-list-frames ${from} ${to - 1}`)).stack).map(frameOf);
  }

  async depth(most: number): Promise<number> {
    return Number((await this.mi(`-stack-info-depth ${most}`)).depth);
  }

  /** The frame's arguments and locals. With `withValues`, those of simple types have their value. */
  async variables(
    withValues: boolean,
  ): Promise<{ name: string; isArgument: boolean; type?: string; value?: string }[]> {
    const { variables } = await this.mi('-stack-list-variables', withValues ? '--simple-values' : '0');
    return tuplesOf(variables).map(({ name, arg, type, value }) => ({
      name: String(name),
      isArgument: Boolean(arg),
      type: textOf(type),
      value: textOf(value),
    }));
  }

  async registerNames(): Promise<string[]> {
    return (await this.mi('-data-list-register-names'))['register-names'] as string[];
  }

  /** The names of the functions that match a regular expression. */
  async functionsMatching(pattern: string): Promise<string[]> {
    const { symbols } = await this.mi('-symbol-info-functions', '--name', quote(pattern));
    const files = tuplesOf(tupleOf(symbols)?.debug);
    return files.flatMap((file) => tuplesOf(file.symbols)).map(({ name }) => String(name).replace(/\(.*/, ''));
  }

  /** The line that gdb would list. */
  async currentSource(): Promise<{ path: string; line: number } | undefined> {
    const { fields } = await this.connection.gdb.ask('-file-list-exec-source-file');
    const path = textOf(fields.fullname);
    return path ? { path, line: Number(fields.line) } : undefined;
  }

  /** The bytes up to the first that cannot be read. Undefined if that is the very first. */
  async read(address: bigint, count: number): Promise<Uint8Array | undefined> {
    const answer = await attempt(() => this.mi('-data-read-memory-bytes', hex(address), String(count)));
    const [block] = tuplesOf(answer?.memory);
    return block && Number(block.offset) === 0 ? Buffer.from(String(block.contents), 'hex') : undefined;
  }

  /** The instructions of a range, or with no end, of the function around an address. None if any is unreadable. */
  async instructions(start: number, end?: number): Promise<CodeRow[]> {
    const where = end === undefined ? `-a ${hex(start)}` : `-s ${hex(start)} -e ${hex(end)}`;
    return rowsOf((await attempt(() => this.mi(`-data-disassemble ${where} -- 5`))) ?? {});
  }
}
