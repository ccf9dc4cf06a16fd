/** What the readers of entries, lists and line tables need of a unit. */
import type { Cursor } from './cursor.js';
import type { Format, RawValue } from './forms.js';
import type { Sections } from './sections.js';

export interface AttributeSpec {
  readonly name: number;
  readonly form: number;
  readonly size?: number;
  readonly implicit?: bigint;
}

export interface Abbreviation {
  readonly tag: number;
  readonly hasChildren: boolean;
  readonly attributes: readonly AttributeSpec[];
}

export interface UnitReader extends Format {
  readonly sections: Sections;
  root(): { address(attribute: number): number | undefined; string(attribute: number): string | undefined };
  cursor(section: string, offset: number): Cursor;
  stringOf(form: number, value: RawValue): string;
  indexedAddress(index: number): number;
  /** The offset in its section of a range or location list that is given by index. */
  indexedList(section: string, baseAttribute: number, index: number): number;
}
