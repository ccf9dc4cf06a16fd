import assert from 'node:assert/strict';
import { test } from 'node:test';
import { returnValueOf } from '../../dist/source/frames/index.js';
import { buildsOf } from './builds.ts';
import { assertKnownParts, decode, GONE, valueIn, visit } from './stops.ts';

const SOURCE = 'test/dwarf/calls.hip';
const LANE = 5;

const RESULTS = {
  wide: -5 * 2 ** 40,
  packed: { low: -5, tag: 112, high: 15 },
  mixed: { count: 5, weight: 1.25, tag: 109, steps: [1, -5, 3] },
  wrapped: { only: 5.25 },
  built: { tag: 98, weight: 5.5, count: 5 },
  large: { cells: Array.from({ length: 20 }, (_, index) => 5 + index) },
  counted: { copies: 5 },
  fields: { tag: 102, kind: 5, delta: -5, whole: 500, tail: -50, real: 2.5 },
  either: { words: [5, 6, 7], wide: 6 * 2 ** 32 + 5 },
  flexible: { count: 5, items: [] },
  bytes: [5, 2, -5, 4],
  shorts: [5, -5, 3],
  isOdd: 1,
};

/** A struct of `size` bytes, from `[method of Buffer, value, offset]`. */
function bytes(size, ...fields) {
  const buffer = Buffer.alloc(size);
  for (const [method, value, offset = 0] of fields) buffer[`write${method}`](value, offset);
  return buffer;
}

const int = (value) => bytes(4, ['Int32LE', value]);

for (const { name, level, build } of buildsOf(SOURCE, 1, 4)) {
  test(`reads what functions return, and their callers' registers: ${name}`, async () => {
    const finish = (expected) => async (stop) => {
      const frames = stop.frames(LANE);
      const frame = frames.find((each) => !each.function.isInlined);
      assert.ok([7 * LANE, level > 0 && GONE].includes(valueIn(frames.at(-1), 'kept')));
      assert.ok([LANE, level > 0 && GONE].includes(valueIn(frames.at(-1), 'id')));
      const result = returnValueOf(frame);
      await stop.runTo(frame.depth - 1);
      assert.deepEqual(decode(frame.function.type.returns, result(), frame), expected);
    };
    // The optimiser moves the place for so small a result to shared memory.
    const known = Object.entries(RESULTS).filter(([mark]) => level === 0 || mark !== 'flexible');
    const checks = known.map(([mark, expected]) => [mark, finish(expected)]);
    await visit(await build(), SOURCE, Object.fromEntries(checks));
  });

  test(`calls functions in one lane: ${name}`, async () => {
    const checks = {
      async start(stop) {
        for (const [callee, expected] of Object.entries(RESULTS))
          assert.deepEqual(await stop.call(LANE, callee, int(LANE)), expected);
        assert.equal(await stop.call(3, 'position'), 10000 * stop.wave.groupId[0] + 803);
        const args = [
          bytes(1, ['Int8', -3]),
          bytes(24, ['DoubleLE', 0.125, 8], ['Int16LE', -20, 20]),
          bytes(80, ['Int32LE', 300, 76]),
          bytes(8, ['Int32LE', 4000, 4]),
          int(50000),
          bytes(24, ['DoubleLE', 0.25, 8], ['Int32LE', 600000, 16]),
          bytes(4, ['FloatLE', 0.5]),
        ];
        assert.equal(await stop.call(LANE, 'weigh', ...args), -3 * (654280 + 0.875));
      },
      weigh(stop) {
        const [frame] = stop.frames(LANE);
        for (const [name, expected] of [
          ['c', RESULTS.counted],
          ['l', RESULTS.large],
          ['scale', -2],
        ]) {
          const value = valueIn(frame, name);
          // clang 15 keeps the pointer to such an argument only until its register is reused.
          (level === 0 && name !== 'c' ? assert.deepEqual : assertKnownParts)(value, expected, name);
        }
      },
    };
    await visit(await build(), SOURCE, checks);
  });
}
