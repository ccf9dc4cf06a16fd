import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kernelOptions } from './kernel-options.js';
import type { Calls, Reply, Request } from './messages.js';
import { type DeviceOptions, type Exit, type Frame, type KernelOptions, type Stop, WavebreakError } from './model.js';

/** A program takes its own arguments, and a lone kernel a launch. `timeout` bounds each wait for a stop. */
export type DebugOptions = (DeviceOptions & { readonly args?: readonly string[] }) | KernelOptions;

/** Loads a program, a HIP source or a lone kernel. Call `close` on the result. */
export function debug(program: string, options: DebugOptions = {}): Promise<DebugSession> {
  return DebugSession.open(program, options);
}

/** What goes wrong in a method is thrown as a `WavebreakError`, and the session goes on. */
export class DebugSession {
  /** All that the program has printed, on either stream, up to the latest stop. */
  output = '';
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private readonly waiting: { resolve(result: unknown): void; reject(error: Error): void }[] = [];
  private complaints = '';

  private constructor(private readonly folder: string) {
    this.child = fork(new URL('./session-process.js', import.meta.url), {
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.child.stderr?.setEncoding('utf8').on('data', (text) => {
      this.complaints += text;
    });
    this.child.on('message', (reply: Reply) => {
      if ('output' in reply) this.output += reply.output;
      else if ('error' in reply) this.waiting.shift()?.reject(new WavebreakError(reply.error));
      else this.waiting.shift()?.resolve(reply.result);
    });
    this.ended = once(this.child, 'exit').then(() => {
      for (const { reject } of this.waiting.splice(0)) reject(this.hasEnded());
    });
  }

  static async open(program: string, options: DebugOptions): Promise<DebugSession> {
    const { gpu, memory, seed, cflags, timeout } = options;
    const session = new DebugSession(await mkdtemp(join(tmpdir(), 'wavebreak-debug-')));
    try {
      const launch = 'grid' in options ? await kernelOptions(options, session.folder) : {};
      const args = 'grid' in options ? [] : (options.args ?? []);
      await session.call('open', { program, args, gpu, memory, seed, cflags, timeout, ...launch });
      return session;
    } catch (error) {
      await session.close();
      // A compiler writes its errors to stderr.
      throw error instanceof WavebreakError ? new WavebreakError(session.complaints + error.message) : error;
    }
  }

  /** Runs any of the debugger's commands, or several lines of them, and returns what they print. */
  async command(lines: string): Promise<string> {
    return (await this.call('command', lines)).text;
  }

  /** `location` is `FUNCTION` or `FILE:LINE`. */
  async break(location: string, condition?: string): Promise<void> {
    await this.call('break', { location, condition });
  }

  run(): Promise<Stop | Exit> {
    return this.resume('run');
  }

  /** `command` is any that lets the program go: `next`, `step 3`, `finish`, `reverse-continue`. */
  async resume(command = 'continue'): Promise<Stop | Exit> {
    const { text, end } = await this.call('command', command);
    if (!end) throw new WavebreakError(`"${command}" led to no stop.\n${text}`.trimEnd());
    return end;
  }

  /** The value in the lane or the host thread in focus, as `print` shows it. */
  print(expression: string): Promise<string> {
    return this.call('print', expression);
  }

  /** The value in each lane of the wave in focus. A lane that is switched off has none. */
  lanes(expression: string): Promise<(string | undefined)[]> {
    return this.call('lanes', expression);
  }

  /** The elements of an array, of `*POINTER@COUNT`, or from a pointer to the end of its allocation. */
  numbers(expression: string): Promise<number[]> {
    return this.call('numbers', expression);
  }

  /** The innermost frame comes first. */
  frames(): Promise<Frame[]> {
    return this.call('frames', undefined);
  }

  /** Ends the program, even if it is running. */
  async close(): Promise<void> {
    if (this.child.connected) this.child.disconnect();
    await this.ended;
    await rm(this.folder, { recursive: true, force: true });
  }

  private hasEnded(): WavebreakError {
    return new WavebreakError(`The session has ended.\n${this.complaints}`.trimEnd());
  }

  private call<Name extends keyof Calls>(
    name: Name,
    argument: Parameters<Calls[Name]>[0],
  ): Promise<ReturnType<Calls[Name]>> {
    return new Promise((resolve, reject) => {
      if (!this.child.connected) throw this.hasEnded();
      this.waiting.push({ resolve: resolve as (result: unknown) => void, reject });
      this.child.send({ name, argument } satisfies Request, () => {});
    });
  }
}
