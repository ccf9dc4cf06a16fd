// The translator's shortcuts, against an interpreter of the same meanings.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { Float } from '../../dist/isa/ir/float.js';
import { vector } from '../../dist/isa/ir/state.js';
import * as half from '../../dist/isa/semantics/half.js';
import { findTarget } from '../../dist/isa/targets.js';
import { BareWave } from './bare-wave.ts';
import { fromHalf, toHalf } from './interpreter.ts';
import { compareRun, FAMILIES } from './random-arithmetic.ts';

const RUNS = Number(process.env.ARITHMETIC_RUNS ?? 25);
const waves = ['gfx942', 'gfx1100'].map((name) => new BareWave(findTarget(name)));

test('every half, and every float at or beside the middle of two, converts as by long hand', () => {
  const [wave] = waves;
  const value = Float.fromBits(vector(0));
  const nearest = half.toHalf(value, 'nearest');
  const quiet = (bits: number) => ((bits & 0x7fff_ffff) > 0x7f80_0000 ? bits | (1 << 22) : bits);
  const halves = [...Array(2 ** 16).keys()];
  const floats = halves.flatMap((bits) => {
    const middle = Math.floor((fromHalf(bits) + fromHalf(bits + 1)) / 2);
    return [fromHalf(bits), middle - 1, middle, middle + 1, (bits << 16) + 1].map((word) => word | 0);
  });
  const conversions = [
    [half.fromHalf(vector(0)).top, halves, fromHalf],
    [half.fromHalf(vector(0)).mul(1).top, halves, (bits) => quiet(fromHalf(bits))],
    [nearest, floats, toHalf],
    [half.fromHalf(nearest).top, floats, (bits) => fromHalf(toHalf(bits))],
  ];
  for (const [result, inputs, expected] of conversions) {
    wave.load([[{ writes: [{ kind: 'vector', index: 1, value: result }] }]]);
    wave.setExec(-1n);
    for (let first = 0; first < inputs.length; first += 64) {
      const lanes = inputs.slice(first, first + 64);
      wave.rows(0).set(lanes);
      wave.run();
      assert.deepEqual(wave.rows(1), Int32Array.from(lanes, expected));
    }
  }
});

for (const [tier, runs] of [
  ['liftoff', RUNS],
  ['no-liftoff', RUNS / 5],
] as const) {
  for (const family of Object.keys(FAMILIES)) {
    test(`random runs of ${family} give what an interpreter gives, with --${tier}`, () => {
      setFlagsFromString(`--${tier}`);
      let compared = 0;
      for (const wave of waves) for (let run = 0; run < runs; run++) compared += compareRun(wave, family, runs + run);
      assert.ok(compared > runs * 2000, `only ${compared} words were compared`);
    });
  }
}

test('an engine whose pool of constants is full gives the same', () => {
  const [wave] = waves;
  setFlagsFromString('--liftoff');
  for (let value = 1 << 20; wave.engine.pool.addressOf([value]) !== undefined; value++);
  for (const family of ['lanes', 'doubles', 'any']) {
    for (let run = 0; run < RUNS; run++) compareRun(wave, family, 2 * RUNS + run);
  }
});
