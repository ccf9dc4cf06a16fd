/** Lets a wave past a breakpoint without asking the main thread, which takes a hundred times as long. */

import type { WaveRef } from '../common/addresses.js';
import { Scalar } from '../isa/registers.js';
import type { Arena } from './arena.js';
import { groupExtent, type Launch, workItemAt } from './launch.js';
import type { FilterComparison, FilterTerm, FilterTest, LaneFilter, Vector3 } from './model.js';
import { rowOf } from './record-reader.js';
import { privateOffsets } from './wave-memory.js';

/** It is NaN if it is not known. */
type LaneValue = (lane: number) => number;

const ARITHMETIC: Readonly<Record<Extract<FilterTerm, { signed: boolean }>['kind'], (a: number, b: number) => number>> =
  {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': Math.imul,
    '&': (a, b) => a & b,
    '|': (a, b) => a | b,
    '^': (a, b) => a ^ b,
    '/': (a, b) => (b === 0 ? Number.NaN : Math.trunc(a / b)),
    '%': (a, b) => a % b,
  };

const COMPARISONS: Readonly<Record<FilterComparison['operator'], (a: number, b: number) => boolean>> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

const READINGS: Readonly<Record<FilterComparison['as'], (word: number) => number>> = {
  signed: (word) => word | 0,
  unsigned: (word) => word >>> 0,
  float(word): number {
    bits[0] = word;
    return float[0];
  },
};

/** Returns whether a filter applies to the wave, and each of the lanes that are on fails a test. */
export function rejectsWave(
  { kernel, scalars, tests }: LaneFilter,
  arena: Arena,
  wave: WaveRef,
  launch: Launch,
): boolean {
  const { records } = arena;
  if (kernel !== launch.dispatch.entryAddress) return false;
  if (scalars.some(([index, value]) => records.scalar(wave, index) >>> 0 !== value)) return false;
  const mayPass = laneTest(tests, arena, wave, launch);
  let anyIsOn = false;
  for (let lane = 0; lane < launch.waveSize; lane++) {
    if (((records.scalar(wave, Scalar.execLo + (lane >> 5)) >>> lane) & 1) === 0) continue;
    if (mayPass(lane)) return false;
    anyIsOn = true;
  }
  return anyIsOn;
}

function laneTest(
  tests: readonly FilterTest[],
  arena: Arena,
  wave: WaveRef,
  launch: Launch,
): (lane: number) => boolean {
  const checks = tests.map((test): ((lane: number) => boolean) => {
    if ('anyOf' in test) {
      const choices = test.anyOf.map((choice) => laneTest(choice, arena, wave, launch));
      return (lane) => choices.some((choice) => choice(lane));
    }
    const [left, right] = [test.left, test.right].map((term) => laneValue(term, arena, wave, launch));
    const [holds, reading] = [COMPARISONS[test.operator], READINGS[test.as]];
    return (lane) => {
      const [a, b] = [left(lane), right(lane)];
      return Number.isNaN(a + b) || holds(reading(a), reading(b));
    };
  });
  return (lane) => checks.every((check) => check(lane));
}

function laneValue(term: FilterTerm, arena: Arena, wave: WaveRef, launch: Launch): LaneValue {
  const { words, records } = arena;
  const size = launch.waveSize;
  const groupId = (): Vector3 => records.groupId(records.groupOf(wave));
  const uniform =
    (value: number): LaneValue =>
    () =>
      value;
  const row =
    (first: number): LaneValue =>
    (lane) =>
      words[first + lane];
  if ('operands' in term) {
    const [left, right] = term.operands.map((operand) => laneValue(operand, arena, wave, launch));
    const [operation, reading] = [ARITHMETIC[term.kind], READINGS[term.signed ? 'signed' : 'unsigned']];
    return (lane) => {
      const [a, b] = [left(lane), right(lane)];
      return Number.isNaN(a + b) ? Number.NaN : operation(reading(a), reading(b));
    };
  }
  if (term.kind === 'element') {
    const [low, high] = [0, 4].map((part) =>
      laneValue({ kind: 'private', value: term.pointerAt + part }, arena, wave, launch),
    );
    const index = laneValue(term.index, arena, wave, launch);
    return (lane) => {
      const position = index(lane);
      const address = (low(lane) >>> 0) + high(lane) * 2 ** 32 + (position | 0) * 4;
      const offset = (position | 0) < 0 || Number.isNaN(position + address) ? undefined : arena.offsetOf(address, 4);
      return offset === undefined ? Number.NaN : arena.wordAt(offset);
    };
  }
  const { value } = term;
  switch (term.kind) {
    case 'constant':
      return uniform(value);
    case 'scalar':
      return uniform(records.scalar(wave, value));
    case 'vector':
      return row(rowOf(wave, size, value));
    case 'private': {
      const offsets = privateOffsets(words, wave, 0, value, 4);
      return offsets ? row(offsets[0] >> 2) : uniform(Number.NaN);
    }
    case 'blockIdx':
      return uniform(groupId()[value]);
    case 'blockDim':
      return uniform(launch.dispatch.groupSize[value]);
    case 'threadIdx': {
      const extent = groupExtent(launch.dispatch, groupId());
      const first = records.indexInGroup(wave) * size;
      return (lane) => workItemAt(extent, first + lane)[value];
    }
    case 'lane':
      return (lane) => lane;
  }
}
