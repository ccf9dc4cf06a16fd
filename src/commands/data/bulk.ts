/** The commands that work on whole ranges of memory: `find`, `dump` and `restore`. */

import { addressText, advanced } from '../../service/index.js';
import { splitWord } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { pathOf, readUserBytes, writeUserFile } from '../files.js';
import { splitFormat } from './arguments.js';
import { completeExpression } from './completion.js';

async function isForHost({ here }: Interpreter, expression: string): Promise<boolean> {
  return (await here.expressions.forHost(expression)) !== undefined;
}

function hasHostThread({ here }: Interpreter): boolean {
  return here.isOnHost && here.focus.thread !== undefined;
}

async function find(interpreter: Interpreter, argument: string): Promise<void> {
  const { here, out } = interpreter;
  const [, flags, list] = /^((?:\/\S+\s+)*)(.*)$/s.exec(argument) ?? [];
  if (!list) throw errors.argumentRequired('START, +LENGTH or END, and the values to find');
  if (await isForHost(interpreter, list)) return interpreter.forward(`find ${argument}`);
  const count = await here.memory.find({
    list,
    size: splitFormat(`/${flags.replace(/[\d\s/]/g, '')}`).size,
    most: Number(/\d+/.exec(flags)?.[0] ?? Number.POSITIVE_INFINITY),
    found: (address) => out.line(address),
    ended: (end) => out.warning(`Unable to access memory at ${addressText(end)}, halting search.`),
  });
  out.line(count === 0 ? 'Pattern not found.' : `${count} pattern${count === 1 ? '' : 's'} found.`);
}

/** A file's name, which may be in quotes, and what follows it. */
function splitPath(argument: string): [path: string, rest: string] {
  const [, path = '', rest = ''] = /^("[^"]*"|'[^']*'|\S*)\s*(.*)$/s.exec(argument) ?? [];
  if (!path) throw errors.argumentRequired('a file name');
  return [pathOf(path), rest];
}

async function dump(interpreter: Interpreter, argument: string): Promise<void> {
  const { memory } = interpreter.here;
  const [, what, rest] = /^(?:b\w*\s+)?(m\w*|v\w*)\s+(.*)$/s.exec(argument) ?? [];
  const [path, expression] = what ? splitPath(rest) : [];
  if (!path || !expression) {
    if (hasHostThread(interpreter)) return interpreter.forward(`dump ${argument}`);
    throw errors.argumentRequired('"value FILE EXPRESSION" or "memory FILE START END"');
  }
  interpreter.checkOutput('dump', path);
  if (await isForHost(interpreter, expression)) return interpreter.forward(`dump ${argument}`);
  if (what.startsWith('v')) return writeUserFile(path, await memory.bytesOf(expression));
  const [first, second] = splitWord(expression);
  if (!second) throw errors.argumentRequired('the end address');
  writeUserFile(path, await memory.between(first, second));
}

async function restore(interpreter: Interpreter, argument: string): Promise<void> {
  const { expressions, memory } = interpreter.here;
  const [path, rest] = splitPath(argument);
  const [, expression] = /^binary\s+(.+)$/s.exec(rest) ?? [];
  if (expression ? await isForHost(interpreter, expression) : hasHostThread(interpreter))
    return interpreter.forward(`restore ${argument}`);
  if (!expression) throw errors.argumentRequired('"binary" and an address');
  const [start, bytes] = [await expressions.deviceAddress(expression), readUserBytes(path)];
  memory.write(start, bytes);
  const [from, to] = [start, advanced(start, bytes.length)].map((address) => addressText(address));
  interpreter.out.line(`Restoring binary file ${path} into memory (${from} to ${to})`);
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
