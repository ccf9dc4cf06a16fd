import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { writeLocation } from '../../dist/source/frames/index.js';
import { fromRoot } from '../support/paths.ts';
import { buildKernel, generatedSource } from '../support/toolchain.ts';
import { GONE, valueIn, variableIn, visit } from './stops.ts';

const SOURCE = 'test/dwarf/heterogeneous.asm';
const ASSEMBLY = generatedSource('heterogeneous.s', readFileSync(fromRoot(SOURCE), 'utf8').replaceAll(';', '\n'));

function expectedIn(lane) {
  return {
    in_vector: 3 * lane,
    in_scalar: 0x12345678,
    spilled: 0x12345678,
    on_stack: 200 + lane,
    from_base: 200 + lane,
    in_wave_store: 200 + lane,
    in_local: [100, 101, 102],
    to_local: 4 * lane,
    in_global: 42,
    scattered: [0 - lane, GONE, 77],
    shifted: 0x2345,
    repeated: [3 * lane, 3 * lane, 3 * lane],
    selected: [0, 3, -2],
    entry_mask: 0xff,
    pair: 4 * lane * 2 ** 32 + 3 * lane,
    partial: [3 * lane, GONE, 0 - lane],
    pointed_to: 100 + lane,
    first_lane: 200,
    in_block: 0x12345678,
    listed_global: 3 * lane,
    computed: lane === 0 ? 1 - 9 : 20 - 9,
  };
}

for (const [release, flags] of Object.entries({ newer: [], older: ['-Wa,-defsym,OLD=1'] })) {
  test(`evaluates the heterogeneous extensions of ${release} releases`, async () => {
    const check = (stop) => {
      assert.deepEqual(stop.activeLanes, [0, 1, 2, 3]);
      for (const lane of stop.activeLanes) {
        const [frame] = stop.frames(lane);
        for (const [name, value] of Object.entries(expectedIn(lane)))
          assert.deepEqual(valueIn(frame, name), value, name);
      }

      const [frame] = stop.frames(2);
      assert.deepEqual(
        [variableIn(frame, 'to_local').type.space, variableIn(frame, 'to_local').type.size],
        ['local', 4],
      );
      assert.match(variableIn(frame, 'endless').locate(frame).reason, /does not end/);
      const write = (name, ...bytes) =>
        writeLocation(variableIn(frame, name).locate(frame), Uint8Array.from(bytes), frame);
      write('in_vector', 1, 2, 0, 0);
      assert.deepEqual(
        [1, 2, 3].map((lane) => stop.wave.vector(1, lane)),
        [3, 0x201, 9],
      );
      assert.throws(() => write('shifted', 0, 0, 0, 0), /no place that can be changed/);
      assert.equal(stop.wave.scalar(8), 0x12345678);

      const [waiting] = stop.frames(6);
      assert.deepEqual([waiting.pc, waiting.position.line], [stop.wave.pc + 4, 2]);
      assert.deepEqual([valueIn(waiting, 'on_stack'), valueIn(waiting, 'in_scalar')], [206, GONE]);
    };
    const path = await buildKernel(ASSEMBLY, { flags: ['-g0', ...flags] });
    await visit(path, SOURCE, { stop: check }, { kernel: 'dialect', grid: '1', block: '8' });
  });
}
