import { cached, lastAtOrBefore, lazy } from '../common/collections.js';
import { At, Form } from './constants.js';
import { Cursor } from './cursor.js';
import { Die, type Unit } from './die.js';
import { errors } from './errors.js';
import { type RawValue, readForm, sizeOfForm } from './forms.js';
import { type LineTable, readLineTable } from './line-table.js';
import type { Sections } from './sections.js';
import type { Abbreviation, AttributeSpec } from './unit-reader.js';

/** The bytes of a DWARF 5 header after the abbreviation offset, by unit type. They hold ids and type offsets. */
const HEADER_TAILS: Record<number, (offsetSize: number) => number> = {
  2: (offsetSize) => 8 + offsetSize,
  4: () => 8,
};

const EMPTY: Abbreviation = { tag: 0, hasChildren: false, attributes: [] };

/** Only a unit's header is read up front. */
class ParsedUnit implements Unit {
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
  readonly end: number;
  readonly data: Buffer;
  private readonly abbreviationOffset: number;
  private readonly rootOffset: number;
  private readonly bases = new Map<number, number>();

  constructor(
    readonly sections: Sections,
    readonly offset: number,
    private readonly siblings: readonly Unit[],
  ) {
    const cursor = this.cursor('.debug_info', offset);
    ({ end: this.end, offsetSize: this.offsetSize } = cursor.initialLength());
    this.data = cursor.data.subarray(0, this.end);
    this.version = cursor.unsigned(2);
    if (this.version < 3 || this.version > 5) throw errors.unsupported(`DWARF version ${this.version}`);
    if (this.version === 5) {
      const type = cursor.byte();
      this.addressSize = cursor.byte();
      this.abbreviationOffset = cursor.unsigned(this.offsetSize);
      cursor.skip(HEADER_TAILS[type]?.(this.offsetSize) ?? 0);
    } else {
      this.abbreviationOffset = cursor.unsigned(this.offsetSize);
      this.addressSize = cursor.byte();
    }
    if (this.addressSize !== 4 && this.addressSize !== 8) throw errors.corrupt('addresses have an impossible size');
    this.rootOffset = cursor.offset;
  }

  readonly root = lazy((): Die => {
    const cursor = new Cursor(this.data, this.rootOffset);
    const abbreviation = this.sections.salvage(() => this.abbreviation(cursor.uleb())) ?? EMPTY;
    return new Die(this, this.rootOffset, abbreviation, cursor.offset, undefined);
  });

  readonly lineTable = lazy((): LineTable | undefined => {
    const offset = this.root().number(At.stmtList);
    return offset === undefined ? undefined : this.sections.salvage(() => readLineTable(this, offset));
  });

  readonly compiler = lazy(() => {
    const producer = this.root().string(At.producer) ?? '';
    const version = /clang version (\d+)/.exec(producer);
    return { clangVersion: version ? Number(version[1]) : undefined, isAmd: /AMD|ROCm|roc-\d/.test(producer) };
  });

  private readonly abbreviations = lazy(() => {
    const table = new Map<number, Abbreviation>();
    this.sections.salvage(() => this.readAbbreviations(table));
    return table;
  });

  private readAbbreviations(table: Map<number, Abbreviation>): void {
    const cursor = this.cursor('.debug_abbrev', this.abbreviationOffset);
    for (let code = cursor.uleb(); code !== 0; code = cursor.uleb()) {
      const [tag, hasChildren] = [cursor.uleb(), cursor.byte() !== 0];
      const attributes: AttributeSpec[] = [];
      for (;;) {
        const [name, form] = [cursor.uleb(), cursor.uleb()];
        if (name === 0) break;
        const implicit = form === Form.implicitConst ? cursor.bigLeb(true) : undefined;
        attributes.push({ name, form, size: sizeOfForm(form, this), implicit });
      }
      table.set(code, { tag, hasChildren, attributes });
    }
  }

  abbreviation(code: number): Abbreviation {
    const abbreviation = this.abbreviations().get(code);
    if (!abbreviation) throw errors.corrupt('an entry has an unknown abbreviation');
    return abbreviation;
  }

  cursor(section: string, offset: number): Cursor {
    const data = this.sections.named(section);
    if (!data) throw errors.corrupt(`section ${section} is missing`);
    return new Cursor(data, offset);
  }

  skipAttribute(cursor: Cursor, spec: AttributeSpec): void {
    if (spec.size === undefined) readForm(cursor, spec.form, this);
    else cursor.offset += spec.size;
  }

  dieAt(offset: number): Die {
    let die = this.siblings[lastAtOrBefore(this.siblings, offset, (unit) => unit.offset)]?.root();
    while (die && die.offset !== offset) {
      die = die.children[lastAtOrBefore(die.children, offset, (child) => child.offset)];
    }
    if (!die) throw errors.corrupt('a reference leads nowhere');
    return die;
  }

  stringOf(form: number, value: RawValue): string {
    if (typeof value === 'string') return value;
    if (form === Form.lineStrp) return this.cursor('.debug_line_str', Number(value)).string();
    const offset =
      form === Form.strp ? Number(value) : this.entry('.debug_str_offsets', At.strOffsetsBase, Number(value));
    return this.cursor('.debug_str', offset).string();
  }

  indexedAddress(index: number): number {
    return this.entry('.debug_addr', At.addrBase, index, this.addressSize);
  }

  indexedList(section: string, baseAttribute: number, index: number): number {
    return this.base(baseAttribute) + this.entry(section, baseAttribute, index);
  }

  private base(attribute: number): number {
    return cached(this.bases, attribute, () => this.root().number(attribute) ?? 0);
  }

  private entry(section: string, baseAttribute: number, index: number, size = this.offsetSize): number {
    return this.cursor(section, this.base(baseAttribute) + index * size).unsigned(size);
  }
}

export function readUnits(sections: Sections): Unit[] {
  const units: Unit[] = [];
  const size = sections.named('.debug_info')?.length ?? 0;
  for (let offset: number | undefined = 0; offset !== undefined && offset < size; ) {
    const start: number = offset;
    sections.salvage(() => units.push(new ParsedUnit(sections, start, units)));
    offset = sections.salvage(() => new Cursor(sections.named('.debug_info') as Buffer, start).initialLength().end);
  }
  return units;
}
