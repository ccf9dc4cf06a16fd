/** Reads what native/failed-calls.c says of a call of HIP's that has returned. */

import { readProcess } from '../common/libc.js';
import { parseCallers } from './protocol.js';
import type { PythonFrame } from './triton/model.js';

/**
 * The call has failed, has looked a module's kernel up, or has asked for the last error after a failure. A launch with
 * dynamic shared memory comes before it is made too, with a status of 0, and so does `destroyedStream` for one on such.
 */
export interface CallResult {
  /** This is the symbol's name, which may be mangled or have a version at its end. */
  readonly symbol: string;
  readonly status: number;
  /** These are HIP's own name and text for the status. */
  readonly statusName: string;
  readonly statusText: string;
  /** These are the six registers of integer arguments, and then the first words of those on the stack. */
  readonly words: readonly bigint[];
  readonly threadId: number;
  /** A call has succeeded since the thread's last failure. */
  readonly followsSuccess: boolean;
  /** For a launch that was written with `<<<>>>`, this is the return address of the call that configured it. */
  readonly configuredAt?: number;
  readonly callers: readonly number[];
  /** Python has made the call through `ctypes`. */
  readonly python?: { readonly stack: readonly PythonFrame[]; readonly dropsResult: boolean };
}

export function parseCallResult(pid: number, args: readonly number[], name: string): CallResult {
  const [status, threadId, followsSuccess, configuredAt, wordsAt, wordBytes] = args;
  const { callers, python } = parseCallers(name);
  const [, , use, symbol, statusName, statusText] = name.split('\n');
  const words = new BigUint64Array(wordBytes / 8);
  readProcess(pid, wordsAt, new Uint8Array(words.buffer));
  return {
    symbol,
    status,
    statusName,
    statusText,
    words: [...words],
    threadId,
    followsSuccess: followsSuccess !== 0,
    configuredAt: configuredAt || undefined,
    callers,
    python: python && { stack: python, dropsResult: use === 'dropped' },
  };
}
