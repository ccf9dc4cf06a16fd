/** The commands that list what a frame or a wave holds. */

import { userPattern } from '../../common/user-pattern.js';
import type { Variable, WaveFrame } from '../../service/index.js';
import type { Command, Interpreter, Reader } from '../command.js';
import { errors } from '../errors.js';
import { dataErrors } from './errors.js';

function showVariables(
  interpreter: Interpreter,
  argument: string,
  noun: string,
  list: (frame: WaveFrame) => Variable[],
): void {
  const { here, out, style } = interpreter;
  const frame = here.waveFrame();
  if (!frame) throw dataErrors.noFrame();
  const [, quiet, pattern] = /^(-q\b\s*)?(?:--\s+)?(.*)$/s.exec(argument) ?? [];
  const wanted = userPattern(pattern);
  const variables = list(frame).filter(({ name }) => wanted.test(name));
  for (const { name, value } of variables) out.line(`${style.variable(name)} = ${value}`);
  if (variables.length > 0 || quiet) return;
  out.line(frame.hasDebugInfo ? `No ${pattern ? 'matching ' : ''}${noun}.` : 'No symbol table info available.');
}

function expanded({ here }: Interpreter, text: string, what: string): string {
  if (!text) throw errors.argumentRequired(what);
  const result = here.expressions.withMacrosExpanded(text);
  if (result === undefined) throw dataErrors.noMacros();
  return result;
}

function showMacro(interpreter: Interpreter, argument: string): void {
  const name = argument.replace(/^--\s+/, '');
  expanded(interpreter, name && '0', 'name of a macro');
  const macro = interpreter.here.expressions.macro(name);
  if (!macro) throw dataErrors.noMacro(name);
  const { file, line, parameters, body } = macro;
  const head = name + (parameters ? `(${parameters.join(', ')})` : '');
  interpreter.out.line(file ? `Defined at ${file.path}:${line}` : 'Defined by the compiler or on its command line');
  interpreter.out.line(file ? `#define ${head} ${body}` : `-D${head}=${body}`);
}

function showRegisters({ here, out }: Interpreter, argument: string, usual: string): void {
  for (const { name, raw, natural } of here.registers.named((argument || usual).split(/\s+/))) {
    out.line(`${name.padEnd(14)} ${natural === undefined ? raw : `${raw.padEnd(19)} ${natural}`}`);
  }
}

function completeRegister({ here }: Reader, argument: string): string[] {
  const [, before, word] = /^(.*?\$?)(\w*)$/s.exec(argument) ?? [];
  return here.registers
    .names()
    .filter((name) => name.startsWith(word))
    .map((name) => before + name);
}

export const FRAME_DATA_COMMANDS: readonly Command[] = [
  {
    name: 'info locals',
    category: 'status',
    usage: '[-q] [REGEXP]',
    summary: "Print the current frame's local variables, in the current lane.",
    forwardsOnHost: true,
    run: (interpreter, argument) => showVariables(interpreter, argument, 'locals', (frame) => frame.locals()),
  },
  {
    name: 'info args',
    category: 'status',
    usage: '[-q] [REGEXP]',
    summary: "Print the current frame's arguments, in the current lane.",
    forwardsOnHost: true,
    run: (interpreter, argument) => showVariables(interpreter, argument, 'arguments', (frame) => frame.parameters()),
  },
  {
    name: 'info macro',
    category: 'status',
    usage: 'NAME',
    summary: "Show a macro's definition at the current line.",
    details: 'clang describes macros only with -fdebug-macro. Expressions can then use them.',
    forwardsOnHost: true,
    run: showMacro,
  },
  {
    name: 'macro expand',
    aliases: ['macro exp'],
    category: 'data',
    usage: 'EXPRESSION',
    summary: 'Show an expression with its macros expanded.',
    forwardsOnHost: true,
    run: (interpreter, text) =>
      interpreter.out.line(`expands to: ${expanded(interpreter, text, 'expression to expand')}`),
  },
  {
    name: 'info registers',
    aliases: ['info r'],
    category: 'status',
    usage: '[REGISTER | GROUP]...',
    summary: "Print the wave's registers.",
    details: 'The groups are general (the default), vector, scalar, system and all.',
    forwardsOnHost: true,
    run: (interpreter, argument) => showRegisters(interpreter, argument, 'general'),
    complete: completeRegister,
  },
  {
    name: 'info all-registers',
    category: 'status',
    summary: "Print all the wave's registers, the system ones included.",
    forwardsOnHost: true,
    run: (interpreter, argument) => showRegisters(interpreter, argument, 'all'),
  },
  {
    name: 'show convenience',
    aliases: ['show conv'],
    category: 'data',
    summary: 'Print the convenience variables.',
    async run({ here, out }): Promise<void> {
      const variables = await here.expressions.convenienceVariables();
      const names = variables.map(({ name }) => name);
      for (const { name, value } of variables) out.line(`$${name} = ${value}`);
      const gdbs = (await here.host?.console('show convenience'))?.split('\n') ?? [];
      for (const line of gdbs.filter((each) => each && !names.includes(each.slice(1).split(' ')[0]))) out.line(line);
    },
  },
];
