import assert from 'node:assert/strict';
import { test } from 'node:test';
import { TARGETS } from '../../dist/isa/targets.js';
import { returnValueOf, writeLocation } from '../../dist/source/frames/index.js';
import { buildKernel } from '../support/toolchain.ts';
import { buildsOf } from './builds.ts';
import { assertKnownParts, decode, GONE, lineOf, valueIn, variableIn, visit } from './stops.ts';

const SOURCE = 'test/dwarf/variables.hip';
const series = (count, first) => Array.from({ length: count }, (_, index) => first + index);
const names = (frames) => frames.map((frame) => frame.function.name);

function expecter(level) {
  return (frame, values) => {
    for (const [name, expected] of Object.entries(values)) {
      (level === 0 ? assert.deepEqual : assertKnownParts)(
        valueIn(frame, name),
        expected,
        `${name} in lane ${frame.lane}`,
      );
    }
  };
}

function inEachLane(check) {
  return (stop) => {
    for (const lane of stop.activeLanes) check(stop.frames(lane), stop.id(lane));
  };
}

for (const { name, level, build } of buildsOf(SOURCE)) {
  const expect = expecter(level);
  const atEveryLevel = {
    'in factorial': inEachLane((frames, id) => {
      const kernel = frames.at(-1);
      assert.equal(kernel.function.name, 'showcase');
      assert.equal(valueIn(kernel, 'base'), 1000);
      expect(kernel, { id });
      if (level > 0) return;
      assert.deepEqual(
        frames.slice(0, -1).map((frame) => valueIn(frame, 'n')),
        series((id % 4) + 1, 1),
      );
    }),
    'in square': inEachLane((frames, id) => {
      assert.deepEqual(names(frames), ['square', 'showcase']);
      assert.equal(frames[0].function.isInlined, true);
      assert.equal(frames[1].position.line, lineOf(SOURCE, 'in block') - 3);
      expect(frames[0], { side: id, area: id * id });
    }),
    'in twice': inEachLane((frames, id) => {
      const value = id % 2 === 0 ? id : 1.5;
      assert.equal(frames[0].function.name, `geometry::twice<${id % 2 === 0 ? 'int' : 'float'}>`);
      expect(frames[0], { value, doubled: 2 * value, origin: 17 });
      expect(frames[1], { id });
    }),
    'at end': inEachLane(([frame], id) => {
      const { tile, mirror, spill } = { tile: series(64, 100), mirror: series(64, 200), spill: series(64, 300) };
      const always = {
        base: 1000,
        start: { x: 8, y: 9 },
        tile,
        mirror,
        spill,
        weights: [0.5, 1.5, 2.5],
        table: [10, 20, 30, 40],
      };
      expecter(0)(frame, { ...always, 'staged::stage': series(64, 500), 'geometry::Point::dimensions': 2 });
      expect(frame, { id, mark: 109, ratio: 0.5, shape: 4, axis: -1, flags: { ready: 1, level: -3 } });
      expect(frame, {
        tagged: { base: { x: id, y: 2 }, tag: 116 },
        grid: [
          [1, 2, 3],
          [4, 5, id],
        ],
      });
      assert.equal(frame.scope.lookup('geometry::Shape::square').value, 4n);
      assert.equal(frame.scope.lookup('geometry::across').value, -1n);
      assert.equal(frame.scope.lookup('geometry').kind, 'namespace');
      assert.equal(frame.scope.lookup('threadIdx'), undefined);
    }),
  };

  const unoptimised = {
    'in block': inEachLane(([frame], id) => {
      const ids = frame.scope.locals().filter((variable) => variable.name === 'id');
      assert.deepEqual(
        ids.map(({ type, locate }) => decode(type, locate(frame), frame)),
        [7, id],
      );
      assert.equal(valueIn(frame, 'id'), 7);
    }),
    'in lambda': inEachLane(([frame], id) => expect(frame, { base: 1000, id, by: 5, tile: series(64, 100) })),
    'in sum': async (stop) => {
      inEachLane(([frame], id) => expect(frame, { x: id, y: 2, extra: 1, total: id + 3, dimensions: 2 }))(stop);
      const [frame] = stop.frames(5);
      writeLocation(variableIn(frame, 'total').locate(frame), Uint8Array.of(77, 0, 0, 0), frame);
      const results = [4, 5].map((lane) => returnValueOf(stop.frames(lane)[0]));
      const type = frame.function.type.returns;
      await stop.runTo(0);
      assert.deepEqual(
        results.map((result) => decode(type, result(), frame)),
        [stop.id(4) + 3, 77],
      );
    },
    // The arm for odd lanes comes first in the code.
    'odd lanes': (stop) => {
      const frames = stop.frames(2);
      assert.deepEqual([frames[0].parked, frames[0].position.line], [true, lineOf(SOURCE, 'even lanes')]);
      expect(frames[0], { id: stop.id(2) });
    },
    'even lanes': (stop) => assert.equal(stop.frames(3)[0].position.line, lineOf(SOURCE, 'odd lanes') + 2),
    'in twice': (stop) => {
      atEveryLevel['in twice'](stop);
      const waiting = stop.activeLanes[0] ^ 1;
      assert.deepEqual(names(stop.frames(waiting)), ['showcase']);
      expect(stop.frames(waiting)[0], { id: stop.id(waiting) });
    },
  };

  test(`shows the variables of a HIP program: ${name}`, async () => {
    const { 'at end': atEnd, 'in twice': inTwice } = atEveryLevel;
    await visit(
      await build(),
      SOURCE,
      level === 0 ? { ...atEveryLevel, ...unoptimised } : { 'at end': atEnd, 'in twice': inTwice },
    );
  });
}

const KERNEL = 'test/dwarf/spaces.cl';
const LAUNCH = { kernel: 'spaces', grid: '1', block: '32', arg: ['int[32]=iota', 'local[128]', '600'] };

for (const target of new Set(TARGETS.map(({ instructionSet }) => instructionSet))) {
  for (const level of [0, 2]) {
    test(`follows OpenCL's address spaces: ${target} -O${level}`, async () => {
      const expect = expecter(level);
      const pointee = (frame, name) => {
        const { space = 'generic', target } = variableIn(frame, name).type;
        const address = valueIn(frame, name);
        return [space, address === GONE ? GONE : decode(target, { kind: 'memory', space, address }, frame)];
      };
      const checks = {
        'in gather': inEachLane(([frame, caller], id) => {
          const expected = [
            ['local', 631 - id],
            ['private_lane', id + (id % 3)],
            ['generic', id],
            ['generic', 50 + id],
          ];
          const actual = ['near', 'own', 'far', 'any'].map((name) => pointee(frame, name));
          (level === 0 ? assert.deepEqual : assertKnownParts)(actual, expected, 'pointees');
          expect(caller, { id, own: [id, id + 1, id + 2], triple: [1, 2, id] });
          expecter(0)(caller, { base: 600, ring: series(32, 600), primes: [2, 3, 5, 7] });
          assert.deepEqual(valueIn(caller, 'block').cells, [0, 1, 2, 3]);
          assert.deepEqual(pointee(caller, 'extra'), ['local', 50]);
        }),
      };
      await visit(await buildKernel(KERNEL, { target, level }), KERNEL, checks, LAUNCH);
    });
  }
}
