/** Range lists and location lists, which differ only in that a location list has an expression after each range. */
import type { AddressRange } from '../common/ranges.js';
import { At, Form } from './constants.js';
import type { Cursor } from './cursor.js';
import { errors } from './errors.js';
import type { UnitReader } from './unit-reader.js';

export interface LocationEntry {
  /** It is undefined for the default entry. */
  readonly range?: AddressRange;
  readonly expression: Buffer;
}

const COMMON_KINDS = ['end', 'base_addressx', 'startx_endx', 'startx_length', 'offset_pair'] as const;
const RANGE_KINDS = [...COMMON_KINDS, 'base_address', 'start_end', 'start_length'] as const;
const LOCATION_KINDS = [...COMMON_KINDS, 'default', 'base_address', 'start_end', 'start_length'] as const;

type EntryKind = (typeof LOCATION_KINDS)[number];

function* version5Ranges(
  unit: UnitReader,
  cursor: Cursor,
  kinds: readonly EntryKind[],
): Generator<AddressRange | undefined> {
  let base = unit.root().address(At.lowPc) ?? 0;
  const indexed = (): number => unit.indexedAddress(cursor.uleb());
  const direct = (): number => cursor.unsigned(unit.addressSize);
  const withLength = (start: number): AddressRange => ({ start, end: start + cursor.uleb() });
  for (;;) {
    const kind = kinds[cursor.byte()];
    if (kind === 'end') return;
    if (kind === 'base_addressx') base = indexed();
    else if (kind === 'base_address') base = direct();
    else if (kind === 'startx_endx') yield { start: indexed(), end: indexed() };
    else if (kind === 'start_end') yield { start: direct(), end: direct() };
    else if (kind === 'startx_length') yield withLength(indexed());
    else if (kind === 'start_length') yield withLength(direct());
    else if (kind === 'offset_pair') yield { start: base + cursor.uleb(), end: base + cursor.uleb() };
    else if (kind === 'default') yield undefined;
    else throw errors.corrupt('a list has an unknown kind of entry');
  }
}

function* version4Ranges(unit: UnitReader, cursor: Cursor): Generator<AddressRange> {
  let base = unit.root().address(At.lowPc) ?? 0;
  const baseSelector = 2 ** (8 * unit.addressSize) - 1;
  for (;;) {
    const [start, end] = [cursor.unsigned(unit.addressSize), cursor.unsigned(unit.addressSize)];
    if (start === 0 && end === 0) return;
    if (start >= baseSelector) base = end;
    else yield { start: base + start, end: base + end };
  }
}

export function readRangeList(unit: UnitReader, form: number, value: number): AddressRange[] {
  if (unit.version < 5) return [...version4Ranges(unit, unit.cursor('.debug_ranges', value))];
  const section = '.debug_rnglists';
  const offset = form === Form.rnglistx ? unit.indexedList(section, At.rnglistsBase, value) : value;
  return [...version5Ranges(unit, unit.cursor(section, offset), RANGE_KINDS)].filter((range) => range !== undefined);
}

export function readLocationList(unit: UnitReader, form: number, value: number): LocationEntry[] {
  if (unit.version < 5) {
    const cursor = unit.cursor('.debug_loc', value);
    return Array.from(version4Ranges(unit, cursor), (range) => ({
      range,
      expression: cursor.bytes(cursor.unsigned(2)),
    }));
  }
  const section = '.debug_loclists';
  const cursor = unit.cursor(
    section,
    form === Form.loclistx ? unit.indexedList(section, At.loclistsBase, value) : value,
  );
  const ranges = version5Ranges(unit, cursor, LOCATION_KINDS);
  return Array.from(ranges, (range) => ({ range, expression: cursor.bytes(cursor.uleb()) }));
}
