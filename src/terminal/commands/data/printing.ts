import { underlying } from '../../../dwarf/types.js';
import { nodesOf } from '../../../session/expressions/syntax.js';
import { unescaped } from '../../../session/expressions/tokens.js';
import { laneValues } from '../../../session/inspection/lane-values.js';
import { printedText } from '../../../source/values/format.js';
import type { Command, CommandContext } from '../../command.js';
import { lanesText } from '../../present/threads.js';
import { forwarded, showWarnings, splitFormat, splitOptions, valueLetter, withOptions } from './arguments.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';

async function show(context: CommandContext, command: 'print' | 'call' | 'output', argument: string): Promise<void> {
  const { evaluator } = context.session;
  const { options, rest } = splitOptions(argument);
  const formatted = splitFormat(rest);
  if (command === 'output' && !formatted.expression) throw dataErrors.required('expression to compute');
  const expression = formatted.expression || '$';
  if (await forwarded(context, `${command} ${options}${formatted.format}`, expression)) {
    // A breakpoint's condition cannot wait for gdb, so it needs `$N` at hand.
    await evaluator.takeFromHost('$');
    return;
  }
  const letter = valueLetter(formatted, command === 'call' ? 'print' : command);
  const settings = withOptions(context.session.settings, options);
  const value = await evaluator.evaluate(expression).finally(() => showWarnings(context));
  if (command === 'call' && underlying(value.type).kind === 'void') return;
  const text = printedText(evaluator.environment().store, value, settings, letter);
  if (command === 'output') context.out.write(text);
  else context.out.line(`$${await evaluator.record(value)} = ${text}`);
}

export const PRINTING_COMMANDS: readonly Command[] = [
  {
    name: 'print',
    aliases: ['p', 'inspect'],
    category: 'data',
    usage: '[OPTIONS --] [/FORMAT] [EXPRESSION]',
    summary: 'Print the value of an expression, and keep it as $N.',
    details: [
      'FORMAT is x (hex), z (padded hex), d, u, o, t (binary), c, a (address), f or s.',
      'OPTIONS are those of "set print", such as -pretty, -array-indexes and -elements N.',
      'Besides C and C++, an expression may hold FIRST@COUNT, {TYPE} ADDRESS, SPACE#ADDRESS, registers such as $v0[3],',
      'threadIdx and its kin, and calls of device functions.',
    ].join('\n'),
    run: (context, argument) => show(context, 'print', argument),
    complete: completeExpression,
  },
  {
    name: 'call',
    category: 'data',
    usage: '[/FORMAT] EXPRESSION',
    summary: 'Like print, but silent when the result is void.',
    details: 'A device function runs in the current lane alone. Its registers are put back afterwards; memory is not.',
    repeat: false,
    run: (context, argument) => show(context, 'call', argument),
    complete: completeExpression,
  },
  {
    name: 'output',
    category: 'data',
    usage: '[/FORMAT] EXPRESSION',
    summary: 'Like print, but with no newline and no entry in the value history.',
    run: (context, argument) => show(context, 'output', argument),
    complete: completeExpression,
  },
  {
    name: 'set variable',
    aliases: ['set var'],
    category: 'data',
    usage: 'TARGET = EXPRESSION',
    summary: 'Assign to a variable, to memory, to a register or to a convenience variable.',
    details: 'A local variable changes in the current lane only. Use "lane apply all set var ..." for the whole wave.',
    async run(context, expression): Promise<void> {
      if (!expression) throw dataErrors.required('expression to compute');
      if (await forwarded(context, 'set variable', expression)) return;
      const { evaluator } = context.session;
      const prepared = await evaluator.prepare(expression);
      if (!nodesOf(prepared.root).some(({ kind }) => kind === 'assignment' || kind === 'call')) {
        context.out.warning('Expression is not an assignment (and might have no effect)');
      }
      await evaluator.run(prepared).finally(() => showWarnings(context));
    },
    complete: completeExpression,
  },
  {
    name: 'printf',
    category: 'data',
    usage: '"FORMAT", EXPRESSION...',
    summary: "Print values as C's printf does.",
    async run(context, argument): Promise<void> {
      if (!argument) throw dataErrors.required('format-control string and values to print');
      context.out.write(await context.session.evaluator.printf(argument).finally(() => showWarnings(context)));
    },
    complete: completeExpression,
  },
  {
    name: 'echo',
    category: 'support',
    usage: 'TEXT',
    summary: "Print text, with C's escape sequences and no newline of its own.",
    run: ({ out }, text) => out.write(Buffer.from(unescaped(text)).toString()),
  },
  {
    name: 'lanes',
    category: 'data',
    usage: '[-all] [/FORMAT] EXPRESSION',
    summary: 'Print an expression in every active lane of the wave, folding equal values.',
    details: 'With -all, a lane that is switched off shows its value at the place where it waits.',
    async run(context, argument): Promise<void> {
      const [, before = '', flag = '', after] = /^(\/\S*\s+(?=-all\s))?(-all\s+)?(.*)$/s.exec(argument) ?? [];
      const formatted = splitFormat(before + after);
      if (!formatted.expression) throw dataErrors.required('expression to compute; "info lanes" lists the lanes');
      const letter = valueLetter(formatted, 'lanes');
      const groups = await laneValues(context.session, formatted.expression, letter, flag !== '').finally(() =>
        showWarnings(context),
      );
      for (const { lanes, text } of groups) {
        context.out.line(`${lanesText(lanes)}: ${text}`);
      }
    },
    complete: completeExpression,
  },
];
