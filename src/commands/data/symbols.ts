/** The commands that ask about types and symbols. */

import { isInArena } from '../../common/addresses.js';
import { hex } from '../../common/hex.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { forwarded } from './arguments.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';

async function showType(interpreter: Interpreter, command: 'ptype' | 'whatis', argument: string): Promise<void> {
  const [, flags = '', rest] = /^(\/\w*)?\s*(.*)$/s.exec(argument) ?? [];
  const text = rest || '$';
  if (await forwarded(interpreter, command + flags, text)) return;
  const unknownFlag = /[^/ormMtTxd]/.exec(flags);
  if (unknownFlag) throw dataErrors.unknownFlag(unknownFlag[0]);
  const form = command === 'whatis' ? 'name' : flags.includes('o') ? 'offsets' : 'definition';
  const type = await interpreter.here.expressions.typeOf(text, form);
  if (type === undefined) await interpreter.forward(`${command}${flags} ${text}`);
  else interpreter.out.line(type);
}

export const SYMBOL_COMMANDS: readonly Command[] = [
  {
    name: 'ptype',
    category: 'data',
    usage: '[/o] EXPRESSION | TYPE',
    summary: 'Print a type with its members.',
    details: 'With /o, also the offset and size of each member, and the holes between them.',
    run: (interpreter, argument) => showType(interpreter, 'ptype', argument),
    complete: completeExpression,
  },
  {
    name: 'whatis',
    category: 'data',
    usage: 'EXPRESSION | TYPE',
    summary: 'Print the name of the type of an expression, without evaluating it.',
    run: (interpreter, argument) => showType(interpreter, 'whatis', argument),
    complete: completeExpression,
  },
  {
    name: 'info symbol',
    category: 'status',
    usage: 'ADDRESS',
    summary: 'Name the function or variable that holds an address.',
    async run(interpreter, expression): Promise<void> {
      if (!expression) throw errors.argumentRequired('address');
      const { expressions, symbols, focus } = interpreter.here;
      const forHost = await expressions.forHost(expression);
      const address = await expressions.address(expression);
      const description =
        forHost === undefined || focus.inferior.hasDevice ? symbols.describeAddress(address) : undefined;
      const mayBeHosts = interpreter.here.host && address.space === 'global' && !isInArena(Number(address.offset));
      const question = forHost ?? (mayBeHosts && focus.inferior.hasDevice ? hex(address.offset) : undefined);
      if (description || !question) interpreter.out.line(description ?? `No symbol matches ${expression}.`);
      else await interpreter.forward(`info symbol ${question}`);
    },
    complete: completeExpression,
  },
  {
    name: 'info address',
    category: 'status',
    usage: 'NAME',
    summary: 'Say where a variable or function is stored.',
    async run(interpreter, name): Promise<void> {
      if (!name) throw errors.argumentRequired('a name');
      if (await forwarded(interpreter, 'info address', name)) return;
      interpreter.out.line(interpreter.here.symbols.describeName(name));
    },
    complete: completeExpression,
  },
];
