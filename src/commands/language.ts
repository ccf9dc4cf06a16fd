/** What `set language` and `show language` say of the frame in focus. */

import type { Interpreter } from './command.js';

const MISMATCH = 'Warning: the current language does not match this frame.';

async function mismatches({ here }: Interpreter, language: unknown): Promise<boolean> {
  if (language === 'auto' || here.focus.thread?.state !== 'stopped') return false;
  return !(await here.expressions.frameLanguages()).includes(String(language));
}

export async function warnOfMismatch(interpreter: Interpreter, language: unknown): Promise<void> {
  if (await mismatches(interpreter, language)) interpreter.out.line(MISMATCH);
}

export async function languageText(interpreter: Interpreter, language: string): Promise<string> {
  const [own] = await interpreter.here.expressions.frameLanguages();
  const text = `The current source language is "${language === 'auto' ? `auto; currently ${own}` : language}".`;
  return (await mismatches(interpreter, language)) ? `${text}\n${MISMATCH}` : text;
}
