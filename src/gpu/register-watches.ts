/** Watched registers are compared by the worker after each instruction, which spares a stop for each. */

import type { WaveRef } from '../common/addresses.js';
import { WaveField } from '../jit/layout.js';
import type { RegisterName, Wave } from './model.js';
import { rowOf } from './record-reader.js';

/** Words of the arena, each with the value that it had when the wave was resumed. */
export type RegisterCopy = readonly (readonly [at: number, value: number])[];

export function copyRegisters(
  words: Int32Array,
  record: WaveRef,
  size: Wave['size'],
  registers: readonly RegisterName[],
): RegisterCopy {
  const places = registers.flatMap(({ bank, index }) =>
    bank === 'scalar'
      ? ((record + WaveField.scalars) >> 2) + index
      : Array.from({ length: size }, (_, lane) => rowOf(record, size, index) + lane),
  );
  return places.map((at) => [at, words[at]]);
}

export function hasChanged(words: Int32Array, copy: RegisterCopy | 'all'): boolean {
  return copy === 'all' || copy.some((word) => words[word[0]] !== word[1]);
}
