// These can fail only while two threads really run at once, so they take their turns.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip } from '../support/toolchain.ts';
import { passedIn } from './builds.ts';

const ALL = ['tearing', 'host-tearing', 'scan', 'neighbours', 'message-passing', 'store-buffering', 'atomics'];

/** Each generation marks an atomic load in its own way. */
const RUNS = { gfx1100: ALL, gfx942: ['store-buffering'], gfx1201: ['store-buffering'] };

async function run(gpu, tests) {
  const options = { targets: Object.keys(RUNS), level: 2, flags: ['-Itest/programs', '-gline-tables-only'] };
  return wavebreak(['run', '--gpu', gpu, '--jobs', '2', await buildHip('test/runtime/litmus.hip', options), ...tests]);
}

describe('the memory model', () => {
  for (const [gpu, tests] of Object.entries(RUNS)) {
    it(`holds between two workers, and with the host, on ${gpu}`, async () => {
      const { status, stdout, stderr } = await run(gpu, tests);
      assert.deepEqual({ status, passed: passedIn(stdout), stderr }, { status: 0, passed: tests, stderr: '' }, stdout);
    });
  }

  it('makes a fault of a store to registered memory that has become read-only', async () => {
    const { status, stderr } = await run('gfx1100', ['read-only']);
    assert.equal(status, 134);
    assert.match(stderr, /invalid write of 4 bytes[\s\S]*in mark\b.* at/);
  });
});
