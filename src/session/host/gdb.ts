/**
 * A gdb process, spoken to over MI.
 *
 * It runs in a session of its own, so Ctrl-C reaches only us, and the program can read the terminal without job
 * control. It gets our standard streams as descriptors 3 to 5, for the program. At the end of its input it kills the
 * program and exits, so neither outlives us.
 */

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { quote } from '../../common/quote.js';
import { withoutOuterDevice } from '../../runtime/nesting.js';
import { errors } from '../errors.js';
import { type MiTuple, parseRecord, textOf } from './mi.js';
import { GdbPython, ownComplaint } from './python.js';
import { Watchdog } from './watchdog.js';

export interface GdbListener {
  /** For `stopped`, `text` is gdb's account of the stop. `not-running` takes a `running` back. */
  announced(name: string, fields: MiTuple, text: string): void;
  /** Output that belongs to no command and no stop. */
  printed(text: string, stream: 'stdout' | 'stderr'): void;
  /** An error has come while gdb handled an event. The thread is then left stopped, and nothing announces that. */
  failedInEvent(message: string): void;
  died(): void;
}

export interface Answer {
  readonly fields: MiTuple;
  readonly text: string;
  readonly warnings: string;
  readonly error?: string;
}

/** Lines that gdb prints whenever they happen, even amid a command's output. */
const NOTICE =
  /^(\[(New (Thread|LWP|inferior \d+ \()|Thread debugging|(At|De)taching (after|v?fork)|(Thread|LWP) .* exited\])|Using host lib|process \d+ is executing new)/;

/** gdb 13 announces the process anew if its first thread ends before the others. */
const PHANTOM_PROCESS = /^\[New process \d+\]\n$/;

/** The session says this itself, as it can detach what gdb does not hold. */
const DETACHED = /^\[Inferior \d+ \(.*\) detached\]\n$/;

/** gdb sends this as a warning, though it stands in the place of a source line. */
const MISSING_SOURCE = /^\d+\t.*: No such file or directory/;

const PROMPT = '(gdb)';

/** How long text waits for the stop that it may belong to. */
const UNCLAIMED_TEXT_MS = 150;

export class Gdb {
  readonly watchdog = new Watchdog((signal) => this.process.kill(signal));
  readonly python = new GdbPython({
    send: (command) => this.send(command),
    interrupt: () => this.process.kill('SIGINT'),
  });
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private nextToken = 1;
  private consoleCommands = 0;
  private text = '';
  /** How much of `text` came before the command that is now waiting was sent. */
  private earlierText = 0;
  private warnings = '';
  /** gdb says that a command has resumed threads before it tries to, and may yet take that back. */
  private resuming?: { readonly token?: number; readonly threads: MiTuple[] };
  /** The last line, if it was a warning or an error. An answer would follow one that is a command's. */
  private complaint?: string;
  private flushTimer?: NodeJS.Timeout;
  private state: 'alive' | 'closing' | 'dead' = 'alive';

  private constructor(
    private readonly process: ChildProcess,
    private readonly listener: GdbListener,
  ) {
    const input = process.stdout?.setEncoding('latin1');
    if (input) {
      createInterface({ input }).on('line', (line) => {
        this.receive(line);
        this.watchdog.heard(this.waiting.size > 0);
      });
    }
    process.stdin?.on('error', () => {});
    process.on('exit', () => this.ended());
  }

  /** Undefined if gdb is not installed. */
  static async start(listener: GdbListener): Promise<Gdb | undefined> {
    const child = spawn('gdb', ['-q', '-nx', '--interpreter=mi3'], {
      stdio: ['pipe', 'pipe', 'inherit', 0, 1, 2],
      detached: true,
      // gdb starts the program through $SHELL, with redirections that only a POSIX shell reads.
      env: { ...withoutOuterDevice(process.env), SHELL: '/bin/sh' },
    });
    try {
      await once(child, 'spawn');
    } catch {
      return undefined;
    }
    return new Gdb(child, listener);
  }

  /** Never rejects. */
  ask(command: string): Promise<Answer> {
    this.python.prepareFor(command);
    return this.send(command);
  }

  private send(command: string): Promise<Answer> {
    if (this.state === 'dead') return Promise.resolve(deadAnswer());
    if (this.waiting.size === 0) this.earlierText = this.text.length;
    const token = this.nextToken++;
    this.watchdog.asked();
    this.process.stdin?.write(`${token}${command}\n`);
    return new Promise((resolve) => this.waiting.set(token, resolve));
  }

  async require(command: string): Promise<Answer> {
    const answer = await this.ask(command);
    if (answer.error !== undefined) throw errors.fromGdb(answer.error);
    return answer;
  }

  async askConsole(command: string): Promise<Answer> {
    this.consoleCommands++;
    const answer = await this.ask(`-interpreter-exec console ${quote(command)}`);
    this.consoleCommands--;
    return answer;
  }

  /** Ends a user's command that takes too long, such as a call that does not return. */
  abortCommand(): void {
    if (this.consoleCommands > 0) this.process.kill('SIGINT');
    this.watchdog.arm();
  }

  async close(): Promise<void> {
    if (this.state === 'dead') return;
    this.state = 'closing';
    const exited = once(this.process, 'exit');
    this.process.kill('SIGKILL');
    await exited;
  }

  private receive(line: string): void {
    const record = parseRecord(line);
    if (this.resuming && line.startsWith(PROMPT)) this.answer(this.resuming.token, {}, false);
    else if (this.complaint && line.startsWith(PROMPT)) this.failedInEvent(this.complaint.trim());
    this.complaint = record && 'text' in record && record.kind === '&' ? record.text : undefined;
    if (!record) return;
    if ('text' in record) {
      if (record.kind === '&' && !MISSING_SOURCE.test(record.text)) this.receiveWarning(record.text);
      else this.receiveText(record.text);
    } else if (record.kind === '^' && record.name === 'running') {
      this.resuming = { token: record.token, threads: [] };
    } else if (record.kind === '^') {
      for (const thread of this.resuming?.threads ?? []) this.listener.announced('not-running', thread, '');
      this.answer(record.token, record.fields, record.name === 'error');
    } else if (record.name === 'stopped') {
      this.listener.announced(record.name, record.fields, this.takeText());
    } else {
      // A library may bring printers.
      if (record.name === 'library-loaded') this.python.known.clear();
      if (record.name === 'running') this.resuming?.threads.push(record.fields);
      if (record.name !== 'thread-exited' && record.name !== 'thread-group-exited') this.flush();
      this.listener.announced(record.name, record.fields, '');
    }
  }

  private failedInEvent(message: string): void {
    if (this.warnings) this.listener.printed(this.warnings, 'stderr');
    this.warnings = '';
    this.listener.failedInEvent(message);
  }

  private receiveWarning(text: string): void {
    if (this.waiting.size > 0) this.warnings += text;
    else this.listener.printed(text, 'stderr');
  }

  private receiveText(text: string): void {
    if (PHANTOM_PROCESS.test(text) || DETACHED.test(text)) return;
    if (NOTICE.test(text)) {
      if (this.text.endsWith('\n')) this.flush();
      this.listener.printed(text, 'stdout');
      return;
    }
    this.text += text;
    clearTimeout(this.flushTimer);
    this.flushTimer = setTimeout(() => this.flush(), UNCLAIMED_TEXT_MS).unref();
  }

  private answer(token: number | undefined, fields: MiTuple, failed: boolean): void {
    this.resuming = undefined;
    const resolve = this.waiting.get(token ?? 0);
    if (!resolve) return;
    this.waiting.delete(token ?? 0);
    const earlier = this.earlierText;
    const text = this.takeText();
    if (earlier > 0) this.listener.printed(text.slice(0, earlier), 'stdout');
    const reason = failed ? ownComplaint(this.warnings) : undefined;
    resolve({
      fields,
      text: text.slice(earlier),
      warnings: reason === undefined ? this.warnings : '',
      error: failed ? (reason ?? textOf(fields.msg)) : undefined,
    });
    this.warnings = '';
  }

  private takeText(): string {
    const text = this.text;
    this.text = '';
    this.earlierText = 0;
    return text;
  }

  private flush(): void {
    if (this.waiting.size === 0 && this.text) this.listener.printed(this.takeText(), 'stdout');
  }

  private ended(): void {
    const expected = this.state === 'closing';
    this.state = 'dead';
    this.python.close();
    for (const resolve of this.waiting.values()) resolve(deadAnswer());
    this.waiting.clear();
    this.watchdog.heard(false);
    if (!expected) this.listener.died();
  }
}

function deadAnswer(): Answer {
  return { fields: {}, text: '', warnings: '', error: errors.gdbDied().message };
}
