import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildsOf } from './builds.ts';
import { GONE, valueIn, variableIn, visit } from './stops.ts';

const SOURCE = 'test/dwarf/shared.hip';
const series = (first, count = 32) => Array.from({ length: count }, (_, index) => first + index);

function expecting(values) {
  return (stop) => {
    const [frame] = stop.frames(0);
    for (const [name, expected] of Object.entries(values)) assert.deepEqual(valueIn(frame, name), expected, name);
  };
}

for (const { name, build } of buildsOf(SOURCE, 0, 4)) {
  test(`finds each shared variable: ${name}`, async () => {
    const both = { common: series(200), 'byBoth::popular': series(100) };
    await visit(await build(), SOURCE, {
      'in byBoth': expecting({ popular: series(100), common: series(200) }),
      'in byOthers': expecting({ rare: series(300) }),
      'end of first': (stop) => {
        const pairs = series(700).map((first) => ({ first, second: 7 }));
        const own = {
          zebra: series(400),
          ant: series(500),
          odd: series(600, 3),
          count: 32,
          pair: { first: 800, second: 8 },
        };
        expecting({ ...both, ...own, pairs, neverUsed: GONE })(stop);
        assert.deepEqual(valueIn(stop.frames(0)[0], 'small::letters').slice(0, 32), series(40));
      },
      'end of second': (stop) => {
        const rows = (first) => series(0, 8).map((row) => series(first + 4 * row, 4));
        expecting({
          ...both,
          left: rows(900),
          right: rows(1000),
          rest: series(1100),
          'byOthers::rare': series(300),
          N: 8,
        })(stop);
      },
      'end of third': (stop) => {
        expecting({ alone: series(1200) })(stop);
        const [frame] = stop.frames(0);
        assert.match(variableIn(frame, 'first::zebra').locate(frame).reason, /no shared memory for zebra/);
      },
    });
  });
}
