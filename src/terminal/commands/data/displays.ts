import type { Display, Displays } from '../../../session/inspection/displays.js';
import type { Command, CommandContext } from '../../command.js';
import { splitFormat } from './arguments.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';
import { examinationOf, FIRST_EXAMINATION } from './memory.js';

export async function showDisplays({ out }: CommandContext, displays: Displays, which = displays.all): Promise<void> {
  for (const display of which.filter(({ enabled }) => enabled)) {
    const text = await displays.text(display);
    if (text !== undefined) out.line(text);
  }
}

/** Numbers and ranges, or all of them for an empty list. */
function chosen(displays: Displays, list: string): Display[] {
  if (list === '') return displays.all;
  return list.split(/\s+/).flatMap((word) => {
    const [, first, last] = /^(\d+)(?:-(\d+))?$/.exec(word) ?? [];
    if (!first) throw dataErrors.badDisplayNumber();
    if (!last) return [displays.numbered(Number(first))];
    return displays.all.filter(({ number }) => number >= Number(first) && number <= Number(last));
  });
}

export function displayCommands(displaysOf: (context: CommandContext) => Displays): Command[] {
  const forEach = (name: string, summary: string, act: (display: Display, displays: Displays) => void): Command => ({
    name,
    category: 'data',
    usage: '[NUMBER...]',
    summary,
    repeat: false,
    run(context, list): void {
      const displays = displaysOf(context);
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
      async run(context, argument): Promise<void> {
        const displays = displaysOf(context);
        const formatted = splitFormat(argument);
        const { expression, format, letter, size } = formatted;
        if (!expression) return showDisplays(context, displays);
        const examines = size !== undefined || letter === 'i' || letter === 's';
        const examination = examines ? examinationOf(formatted, FIRST_EXAMINATION) : undefined;
        await showDisplays(context, displays, [await displays.add({ expression, format, letter, examination })]);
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
      run(context): void {
        const displays = displaysOf(context);
        if (displays.all.length === 0) context.out.line('There are no auto-display expressions now.');
        else context.out.line('Auto-display expressions now in effect:\nNum Enb Expression');
        for (const display of displays.all) {
          const { number, enabled, format, expression } = display;
          const remark = displays.isInReach(display) ? '' : ' (cannot be evaluated in the current context)';
          context.out.line(`${number}:   ${enabled ? 'y' : 'n'}  ${format && `${format} `}${expression}${remark}`);
        }
      },
    },
  ];
}
