import koffi from 'koffi';
import { lazy } from '../common/collections.js';

const snprintf = lazy(() => koffi.load('libc.so.6').func('int snprintf(void *, size_t, const char *, ...)'));

/** One conversion, done by the C library. `type` is what the value is passed as. */
export function formatInC(format: string, type: string, value: number | bigint | string): string {
  const bytes = Buffer.alloc(snprintf()(null, 0, format, type, value) + 1);
  snprintf()(bytes, bytes.length, format, type, value);
  return bytes.toString('utf8', 0, bytes.length - 1);
}
