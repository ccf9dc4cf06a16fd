/** Memory as the lane in focus sees it. */

import { ADDRESS_SPACES, type AddressSpace } from '../common/address-space.js';
import { toLittleEndian } from '../common/bytes.js';
import { UserError } from '../common/user-error.js';
import type { Context } from '../session/context.js';
import { SessionStore } from '../session/expressions/session-store.js';
import { type Alias, aliasesOf } from '../session/inspection/aliases.js';
import type { Examination } from '../session/inspection/examine.js';
import { examine } from '../session/inspection/examine.js';
import { readableBytes } from '../session/inspection/memory.js';
import { matchesOf } from '../session/inspection/search.js';
import { addressIn, wholeNumberOf } from '../source/values/convert.js';
import type { Address, FormatLetter, Store } from '../source/values/model.js';
import { addressBits, nullOffset, resolved } from '../source/values/pointers.js';
import { letterText, symbolicAddress } from '../source/values/scalar-text.js';
import { baseType, INT, sizedInteger, VOID } from '../source/values/types.js';
import { bytesOf, integerOf, integerValue, pointerValue, referent } from '../source/values/value.js';

export interface Search {
  /** START, then END or +LENGTH, then the values, as one list of expressions. */
  readonly list: string;
  /** Each value takes this many bytes, and not the size of its type. */
  readonly size?: number;
  readonly most: number;
  /** It is given each match, with its symbol if it has one. */
  found(address: string): void;
  /** It is told if memory ends before the range does. */
  ended(address: Address): void;
}

const DWARF_NUMBERS: Record<AddressSpace, number> = {
  global: 0,
  generic: 1,
  local: 3,
  private_lane: 5,
  private_wave: 6,
};

const badRange = (): UserError =>
  new UserError('Invalid memory address range: the end must follow the start, in the same address space.');
const missingPattern = (): UserError => new UserError('Missing search pattern.');

export class Memory {
  constructor(private readonly context: Context) {}

  spaces(): { name: AddressSpace; dwarf: number; bits: number; nullAddress: bigint }[] {
    return ADDRESS_SPACES.map((name) => ({
      name,
      dwarf: DWARF_NUMBERS[name],
      bits: addressBits(name),
      nullAddress: nullOffset(name),
    }));
  }

  /** What each space calls the place that an address names. Undefined unless a wave has the focus. */
  async aliases(expression: string): Promise<Alias[] | undefined> {
    const { evaluator } = this.context;
    const { place } = evaluator.environment();
    return place && aliasesOf(addressIn(this.store, await evaluator.evaluate(expression)), place.activation);
  }

  /** The bytes up to the first that cannot be read. */
  read(address: Address, count: number): Promise<Uint8Array> {
    return readableBytes(this.context, address, count);
  }

  write(address: Address, bytes: Uint8Array): void {
    this.store.writeMemory(address, bytes);
  }

  /** The bytes from the address that one expression gives to that of another. */
  async between(first: string, end: string): Promise<Uint8Array> {
    const { store } = this;
    const start = addressIn(store, await this.context.evaluator.evaluate(first));
    return store.readMemory(start, distance(start, addressIn(store, await this.context.evaluator.evaluate(end))));
  }

  async bytesOf(expression: string): Promise<Uint8Array> {
    const { store } = this;
    return bytesOf(store, referent(store, await this.context.evaluator.evaluate(expression)));
  }

  /** One word, in one of the formats of `x`. */
  wordText(bytes: Uint8Array, letter: FormatLetter): string {
    const type =
      letter === 'f' && bytes.length > 1 ? baseType('float', bytes.length, 'float') : sizedInteger(bytes.length, true);
    return letterText(this.store, bytes, type, letter, true);
  }

  /** Hands the lines of `x` to `show`, sets `$_` and `$__`, and returns where the next `x` goes on. */
  async examine(origin: Address, how: Examination, show: (line: string) => void): Promise<Address> {
    const { evaluator } = this.context;
    const { next, variables } = examine(evaluator.environment(), origin, how, show);
    await evaluator.setVariables(variables);
    return next;
  }

  /** Sets `$numfound` and `$_`, and returns the count of matches. */
  async find({ list, size, most, found, ended }: Search): Promise<number> {
    const { evaluator } = this.context;
    const { root, environment } = await evaluator.prepare(list);
    const nodes = root.kind === 'comma' ? root.operands : [];
    if (nodes.length < 3) throw missingPattern();
    const values = [];
    for (const node of nodes) values.push(await evaluator.run({ root: node, environment }));
    const { store } = this;
    const start = addressIn(store, values[0]);
    const isLength = nodes[1].kind === 'unary' && nodes[1].operator === '+';
    const length = isLength ? Number(integerOf(store, values[1])) : distance(start, addressIn(store, values[1])) + 1;
    const parts = values
      .slice(2)
      .map((value) =>
        size ? toLittleEndian(wholeNumberOf(store, value), size) : bytesOf(store, referent(store, value)),
      );
    const pattern = Buffer.concat(parts);
    if (pattern.length === 0) throw missingPattern();

    let count = 0;
    let last: Address | undefined;
    for (last of most > 0 ? matchesOf(store, start, length, pattern, ended) : []) {
      found(symbolicAddress(store, last));
      if (++count >= most) break;
    }
    await evaluator.setVariables({ numfound: integerValue(INT, count), ...(last && { _: pointerValue(VOID, last) }) });
    return count;
  }

  /** `max-value-size` guards the screen, and nothing here puts a value there. */
  private get store(): Store {
    const { context } = this;
    return new SessionStore(context, context.evaluator.environment().place?.activation, Number.POSITIVE_INFINITY);
  }
}

function distance(start: Address, end: Address): number {
  const [from, to] = [start, end].map(resolved);
  if (from.space !== to.space || to.offset < from.offset) throw badRange();
  return Number(to.offset - from.offset);
}
