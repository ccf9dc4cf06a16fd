/** What a variable's location list says of each part of it, in a form that can be compared from one entry to the next. */
import { fromLittleEndian, toLittleEndian } from '../../../common/bytes.js';
import { lastAtOrBefore } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import { At } from '../../../dwarf/constants.js';
import type { Die } from '../../../dwarf/die.js';
import { type Operation, parseExpression } from '../../../dwarf/operations.js';
import { sizeOf, type Type, underlying } from '../../../dwarf/types.js';
import { FRAME_POINTER, STACK_POINTER } from '../../../isa/registers.js';
import { dialectOf, withoutTags } from '../upstream-expressions.js';
import { dwarfRegister } from '../wave-machine.js';
import { overlap, type Part } from './assignments.js';

export interface Description extends Part {
  /** Equal for equal expressions. */
  readonly key: string;
  /** Those that the value is computed from, numbered as in the tracker. */
  readonly registers: readonly number[];
  readonly kind: 'register' | 'constant' | 'memory' | 'computed';
  /** The bits of a constant, and the number that they are if the whole variable is one. */
  readonly constant?: bigint;
  readonly number?: number;
  /** Whether the whole variable is an integer or a pointer. */
  readonly isInteger?: boolean;
}

interface Entry extends AddressRange {
  readonly parts: readonly Description[];
}

function numberOf(bits: bigint, type: Type): number | undefined {
  const bare = underlying(type);
  if (bare.kind !== 'base' || bare.size < 4) return undefined;
  if (bare.encoding !== 'float') return Number(BigInt.asIntN(8 * bare.size, bits));
  const bytes = Buffer.from(toLittleEndian(bits, 8));
  return bare.size === 4 ? bytes.readFloatLE() : bytes.readDoubleLE();
}

function isInteger(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'pointer' || (bare.kind === 'base' && bare.encoding !== 'float');
}

function describe(operations: readonly Operation[], part: Part, type?: Type): Description {
  const key = operations.map(({ name, operands, block }) => `${name} ${operands} ${block?.toString('hex')}`).join();
  const registers = operations
    .filter(({ name }) => name === 'reg' || name.includes('breg') || name === 'regval_type')
    .map(({ operands }) => dwarfRegister(Number(operands[0]))?.key ?? 0)
    .filter((register) => register !== FRAME_POINTER && register !== STACK_POINTER);
  const [first, last] = [operations[0], operations[operations.length - 1]];
  const isValue = last.name === 'stack_value' || last.name === 'implicit_value';
  if (first.name === 'reg' && operations.length === 1)
    return { ...part, key, registers, kind: 'register', isInteger: type && isInteger(type) };
  if (!isValue && operations.some(({ name }) => /breg|form_aspace|call_frame/.test(name)))
    return { ...part, key, registers, kind: 'memory' };
  if (registers.length > 0) return { ...part, key, registers, kind: 'computed' };
  const constant = first.block
    ? fromLittleEndian(first.block)
    : operations.length === 2
      ? first.operands[0]
      : undefined;
  return {
    ...part,
    key,
    registers,
    kind: 'constant',
    constant,
    number: type && constant !== undefined ? numberOf(constant, type) : undefined,
  };
}

function partsIn(expression: Buffer, holder: Die, type: Type): Description[] {
  const written = parseExpression(expression, holder.unit);
  const isPlain = dialectOf(written) === 'lane';
  const operations = isPlain ? withoutTags(written, type) : written;
  if (
    !isPlain ||
    !operations.some(({ name }) => name === 'piece') ||
    operations.some(({ name }) => name === 'bit_piece')
  )
    return operations.length > 0 ? [describe(operations, { offset: 0, size: sizeOf(type) ?? Infinity }, type)] : [];
  const parts: Description[] = [];
  let [start, offset] = [0, 0];
  for (const [index, { name, operands }] of operations.entries()) {
    if (name !== 'piece') continue;
    const size = Number(operands[0]);
    if (index > start) parts.push(describe(operations.slice(start, index), { offset, size }));
    [start, offset] = [index + 1, offset + size];
  }
  // clang may lose track of which half of a pair a piece is, and name one register for both.
  return parts.filter(
    (part) => part.kind !== 'register' || parts.every((other) => other === part || other.key !== part.key),
  );
}

export class Descriptions {
  private readonly entries: Entry[];

  /** A variable without a list has the one description all through `scope`. */
  constructor(variable: Die, type: Type, scope: AddressRange) {
    const holder = variable.holderOf(At.location);
    const only = holder?.expressionAt(At.location, scope.start);
    const list = holder?.locationList(At.location) ?? (only ? [{ range: scope, expression: only }] : []);
    const whole = { offset: 0, size: sizeOf(type) ?? 8 };
    this.entries = holder
      ? list
          .flatMap(({ range, expression }) => (range ? [{ ...range, parts: partsIn(expression, holder, type) }] : []))
          .sort((a, b) => a.start - b.start)
      : [{ ...scope, parts: [{ ...whole, key: '', registers: [], kind: 'constant' }] }];
  }

  get ranges(): readonly AddressRange[] {
    return this.entries;
  }

  /** Whether the variable has one place in memory for all its life. */
  get isStored(): boolean {
    const parts = this.entries.flatMap((entry) => entry.parts);
    return parts.every(({ kind, key }) => kind === 'memory' && key === parts[0].key);
  }

  partsAt(address: number): readonly Description[] {
    const entry = this.entries[lastAtOrBefore(this.entries, address, ({ start }) => start)];
    return entry && address < entry.end ? entry.parts : [];
  }

  of(part: Part, address: number): Description | undefined {
    return this.partsAt(address).find((each) => overlap(each, part));
  }
}
