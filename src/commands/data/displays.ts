import type { Display, Service } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { rawLetter, splitFormat } from './arguments.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';
import { examinationOf, FIRST_EXAMINATION } from './memory.js';

export async function showDisplays(interpreter: Interpreter, which = interpreter.service.displays.all): Promise<void> {
  for (const display of which.filter(({ enabled }) => enabled)) {
    const text = await interpreter.here.show(display);
    if (text !== undefined) interpreter.out.line(text);
  }
}

/** Numbers and ranges, or all of them for an empty list. */
function chosen(displays: Service['displays'], list: string): Display[] {
  if (list === '') return displays.all;
  return list.split(/\s+/).flatMap((word) => {
    const [, first, last] = /^(\d+)(?:-(\d+))?$/.exec(word) ?? [];
    if (!first) throw dataErrors.badDisplayNumber();
    if (!last) return [displays.numbered(Number(first))];
    return displays.all.filter(({ number }) => number >= Number(first) && number <= Number(last));
  });
}

export function displayCommands(): Command[] {
  const forEach = (
    name: string,
    summary: string,
    act: (display: Display, displays: Service['displays']) => void,
  ): Command => ({
    name,
    category: 'data',
    usage: '[NUMBER...]',
    summary,
    repeat: false,
    run(interpreter, list): void {
      const { displays } = interpreter.service;
      for (const display of chosen(displays, list)) act(display, displays);
    },
  });
  return [
    {
      name: 'display',
      aliases: ['disp'],
      category: 'data',
      usage: '[/FORMAT] [EXPRESSION]',
      summary: 'Print an expression at every stop where it is in scope.',
      details: 'With /i, /s or a size, the expression is an address to examine: display/i $pc.',
      repeat: false,
      async run(interpreter, argument): Promise<void> {
        const formatted = splitFormat(argument);
        const { expression, format, letter, size } = formatted;
        if (!expression) return showDisplays(interpreter);
        const examines = size !== undefined || letter === 'i' || letter === 's';
        const examination = examines ? examinationOf(formatted, FIRST_EXAMINATION) : undefined;
        await showDisplays(interpreter, [
          await interpreter.here.addDisplay({ expression, format, letter: letter ?? rawLetter(format), examination }),
        ]);
      },
      complete: completeExpression,
    },
    {
      ...forEach('undisplay', 'Remove displays, or all of them.', (display, displays) => displays.remove(display)),
      aliases: ['delete display'],
    },
    forEach('enable display', 'Show displays again.', (display) => {
      display.enabled = true;
    }),
    forEach('disable display', 'Hide displays without removing them.', (display) => {
      display.enabled = false;
    }),
    {
      name: 'info display',
      category: 'status',
      summary: 'List the displays.',
      run(interpreter): void {
        const { displays } = interpreter.service;
        if (displays.all.length === 0) interpreter.out.line('There are no auto-display expressions now.');
        else interpreter.out.line('Auto-display expressions now in effect:\nNum Enb Expression');
        for (const display of displays.all) {
          const { number, enabled, format, expression } = display;
          const remark = interpreter.here.canShow(display) ? '' : ' (cannot be evaluated in the current context)';
          interpreter.out.line(`${number}:   ${enabled ? 'y' : 'n'}  ${format && `${format} `}${expression}${remark}`);
        }
      },
    },
  ];
}
