/** The lines between a command such as `if` and its `end`. */

import type { Interpreter } from './command.js';
import { errors } from './errors.js';

export const MAX_NESTING = 200;

const OPENER = /^(if|while|define|document|comm(a|an|and|ands)?)\b|^(python|py)$/;

/** +1 for a line that opens a block, -1 for one that closes it. */
export function nestingChange(line: string): number {
  return line.trim() === 'end' ? -1 : Number(OPENER.test(line.trim()));
}

/** `isText` is for a block that does not hold commands, so nothing nests in it. */
export async function readBlock(
  interpreter: Interpreter,
  name: string,
  invitation?: string,
  isText = false,
): Promise<string[]> {
  const { source, asks, out } = interpreter;
  if (asks && invitation) out.line(`${invitation}\nEnd with a line saying just "end".`);
  const lines: string[] = [];
  for (let depth = 1; ; ) {
    await out.pager?.caughtUp();
    const line = await source.next(asks ? `${' '.repeat(depth - 1)}>` : '');
    if (line === undefined) throw errors.missingEnd(name);
    depth += isText ? Math.min(nestingChange(line), 0) : nestingChange(line);
    if (depth === 0) return lines;
    if (depth > MAX_NESTING) throw errors.tooDeep(MAX_NESTING);
    lines.push(line);
  }
}
