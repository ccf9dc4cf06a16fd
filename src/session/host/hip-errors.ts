/** `catch hiperr`. To gdb it is a breakpoint in native/hip-errors.c, which every failed call of HIP's reaches. */

import { quote } from '../../common/quote.js';
import type { HostThread } from '../threads.js';
import type { Gdb } from './gdb.js';
import type { HipError } from './model.js';

export const HIP_ERROR_EVENT = 'hiperr';

export const HIP_ERROR_HOOK = '-source hip-errors.c -function __hipOnError';

const READ_ERROR = 'printf "%d %s %s %s", hip_error, hip_call, hip_name, hip_text';

/** A condition is tested in the hook's frame, before `$_hiperr` has been set. */
export function conditionInHook(condition: string): string {
  return condition.replace(/\$_hiperr\b/g, 'hip_error');
}

export class HipErrors {
  /** For each thread that is stopped at an error, the expression that gives it. */
  private readonly values = new WeakMap<HostThread, string>();
  private lastSent?: string;

  constructor(private readonly gdb: Gdb) {}

  async read(thread: HostThread): Promise<HipError> {
    const ask = (line: string): ReturnType<Gdb['ask']> =>
      this.gdb.ask(`-interpreter-exec --thread ${thread.gdbId} --frame 0 console ${quote(line)}`);
    const [{ text }, { error: noType }] = await Promise.all([ask(READ_ERROR), ask('whatis hipError_t')]);
    const [code, call, name, ...words] = text.split(' ');
    this.values.set(thread, noType ? code : `(hipError_t) ${code}`);
    return { code: Number(code), call, name, text: words.join(' ') };
  }

  resumed(thread: HostThread): void {
    this.values.delete(thread);
  }

  /** Gives `$_hiperr` the value that it has for a thread. It is void for any that is not stopped at an error. */
  select(thread: HostThread | undefined): void {
    const value = thread && this.values.get(thread);
    if (value === this.lastSent) return;
    this.lastSent = value;
    void this.gdb.ask(`-data-evaluate-expression ${quote(`$_hiperr = ${value ?? '$_wavebreak_void'}`)}`);
  }
}
