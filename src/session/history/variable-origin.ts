/** Where a variable of a Triton kernel lies in spare memory, so that `origin` can find the statement that assigned it. */
import type { Frame } from '../../source/frames/model.js';
import { type Markers, stackOf } from '../../source/triton/markers.js';
import type { ValueEntry } from '../../source/triton/table.js';
import type { WatchedRange } from '../expressions/model.js';

const NAME = /^\s*([\p{L}_][\p{L}\p{N}_]*)/u;
const MEMBER = /^\s*(?:\.\s*(\w+)|\[\s*(-?\d+)\s*\])/;

/** An assignment stores all elements, so one of them stands for the rest. Undefined unless it names a kept tensor. */
export function spareRangeOf(markers: Markers, frame: Frame, expression: string): WatchedRange | undefined {
  const [start = '', name = ''] = NAME.exec(expression) ?? [];
  const { variables } = stackOf(markers.current(frame.wave))[frame.level];
  let entry: ValueEntry | undefined = markers.table.values[variables[name]];
  let rest = expression.slice(start.length);
  while (entry?.kind === 'tuple') {
    const [member, field, index] = MEMBER.exec(rest) ?? [];
    const place: number | undefined = field === undefined ? Number(index) : entry.fields?.indexOf(field);
    if (!member || place === undefined || (field !== undefined && place < 0)) return undefined;
    [entry, rest] = [entry.items.at(place), rest.slice(member.length)];
  }
  const isWhole = rest.trim() === '';
  // A subscript of a single pointer reads memory.
  if (entry?.kind !== 'tensor' || entry.offset === undefined || (entry.shape.length === 0 && !isWhole))
    return undefined;
  if (!isWhole && !/^\s*(\[([^[\]]|\[[^[\]]*\])*\]\s*)+$/.test(rest)) return undefined;
  const address = frame.wave.dispatch.localBytes + entry.offset;
  return { space: 'local', start: address, end: address + 1 };
}
