/** Our Python code in gdb, from the folder `python`. A gdb with no Python refuses these commands, and works without. */

import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quote } from '../../common/quote.js';

const FOLDER = fileURLToPath(new URL('../../../python', import.meta.url));
const PACKAGE = '__import__("wavebreak_gdb")';

/** A printer that takes longer is taken to be in an endless loop. */
const PATIENCE_MS = 10_000;
const POLL_MS = 0.1;
const STALLED = 'stalled';

/** The commands that wavebreak itself sends all the time. None of them can add a printer. */
const KEEPS_PRINTERS =
  /^-(?!interpreter-exec|file|target)|^-interpreter-exec console "(print|output|whatis|ptype|info|set var|inferior|condition)/;

/** Text goes as hex, so that none of it can be taken for code. */
function encoded(value: unknown): string {
  return `"${Buffer.from(JSON.stringify(value)).toString('hex')}"`;
}

function decoded(value: unknown): string {
  return `__import__("json").loads(bytes.fromhex(${encoded(value)}))`;
}

function command(code: string): string {
  return `-interpreter-exec console ${quote(`python ${code}`)}`;
}

/** gdb words any failure of an xmethod alike, and sends the reason as a warning. */
export function ownComplaint(warnings: string): string | undefined {
  return /^Python Exception <class 'gdb.GdbError'>: (.*)\nError while executing Python code\.\n$/.exec(warnings)?.[1];
}

interface Channel {
  send(command: string): Promise<{ readonly text: string; readonly error?: string }>;
  interrupt(): void;
}

export class GdbPython {
  /** What is known of gdb's printers. It is forgotten whenever they may have changed. */
  readonly known = new Map<string, unknown>();
  private isLoaded = false;
  private makesChildren = false;
  private questions = 0;
  private answers?: number;

  constructor(private readonly gdb: Channel) {}

  async load(): Promise<void> {
    const lines = [
      'import sys',
      `sys.path.append(${decoded(FOLDER)})`,
      'sys.dont_write_bytecode = True',
      PACKAGE,
      'sys.dont_write_bytecode = bool(sys.flags.dont_write_bytecode)',
    ];
    this.isLoaded = (await this.gdb.send(command(lines.join('; ')))).error === undefined;
  }

  /** Call this before any other command is sent. */
  prepareFor(next: string): void {
    if (!KEEPS_PRINTERS.test(next)) this.known.clear();
    const makesChildren = next.startsWith('-var-');
    if (!this.isLoaded || makesChildren === this.makesChildren) return;
    this.makesChildren = makesChildren;
    void this.gdb.send(command(`${PACKAGE}.mdspans.printers.makes_children = ${makesChildren ? 'True' : 'False'}`));
  }

  /** `gdb.parameter` gives these values from now on. */
  setParameters(values: Readonly<Record<string, unknown>>): void {
    if (this.isLoaded) void this.gdb.send(command(`${PACKAGE}.parameters.own = ${decoded(values)}`));
  }

  /** With `addresses`, the expression is read in the code there, and else in gdb's selected frame. */
  async isMdspan(expression: string, addresses: readonly number[]): Promise<boolean> {
    const call = `print(${PACKAGE}.mdspans.expressions.is_mdspan(*${decoded([expression, addresses])}))`;
    return this.isLoaded && (await this.gdb.send(command(call))).text.includes('True');
  }

  /**
   * Asks device_values.py, and blocks until it answers, since values are turned into text by code that cannot wait.
   * gdb's own output is not read meanwhile, so the answer comes in a file. Undefined if there is none.
   */
  ask<T>(question: string, parameters: object): T | undefined {
    const file = this.isLoaded && !this.known.has(STALLED) ? this.answerFile() : undefined;
    if (file === undefined) return undefined;
    const number = ++this.questions;
    ftruncateSync(file);
    const path = `/proc/${process.pid}/fd/${file}`;
    void this.gdb.send(
      command(`${PACKAGE}.device_values.answer("${path}", ${encoded([number, question, parameters])})`),
    );
    const sleeper = new Int32Array(new SharedArrayBuffer(4));
    for (const end = performance.now() + PATIENCE_MS; performance.now() < end; ) {
      const bytes = Buffer.alloc(fstatSync(file).size);
      const line = bytes.toString('utf8', 0, readSync(file, bytes, 0, bytes.length, 0));
      if (line.startsWith(`[${number},`) && line.endsWith('\n')) return JSON.parse(line)[1] ?? undefined;
      Atomics.wait(sleeper, 0, 0, POLL_MS);
    }
    this.gdb.interrupt();
    // One such wait is enough, until the user has had the chance to mend the printer.
    this.known.set(STALLED, true);
    return undefined;
  }

  close(): void {
    if (this.answers !== undefined) closeSync(this.answers);
    this.answers = undefined;
    this.isLoaded = false;
  }

  /** It has no name, so nothing is left behind. Undefined if no file can be made. */
  private answerFile(): number | undefined {
    if (this.answers !== undefined) return this.answers;
    const path = join(tmpdir(), `wavebreak-${randomUUID()}`);
    try {
      this.answers = openSync(path, 'wx+', 0o600);
      unlinkSync(path);
    } catch {
      return undefined;
    }
    return this.answers;
  }
}
