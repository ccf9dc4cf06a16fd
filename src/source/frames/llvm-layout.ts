/**
 * The type that clang gives a C or C++ type in LLVM. A struct travels as the scalars of that type, and they include
 * each byte of the padding that alignment does not imply.
 */
import { cached } from '../../common/collections.js';
import { alignUp } from '../../common/ranges.js';
import { type Member, partsOf, type RecordType, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import {
  type DeclaredMember,
  declaredAlignment,
  declaredMembersOf,
  hasUnnamedBitField,
  holdsNoData,
  isPlainOldData,
} from './record-traits.js';

/** Some bytes of a value, which travel in the low bytes of one vector register. */
export interface Slot {
  readonly offset: number;
  readonly size: number;
  readonly isSigned?: boolean;
}

interface Layout {
  readonly size: number;
  readonly alignment: number;
  readonly slots: readonly Slot[];
}

interface Field extends Layout {
  readonly offset: number;
}

/** From this release on, an empty member is padding, and neighbouring bit-fields share aligned units. */
const FIRST_WITH_ACCESS_UNITS = 19;
/** LLVM aligns no integer further, and merges no bit-fields past this size. */
const WIDEST_ALIGNMENT = 8;

const MOST_DOUBTS = 10;

/** Thrown where the debug info and the source do not tell the layout. */
class Untold {}

export function chunks(offset: number, size: number, step = 4): Slot[] {
  return Array.from({ length: Math.ceil(size / step) }, (_, index) => ({
    offset: offset + step * index,
    size: Math.min(step, size - step * index),
  }));
}

function byteArray(size: number): Layout {
  return { size, alignment: 1, slots: chunks(0, size, 1) };
}

/** An integer of any number of bytes, which takes the room of the next that the machine has. */
function integer(bytes: number): Layout {
  const alignment = Math.min(2 ** Math.ceil(Math.log2(bytes)), WIDEST_ALIGNMENT);
  return { size: alignUp(bytes, alignment), alignment, slots: chunks(0, bytes) };
}

function moved(slots: readonly Slot[], distance: number): Slot[] {
  return slots.map((slot) => ({ ...slot, offset: slot.offset + distance }));
}

function endOf({ bitOffset, bitSize, type }: Member): number {
  return Math.ceil((bitOffset + (bitSize ?? 8 * (sizeOf(type) ?? 0))) / 8);
}

export function takesNoRoom({ mayOverlap, type }: DeclaredMember): boolean {
  return mayOverlap && isEmptyClass(type);
}

/** An empty member counts as data unless it may overlap, as it has an address of its own. */
export function isEmptyClass(type: Type): boolean {
  const bare = underlying(type);
  return (
    'members' in bare &&
    declaredMembersOf(bare).every(takesNoRoom) &&
    bare.bases.every((base) => isEmptyClass(base.type))
  );
}

function hasHole(record: RecordType): boolean {
  let end = 0;
  for (const part of partsOf(record).toSorted((a, b) => a.bitOffset - b.bitOffset)) {
    if (part.bitOffset >= 8 * (end + 1)) return true;
    end = Math.max(end, endOf(part));
  }
  return false;
}

/** Splits bit-fields into lists, where `startsAnew` says so of one and that before it. */
function grouped<T extends Member>(fields: readonly T[], startsAnew: (field: T, before: T) => boolean): T[][] {
  const groups: T[][] = [];
  for (const [index, field] of fields.entries()) {
    if (index === 0 || startsAnew(field, fields[index - 1])) groups.push([]);
    groups[groups.length - 1].push(field);
  }
  return groups;
}

type Question = 'isPlain' | 'isPacked';

class Lowering {
  /** How many questions had no sure answer. */
  doubts = 0;
  private readonly guessed = { isPlain: new Map<RecordType, boolean>(), isPacked: new Map<RecordType, boolean>() };

  /** Each bit of `guesses` answers one such question, in the order in which they come up. */
  constructor(
    private readonly release: number,
    private readonly guesses: number,
  ) {}

  private guess(question: Question, record: RecordType): boolean {
    return cached(this.guessed[question], record, () => ((this.guesses >> this.doubts++) & 1) === 1);
  }

  layoutOf(type: Type): Layout {
    const bare = underlying(type);
    const size = sizeOf(type);
    if (size === undefined) throw new Untold();
    if ('members' in bare) return bare.kind === 'union' ? this.union(bare, size) : this.struct(bare, size);
    if (bare.kind === 'array') {
      const [count, element] = [bare.count ?? 0, this.layoutOf(bare.element)];
      if (bare.vectorSize)
        return { size, alignment: size, slots: chunks(0, count * element.size, element.size === 1 ? 1 : 4) };
      const slots = Array.from({ length: count }, (_, index) => moved(element.slots, index * element.size));
      return { size, alignment: element.alignment, slots: slots.flat() };
    }
    const unit = bare.kind === 'base' && bare.encoding === 'complex' ? size / 2 : size;
    const isSigned = bare.kind === 'enum' ? bare.signed : bare.kind === 'base' && bare.encoding.startsWith('signed');
    const slots = chunks(0, size, Math.min(unit, 4)).map((slot) => ({ ...slot, isSigned }));
    return { size, alignment: Math.min(unit, WIDEST_ALIGNMENT), slots };
  }

  /** A union is held as its most aligned member, and among those the largest. */
  private union(record: RecordType, size: number): Layout {
    const [widest = byteArray(0)] = record.members
      .map(({ type, bitSize }) => (bitSize ? integer(Math.ceil(bitSize / 8)) : this.layoutOf(type)))
      .sort((a, b) => b.alignment - a.alignment || b.size - a.size);
    const stored = widest.size > size ? byteArray(size) : widest;
    const slots = [...stored.slots, ...chunks(stored.size, size - stored.size, 1)];
    return { size, alignment: size % stored.alignment === 0 ? stored.alignment : 1, slots };
  }

  /** The size without the tail padding that a derived class may use. */
  private dataSize(record: RecordType): number {
    if (isPlainOldData(record, this.release) ?? this.guess('isPlain', record)) return record.size ?? 0;
    const bases = record.bases.map(({ type, offset = 0 }) => offset + this.dataSize(underlying(type) as RecordType));
    return Math.max(1, ...bases, ...record.members.map(endOf));
  }

  /** `size` is less than the record's own where it is a base. */
  private struct(record: RecordType, size: number): Layout {
    const dataSize = this.dataSize(record);
    const fields = this.fieldsOf(record, dataSize).sort((a, b) => a.offset - b.offset);
    // Without the source, any hole may be an unnamed bit-field.
    if (hasUnnamedBitField(record) ?? hasHole(record)) throw new Untold();
    const natural = Math.max(1, ...fields.map(({ alignment }) => alignment));
    const isTight =
      size % natural !== 0 || dataSize % natural !== 0 || fields.some((each) => each.offset % each.alignment !== 0);
    const slots: Slot[] = [];
    let end = 0;
    // clang marks the end with an integer as wide as the alignment.
    for (const field of [...fields, { ...integer(natural), offset: size, slots: [] }]) {
      if (field.offset < end) throw new Untold();
      if (field.offset !== alignUp(end, isTight ? 1 : field.alignment))
        slots.push(...chunks(end, field.offset - end, 1));
      slots.push(...moved(field.slots, field.offset));
      end = field.offset + field.size;
    }
    return { size, alignment: isTight ? 1 : natural, slots };
  }

  private fieldsOf(record: RecordType, dataSize: number): Field[] {
    const isRecent = this.release >= FIRST_WITH_ACCESS_UNITS;
    const fields = record.bases
      .filter(({ type }) => !(isRecent ? holdsNoData(type) : isEmptyClass(type)))
      .map(({ type, offset }): Field => {
        const base = underlying(type);
        if (!('members' in base) || base.size === undefined || offset === undefined) throw new Untold();
        return { ...this.struct(base, this.dataSize(base)), offset };
      });
    const isStored = (member: DeclaredMember): boolean => !(isRecent ? holdsNoData(member.type) : takesNoRoom(member));
    const runs = grouped(declaredMembersOf(record), (member, before) => !member.bitSize || !before.bitSize);
    for (const [index, run] of runs.entries()) {
      const next = runs
        .slice(index + 1)
        .flat()
        .find(isStored);
      const limit = next ? Math.floor(next.bitOffset / 8) : dataSize;
      if (run[0].bitSize) fields.push(...(isRecent ? this.accessUnits(run, limit, record) : storageUnits(run, limit)));
      else if (isStored(run[0])) fields.push({ ...this.layoutOf(run[0].type), offset: run[0].bitOffset / 8 });
    }
    return fields;
  }

  /** Bit-fields that share a byte form a span. A unit takes as many spans as one aligned integer can hold. */
  private accessUnits(run: readonly Member[], limit: number, record: RecordType): Field[] {
    const spans = grouped(run, ({ bitOffset }) => bitOffset % 8 === 0).map((span) => ({
      start: span[0].bitOffset / 8,
      end: endOf(span[span.length - 1]),
    }));
    const isSure = declaredAlignment(record, true) === declaredAlignment(record, false);
    const widest = declaredAlignment(record, !isSure && this.guess('isPacked', record));
    const units: Field[] = [];
    for (let first = 0; first < spans.length; ) {
      const offset = spans[first].start;
      const bytes = spans[first].end - offset;
      let [unit, taken] = [byteArray(bytes), first];
      for (let last = first; last < spans.length; last++) {
        const length = spans[last].end - offset;
        const whole = integer(length);
        if (last > first && length > WIDEST_ALIGNMENT) break;
        if (whole.alignment > widest || offset % whole.alignment !== 0) {
          if (last === first && whole.size === bytes) unit = whole;
          break;
        }
        if (offset + whole.size <= (spans[last + 1]?.start ?? limit)) [unit, taken] = [integer(whole.size), last];
      }
      units.push({ ...unit, offset });
      first = taken + 1;
    }
    return units;
  }
}

/** Bit-fields with no gap between them are one integer, or an array of bytes if that would reach into what follows. */
function storageUnits(run: readonly Member[], limit: number): Field[] {
  const groups = grouped(run, (field, before) => field.bitOffset !== before.bitOffset + (before.bitSize ?? 0));
  return groups.map((group, index) => {
    const offset = group[0].bitOffset / 8;
    const bytes = endOf(group[group.length - 1]) - offset;
    const room = (groups[index + 1] ? groups[index + 1][0].bitOffset / 8 : limit) - offset;
    return { ...(integer(bytes).size > room ? byteArray(bytes) : integer(bytes)), offset };
  });
}

/** One list for each way to answer the questions that have no sure answer. */
function possibleSlots(type: Type, release: number): (readonly Slot[])[] {
  const found: (readonly Slot[])[] = [];
  for (let guesses = 0, doubts = 0; guesses < 2 ** doubts; guesses++) {
    const lowering = new Lowering(release, guesses);
    found.push(lowering.layoutOf(type).slots);
    doubts = Math.max(doubts, lowering.doubts);
    if (doubts > MOST_DOUBTS) throw new Untold();
  }
  return found;
}

/** The registers that a value takes, in their order. Undefined if they depend on something that cannot be told. */
export function slotsOf(type: Type): readonly Slot[] | undefined {
  const bare = underlying(type);
  const { clangVersion, isAmd } = ('members' in bare && bare.die?.unit.compiler()) || {};
  if (clangVersion === undefined && 'members' in bare) return undefined;
  // AMD's releases branch off between LLVM's, and so may lack a change that LLVM's of that number has.
  const releases =
    isAmd && clangVersion === FIRST_WITH_ACCESS_UNITS ? [clangVersion - 1, clangVersion] : [clangVersion ?? Infinity];
  try {
    const [slots, ...others] = releases.flatMap((release) => possibleSlots(type, release));
    const keyOf = (list: readonly Slot[]): string => list.map(({ offset, size }) => `${offset}+${size}`).join();
    return others.every((other) => keyOf(other) === keyOf(slots)) ? slots : undefined;
  } catch (error) {
    if (error instanceof Untold) return undefined;
    throw error;
  }
}
