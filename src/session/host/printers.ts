/**
 * gdb's pretty-printers, applied to values of the device.
 *
 * gdb gets a value's bytes, and the name of its type, which the host must lay out in the same way. It gives back the
 * printer's summary and children. Of a child in memory it gives only the address and the type, and we read it: so a
 * printer may point into a lane's stack, into shared memory or into the past, all of which gdb cannot see.
 */

import { cached } from '../../common/collections.js';
import { partsOf, sizeOf, type Type } from '../../dwarf/types.js';
import type { Presentation, Printer, PrintSettings, Store, Value } from '../../source/values/model.js';
import { pointee, resolved } from '../../source/values/pointers.js';
import { stringText } from '../../source/values/strings.js';
import { asRecord, pointerTo, VOID } from '../../source/values/types.js';
import { addressOf, bytesOf, bytesValue, fetched, memoryValue, partOf } from '../../source/values/value.js';
import type { GdbPython } from './python.js';

export interface PrinterSurroundings {
  readonly store: Store;
  readonly settings: PrintSettings;
  /** The process whose device the values are from. */
  readonly pid?: number;
  /** Whether gdb finds in that process's memory what the wave finds there. */
  readonly sharesMemory: boolean;
  /** The device's type for a name as gdb writes it. */
  typeNamed(name: string): Type | undefined;
  /** Makes gdb select the inferior. */
  select(): void;
}

interface HostType {
  readonly name: string;
  readonly size: number;
  readonly offsets: readonly number[];
}

/** `string` and `bytes` are in hex. `text` is gdb's own, and serves if the device lacks the type. */
interface Described {
  readonly text?: string;
  readonly string?: string;
  readonly type?: string;
  readonly bareType?: string;
  readonly size?: number;
  readonly address?: string;
  readonly bytes?: string;
}

interface Answer {
  /** Where the value was copied to, if it is not in the process's memory. */
  readonly copy: string | null;
  readonly hint: string | null;
  readonly summary: Described | null;
  readonly children: readonly (Described & { readonly name: string })[];
  readonly count: number;
}

/** A printer's children may have no end. */
const MOST_CHILDREN = 10_000;
const STANDARD_NAME = /^(std|__gnu_cxx)::/;

/** A typedef may have a printer of its own, and so may the type behind it. */
function namesOf(type: Type): string[] {
  if (type.kind === 'qualified') return namesOf(type.target);
  if (type.kind === 'typedef') return [type.name, ...namesOf(type.target)];
  return (type.kind === 'enum' || 'members' in type) && type.name ? [type.name] : [];
}

export function printerFor(python: GdbPython, type: Type, around: PrinterSurroundings): Printer | undefined {
  const names = namesOf(type);
  if (names.length === 0) return undefined;
  const ask = <T>(question: string, parameters: object): T | undefined => {
    around.select();
    return python.ask<T>(question, parameters);
  };
  const scope = cached(python.known, `${around.pid} scope`, () => ask<string>('scope', {}) ?? 'none');
  if (scope === 'none' || (scope === 'standard' && !(asRecord(type) && STANDARD_NAME.test(names.at(-1) ?? ''))))
    return undefined;
  const record = asRecord(type);
  const [size, offsets] = [sizeOf(type), record ? partsOf(record).map(({ bitOffset }) => bitOffset) : []];
  if (!size) return undefined;
  const hostType = names
    .map((name): HostType => ({ name, size, offsets }))
    .find((each) =>
      cached(python.known, `${around.pid} ${JSON.stringify(each)}`, () => ask('has_printer', { type_: each })),
    );
  if (!hostType) return undefined;

  return (declared) => {
    const { store, settings, pid = 0, sharesMemory } = around;
    const value = fetched(store, declared);
    const place = addressOf(value);
    const address = place && !value.frozen && resolved(place).space === 'global' ? String(place.offset) : null;
    const data = Buffer.from(bytesOf(store, value)).toString('hex');
    const present = (first: number, end: number, counts = 0): Answer | undefined =>
      ask('present', { type_: hostType, data, address, pid, reads_memory: sharesMemory, first, end, counts });
    const atHand = Math.min(settings.printElements + 1, MOST_CHILDREN);
    const answer = present(0, atHand);
    if (!answer) return undefined;
    const isComplete = answer.count < atHand;
    return {
      summary: answer.summary ? imported(answer.summary, answer, value, around) : undefined,
      hint: answer.hint === 'array' || answer.hint === 'map' ? answer.hint : undefined,
      hasChildren: answer.count > 0,
      count: () => (isComplete ? answer : (present(0, 0, MOST_CHILDREN) ?? answer)).count,
      children(from, to): ReturnType<Presentation['children']> {
        const more = isComplete || to <= atHand ? undefined : present(from, Math.min(to, MOST_CHILDREN));
        const children = more?.children ?? answer.children.slice(from, to);
        return children.map((child) => ({ name: child.name, value: imported(child, answer, value, around) }));
      },
    };
  };
}

function imported(described: Described, { copy }: Answer, whole: Value, around: PrinterSurroundings): Value | string {
  const { text = '', string, size = 0, address, bytes } = described;
  if (string !== undefined) return stringText(Buffer.from(string, 'hex'), around.settings);
  const type = [described.type, described.bareType]
    .map((name) => (name === undefined ? undefined : around.typeNamed(name)))
    .find((each) => each && sizeOf(each) === size);
  if (!type) return text;
  if (address === undefined) return bytes === undefined ? text : bytesValue(type, Buffer.from(bytes, 'hex'));
  const offset = copy === null ? -1 : Number(BigInt(address) - BigInt(copy));
  const isInCopy = offset >= 0 && offset + size <= (sizeOf(whole.type) ?? 0);
  return isInCopy ? partOf(whole, type, offset) : memoryValue(type, pointee(pointerTo(VOID), BigInt(address)));
}
