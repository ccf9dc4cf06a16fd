/** `x` and `disassemble`. */

import { UserError } from '../../../common/user-error.js';
import {
  type DisassemblyStyle,
  functionAround,
  functionDump,
  rangeDump,
} from '../../../session/inspection/disassembly.js';
import { inspectionErrors } from '../../../session/inspection/errors.js';
import { type Examination, examine } from '../../../session/inspection/examine.js';
import { addressIn } from '../../../source/values/convert.js';
import type { Address } from '../../../source/values/model.js';
import { globalAddress } from '../../../source/values/pointers.js';
import type { Command, CommandContext } from '../../command.js';
import { type Formatted, showWarnings, splitFormat } from './arguments.js';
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

/** An address that the user gave as a host expression, if it lies in device code. gdb would decode that as x86. */
async function deviceCodeAddress({ session }: CommandContext, expression: string): Promise<number | undefined> {
  if (!session.device) return undefined;
  try {
    const address = Number(await session.evaluator.integer(expression));
    return session.symbols.codeAt(address)?.loadBias ? address : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** The address, or the text that gdb must be given. */
async function addressOrText(context: CommandContext, expression: string, isCode: boolean): Promise<Address | string> {
  const { evaluator } = context.session;
  const text = await evaluator.forHost(expression);
  if (text === undefined) {
    const value = await evaluator.evaluate(expression).finally(() => showWarnings(context));
    return addressIn(evaluator.environment().store, value);
  }
  const address = isCode ? await deviceCodeAddress(context, expression) : undefined;
  return address === undefined ? text : globalAddress(address);
}

async function runExamine(context: CommandContext, argument: string, state: ExamineState): Promise<void> {
  const { evaluator, host } = context.session;
  const formatted = splitFormat(argument);
  const { expression, format } = formatted;
  const asked = examinationOf(formatted, state.last);
  const how = argument === '' ? { ...asked, count: state.last.count } : asked;
  const goesOn = state.next === 'host' || (!state.next && host) ? '' : state.next;
  const origin = expression ? await addressOrText(context, expression, how.letter === 'i') : goesOn;
  if (origin === undefined) throw inspectionErrors.noStartAddress();
  state.last = how;
  if (typeof origin === 'string') {
    state.next = 'host';
    return context.forward(`x${format} ${origin}`);
  }
  state.next = origin;
  const { next, variables } = examine(evaluator.environment(), origin, how, (line) => context.out.line(line));
  state.next = next;
  await evaluator.setVariables(variables);
}

function styleOf(modifiers: string): DisassemblyStyle {
  if (/[^/rbsm\s]/.test(modifiers)) throw dataErrors.badModifier();
  if (modifiers.includes('s') && modifiers.includes('m')) throw dataErrors.bothSourceModifiers();
  const source = modifiers.includes('s') ? 'by_address' : modifiers.includes('m') ? 'by_line' : undefined;
  return { raw: /[rb]/.test(modifiers), source };
}

async function disassembly(context: CommandContext, modifiers: string, target: string): Promise<string[] | undefined> {
  const { evaluator, symbols, host } = context.session;
  const environment = evaluator.environment();
  if (target === '') {
    return host && !environment.place && !environment.whyNoLane
      ? undefined
      : functionDump(environment, functionAround(environment, undefined), styleOf(modifiers));
  }
  const name = target.replace(/^'(.*)'$/, '$1');
  const [named] = /^[A-Za-z_:]/.test(name) ? symbols.functionsNamed(name) : [];
  if (named && (environment.place || named.isKernel || (await evaluator.concernsDevice(name.replace(/\(.*/, ''))))) {
    return functionDump(environment, named, styleOf(modifiers));
  }
  const [, first = target, plus, second] = /^(.*),\s*(\+?)([^,<>()]*|[^,]*\))$/.exec(target) ?? [];
  const origin = await addressOrText(context, first, true);
  if (typeof origin === 'string') return undefined;
  const start = Number(origin.offset);
  if (second === undefined) return functionDump(environment, functionAround(environment, start), styleOf(modifiers));
  const end = Number(await evaluator.integer(second)) + (plus ? start : 0);
  return rangeDump(environment, { start, end }, styleOf(modifiers));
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
      run: (context, argument) => runExamine(context, argument, state),
      complete: completeExpression,
    },
    {
      name: 'disassemble',
      aliases: ['disas'],
      category: 'data',
      usage: '[/MODIFIERS] [FUNCTION | ADDRESS | START,END | START,+LENGTH]',
      summary: 'Print the machine code of a function or of a range of addresses.',
      details: '/r adds the bytes. /s adds the source, in the order of the code, and /m in the order of the source.',
      async run(context, argument): Promise<void> {
        const [, modifiers, target] = /^((?:\/\S*\s*)*)(.*)$/s.exec(argument) ?? [];
        const lines = await disassembly(context, modifiers, target);
        if (lines) context.out.line(lines.join('\n'));
        else await context.forward(`disassemble ${argument}`);
      },
      complete: completeFunction,
    },
  ];
}
