import { basename } from 'node:path';
import type { View } from '../service/index.js';
import type { Source } from './protocol.js';

export function sourceOf({ symbols }: View, path: string): Source {
  const { text, isOnlyOne } = symbols.source(path);
  return { ...text, location: locationOf(isOnlyOne ? basename(path) : path) };
}

/** A location has quotes, but no escapes. */
function locationOf(name: string): string | undefined {
  if (/^[\w./+][\w./+-]*$/.test(name)) return name;
  const quote = ['"', "'"].find((mark) => !name.includes(mark));
  return quote && !/[\r\n]/.test(name) ? quote + name + quote : undefined;
}
