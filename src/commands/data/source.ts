/** `list` and `info line`. */
import type { Side } from '../../service/index.js';
import type { Command } from '../command.js';
import { completeFunction } from './completion.js';
import type { ExamineState } from './memory.js';

export interface SourceState {
  /** Who listed last, and so goes on. Undefined after a frame has been shown. */
  side?: Side;
}

export function sourceCommands(state: SourceState, examined: ExamineState): Command[] {
  return [
    {
      name: 'list',
      aliases: ['l'],
      category: 'data',
      usage: '[- | PLACE | FIRST,LAST]',
      summary: 'Print source lines.',
      details:
        'A place is LINE, FILE:LINE, FUNCTION or *ADDRESS. With no argument, list goes on; with -, it goes back.',
      repeat: (argument) => (argument === '-' ? '-' : ''),
      async run(interpreter, argument): Promise<void> {
        const side = await interpreter.here.symbols.sideOf(argument, state.side);
        if (side === 'host') await interpreter.forward(`list ${argument}`);
        else for (const line of await interpreter.here.symbols.list(argument)) interpreter.out.line(line);
        state.side = side;
      },
      complete: completeFunction,
    },
    {
      name: 'info line',
      category: 'status',
      usage: '[PLACE]',
      summary: 'Say at which addresses the code of a source line starts and ends.',
      async run(interpreter, argument): Promise<void> {
        if ((await interpreter.here.symbols.sideOf(argument, state.side)) === 'host') {
          examined.next = 'host';
          return interpreter.forward(`info line ${argument}`);
        }
        const { lines, address } = await interpreter.here.symbols.describeLine(argument);
        for (const line of lines) interpreter.out.line(line);
        examined.next = address ?? examined.next;
      },
      complete: completeFunction,
    },
  ];
}
