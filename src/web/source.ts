import { basename } from 'node:path';
import type { Session } from '../debugger/session.js';
import { sourceLines } from '../debugger/symbols/index.js';
import type { Source } from './protocol.js';

export function sourceOf({ symbols }: Session, path: string): Source {
  const namesakes = symbols.sourceFiles(basename(path));
  const file = namesakes.find((each) => each.path === path) ?? { path, name: path };
  const name = namesakes.length === 1 && namesakes[0] === file ? basename(path) : path;
  return { lines: sourceLines(file), location: locationOf(name) };
}

/** A location has quotes, but no escapes. */
function locationOf(name: string): string | undefined {
  if (/^[\w./+][\w./+-]*$/.test(name)) return name;
  const quote = ['"', "'"].find((mark) => !name.includes(mark));
  return quote && !/[\r\n]/.test(name) ? quote + name + quote : undefined;
}
