import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip, PLAIN_HOST } from '../support/toolchain.ts';
import { passedIn } from './builds.ts';

const targets = ['gfx1100', 'gfx90a'];

async function run(gpu, args) {
  const program = await buildHip('test/runtime/unoptimised.hip', {
    targets,
    flags: ['-Itest/programs', ...PLAIN_HOST],
  });
  return wavebreak(['run', '--gpu', gpu, '--timeout', '60', program, ...args.split(' ')]);
}

describe('the faults of HIP 6 at -O0', { concurrency: 2 }, () => {
  for (const gpu of targets) {
    it(`spare a first kernel that is cooperative, and a stack within its limit, on ${gpu}`, async () => {
      const { status, stdout, stderr } = await run(gpu, 'cooperative 4 64 stack 120000 110');
      const expected = { status: 0, passed: ['cooperative', 'stack'], stderr: '' };
      assert.deepEqual({ status, passed: passedIn(stdout), stderr }, expected, stdout);
    });
  }

  it('leave a stack to overflow at its limit', async () => {
    const { status, stderr } = await run(targets[0], 'stack 40000 45');
    assert.equal(status, 134);
    assert.match(stderr, /Each work-item has 40000 bytes of private memory/);
  });
});
