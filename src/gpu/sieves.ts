/** Lets a wave past a breakpoint without a word to the main thread, which takes a hundred times as long. */
import { Scalar } from '../isa/registers.js';
import { WaveField } from '../jit/layout.js';
import type { Sieve, SieveTerm, SieveTest } from './contract.js';
import { groupExtent, type Launch, mapAxes, workItemAt } from './launch.js';
import { GroupRecord, WaveRecord } from './records.js';
import { privateOffsets } from './wave-memory.js';

type LaneValue = (lane: number) => number;

const OPERATIONS: Readonly<
  Record<SieveTest['operator'] | '+' | '-' | '*', (a: number, b: number) => number | boolean>
> = {
  '+': (a, b) => (a + b) | 0,
  '-': (a, b) => (a - b) | 0,
  '*': Math.imul,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

const READINGS: Readonly<Record<SieveTest['as'], (word: number) => number>> = {
  signed: (word) => word | 0,
  unsigned: (word) => word >>> 0,
  float(word): number {
    bits[0] = word;
    return float[0];
  },
};

/** Whether a sieve applies to the wave, and each of the lanes that are on fails a test. */
export function siftsOut({ kernel, scalars, tests }: Sieve, words: Int32Array, wave: number, launch: Launch): boolean {
  const at = wave >> 2;
  if (kernel !== launch.dispatch.entryAddress) return false;
  if (scalars.some(([index, value]) => words[at + index] >>> 0 !== value)) return false;
  const checks = tests.map(({ left, operator, right, as }): ((lane: number) => unknown) => {
    const [a, b] = [left, right].map((term) => laneValue(term, words, wave, launch));
    const [holds, reading] = [OPERATIONS[operator], READINGS[as]];
    return a && b ? (lane) => holds(reading(a(lane)), reading(b(lane))) : () => true;
  });
  let anyIsOn = false;
  for (let lane = 0; lane < launch.waveSize; lane++) {
    if (((words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1) === 0) continue;
    if (checks.every((check) => check(lane))) return false;
    anyIsOn = true;
  }
  return anyIsOn;
}

/** Undefined if it cannot be read. */
function laneValue(term: SieveTerm, words: Int32Array, wave: number, launch: Launch): LaneValue | undefined {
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
    const [a, b] = term.operands.map((operand) => laneValue(operand, words, wave, launch));
    const operation = OPERATIONS[term.kind];
    return a && b && ((lane) => Number(operation(a(lane), b(lane))));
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
      return offsets && row(offsets[0] >> 2);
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
