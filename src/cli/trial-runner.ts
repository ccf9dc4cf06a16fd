/** Runs a program again and again, each time under a `wavebreak run` of its own, with the same input. */
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { fileURLToPath } from 'node:url';
import { markOfOurs, temporaryFolder } from '../common/temporary.js';
import type { Program } from '../runtime/contract.js';
import { statusOfSignal } from './exit.js';
import type { PlainRunOptions } from './requests.js';

const MAIN = fileURLToPath(new URL('main.js', import.meta.url));

/** Of any more output than this, only a checksum is kept. */
const KEPT_BYTES = 1 << 26;

/** A message of wavebreak's own, with the indented lines that belong to it. */
const OWN_MESSAGE = /^wavebreak: .*\n(?: .*\n)*/gm;

export interface Trial {
  readonly status: number;
  /** The output is in lines, with a byte for each character. `buffers` has a checksum of each of a lone kernel's. */
  readonly outputs: Readonly<Record<'stdout' | 'stderr' | 'buffers', readonly string[]>>;
  /** What wavebreak said, which names whichever lane came first, and so is no part of the program's output. */
  readonly messages: string;
}

/** Options as they are typed. */
export function flagsOf(options: object): string[] {
  return Object.entries(options).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((each) => {
      const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
      return each === true ? [flag] : [flag, String(each)];
    }),
  );
}

async function capture(stream: Readable, keptBytes: number, echo?: Writable): Promise<string> {
  const rest = createHash('sha256');
  let text = '';
  let isCut = false;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    echo?.write(chunk);
    const room = keptBytes - text.length;
    text += chunk.toString('latin1', 0, room);
    rest.update(chunk.subarray(room));
    isCut ||= chunk.length > room;
  }
  return isCut ? `${text}\n(the rest has the SHA-256 ${rest.digest('hex')})` : text;
}

export class TrialRunner {
  /** Input is read only as far as a run takes it, since it may never end. */
  private readonly input: Buffer[] = [];
  private readonly path: string;
  private readonly buffers = new Map<number, string>();

  constructor(
    command: string,
    program: Program,
    private readonly args: readonly string[],
  ) {
    // A source has been compiled already.
    this.path =
      program.kind === 'host'
        ? (program.script ?? program.executable)
        : (program.launch.codeObject.source.path ?? command);
    for (const [index, { parameter }] of program.kind === 'kernel' ? program.launch.args.entries() : []) {
      if (parameter.takes === 'buffer') this.buffers.set(index, join(temporaryFolder(), 'buffer'));
    }
  }

  async run(options: PlainRunOptions, { echoes = false } = {}): Promise<Trial> {
    const save = [...(options.save ?? []), ...Array.from(this.buffers, ([index, path]) => `${index}=${path}`)];
    const flags = flagsOf({ ...options, save, cflags: undefined, explore: undefined });
    const child = spawn(process.execPath, [MAIN, 'run', ...flags, '--', this.path, ...this.args], {
      stdio: [isatty(0) ? 'inherit' : 'pipe', 'pipe', 'pipe'],
      env: { ...process.env, ...markOfOurs() },
    });
    const stopFeeding = child.stdin && this.feed(child.stdin);
    const [stdout, stderr, [status, signal]] = await Promise.all([
      capture(child.stdout as Readable, KEPT_BYTES, echoes ? process.stdout : undefined),
      capture(child.stderr as Readable, KEPT_BYTES, echoes ? process.stderr : undefined),
      once(child, 'close'),
    ]);
    stopFeeding?.();
    return {
      status: status ?? statusOfSignal(signal),
      outputs: {
        stdout: stdout.split('\n'),
        stderr: stderr.replace(OWN_MESSAGE, '').split('\n'),
        buffers: await this.takeBuffers(),
      },
      messages: Buffer.from(stderr.match(OWN_MESSAGE)?.join('') ?? '', 'latin1').toString(),
    };
  }

  private feed(target: Writable): () => void {
    const { stdin } = process;
    const record = (chunk: Buffer): void => void this.input.push(chunk);
    target.on('error', () => {});
    for (const chunk of this.input) target.write(chunk);
    stdin.on('data', record).pipe(target);
    return () => void stdin.unpipe(target).pause().off('data', record);
  }

  private async takeBuffers(): Promise<string[]> {
    const sums: string[] = [];
    for (const [index, path] of this.buffers) {
      if (!existsSync(path)) continue;
      const hash = createHash('sha256');
      for await (const chunk of createReadStream(path)) hash.update(chunk);
      sums.push(`arg ${index} has the SHA-256 ${hash.digest('hex')}`);
      rmSync(path);
    }
    return sums;
  }
}
