import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildModule, buildOpenMp, RUNTIMES } from './builds.ts';

const SERVICES = [
  ...['waits', 'managed', 'transfers', 'registered-atomics'],
  ...['properties', 'printf', 'malloc', 'registered', 'large-copies', 'pitched-copies', 'graphs', 'modules', 'rtc'],
  ...['handshake', 'cooperative', 'callbacks', 'threads', 'fork', 'out-of-memory'],
];

const PROPERTIES = {
  gfx906: 'gfx906:sramecc+:xnack-, waves of 64, groups of 1024, 65536 bytes shared',
  gfx1100: 'gfx1100, waves of 32, groups of 1024, 65536 bytes shared',
};

describe('the services of the HIP runtime', { concurrency: 2 }, () => {
  for (const { name, target, build } of RUNTIMES) {
    it(`work under ${name}`, async () => {
      const [program, MODULE] = [await build(), await buildModule(target)];
      const { status, stdout, stderr } = await wavebreak(['run', program, ...SERVICES], {
        env: { ...process.env, MODULE },
      });
      const passed = [...stdout.matchAll(/^(\S+): all \d+ checks passed$/gm)].map(([, service]) => service);
      assert.deepEqual({ status, passed, stderr }, { status: 0, passed: SERVICES, stderr: '' }, stdout + stderr);
      assert.ok(stdout.includes(`${PROPERTIES[target]}\n`), stdout);
      assert.match(stdout, /^item 65 of the group has 0\.25$/m);

      const failed = await wavebreak(['run', program, 'assert']);
      assert.equal(failed.status, 134);
      assert.match(failed.stdout + failed.stderr, /Device-side assertion `\(int\)threadIdx\.x < limit' failed/);
      assert.match(failed.stderr, /the kernel aborted.*\n +by lane 3 of wave 0[\s\S]*insist.* at .*services\.hip:\d+/);
    });
  }
});

it('runs OpenMP offload', async () => {
  const { status, stdout, stderr } = await wavebreak(['run', await buildOpenMp()]);
  const expected = `on host 0, last square ${999 * 999}, sum ${(999 * 1000) / 2}\n`;
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: expected, stderr: '' });
});
