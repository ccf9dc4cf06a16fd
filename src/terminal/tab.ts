/** Tab, as GNU readline has it: the first adds what all the choices share, and the second lists them. */

import type { EditedLine } from './edited-line.js';

const BELL = '\x07';
const MOST_LISTED = 200;
const USUAL_WIDTH = 80;

/** `complete` gives each whole line that a line can be continued to, in order. */
export async function completeWord(
  line: EditedLine,
  complete: (line: string) => Promise<readonly string[]>,
  isRepeated: boolean,
): Promise<void> {
  const typed = line.text.slice(0, line.cursor);
  const choices = await complete(typed);
  const [first = typed, last = first] = [choices[0], choices.at(-1)];
  let shared = typed.length;
  while (shared < first.length && first[shared] === last[shared]) shared++;
  const isWhole = choices.length === 1 && /[\w)']$/.test(first) && line.cursor === line.text.length;
  if (choices.length !== 1 && !isRepeated) process.stdout.write(BELL);
  line.press(first.slice(typed.length, shared) + (isWhole ? ' ' : ''));
  if (choices.length < 2 || !isRepeated) return;
  const wordStart = typed.search(/[\w:$-]*$/);
  line.leave(`\n${inColumns(choices.map((choice) => choice.slice(wordStart)))}`);
  line.draw();
}

function inColumns(all: readonly string[]): string {
  const words = all.slice(0, MOST_LISTED);
  const width = Math.max(...words.map((word) => word.length)) + 2;
  const rows = Math.ceil(words.length / Math.max(Math.floor((process.stdout.columns || USUAL_WIDTH) / width), 1));
  const lines = Array.from({ length: rows }, (_, row) =>
    words.flatMap((word, index) => (index % rows === row ? word.padEnd(width) : [])).join(''),
  );
  if (all.length > words.length) lines.push('*** List may be truncated, max-completions reached. ***');
  return `${lines.join('\n')}\n`;
}
