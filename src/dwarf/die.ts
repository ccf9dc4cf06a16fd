import type { AddressRange } from '../common/ranges.js';
import { At, Form } from './constants.js';
import { Cursor } from './cursor.js';
import { errors } from './errors.js';
import { type RawValue, readForm } from './forms.js';
import type { LineTable } from './line-table.js';
import { type LocationEntry, readLocationList, readRangeList } from './lists.js';
import type { Abbreviation, AttributeSpec, UnitReader } from './unit-reader.js';

/** Far past what compilers write. It keeps corrupt input from exhausting the stack of those who walk the tree. */
const MAX_NESTING = 1000;
/** An inlined copy refers to an abstract entry, and that to a declaration. A longer chain is a cycle. */
const MAX_ORIGINS = 8;

const NO_CHILDREN: readonly Die[] = [];

/** One unit of `.debug_info`. */
export interface Unit extends UnitReader {
  readonly offset: number;
  readonly end: number;
  /** `.debug_info`, up to the unit's end. */
  readonly data: Buffer;
  root(): Die;
  lineTable(): LineTable | undefined;
  /** The release of clang that wrote the unit, and whether it was AMD's own. */
  compiler(): { readonly clangVersion?: number; readonly isAmd: boolean };
  abbreviation(code: number): Abbreviation;
  skipAttribute(cursor: Cursor, spec: AttributeSpec): void;
  /** The entry at an offset of `.debug_info`, in whichever unit. Only the entries on the way to it are parsed. */
  dieAt(offset: number): Die;
}

/**
 * A debugging information entry. Its attributes are decoded when asked for, and its children on first use.
 * What is corrupt counts as absent, but for expressions, whose readers say why a variable has no place.
 */
export class Die {
  private childList?: readonly Die[];
  private rangeList?: readonly AddressRange[];

  constructor(
    readonly unit: Unit,
    readonly offset: number,
    readonly abbreviation: Abbreviation,
    private readonly attributesAt: number,
    readonly parent: Die | undefined,
  ) {}

  get tag(): number {
    return this.abbreviation.tag;
  }

  get children(): readonly Die[] {
    if (!this.abbreviation.hasChildren) return NO_CHILDREN;
    if (!this.childList) {
      const children: Die[] = [];
      this.salvage(() => this.readChildren(children));
      this.childList = children;
    }
    return this.childList;
  }

  childrenTagged(tag: number): Die[] {
    return this.children.filter((child) => child.tag === tag);
  }

  has(name: number): boolean {
    return this.abbreviation.attributes.some((spec) => spec.name === name);
  }

  attribute(name: number): { readonly form: number; readonly value: RawValue } | undefined {
    if (!this.has(name)) return undefined;
    return this.salvage(() => {
      const cursor = new Cursor(this.unit.data, this.attributesAt);
      for (const spec of this.abbreviation.attributes) {
        if (spec.name === name)
          return { form: spec.form, value: spec.implicit ?? readForm(cursor, spec.form, this.unit) };
        this.unit.skipAttribute(cursor, spec);
      }
      return undefined;
    });
  }

  /** Returns undefined unless the attribute is a constant or an offset. */
  number(name: number): number | undefined {
    const attribute = this.attribute(name);
    if (!attribute || typeof attribute.value === 'object' || isReference(attribute.form)) return undefined;
    return Number(attribute.value);
  }

  flag(name: number): boolean {
    return Boolean(this.number(name));
  }

  string(name: number): string | undefined {
    const attribute = this.attribute(name);
    return attribute && this.salvage(() => this.unit.stringOf(attribute.form, attribute.value));
  }

  address(name: number): number | undefined {
    const attribute = this.attribute(name);
    if (!attribute || !isAddress(attribute.form)) return undefined;
    const value = Number(attribute.value);
    return attribute.form === Form.addr ? value : this.salvage(() => this.unit.indexedAddress(value));
  }

