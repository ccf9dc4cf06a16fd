import assert from 'node:assert/strict';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildModule, buildOpenMp, passedIn, RUNTIMES } from './builds.ts';

/** These run code of AMD's device libraries, which differs from target to target. */
const DEVICE_SERVICES = ['properties', 'printf', 'malloc', 'cooperative', 'waits', 'handshake'];
const HOST_SERVICES = [
  ...['managed', 'registered', 'registered-atomics', 'large-copies', 'pitched-copies', 'graphs', 'modules', 'rtc'],
  ...['callbacks', 'threads', 'fork', 'advice', 'arrays', 'out-of-memory', 'pools', 'ipc'],
];

const DESCRIPTIONS = {
  gfx906: 'gfx906:sramecc+:xnack-, waves of 64',
  gfx90a: 'gfx90a:sramecc+:xnack-, waves of 64',
  gfx942: 'gfx942:sramecc+:xnack-, waves of 64',
  gfx1030: 'gfx1030, waves of 32',
  gfx1100: 'gfx1100, waves of 32',
  gfx1201: 'gfx1201, waves of 32',
};

describe('the services of the HIP runtime', { concurrency: 2 }, () => {
  for (const { name, targets, build } of RUNTIMES) {
    describe(name, { concurrency: 1 }, () => {
      const run = async (gpu, args, options = [], variables = {}) => {
        const env = { ...process.env, ...variables, MODULE: args.includes('modules') ? await buildModule(gpu) : '' };
        return wavebreak(['run', '--gpu', gpu, '--jobs', '2', ...options, await build(), ...args], { env });
      };

      for (const gpu of targets) {
        it(`work on ${gpu}, up to a failed assertion`, async () => {
          const services = [...DEVICE_SERVICES, ...(gpu === targets[0] ? HOST_SERVICES : [])];
          const { status, stdout, stderr } = await run(gpu, [...services, 'assert'], ['--memory', '3.5G']);
          assert.deepEqual({ status, passed: passedIn(stdout) }, { status: 134, passed: services }, stdout + stderr);
          assert.ok(stdout.includes(`${DESCRIPTIONS[gpu]}, groups of 1024, 65536 bytes shared\n`), stdout);
          assert.deepEqual(
            stdout.match(/^item .*/gm),
            ['0.25', '0.50', '0.75'].map((ratio) => `item 65 of the group has ${ratio}`),
          );
          assert.match(stdout + stderr, /Device-side assertion `\(int\)threadIdx\.x < limit' failed/);
          assert.deepEqual(stderr.match(/^wavebreak: .*/gm), ['wavebreak: the kernel aborted (s_trap 2)']);
          assert.match(stderr, /\n +by lane 3 of wave 0[\s\S]*insist.* at .*services\.hip:\d+/);
        });
      }

      it('find the kernels of a program whose path has spaces', async (context) => {
        const folder = mkdtempSync(join(tmpdir(), 'my café '));
        context.after(() => rmSync(folder, { recursive: true }));
        copyFileSync(await build(), join(folder, 'the program'));
        const { status, stdout } = await wavebreak(['run', join(folder, 'the program'), 'managed']);
        assert.deepEqual({ status, passed: passedIn(stdout) }, { status: 0, passed: ['managed'] }, stdout);
      });

      it('let kernels use the heap and the stack with HSA_XNACK=1, on a chip that has that mode', async () => {
        const runWith = async (gpu, HSA_XNACK) =>
          wavebreak(['run', '--gpu', gpu, await build(), 'properties', 'pageable'], {
            env: { ...process.env, HSA_XNACK },
          });
        const { status, stdout, stderr } = await runWith(targets[1], '1');
        assert.deepEqual(
          { status, passed: passedIn(stdout) },
          { status: 0, passed: ['properties', 'pageable'] },
          stderr,
        );
        assert.match(stdout, /:xnack\+, waves of 64/);
        const without = await (name === 'HIP 5.2' ? runWith(targets[1], '0') : runWith(targets[0], '1'));
        assert.match(without.stderr, /invalid read of 4 bytes/);
      });

      it('copy and fill device memory with no waves', async () => {
        const { status, stdout, stderr } = await run(targets[0], ['transfers'], ['--stats']);
        assert.deepEqual({ status, passed: passedIn(stdout) }, { status: 0, passed: ['transfers'] }, stdout);
        assert.match(stderr, /^wavebreak: \d{3,} dispatches, 0 waves/);
      });

      it('say that sampling is not supported', async () => {
        const { status, stderr } = await run(targets[0], ['sampling']);
        assert.equal(status, 125, stderr);
        assert.match(stderr, /^wavebreak: sampling a texture, .* is not supported \(image_sample\w*\)$/m);
      });

      it('know the size that was asked of hipMallocManaged', async () => {
        const { stderr } = await run(targets[0], ['poke-past-managed']);
        assert.match(stderr, /3996 bytes past the end of the nearest pinned or managed allocation of 100 bytes/);
      });

      it("fault on a wild pointer with HSA_XNACK=1 too, and keep the host's variables in the core", async (context) => {
        const folder = mkdtempSync(join(tmpdir(), 'xnack-'));
        context.after(() => rmSync(folder, { recursive: true }));
        const core = join(folder, 'core');
        const { stdout, stderr } = await run(targets[1], ['poke-nowhere'], ['--core', core], { HSA_XNACK: '1' });
        assert.match(stderr, /^wavebreak: invalid write of 4 bytes at address 0x345678900000$/m);
        const [, address] = /^kept at (\w+)$/m.exec(stdout);
        const opened = await wavebreak(['debug', '-batch', '-ex', `print *(int *)${address}`, '--core', core]);
        assert.match(opened.stdout, /^\$1 = 1234$/m, opened.stderr);
      });

      it('give recursion room, and report one that never ends', async () => {
        const { status, stdout, stderr } = await run(targets[0], ['deep', 'bottomless']);
        assert.deepEqual({ status, passed: passedIn(stdout) }, { status: 134, passed: ['deep'] }, stderr);
        // HIP 5 gives every such kernel 16 KiB.
        const warnings = stderr.match(/warning: the stack has outgrown its 1024 bytes/g) ?? [];
        assert.equal(warnings.length, name === 'HIP 6.3' ? 1 : 0);
        assert.match(stderr, /private memory address[\s\S]*called from sumTo at \S+, \d+ times\n +called from recurse/);
      });
    });
  }
});

it('stops for a watchpoint that a copy from an array hits', async () => {
  const [{ targets, build }] = RUNTIMES;
  // The first such call copies to device memory, whose address is its first argument.
  const commands = [
    'tbreak hipMemcpy2DFromArray',
    'run',
    'watch -l ((int *)$rdi)[41]',
    'continue',
    'delete',
    'continue',
  ];
  const options = ['--gpu', targets[0], '-batch', ...commands.flatMap((command) => ['-ex', command])];
  const { stdout, stderr } = await wavebreak(['debug', ...options, '--args', await build(), 'arrays']);
  assert.match(stdout, /New value = -?\d+\n+The access was made by a copy or fill of the runtime/, stderr);
  assert.deepEqual(passedIn(stdout), ['arrays']);
});

it('runs OpenMP offload', async () => {
  const { status, stdout, stderr } = await wavebreak(['run', await buildOpenMp()]);
  const expected = `on host 0, last square ${999 * 999}, sum ${(999 * 1000) / 2}\n`;
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: expected, stderr: '' });
});
