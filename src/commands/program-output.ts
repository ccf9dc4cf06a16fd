/** Keeps the program off our own standard streams, for front ends that speak a protocol on them. */
import { constants, openSync, readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import koffi from 'koffi';
import type { StreamPaths } from '../service/index.js';
import type { Stream } from './output.js';

const libc = koffi.load('libc.so.6');
const unlockpt = libc.func('int unlockpt(int fd)');
const ptsname = libc.func('const char *ptsname(int fd)');
const tcgetattr = libc.func('int tcgetattr(int fd, void *modes)');
const cfmakeraw = libc.func('void cfmakeraw(void *modes)');
const tcsetattr = libc.func('int tcsetattr(int fd, int when, const void *modes)');

const TERMIOS_BYTES = 64;

/** More than a pseudo-terminal holds, so that a child that prints for ever cannot keep `flush` from returning. */
const MOST_FLUSHED_BYTES = 1 << 17;

/** A pseudo-terminal and not a pipe, so that the program's C library writes each line as it is printed. */
class Tap {
  readonly path: string;
  private readonly descriptor = openSync('/dev/ptmx', constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
  private readonly decoder = new StringDecoder();

  constructor(private readonly receive: (text: string) => void) {
    unlockpt(this.descriptor);
    this.path = ptsname(this.descriptor);
    // This end stays open, as the other would hang up between two runs.
    const programEnd = openSync(this.path, constants.O_RDWR | constants.O_NOCTTY);
    const modes = Buffer.alloc(TERMIOS_BYTES);
    tcgetattr(programEnd, modes);
    cfmakeraw(modes);
    tcsetattr(programEnd, 0, modes);
    new ReadStream(this.descriptor).on('data', (bytes: Buffer) => this.take(bytes)).unref();
  }

  flush(): void {
    const bytes = Buffer.alloc(MOST_FLUSHED_BYTES);
    let size = 0;
    try {
      for (let got = 1; got > 0 && size < bytes.length; size += got) {
        got = readSync(this.descriptor, bytes, size, bytes.length - size, null);
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    }
    this.take(bytes.subarray(0, size));
  }

  private take(bytes: Buffer): void {
    const text = this.decoder.write(bytes);
    if (text) this.receive(text);
  }
}

export class ProgramOutput {
  readonly paths: StreamPaths;
  private readonly taps: readonly Tap[];

  constructor(receive: (text: string, stream: Stream) => void) {
    this.taps = (['stdout', 'stderr'] as const).map((stream) => new Tap((text) => receive(text, stream)));
    this.paths = ['/dev/null', this.taps[0].path, this.taps[1].path];
  }

  /** Hands over all that has been printed so far, so that it comes before the news of a stop. */
  flush(): void {
    for (const tap of this.taps) tap.flush();
  }
}
