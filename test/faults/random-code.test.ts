import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findTarget } from '../../dist/isa/targets.js';
import { runStreams, VARIANTS } from './streams.ts';

for (const [gpu, waveSize, variant] of [
  ['gfx942', 64, 'run'],
  ['gfx1201', 32, 'debug'],
]) {
  test(`random code with wild addresses harms nothing on ${gpu}`, async () => {
    const seeds = [1, 2, 3, 4, 5, 6];
    const tally = await runStreams({ target: findTarget(gpu), waveSize, seeds, options: VARIANTS[variant] });
    assert.ok(tally.memory > 10 && tally.instructions > 100, JSON.stringify(tally));
  });
}
