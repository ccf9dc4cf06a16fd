import { basename } from 'node:path';
import type { Session } from '../session/session.js';
import { sourceText } from '../source/symbols/source-text.js';
import type { Source } from './protocol.js';

export function sourceOf({ symbols, program }: Session, path: string): Source {
  const namesakes = symbols.sourceFiles(basename(path));
  // A file that has only host code was built with the program's device code.
  const builtAt = program?.codeObjects()[0]?.source.modified;
  const file = namesakes.find((each) => each.path === path) ?? { path, name: path, builtAt };
  const name = namesakes.length === 1 && namesakes[0] === file ? basename(path) : path;
  return { ...sourceText(file), location: locationOf(name) };
}

/** A location has quotes, but no escapes. */
function locationOf(name: string): string | undefined {
  if (/^[\w./+][\w./+-]*$/.test(name)) return name;
  const quote = ['"', "'"].find((mark) => !name.includes(mark));
  return quote && !/[\r\n]/.test(name) ? quote + name + quote : undefined;
}
