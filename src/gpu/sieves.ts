/** Lets a wave past a breakpoint without a word to the main thread, which takes a hundred times as long. */
import { Scalar } from '../isa/registers.js';
import { WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { Sieve, SieveComparison, SieveTerm, SieveTest } from './contract.js';
import { groupExtent, type Launch, mapAxes, workItemAt } from './launch.js';
import { GroupRecord, WaveRecord } from './records.js';
import { privateOffsets } from './wave-memory.js';

/** NaN if it is not known. */
type LaneValue = (lane: number) => number;

const ARITHMETIC: Readonly<Record<Extract<SieveTerm, { signed: boolean }>['kind'], (a: number, b: number) => number>> =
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

const COMPARISONS: Readonly<Record<SieveComparison['operator'], (a: number, b: number) => boolean>> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

const READINGS: Readonly<Record<SieveComparison['as'], (word: number) => number>> = {
  signed: (word) => word | 0,
  unsigned: (word) => word >>> 0,
  float(word): number {
    bits[0] = word;
    return float[0];
  },
};

/** Whether a sieve applies to the wave, and each of the lanes that are on fails a test. */
export function siftsOut({ kernel, scalars, tests }: Sieve, arena: Arena, wave: number, launch: Launch): boolean {
  const { words } = arena;
  const at = wave >> 2;
  if (kernel !== launch.dispatch.entryAddress) return false;
  if (scalars.some(([index, value]) => words[at + index] >>> 0 !== value)) return false;
  const mayPass = laneTest(tests, arena, wave, launch);
  let anyIsOn = false;
  for (let lane = 0; lane < launch.waveSize; lane++) {
    if (((words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1) === 0) continue;
    if (mayPass(lane)) return false;
    anyIsOn = true;
  }
  return anyIsOn;
}

function laneTest(tests: readonly SieveTest[], arena: Arena, wave: number, launch: Launch): (lane: number) => boolean {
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

function laneValue(term: SieveTerm, arena: Arena, wave: number, launch: Launch): LaneValue {
  const { words } = arena;
  const at = wave >> 2;
  const size = launch.waveSize;
  const groupId = (axis: number): number => words[(words[at + WaveRecord.group] >> 2) + GroupRecord.id + axis] >>> 0;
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
      return offset === undefined ? Number.NaN : arena.data.getInt32(offset, true);
    };
  }
  const { value } = term;
  switch (term.kind) {
    case 'constant':
      return uniform(value);
    case 'scalar':
      return uniform(words[at + value]);
    case 'vector':
      return row(at + (WaveField.vectors >> 2) + value * size);
    case 'private': {
      const offsets = privateOffsets(words, wave, 0, value, 4);
      return offsets ? row(offsets[0] >> 2) : uniform(Number.NaN);
    }
    case 'blockIdx':
      return uniform(groupId(value));
    case 'blockDim':
      return uniform(launch.dispatch.groupSize[value]);
    case 'threadIdx': {
      const extent = groupExtent(launch.dispatch, mapAxes(groupId));
      const first = words[at + WaveRecord.indexInGroup] * size;
      return (lane) => workItemAt(extent, first + lane)[value];
    }
    case 'lane':
      return (lane) => lane;
  }
}
