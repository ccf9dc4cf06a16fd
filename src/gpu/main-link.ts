import { EventEmitter } from 'node:events';
import { readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { DeviceAddress, WaveRef } from '../common/addresses.js';
import { isMapped, readMapped, writeMapped } from './host-mappings.js';
import type { InstrumentInput, MainMessage, Settings, WorkerMessage, WorkerStart, WorkerStop } from './messages.js';
import { CLOSING, Control } from './records.js';

/** A false breakpoint condition is answered within microseconds, which is less than sleeping and waking take. */
const SPIN_MILLISECONDS = 0.2;

interface LinkEvents {
  settings: [before: Settings, after: Settings];
  instrumentInput: [input: InstrumentInput];
  close: [];
}

/** A worker's link with the main thread: settings come in, stops go out, and the worker parks when told to. */
export class MainLink extends EventEmitter<LinkEvents> {
  settings: Settings;

  private readonly port: MessagePort;
  private readonly working: number;
  private readonly threadId = Number(basename(readlinkSync('/proc/thread-self')));
  private messagesSeen = -1;
  private ahead?: readonly WaveRef[];

  constructor(
    private readonly words: Int32Array,
    start: WorkerStart,
  ) {
    super();
    this.settings = start.settings;
    this.port = start.port;
    this.working = Control.working + start.index;
  }

  get pauseWanted(): boolean {
    return Atomics.load(this.words, Control.pause) !== 0;
  }

  receiveMessages(): void {
    const count = Atomics.load(this.words, Control.messages);
    if (count === this.messagesSeen) return;
    this.messagesSeen = count;
    for (let next = receiveMessageOnPort(this.port); next; next = receiveMessageOnPort(this.port)) {
      this.receive(next.message);
    }
  }

  tell(message: Exclude<WorkerMessage, WorkerStop>): void {
    this.port.postMessage(message);
  }

  isMapped(address: DeviceAddress, length: number): boolean {
    return isMapped(this.settings.hostMappings, address, length);
  }

  readHost(address: DeviceAddress, length: number): Uint8Array | undefined {
    return readMapped(this.settings.hostMappings, address, length);
  }

  writeHost(address: DeviceAddress, bytes: Uint8Array): void {
    writeMapped(this.settings.hostMappings, address, bytes);
  }

  /** Pauses the device. The worker must park before it touches anything else. */
  reportStop(stop: WorkerStop): void {
    Atomics.store(this.words, Control.pause, 1);
    this.port.postMessage(stop);
    Atomics.add(this.words, Control.stops, 1);
  }

  /** The waves that are to run out of turn, if any. The device is then paused again, so the worker parks after them. */
  takeRunAhead(): readonly WaveRef[] | undefined {
    const { ahead, words } = this;
    if (!ahead) return undefined;
    this.ahead = undefined;
    Atomics.store(words, Control.pause, 1);
    Atomics.notify(words, Control.pause);
    return ahead;
  }

  /** Lets the main thread have the device during `wait`, and for as long after that as it is paused. */
  park(wait?: () => void): void {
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
    this.receiveMessages();
  }

  private receive(message: MainMessage): void {
    const before = this.settings;
    if (message.kind === 'settings') {
      this.settings = { ...before, ...message.changes };
      this.emit('settings', before, this.settings);
    } else if (message.kind === 'runAhead') {
      this.ahead = message.waves;
    } else {
      this.emit('instrumentInput', message);
    }
  }

  /** In a worker, `process.exit` ends only that thread. */
  private close(): never {
    this.receiveMessages();
    this.emit('close');
    process.exit();
  }
}