  reference(name: number): Die | undefined {
    const attribute = this.attribute(name);
    if (!attribute || !isReference(attribute.form)) return undefined;
    const offset = Number(attribute.value) + (attribute.form === Form.refAddr ? 0 : this.unit.offset);
    return this.salvage(() => this.unit.dieAt(offset));
  }

  /** This entry, then the abstract entry and the declaration that it completes. */
  get origins(): Die[] {
    const chain: Die[] = [];
    for (
      let die: Die | undefined = this;
      die && chain.length < MAX_ORIGINS;
      die = die.reference(At.abstractOrigin) ?? die.reference(At.specification)
    ) {
      chain.push(die);
    }
    return chain;
  }

  /** The last of `origins`, which stands in the namespace or class that the entity belongs to. */
  get declaration(): Die {
    return this.origins.at(-1) ?? this;
  }

  /** The first of `origins` that has an attribute. */
  holderOf(name: number): Die | undefined {
    return this.has(name) ? this : this.origins.find((die) => die.has(name));
  }

  get name(): string | undefined {
    return this.holderOf(At.name)?.string(At.name);
  }

  get linkageName(): string | undefined {
    return this.holderOf(At.linkageName)?.string(At.linkageName);
  }

  /** The entry's code. What the linker discarded, it moved to address 0 or -1, and that is left out. */
  get ranges(): readonly AddressRange[] {
    this.rangeList ??= this.readRanges().filter(({ start, end }) => start > 0 && start < end && end < 2 ** 53);
    return this.rangeList;
  }

  covers(address: number): boolean {
    return this.ranges.some(({ start, end }) => address >= start && address < end);
  }

  /** The expression that a location attribute has at an address. Without an address, only one that always holds. */
  expressionAt(name: number, address?: number): Buffer | undefined {
    const attribute = this.attribute(name);
    if (!attribute) return undefined;
    if (typeof attribute.value === 'object') return attribute.value;
    if (address === undefined) return undefined;
    const list = this.locationList(name) ?? [];
    const entry = list.find(({ range }) => range && address >= range.start && address < range.end);
    return (entry ?? list.find(({ range }) => !range))?.expression;
  }

  /** Returns undefined unless the attribute is a list. */
  locationList(name: number): LocationEntry[] | undefined {
    const attribute = this.attribute(name);
    return attribute && typeof attribute.value !== 'object'
      ? readLocationList(this.unit, attribute.form, Number(attribute.value))
      : undefined;
  }

  private readRanges(): AddressRange[] {
    const list = this.attribute(At.ranges);
    if (list) return this.salvage(() => readRangeList(this.unit, list.form, Number(list.value))) ?? [];
    const start = this.address(At.lowPc);
    if (start === undefined) return [];
    return [{ start, end: this.address(At.highPc) ?? start + (this.number(At.highPc) ?? 0) }];
  }

  private readChildren(children: Die[]): void {
    const { unit } = this;
    const cursor = new Cursor(unit.data, this.attributesAt);
    for (const spec of this.abbreviation.attributes) unit.skipAttribute(cursor, spec);
    for (let depth = 1; depth > 0 && !cursor.atEnd; ) {
      const offset = cursor.offset;
      const code = cursor.uleb();
      if (code === 0) {
        depth--;
        continue;
      }
      const abbreviation = unit.abbreviation(code);
      if (depth === 1) children.push(new Die(unit, offset, abbreviation, cursor.offset, this));
      for (const spec of abbreviation.attributes) unit.skipAttribute(cursor, spec);
      if (abbreviation.hasChildren && ++depth > MAX_NESTING) throw errors.corrupt('its entries nest too deeply');
    }
  }

  private salvage<T>(read: () => T): T | undefined {
    return this.unit.sections.salvage(read);
  }
}

function isReference(form: number): boolean {
  return form >= Form.refAddr && form <= Form.refUdata;
}

function isAddress(form: number): boolean {
  return form === Form.addr || form === Form.addrx || (form >= Form.addrx1 && form <= Form.addrx4);
}
