/** The commands that work on whole ranges of memory: `find`, `dump` and `restore`. */
import { toLittleEndian } from '../../../common/bytes.js';
import { SessionStore } from '../../../session/expressions/session-store.js';
import { matchesOf } from '../../../session/inspection/search.js';
import { addressIn, decayed } from '../../../source/values/convert.js';
import type { Address, Store } from '../../../source/values/model.js';
import { addressText, advanced, resolved } from '../../../source/values/pointers.js';
import { symbolicAddress } from '../../../source/values/scalar-text.js';
import { INT, VOID } from '../../../source/values/types.js';
import { bytesOf, integerOf, integerValue, pointerValue, referent } from '../../../source/values/value.js';
import { splitWord } from '../../arguments.js';
import type { Command, CommandContext } from '../../command.js';
import { pathOf, readUserBytes, writeUserFile } from '../../files.js';
import { splitFormat } from './arguments.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';

/** `max-value-size` guards the screen, and these commands put nothing there. */
function unlimitedStore({ session }: CommandContext): Store {
  return new SessionStore(session, session.evaluator.environment().place?.activation, Number.POSITIVE_INFINITY);
}

function distance(start: Address, end: Address): number {
  const [from, to] = [start, end].map(resolved);
  if (from.space !== to.space || to.offset < from.offset) throw dataErrors.badRange();
  return Number(to.offset - from.offset);
}

async function find(context: CommandContext, argument: string): Promise<void> {
  const { session, out } = context;
  const { evaluator } = session;
  const [, flags, list] = /^((?:\/\S+\s+)*)(.*)$/s.exec(argument) ?? [];
  if (!list) throw dataErrors.required('START, +LENGTH or END, and the values to find');
  if (!(await evaluator.concernsDevice(list))) return context.forward(`find ${argument}`);
  const most = Number(/\d+/.exec(flags)?.[0] ?? Number.POSITIVE_INFINITY);
  const { size } = splitFormat(`/${flags.replace(/[\d\s/]/g, '')}`);

  const { root, environment } = await evaluator.prepare(list);
  const nodes = root.kind === 'comma' ? root.operands : [];
  if (nodes.length < 3) throw dataErrors.missingPattern();
  const values = [];
  for (const node of nodes) values.push(await evaluator.run({ root: node, environment }));
  const store = unlimitedStore(context);
  const start = addressIn(store, values[0]);
  const isLength = nodes[1].kind === 'unary' && nodes[1].operator === '+';
  const length = isLength ? Number(integerOf(store, values[1])) : distance(start, addressIn(store, values[1])) + 1;
  const parts = values
    .slice(2)
    .map((value) =>
      size ? toLittleEndian(integerOf(store, decayed(store, value)), size) : bytesOf(store, referent(store, value)),
    );
  const pattern = Buffer.concat(parts);
  if (pattern.length === 0) throw dataErrors.missingPattern();

  const warn = (end: Address): void => out.warning(`Unable to access memory at ${addressText(end)}, halting search.`);
  let count = 0;
  let last: Address | undefined;
  for (last of most > 0 ? matchesOf(store, start, length, pattern, warn) : []) {
    out.line(symbolicAddress(store, last));
    if (++count >= most) break;
  }
  out.line(count === 0 ? 'Pattern not found.' : `${count} pattern${count === 1 ? '' : 's'} found.`);
  await evaluator.setVariables({ numfound: integerValue(INT, count), ...(last && { _: pointerValue(VOID, last) }) });
}

/** A file's name, which may be in quotes, and what follows it. */
function splitPath(argument: string): [path: string, rest: string] {
  const [, path = '', rest = ''] = /^("[^"]*"|'[^']*'|\S*)\s*(.*)$/s.exec(argument) ?? [];
  if (!path) throw dataErrors.required('a file name');
  return [pathOf(path), rest];
}

async function dump(context: CommandContext, argument: string): Promise<void> {
  const { evaluator } = context.session;
  const [, what, rest] = /^(?:b\w*\s+)?(m\w*|v\w*)\s+(.*)$/s.exec(argument) ?? [];
  const [path, expression] = what ? splitPath(rest) : [];
  if (!path || !expression) {
    if (context.session.focus?.thread.kind === 'host') return context.forward(`dump ${argument}`);
    throw dataErrors.required('"value FILE EXPRESSION" or "memory FILE START END"');
  }
  context.checkOutput('dump', path);
  if (!(await evaluator.concernsDevice(expression))) return context.forward(`dump ${argument}`);
  const store = unlimitedStore(context);
  if (what.startsWith('v'))
    return writeUserFile(path, bytesOf(store, referent(store, await evaluator.evaluate(expression))));
  const [first, second] = splitWord(expression);
  if (!second) throw dataErrors.required('the end address');
  const start = addressIn(store, await evaluator.evaluate(first));
  writeUserFile(path, store.readMemory(start, distance(start, addressIn(store, await evaluator.evaluate(second)))));
}

async function restore(context: CommandContext, argument: string): Promise<void> {
  const { evaluator, focus } = context.session;
  const [path, rest] = splitPath(argument);
  const [, expression] = /^binary\s+(.+)$/s.exec(rest) ?? [];
  const isOurs = expression ? await evaluator.concernsDevice(expression) : focus?.thread.kind !== 'host';
  if (!isOurs) return context.forward(`restore ${argument}`);
  if (!expression) throw dataErrors.required('"binary" and an address');
  const store = unlimitedStore(context);
  const [start, bytes] = [addressIn(store, await evaluator.evaluate(expression)), readUserBytes(path)];
  store.writeMemory(start, bytes);
  const [from, to] = [start, advanced(start, bytes.length)].map((address) => addressText(address));
  context.out.line(`Restoring binary file ${path} into memory (${from} to ${to})`);
}

export const BULK_COMMANDS: readonly Command[] = [
  {
    name: 'find',
    category: 'data',
    usage: '[/SIZE] [/COUNT] START, END | +LENGTH, VALUE...',
    summary: 'Search memory for a sequence of values.',
    details:
      'Each value has the size of its type, or SIZE: b, h, w or g. COUNT limits the matches. $numfound counts them.',
    run: find,
    complete: completeExpression,
  },
  {
    name: 'dump',
    category: 'data',
    usage: '[binary] value FILE EXPRESSION | [binary] memory FILE START END',
    summary: "Write a value's bytes, or a range of memory, to a file.",
    repeat: false,
    run: dump,
  },
  {
    name: 'restore',
    category: 'data',
    usage: 'FILE binary ADDRESS',
    summary: "Write a file's bytes to memory.",
    repeat: false,
    run: restore,
  },
];
