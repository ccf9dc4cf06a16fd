/** An instruction's first dwords. Bit 32 is the lowest of the second one, as in the ISA manuals. */
export type Words = Uint32Array;

/** The longest encoding has four dwords. */
export const MAX_WORDS = 4;

export interface Field {
  /** The instruction's bit behind each bit of the value, lowest first. */
  readonly positions: readonly number[];
  read(words: Words): number;
}

/** Bits `high` down to `low`, within one dword. */
export function bits(high: number, low: number): Field {
  const width = high - low + 1;
  const word = low >> 5;
  const mask = 2 ** width - 1;
  return {
    positions: Array.from({ length: width }, (_, index) => low + index),
    read: (words) => (words[word] >>> low) & mask,
  };
}

export function bit(position: number): Field {
  return bits(position, position);
}

/** A value that is scattered over the instruction, lowest part first. */
export function join(...parts: Field[]): Field {
  return {
    positions: parts.flatMap((part) => part.positions),
    read: (words) => parts.reduceRight((value, part) => (value << part.positions.length) | part.read(words), 0),
  };
}

export function signed(field: Field): Field {
  const spare = 32 - field.positions.length;
  return { positions: field.positions, read: (words) => (field.read(words) << spare) >> spare };
}

export function write(words: Words, field: Field, value: number): void {
  field.positions.forEach((position, index) => {
    const others = words[position >> 5] & ~(1 << position);
    words[position >> 5] = others | (((value >> index) & 1) << position);
  });
}

export type Setting = readonly [field: Field, value: number];

/** A copy of `words` with some fields changed. */
export function withSettings(words: Words, settings: readonly Setting[]): Words {
  const copy = words.slice();
  for (const [field, value] of settings) write(copy, field, value);
  return copy;
}

/** The leading bits of the first dword, such as `prefix('1011')`. */
export function prefix(digits: string): Setting {
  return [bits(31, 32 - digits.length), Number.parseInt(digits, 2)];
}
