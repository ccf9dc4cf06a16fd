import { readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { isMapped, readMapped, writeMapped } from './host-mappings.js';
import type { InstrumentMail, Mail, Settings, WorkerMessage, WorkerStart, WorkerStop } from './messages.js';
import { CLOSING, Control } from './records.js';

/** A false breakpoint condition is answered within microseconds, which is less than sleeping and waking take. */
const SPIN_MILLISECONDS = 0.2;

/** A worker's end of its dealings with the main thread: settings come in, stops go out, and it parks when told to. */
export class MainLink {
  settings: Settings;
  onChange: (before: Settings, after: Settings) => void = () => {};
  onInstrumentMail: (mail: InstrumentMail) => void = () => {};
  onClose: () => void = () => {};

  private readonly port: MessagePort;
  private readonly working: number;
  private readonly threadId = Number(basename(readlinkSync('/proc/thread-self')));
  private mailSeen = -1;

  constructor(
    private readonly words: Int32Array,
    start: WorkerStart,
  ) {
    this.settings = start.settings;
    this.port = start.port;
    this.working = Control.working + start.index;
  }

  get pauseWanted(): boolean {
    return Atomics.load(this.words, Control.pause) !== 0;
  }

  readMail(): void {
    const count = Atomics.load(this.words, Control.mail);
    if (count === this.mailSeen) return;
    this.mailSeen = count;
    for (let mail = receiveMessageOnPort(this.port); mail; mail = receiveMessageOnPort(this.port)) {
      this.open(mail.message);
    }
  }

  tell(message: Exclude<WorkerMessage, WorkerStop>): void {
    this.port.postMessage(message);
  }

  isMapped(address: number, length: number): boolean {
    return isMapped(this.settings.hostMappings, address, length);
  }

  readHost(address: number, length: number): Uint8Array | undefined {
    return readMapped(this.settings.hostMappings, address, length);
  }

  writeHost(address: number, bytes: Uint8Array): void {
    writeMapped(this.settings.hostMappings, address, bytes);
  }

  /** Pauses the device. The worker must park before it touches anything else. */
  reportStop(stop: WorkerStop): void {
    Atomics.store(this.words, Control.pause, 1);
    this.port.postMessage(stop);
    Atomics.add(this.words, Control.stops, 1);
  }

  /** Lets the main thread have the device during `wait`, and for as long after that as it is paused. */
  standAside(wait?: () => void): void {
    const { words, working } = this;
    let waiting = wait;
    do {
      Atomics.store(words, working, 0);
      Atomics.notify(words, working);
      waiting?.();
      waiting = undefined;
      const spinEnd = performance.now() + SPIN_MILLISECONDS;
      while (this.pauseWanted) {
        if (words[Control.pause] === CLOSING) this.close();
        if (performance.now() > spinEnd) Atomics.wait(words, Control.pause, 1);
      }
      Atomics.store(words, working, this.threadId);
    } while (this.pauseWanted);
    this.readMail();
  }

  private open(mail: Mail): void {
    const before = this.settings;
    if (mail.kind === 'settings') {
      this.settings = { ...before, ...mail.changes };
      this.onChange(before, this.settings);
    } else {
      this.onInstrumentMail(mail);
    }
  }

  /** In a worker, `process.exit` ends only that thread. */
  private close(): never {
    this.readMail();
    this.onClose();
    process.exit();
  }
}
