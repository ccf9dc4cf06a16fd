/** `x` and `disassemble`. */

import type { Address, DisassemblyStyle, Examination } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { type Formatted, splitFormat, withWarnings } from './arguments.js';
import { completeExpression, completeFunction } from './completion.js';
import { dataErrors } from './errors.js';

/** What `x` remembers from one use to the next. */
export interface ExamineState {
  last: Examination;
  /** `host` if it is gdb that knows. */
  next?: Address | 'host';
}

export const FIRST_EXAMINATION: Examination = { count: 1, letter: 'x', size: 4 };

export function examinationOf({ count, letter, size }: Formatted, last: Examination): Examination {
  const chosen = letter ?? (size && (last.letter === 's' || last.letter === 'i') ? 'x' : last.letter);
  const usualSizes: Record<string, number | undefined> = { a: 8, c: 1, s: 1, f: last.size === 4 ? 4 : 8 };
  return { count: count ?? 1, letter: chosen, size: size ?? usualSizes[chosen] ?? last.size };
}

async function runExamine(interpreter: Interpreter, argument: string, state: ExamineState): Promise<void> {
  const { memory, code, host } = interpreter.here;
  const formatted = splitFormat(argument);
  const { expression, format } = formatted;
  const asked = examinationOf(formatted, state.last);
  const how = argument === '' ? { ...asked, count: state.last.count } : asked;
  const goesOn = state.next === 'host' || (!state.next && host) ? '' : state.next;
  const origin = expression
    ? await withWarnings(interpreter, () => code.locate(expression, how.letter === 'i'))
    : goesOn;
  if (origin === undefined) throw dataErrors.noStartAddress();
  state.last = how;
  if (typeof origin === 'string') {
    state.next = 'host';
    return interpreter.forward(`x${format} ${origin}`);
  }
  state.next = origin;
  state.next = await memory.examine(origin, how, (line) => interpreter.out.line(line));
}

function styleOf(modifiers: string): DisassemblyStyle {
  if (/[^/rbsm\s]/.test(modifiers)) throw dataErrors.badModifier();
  if (modifiers.includes('s') && modifiers.includes('m')) throw dataErrors.bothSourceModifiers();
  const source = modifiers.includes('s') ? 'by_address' : modifiers.includes('m') ? 'by_line' : undefined;
  return { raw: /[rb]/.test(modifiers), source };
}

export function memoryCommands(state: ExamineState): Command[] {
  return [
    {
      name: 'x',
      category: 'data',
      usage: '[/COUNT FORMAT SIZE] [ADDRESS]',
      summary: 'Examine memory.',
      details: [
        'FORMAT is one of those of print, or i for instructions. SIZE is b, h, w or g; /fh shows half-precision floats.',
        'A negative COUNT shows what lies before the address. Without an address, x goes on from where it ended.',
        'An address may name its space: x/4xw local#0x40.',
      ].join('\n'),
      repeat: () => '',
      run: (interpreter, argument) => runExamine(interpreter, argument, state),
      complete: completeExpression,
    },
    {
      name: 'disassemble',
      aliases: ['disas'],
      category: 'data',
      usage: '[/MODIFIERS] [FUNCTION | ADDRESS | START,END | START,+LENGTH]',
      summary: 'Print the machine code of a function or of a range of addresses.',
      details: '/r adds the bytes. /s adds the source, in the order of the code, and /m in the order of the source.',
      async run(interpreter, argument): Promise<void> {
        const [, modifiers, target] = /^((?:\/\S*\s*)*)(.*)$/s.exec(argument) ?? [];
        const lines = await withWarnings(interpreter, () =>
          interpreter.here.code.listing(target, () => styleOf(modifiers)),
        );
        if (lines) interpreter.out.line(lines.join('\n'));
        else await interpreter.forward(`disassemble ${argument}`);
      },
      complete: completeFunction,
    },
  ];
}
