import { unescaped } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { lanesText } from '../present/threads.js';
import { forwarded, splitFormat, splitOptions, valueLetter, withOptions, withWarnings } from './arguments.js';
import { completeExpression } from './completion.js';
import { byRows } from './rows.js';

const ROWS_OPTION = /(?<=^|\s)-rows?\s+(on\s+)?/;

export async function showValue(
  interpreter: Interpreter,
  command: 'print' | 'call' | 'output',
  argument: string,
): Promise<void> {
  const { expressions } = interpreter.here;
  const { options: given, rest } = splitOptions(argument);
  const formatted = splitFormat(rest);
  if (command === 'output' && !formatted.expression) throw errors.argumentRequired('expression to compute');
  const expression = formatted.expression || '$';
  // gdb has no such option, so the rows are made of its text. A count of repeats would hide some.
  const options = given.replace(ROWS_OPTION, '-repeats unlimited -array off -pretty off ');
  const write = (text: string): void => interpreter.out.write(options === given ? text : byRows(text));
  const forward =
    options === given ? undefined : async (line: string) => write(await interpreter.here.requireHost().console(line));
  if (await forwarded(interpreter, `${command} ${options}${formatted.format}`, expression, forward)) {
    // A breakpoint's condition cannot wait for gdb, so it needs `$N` at hand.
    await expressions.takeFromHost('$');
    return;
  }
  const letter = valueLetter(formatted, command === 'call' ? 'print' : command);
  const settings = withOptions(
    interpreter.service.settings,
    `${formatted.format.includes('r') ? '-raw-values ' : ''}${options}`,
  );
  const request = { letter, settings, records: command !== 'output', skipsVoid: command === 'call' };
  const value = await withWarnings(interpreter, () => expressions.print(expression, request));
  if (value) write(value.number === undefined ? value.text : `$${value.number} = ${value.text}\n`);
}

export const PRINTING_COMMANDS: readonly Command[] = [
  {
    name: 'print',
    aliases: ['p', 'inspect'],
    category: 'data',
    usage: '[OPTIONS --] [/FORMAT] [EXPRESSION]',
    summary: 'Print the value of an expression, and keep it as $N.',
    details: [
      'FORMAT is x (hex), z (padded hex), d, u, o, t (binary), c, a (address), f or s. With r, no pretty-printer applies.',
      'OPTIONS are those of "set print", such as -pretty, -array-indexes and -elements N. -rows prints a matrix by rows.',
      'Besides C and C++, an expression may hold FIRST@COUNT, {TYPE} ADDRESS, SPACE#ADDRESS, registers such as $v0[3],',
      'threadIdx and its kin, and calls of device functions.',
      "In a Triton kernel, expressions are Python's, such as acc[3, :8] and tl.isnan(x).any().",
    ].join('\n'),
    run: (interpreter, argument) => showValue(interpreter, 'print', argument),
    complete: completeExpression,
  },
  {
    name: 'call',
    category: 'data',
    usage: '[/FORMAT] EXPRESSION',
    summary: 'Like print, but silent when the result is void.',
    details: 'A device function runs in the current lane alone. Its registers are put back afterwards; memory is not.',
    repeat: false,
    run: (interpreter, argument) => showValue(interpreter, 'call', argument),
    complete: completeExpression,
  },
  {
    name: 'output',
    category: 'data',
    usage: '[/FORMAT] EXPRESSION',
    summary: 'Like print, but with no newline and no entry in the value history.',
    run: (interpreter, argument) => showValue(interpreter, 'output', argument),
    complete: completeExpression,
  },
  {
    name: 'set variable',
    aliases: ['set var'],
    category: 'data',
    usage: 'TARGET = EXPRESSION',
    summary: 'Assign to a variable, to memory, to a register or to a convenience variable.',
    details: 'A local variable changes in the current lane only. Use "lane apply all set var ..." for the whole wave.',
    async run(interpreter, expression): Promise<void> {
      if (!expression) throw errors.argumentRequired('expression to compute');
      if (await forwarded(interpreter, 'set variable', expression)) return;
      const warn = (): void => interpreter.out.warning('Expression is not an assignment (and might have no effect)');
      await withWarnings(interpreter, () => interpreter.here.expressions.perform(expression, warn));
    },
    complete: completeExpression,
  },
  {
    name: 'printf',
    category: 'data',
    usage: '"FORMAT", EXPRESSION...',
    summary: "Print values as C's printf does.",
    async run(interpreter, argument): Promise<void> {
      if (!argument) throw errors.argumentRequired('format-control string and values to print');
      interpreter.out.write(await withWarnings(interpreter, () => interpreter.here.expressions.printf(argument)));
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
    async run(interpreter, argument): Promise<void> {
      const [, before = '', flag = '', after] = /^(\/\S*\s+(?=-all\s))?(-all\s+)?(.*)$/s.exec(argument) ?? [];
      const formatted = splitFormat(before + after);
      if (!formatted.expression) throw errors.argumentRequired('expression to compute; "info lanes" lists the lanes');
      const letter = valueLetter(formatted, 'lanes');
      const groups = await withWarnings(interpreter, () =>
        interpreter.here.expressions.inLanes(formatted.expression, letter, flag !== ''),
      );
      for (const { lanes, text = '<inactive>' } of groups) {
        interpreter.out.line(`${lanesText(lanes)}: ${text}`);
      }
    },
    complete: completeExpression,
  },
];
