/** The `x` command's walk through memory. */
import type { Type } from '../../dwarf/types.js';
import type { Address, FormatLetter, Value } from '../../source/values/model.js';
import { advanced, globalAddress } from '../../source/values/pointers.js';
import { letterText, symbolicAddress } from '../../source/values/scalar-text.js';
import { cStringText, readCString } from '../../source/values/strings.js';
import { arrayOf, baseType, CHAR, sizedInteger } from '../../source/values/types.js';
import { bytesValue, pointerValue } from '../../source/values/value.js';
import type { Environment } from '../expressions/environment.js';
import { inspectionErrors } from './errors.js';
import { InstructionReader } from './instructions.js';

const MOST_UNITS = 1 << 20;

export interface Examination {
  /** Negative to show what lies before the address. */
  readonly count: number;
  readonly letter: FormatLetter;
  /** This is the size of one unit, in bytes. */
  readonly size: number;
}

export interface Examined {
  /** Where the next `x` goes on. */
  readonly next: Address;
  /** `$_` and `$__`: the last address and what it holds. */
  readonly variables: Readonly<Record<string, Value>>;
}

interface Unit {
  readonly text: string;
  readonly type: Type;
  readonly bytes: Uint8Array;
  readonly isCurrent?: boolean;
}

/** Hands each line to `show` as it is made, so that what comes before unreadable memory is not lost. */
export function examine(
  environment: Environment,
  origin: Address,
  how: Examination,
  show: (line: string) => void,
): Examined {
  const count = Math.abs(how.count);
  if (count > MOST_UNITS) throw inspectionErrors.tooManyUnits(MOST_UNITS);
  const unitAt = unitReader(environment, origin, how);
  const perLine = how.letter === 's' || how.letter === 'i' ? 1 : Math.min(16 / how.size, 8);
  const start = how.count < 0 ? backwards(environment, origin, how) : origin;
  let next = start;
  let variables = {};
  for (let shown = 0; shown < count && (how.count > 0 || next.offset < origin.offset); shown += perLine) {
    const label = symbolicAddress(environment.store, next, environment.settings.printAsmDemangle);
    const units: Unit[] = [];
    try {
      while (units.length < Math.min(perLine, count - shown)) {
        const unit = unitAt(next);
        units.push(unit);
        variables = { _: pointerValue(unit.type, next), __: bytesValue(unit.type, unit.bytes) };
        next = advanced(next, unit.bytes.length);
      }
    } finally {
      const marker = how.letter === 'i' ? (units[0]?.isCurrent ? '=> ' : '   ') : '';
      if (units.length > 0) show(`${marker}${label}:\t${units.map((unit) => unit.text).join('\t')}`);
    }
  }
  return { next: how.count < 0 ? start : next, variables };
}

function unitReader(
  environment: Environment,
  origin: Address,
  { letter, size }: Examination,
): (address: Address) => Unit {
  const { store, settings, symbols } = environment;
  if (letter === 'i') {
    const reader = new InstructionReader(environment, symbols.codeAt(Number(origin.offset)));
    return (address) => {
      const instruction = reader.at(address);
      return { ...instruction, type: sizedInteger(instruction.bytes.length, false) };
    };
  }
  if (letter === 's') {
    return (address) => {
      const string = readCString(store, address, settings.printElements);
      const bytes = Uint8Array.from(string.goesOn || string.error ? string.bytes : [...string.bytes, 0]);
      return { text: cStringText(string, settings), type: arrayOf(CHAR, bytes.length), bytes };
    };
  }
  const type = letter === 'f' && size > 1 ? baseType('float', size, 'float') : sizedInteger(size, letter !== 'a');
  return (address) => {
    const bytes = store.readMemory(address, size);
    return { text: letterText(store, bytes, type, letter, true), type, bytes };
  };
}

/** Instructions differ in length, so those before an address are found from the start of their function. */
function backwards(environment: Environment, origin: Address, { count, letter, size }: Examination): Address {
  if (letter === 's') throw inspectionErrors.stringsBackwards();
  if (letter !== 'i') return advanced(origin, count * size);
  const holder = environment.symbols.functionAt(Number(origin.offset) - 1);
  if (!holder) throw inspectionErrors.noFunctionAt();
  const before = [
    ...new InstructionReader(environment, holder.code).between(globalAddress(holder.entry), origin.offset),
  ];
  return before.slice(count)[0].address;
}
