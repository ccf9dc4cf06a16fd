/** Expressions and memory. Addresses are taken and given with their space: `local#0x0000000000000040`. */

import { readableBytes } from '../../session/inspection/memory.js';
import type { Session } from '../../session/session.js';
import { mayHaveEffect } from '../../session/tree/value-tree.js';
import { addressIn } from '../../source/values/convert.js';
import { valueText } from '../../source/values/format.js';
import type { Address, FormatLetter } from '../../source/values/model.js';
import { addressText, advanced, globalAddress } from '../../source/values/pointers.js';
import { letterText } from '../../source/values/scalar-text.js';
import { baseType, sizedInteger } from '../../source/values/types.js';
import type { Commands } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';

const MOST_BYTES = 1 << 24;
const WORD_SIZES = [1, 2, 4, 8];

const fullText = (address: Address): string => addressText(address, 16);

export async function addressNamed({ evaluator }: Session, expression: string, offset = '0'): Promise<Address> {
  const address = (await evaluator.concernsDevice(expression))
    ? addressIn(evaluator.environment().store, await evaluator.evaluate(expression))
    : globalAddress(await evaluator.integer(expression));
  return advanced(address, integerOf(offset));
}

function sizeOf(count: number): number {
  if (count < 0 || count > MOST_BYTES) throw errors.tooMuchMemory(MOST_BYTES);
  return count;
}

async function read(session: Session, address: Address, count: number): Promise<Uint8Array> {
  const bytes = await readableBytes(session, address, sizeOf(count));
  if (bytes.length === 0) throw errors.unreadableMemory();
  return bytes;
}

/** A range whose start cannot be read may still end in memory that can. */
async function unreadableLead(session: Session, start: Address, count: number): Promise<number> {
  const isReadable = async (at: number): Promise<boolean> =>
    (await readableBytes(session, advanced(start, at), 1)).length > 0;
  if (count === 0 || (await isReadable(0)) || !(await isReadable(count - 1))) return 0;
  let [bad, good] = [0, count - 1];
  while (good - bad > 1) {
    const middle = (bad + good) >> 1;
    if (await isReadable(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

export const MEMORY_COMMANDS: Commands = {
  'data-evaluate-expression': async ({ session }, { words }) => {
    if (words.length !== 1) throw errors.usage('-data-evaluate-expression expression');
    const { evaluator, settings } = session;
    const [expression] = words;
    const forHost = await evaluator.forHost(expression);
    if (forHost === undefined) {
      const value = await evaluator.evaluate(expression);
      return { value: valueText(evaluator.environment().store, value, settings) };
    }
    const value = await session.requireHost().evaluate(forHost);
    await evaluator.takeFromHost(expression);
    if (mayHaveEffect(expression)) session.noteChange();
    return { value };
  },

  'data-read-memory-bytes': async ({ session }, { words }) => {
    const { options, operands } = takeOptions(words, '-o=');
    if (operands.length !== 2) throw errors.usage('[ -o OFFSET ] ADDR LENGTH.');
    const start = await addressNamed(session, operands[0], options.get('-o'));
    const count = sizeOf(integerOf(operands[1]));
    const skipped = await unreadableLead(session, start, count);
    const begin = advanced(start, skipped);
    const bytes = await read(session, begin, count - skipped);
    const [offset, end] = [globalAddress(skipped), advanced(begin, bytes.length)].map(fullText);
    return { memory: [{ begin: fullText(begin), offset, end, contents: Buffer.from(bytes).toString('hex') }] };
  },

  'data-write-memory-bytes': async ({ session }, { words: [expression, digits, count] }) => {
    if (digits === undefined) throw errors.usage('ADDR DATA [COUNT].');
    if (!/^([\da-f]{2})+$/i.test(digits)) throw errors.badHex(digits);
    const bytes = Buffer.alloc(sizeOf(count === undefined ? digits.length / 2 : integerOf(count)), digits, 'hex');
    session.evaluator.environment().store.writeMemory(await addressNamed(session, expression), bytes);
  },

  'data-write-memory': async ({ session }, { words }) => {
    const { options, operands } = takeOptions(words, '-o=');
    if (operands.length !== 4) throw errors.usage('[-o COLUMN_OFFSET] ADDR FORMAT WORD-SIZE VALUE.');
    const [size, column] = [operands[2], options.get('-o') ?? '0'].map(integerOf);
    if (!WORD_SIZES.includes(size)) throw errors.misuse('invalid word size.');
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(BigInt.asIntN(64, await session.evaluator.integer(operands[3])));
    const address = advanced(await addressNamed(session, operands[0]), column * size);
    session.evaluator.environment().store.writeMemory(address, bytes.subarray(0, size));
  },

  'data-read-memory': async ({ session }, { words }) => {
    const { options, operands } = takeOptions(words, '-o=');
    const [expression, letter, , , , filler] = operands;
    if (operands.length < 5 || operands.length > 6)
      throw errors.usage('ADDR WORD-FORMAT WORD-SIZE NR-ROWS NR-COLS [ASCHAR].');
    const [size, rows, columns] = operands.slice(2, 5).map(integerOf);
    if (!WORD_SIZES.includes(size) || !/^[xduotcafz]$/.test(letter))
      throw errors.misuse('invalid word format or size.');
    if (rows <= 0 || columns <= 0) throw errors.misuse(`invalid number of ${rows <= 0 ? 'rows' : 'columns'}.`);
    const start = await addressNamed(session, expression, options.get('-o'));
    const [width, total] = [size * columns, size * columns * rows];
    const bytes = await read(session, start, total);
    const { store } = session.evaluator.environment();
    const type = letter === 'f' && size > 1 ? baseType('float', size, 'float') : sizedInteger(size, true);
    const wordAt = (at: number): string =>
      at + size > bytes.length
        ? 'N/A'
        : letterText(store, bytes.subarray(at, at + size), type, letter as FormatLetter, true);
    const letterAt = (at: number): string =>
      at >= bytes.length ? 'X' : bytes[at] < 32 || bytes[at] > 126 ? filler[0] : String.fromCharCode(bytes[at]);
    const memory = Array.from({ length: rows }, (_, row) => ({
      addr: fullText(advanced(start, row * width)),
      data: Array.from({ length: columns }, (_, column) => wordAt(row * width + column * size)),
      ascii: filler && Array.from({ length: width }, (_, index) => letterAt(row * width + index)).join(''),
    }));
    const from = (distance: number): string => fullText(advanced(start, distance));
    const neighbours = {
      'next-row': from(width),
      'prev-row': from(-width),
      'next-page': from(total),
      'prev-page': from(-total),
    };
    return { addr: from(0), 'nr-bytes': bytes.length, 'total-bytes': total, ...neighbours, memory };
  },
};
