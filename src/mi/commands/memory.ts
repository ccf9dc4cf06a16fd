/** Expressions and memory. Addresses are taken and given with their space: `local#0x0000000000000040`. */

import type { Address, FormatLetter, View } from '../../service/index.js';
import { addressText, advanced, globalAddress } from '../../service/index.js';
import type { Commands } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';

const MOST_BYTES = 1 << 24;
const WORD_SIZES = [1, 2, 4, 8];

const fullText = (address: Address): string => addressText(address, 16);

async function addressNamed({ expressions }: View, expression: string, offset = '0'): Promise<Address> {
  return advanced(await expressions.address(expression), integerOf(offset));
}

function sizeOf(count: number): number {
  if (count < 0 || count > MOST_BYTES) throw errors.tooMuchMemory(MOST_BYTES);
  return count;
}

async function read(view: View, address: Address, count: number): Promise<Uint8Array> {
  const bytes = await view.memory.read(address, sizeOf(count));
  if (bytes.length === 0) throw errors.unreadableMemory();
  return bytes;
}

/** A range whose start cannot be read may still end in memory that can. */
async function unreadableLead(view: View, start: Address, count: number): Promise<number> {
  const isReadable = async (at: number): Promise<boolean> =>
    (await view.memory.read(advanced(start, at), 1)).length > 0;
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
  'data-evaluate-expression': async (_, { words }, view) => {
    if (words.length !== 1) throw errors.usage('-data-evaluate-expression expression');
    return { value: await view.expressions.text(words[0]) };
  },

  'data-read-memory-bytes': async (_, { words }, view) => {
    const { options, operands } = takeOptions(words, '-o=');
    if (operands.length !== 2) throw errors.usage('[ -o OFFSET ] ADDR LENGTH.');
    const start = await addressNamed(view, operands[0], options.get('-o'));
    const count = sizeOf(integerOf(operands[1]));
    const skipped = await unreadableLead(view, start, count);
    const begin = advanced(start, skipped);
    const bytes = await read(view, begin, count - skipped);
    const [offset, end] = [globalAddress(skipped), advanced(begin, bytes.length)].map(fullText);
    return { memory: [{ begin: fullText(begin), offset, end, contents: Buffer.from(bytes).toString('hex') }] };
  },

  'data-write-memory-bytes': async (_, { words: [expression, digits, count] }, view) => {
    if (digits === undefined) throw errors.usage('ADDR DATA [COUNT].');
    if (!/^([\da-f]{2})+$/i.test(digits)) throw errors.badHex(digits);
    const bytes = Buffer.alloc(sizeOf(count === undefined ? digits.length / 2 : integerOf(count)), digits, 'hex');
    view.memory.write(await addressNamed(view, expression), bytes);
  },

  'data-write-memory': async (_, { words }, view) => {
    const { options, operands } = takeOptions(words, '-o=');
    if (operands.length !== 4) throw errors.usage('[-o COLUMN_OFFSET] ADDR FORMAT WORD-SIZE VALUE.');
    const [size, column] = [operands[2], options.get('-o') ?? '0'].map(integerOf);
    if (!WORD_SIZES.includes(size)) throw errors.misuse('invalid word size.');
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(BigInt.asIntN(64, await view.expressions.integer(operands[3])));
    const address = advanced(await addressNamed(view, operands[0]), column * size);
    view.memory.write(address, bytes.subarray(0, size));
  },

  'data-read-memory': async (_, { words }, view) => {
    const { options, operands } = takeOptions(words, '-o=');
    const [expression, letter, , , , filler] = operands;
    if (operands.length < 5 || operands.length > 6)
      throw errors.usage('ADDR WORD-FORMAT WORD-SIZE NR-ROWS NR-COLS [ASCHAR].');
    const [size, rows, columns] = operands.slice(2, 5).map(integerOf);
    if (!WORD_SIZES.includes(size) || !/^[xduotcafz]$/.test(letter))
      throw errors.misuse('invalid word format or size.');
    if (rows <= 0 || columns <= 0) throw errors.misuse(`invalid number of ${rows <= 0 ? 'rows' : 'columns'}.`);
    const start = await addressNamed(view, expression, options.get('-o'));
    const [width, total] = [size * columns, size * columns * rows];
    const bytes = await read(view, start, total);
    const wordAt = (at: number): string =>
      at + size > bytes.length ? 'N/A' : view.memory.wordText(bytes.subarray(at, at + size), letter as FormatLetter);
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
