import { stripVTControlCharacters } from 'node:util';

const BACKSPACE = '\b';

/** The prompt with the line that is being typed. `cursor` is an index into `text`. */
export interface Shown {
  readonly text: string;
  readonly cursor: number;
}

export const NOTHING: Shown = { text: '', cursor: 0 };

const widthOf = (text: string): number => [...stripVTControlCharacters(text)].length;

/** What a terminal with no escape sequences must be sent to change one line into another. */
export function dumbUpdate(before: Shown, after: Shown): string {
  let same = 0;
  while (same < before.cursor && before.text[same] === after.text[same]) same++;
  const back = BACKSPACE.repeat(widthOf(before.text.slice(same, before.cursor)));
  const padding = ' '.repeat(Math.max(widthOf(before.text) - widthOf(after.text), 0));
  const overshoot = widthOf(after.text.slice(after.cursor)) + padding.length;
  return back + after.text.slice(same) + padding + BACKSPACE.repeat(overshoot);
}
