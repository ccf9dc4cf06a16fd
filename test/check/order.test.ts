// The clocks of operations, and the rows of ranges, against a search through what they stand for.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Rows } from '../../dist/check/instrument/races/rows.js';
import { follows } from '../../dist/check/operation.js';
import { START, Timeline } from '../../dist/check/order/timeline.js';
import { seededRandom } from '../support/random.ts';

test('an operation follows just what its edges and the waits of the host lead to', () => {
  for (let seed = 1; seed <= 100; seed++) {
    const random = seededRandom(seed);
    const timeline = new Timeline();
    const all = [];
    const known = new Set();
    for (let step = 0; step < 60; step++) {
      const some = all.filter(() => random.below(all.length) < 1);
      if (random.below(4) === 0) {
        for (const { end, before } of some) {
          timeline.learn(end);
          for (const each of before) known.add(each);
        }
        for (const { operation } of all) assert.equal(follows(timeline.now(), operation), known.has(operation));
        assert.equal(timeline.base === timeline.last, known.size === all.length);
        continue;
      }
      const added = timeline.add(some.reduce((point, { end }) => timeline.join(point, end), START));
      all.push({
        ...added,
        before: new Set([added.operation, ...known, ...some.flatMap(({ before }) => [...before])]),
      });
    }
    for (const later of all) {
      for (const { operation } of all)
        assert.equal(follows(later.operation, operation), later.before.has(operation), `seed ${seed}`);
    }
  }
});

test('clocks stay short if the host waits for each of many streams in turn', () => {
  const timeline = new Timeline();
  timeline.add(START);
  for (let stream = 0; stream < 3000; stream++) {
    const { operation, end } = timeline.add(START);
    assert.ok(operation.clock.length <= 2);
    timeline.learn(end);
  }
});

test('rows hold just the bytes of the ranges that they have taken in', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const random = seededRandom(seed);
    const [bytes, pitch] = [1 + random.below(6), 1 + random.below(12)];
    const rows = new Rows({ start: 10, end: 10 + bytes });
    const taken = new Set(Array.from({ length: bytes }, (_, byte) => 10 + byte));
    for (let row = 1; row < 8; row++) {
      const start = random.below(4) === 0 ? random.below(100) : 10 + row * pitch;
      if (rows.extend({ start, end: start + bytes })) for (let at = start; at < start + bytes; at++) taken.add(at);
    }
    for (let start = 0; start < 120; start++) {
      const end = start + 1 + random.below(9);
      const inside = [...taken].filter((at) => at >= start && at < end);
      assert.equal(rows.firstIn({ start, end }), inside.length > 0 ? Math.min(...inside) : undefined, `seed ${seed}`);
    }
  }
});
