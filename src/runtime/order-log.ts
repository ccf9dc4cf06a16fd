/**
 * While a program is checked, the stand-in writes into a log whatever gives order to its work (native/order-log.c). The log
 * lies in the arena, so an entry costs no request and outlives a crash. It is read before each request is answered.
 */
import { readWord } from '../binary/source.js';
import type { GlobalMemory } from '../gpu/contract.js';
import { allocateBlock } from './arena.js';
import { LOG_BYTES, LOG_KINDS, type LogKind } from './order-protocol.js';
import { type Answer, u64 } from './protocol.js';

export interface LogEntry {
  readonly kind: LogKind;
  readonly threadId: number;
  readonly values: readonly number[];
  /** It has the form that `parseCallers` reads, or is a name. */
  readonly text: string;
}

export interface OrderObserver {
  /** The host's own loads and stores are wanted. */
  readonly watchesHost: boolean;
  /** There is work that the host has not waited for. */
  readonly isBusy: boolean;
  /** A thread is to pause after each access and each wait. */
  readonly isDebugged: boolean;
  logged(entries: readonly LogEntry[]): void;
  /** The thread waits for the promise. `reason` is a `Pause`. */
  paused(reason: number, threadId: number): Promise<void>;
}

/** The log starts with two counts of bytes, written and read, and each entry with four 32-bit words. */
const HEAD_BYTES = 8;
const ENTRY_HEAD_BYTES = 16;

export class OrderLog {
  observer?: OrderObserver;
  private ring?: { readonly counts: Uint32Array; readonly bytes: Buffer };

  constructor(private readonly memory: GlobalMemory) {}

  /** Answers with the log's address, which is 0 if nobody reads it. */
  open(): Answer {
    if (!this.observer) return u64(0);
    const { address, bytes } = allocateBlock(this.memory, HEAD_BYTES + LOG_BYTES, 'system', 'the log of calls');
    this.ring = { counts: new Uint32Array(bytes.buffer, bytes.byteOffset, 2), bytes: bytes.subarray(HEAD_BYTES) };
    return u64(address);
  }

  async flush(reason: number, threadId: number): Promise<Answer> {
    const { observer } = this;
    await observer?.paused(reason, threadId);
    return u64(...[observer?.isBusy, observer?.watchesHost, observer?.isDebugged].map((flag) => (flag ? 1 : 0)));
  }

  read(): void {
    if (!this.ring) return;
    const { counts, bytes } = this.ring;
    const written = Math.min(Atomics.load(counts, 0), LOG_BYTES);
    const entries: LogEntry[] = [];
    for (let at = counts[1]; at + ENTRY_HEAD_BYTES <= written; ) {
      const [kind, threadId, count, textBytes] = [0, 4, 8, 12].map((field) => bytes.readUInt32LE(at + field));
      const textAt = at + ENTRY_HEAD_BYTES + 8 * count;
      // A wild store of the program's can reach the log.
      if (textAt + textBytes > written || kind >= LOG_KINDS.length) break;
      const values = Array.from({ length: count }, (_, index) => readWord(bytes, textAt - 8 * (count - index)));
      entries.push({
        kind: LOG_KINDS[kind],
        threadId,
        values,
        text: bytes.toString('utf8', textAt, textAt + textBytes),
      });
      at = textAt + textBytes;
    }
    Atomics.store(counts, 1, written);
    if (entries.length > 0) this.observer?.logged(entries);
  }
}
