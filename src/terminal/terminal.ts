/** The terminal: a person types GDB's commands on standard input, or gives them on the command line. */

import { completeLine } from '../commands/completion.js';
import type { CommandInterpreter } from '../commands/interpreter.js';
import { QuitRequest } from '../commands/jumps.js';
import type { LineEditor } from '../commands/lines.js';
import { Keyboard } from './keyboard.js';
import { PipedLines } from './piped-lines.js';

/** Runs until the input ends or the user quits, and in that case returns the request. */
export async function converse(
  interpreter: CommandInterpreter,
  prepare: () => Promise<void>,
  isBatch: boolean,
): Promise<QuitRequest | undefined> {
  process.on('SIGINT', () => interpreter.interrupt());
  let keyboard: LineEditor | undefined;
  try {
    await prepare();
    if (isBatch) return undefined;
    const { out, preferences } = interpreter;
    keyboard =
      process.stdin.isTTY && process.stdout.isTTY
        ? new Keyboard(out, preferences, (line) => completeLine(interpreter, line))
        : new PipedLines(out);
    await interpreter.interact(keyboard);
    return undefined;
  } catch (error) {
    if (error instanceof QuitRequest) return error;
    throw error;
  } finally {
    keyboard?.close();
  }
}
