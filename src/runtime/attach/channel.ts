/** What a debugger and the `wavebreak run` that lends it a device say to each other. */

import type { Socket } from 'node:net';
import { deserialize, serialize } from 'node:v8';
import type { DeviceChanges, Fault, LoanTerms } from '../../gpu/contract.js';
import type { Copy, LoadedCode } from '../contract.js';

export interface SentCode extends Omit<LoadedCode, 'codeObject'> {
  readonly name: string;
  /** The file may have been rebuilt since it was loaded. */
  readonly bytes: Uint8Array;
}

/** Closing the socket gives the device back. */
export type DebuggerMessage =
  /** `pid` is the lender's own if it is to choose. */
  | { readonly kind: 'ask'; readonly pid: number; readonly tracer: number; readonly layout: string }
  | { readonly kind: 'borrow' }
  /** Answers each update, in order. */
  | { readonly kind: 'ack' }
  | { readonly kind: 'fault'; readonly queueId: number; readonly fault: Fault | 'queue_error' }
  | { readonly kind: 'terminate' };

/** The request of the program that led to an update waits until the debugger has acknowledged it. */
export type Update =
  | { readonly kind: 'device'; readonly terms: LoanTerms; readonly code: readonly SentCode[] }
  | { readonly kind: 'changed'; readonly changes: DeviceChanges }
  | { readonly kind: 'loaded'; readonly code: SentCode }
  | { readonly kind: 'unloaded'; readonly start: number }
  | { readonly kind: 'copied'; readonly copy: Copy }
  | { readonly kind: 'queue-ends'; readonly id: number }
  | { readonly kind: 'gone' };

export type LenderMessage =
  | { readonly kind: 'refused'; readonly message: string }
  | { readonly kind: 'accepted'; readonly pid: number }
  /** Answers `borrow`, after the device if there is one yet. */
  | { readonly kind: 'lent' }
  | Update;

const LENGTH_BYTES = 4;

export function send(socket: Socket, message: DebuggerMessage | LenderMessage): void {
  const body = serialize(message);
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(body.length);
  if (socket.writable) socket.write(Buffer.concat([length, body]));
}

/** It ends when the socket does, for whatever reason. */
export async function* messagesOf<Message>(socket: Socket): AsyncGenerator<Message, undefined> {
  let chunks: Buffer[] = [];
  let [size, wanted] = [0, LENGTH_BYTES];
  try {
    for await (const chunk of socket) {
      chunks.push(chunk);
      size += chunk.length;
      while (size >= wanted) {
        const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
        wanted = LENGTH_BYTES + bytes.readUInt32LE(0);
        if (size < wanted) break;
        const body = bytes.subarray(LENGTH_BYTES, wanted);
        chunks = [bytes.subarray(wanted)];
        [size, wanted] = [size - wanted, LENGTH_BYTES];
        yield deserialize(body);
      }
    }
  } catch {
    socket.destroy();
  }
}
