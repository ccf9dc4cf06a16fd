/** The commands that ask about types and symbols. */

import { UserError } from '../../../common/user-error.js';
import type { Type } from '../../../dwarf/types.js';
import { parserFor, typeOf } from '../../../session/expressions/evaluate.js';
import { addressDescription, symbolDescription } from '../../../session/inspection/symbol-info.js';
import { addressIn } from '../../../source/values/convert.js';
import { globalAddress } from '../../../source/values/pointers.js';
import { typeDefinition } from '../../../source/values/type-definition.js';
import { typeName } from '../../../source/values/type-names.js';
import type { Command, CommandContext } from '../../command.js';
import { forwarded } from './arguments.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';

async function showType(context: CommandContext, command: 'ptype' | 'whatis', argument: string): Promise<void> {
  const { evaluator, host } = context.session;
  const [, flags = '', rest] = /^(\/\w*)?\s*(.*)$/s.exec(argument) ?? [];
  const text = rest || '$';
  if (await forwarded(context, command + flags, text)) return;
  const unknownFlag = /[^/ormMtTxd]/.exec(flags);
  if (unknownFlag) throw dataErrors.unknownFlag(unknownFlag[0]);
  let type: Type;
  try {
    const named = parserFor(text, evaluator.environment()).wholeType();
    // For the name of a typedef, `whatis` unrolls one level.
    if (named) type = named.kind === 'typedef' ? named.target : named;
    else {
      const { root, environment } = await evaluator.prepare(text);
      type = typeOf(root, environment);
    }
  } catch (error) {
    // A type that only host code uses.
    const isName = error instanceof UserError && /^No \w+ (type|")/.test(error.message) && /^[\w :]+$/.test(text);
    const isHostType = isName && (await host?.console(`whatis sizeof((${text} *) 0)`).catch(() => undefined));
    if (isHostType) return context.forward(`${command}${flags} ${text}`);
    throw error;
  }
  context.out.line(command === 'whatis' ? `type = ${typeName(type)}` : typeDefinition(type, flags.includes('o')));
}

export const SYMBOL_COMMANDS: readonly Command[] = [
  {
    name: 'ptype',
    category: 'data',
    usage: '[/o] EXPRESSION | TYPE',
    summary: 'Print a type with its members.',
    details: 'With /o, also the offset and size of each member, and the holes between them.',
    run: (context, argument) => showType(context, 'ptype', argument),
    complete: completeExpression,
  },
  {
    name: 'whatis',
    category: 'data',
    usage: 'EXPRESSION | TYPE',
    summary: 'Print the name of the type of an expression, without evaluating it.',
    run: (context, argument) => showType(context, 'whatis', argument),
    complete: completeExpression,
  },
  {
    name: 'info symbol',
    category: 'status',
    usage: 'ADDRESS',
    summary: 'Name the function or variable that holds an address.',
    async run(context, expression): Promise<void> {
      if (!expression) throw dataErrors.required('address');
      const { evaluator, device } = context.session;
      const environment = evaluator.environment();
      const forHost = await evaluator.forHost(expression);
      const address =
        forHost === undefined
          ? addressIn(environment.store, await evaluator.evaluate(expression))
          : globalAddress(await evaluator.integer(expression));
      const description = forHost === undefined || device ? symbolDescription(environment, address) : undefined;
      if (description || forHost === undefined) context.out.line(description ?? `No symbol matches ${expression}.`);
      else await context.forward(`info symbol ${forHost}`);
    },
    complete: completeExpression,
  },
  {
    name: 'info address',
    category: 'status',
    usage: 'NAME',
    summary: 'Say where a variable or function is stored.',
    async run(context, name): Promise<void> {
      if (!name) throw dataErrors.required('a name');
      if (await forwarded(context, 'info address', name)) return;
      context.out.line(addressDescription(context.session.evaluator.environment(), name));
    },
    complete: completeExpression,
  },
];
