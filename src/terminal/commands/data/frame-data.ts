/** The commands that list what a frame or a wave holds. */

import { userPattern } from '../../../common/user-pattern.js';
import type { NamedText } from '../../../session/expressions/model.js';
import { dollarValue } from '../../../session/expressions/names.js';
import { REGISTER_GROUPS, registersOf } from '../../../session/expressions/registers.js';
import { BUILT_IN_VARIABLES } from '../../../session/expressions/wave-variables.js';
import { inspectionErrors } from '../../../session/inspection/errors.js';
import { registerTexts } from '../../../session/inspection/register-listing.js';
import type { Frame } from '../../../source/frames/model.js';
import type { Command, CommandContext } from '../../command.js';

function showVariables(
  context: CommandContext,
  argument: string,
  noun: string,
  list: (frame: Frame) => NamedText[],
): void {
  const { session, out, style } = context;
  const frame = session.focusedFrame();
  if (!frame) throw inspectionErrors.noFrame();
  const [, quiet, pattern] = /^(-q\b\s*)?(?:--\s+)?(.*)$/s.exec(argument) ?? [];
  const wanted = userPattern(pattern);
  const variables = list(frame).filter(({ name }) => wanted.test(name));
  for (const { name, value } of variables) out.line(`${style.variable(name)} = ${value}`);
  if (variables.length > 0 || quiet) return;
  out.line(frame.function?.type ? `No ${pattern ? 'matching ' : ''}${noun}.` : 'No symbol table info available.');
}

function showRegisters({ session, out }: CommandContext, argument: string, usual: string): void {
  for (const { name, raw, natural } of registerTexts(
    session.evaluator.environment(),
    (argument || usual).split(/\s+/),
  )) {
    out.line(`${name.padEnd(14)} ${natural === undefined ? raw : `${raw.padEnd(19)} ${natural}`}`);
  }
}

function completeRegister({ session }: CommandContext, argument: string): string[] {
  const wave = session.focusedWave()?.wave;
  const [, before, word] = /^(.*?\$?)(\w*)$/s.exec(argument) ?? [];
  const names = wave ? [...REGISTER_GROUPS, ...registersOf(wave, session.device?.target).keys()] : [];
  return names.filter((name) => name.startsWith(word)).map((name) => before + name);
}

export const FRAME_DATA_COMMANDS: readonly Command[] = [
  {
    name: 'info locals',
    category: 'status',
    usage: '[-q] [REGEXP]',
    summary: "Print the current frame's local variables, in the current lane.",
    forwardsOnHost: true,
    run: (context, argument) =>
      showVariables(context, argument, 'locals', (frame) => context.session.evaluator.frameLocals(frame)),
  },
  {
    name: 'info args',
    category: 'status',
    usage: '[-q] [REGEXP]',
    summary: "Print the current frame's arguments, in the current lane.",
    forwardsOnHost: true,
    run: (context, argument) =>
      showVariables(context, argument, 'arguments', (frame) => context.session.evaluator.frameParameters(frame)),
  },
  {
    name: 'info registers',
    aliases: ['info r'],
    category: 'status',
    usage: '[REGISTER | GROUP]...',
    summary: "Print the wave's registers.",
    details: 'The groups are general (the default), vector, scalar, system and all.',
    forwardsOnHost: true,
    run: (context, argument) => showRegisters(context, argument, 'general'),
    complete: completeRegister,
  },
  {
    name: 'info all-registers',
    category: 'status',
    summary: "Print all the wave's registers, the system ones included.",
    forwardsOnHost: true,
    run: (context, argument) => showRegisters(context, argument, 'all'),
  },
  {
    name: 'show convenience',
    aliases: ['show conv'],
    category: 'data',
    summary: 'Print the convenience variables.',
    async run({ session, out }): Promise<void> {
      const { evaluator } = session;
      const environment = evaluator.environment();
      const ours = [...environment.values.variables].filter(([, kept]) => 'contents' in kept).map(([name]) => name);
      const names = [...ours, ...BUILT_IN_VARIABLES];
      await evaluator.takeFromHost(ours.map((name) => `$${name}`).join(','));
      for (const name of names) out.line(`$${name} = ${evaluator.format(dollarValue(name, environment))}`);
      const gdbs = (await session.host?.console('show convenience'))?.split('\n') ?? [];
      for (const line of gdbs.filter((each) => each && !names.includes(each.slice(1).split(' ')[0]))) out.line(line);
    },
  },
];
