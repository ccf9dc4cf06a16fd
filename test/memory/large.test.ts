import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { startDevice } from '../../dist/gpu/contract.js';
import { defaultCapacity, machineBytes } from '../../dist/gpu/machine-memory.js';
import { DEFAULT_TARGET } from '../../dist/runtime/target-choice.js';
import { checkReport } from '../check/corpus.ts';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel, PLAIN_HOST } from '../support/toolchain.ts';
import { checkTranscript } from '../support/transcript.ts';

const GIB = 2 ** 30;
const folder = mkdtempSync(join(tmpdir(), 'wavebreak-large-'));
after(() => rmSync(folder, { recursive: true }));

const build = () => buildHip('test/memory/large.hip', { targets: ['gfx1100'], level: 1, flags: PLAIN_HOST });
const scene = async (name) => ['--memory', '65G', await build(), name];

for (const name of ['accesses', 'capacity']) {
  test(`a device of 65 GiB: ${name}`, async () => {
    const { status, stdout, stderr } = await wavebreak(['run', '--jobs', '2', ...(await scene(name))]);
    assert.match(stdout, RegExp(`^${name}: all \\d+ checks passed\n$`));
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  });
}

test('an index that overflows an int faults, and its core holds only what was touched', async () => {
  const core = join(folder, 'core');
  const { status, stderr } = await wavebreak(['run', '--core', core, ...(await scene('overflow'))]);
  assert.match(
    stderr,
    /invalid write of 4 bytes.* 8589934592 bytes before the nearest device allocation of 68719476736/s,
  );
  assert.equal(status, 134);
  assert.ok(statSync(core).size < 2 ** 22);
  const { stdout } = await wavebreak(['debug', '--batch', '-ex', `core-file ${core}`, '-ex', 'x/uw 0x21e9500f9000']);
  assert.match(stdout, /^0x21e9500f9000:\s+3333333333$/m);
});

test('check finds bugs far into a buffer, and nothing else', async () => {
  const { report } = await checkReport(await scene('bugs'));
  assert.deepEqual(
    report.findings.map(({ kind, message }) => [kind, /(\d+ bytes \w+) a 68719476736-byte/.exec(message)?.[1]]),
    [
      ['data-race', '40000000000 bytes into'],
      ['uninitialized', undefined],
      ['out-of-bounds', '0 bytes after'],
      ['use-after-free', '40000000000 bytes into'],
    ],
  );
});

test('the debugger watches a large buffer, and goes back to before it was freed', async () => {
  await checkTranscript('test/memory/steps.txt', ['--memory', '65G', '--args', await build(), 'steps']);
});

test('a size that is none is refused', async () => {
  for (const size of ['64', '2T', '-1G', 'lots']) {
    const { status, stderr } = await wavebreak(['run', '--memory', size, '/bin/true']);
    assert.match(stderr, /--memory .* is not a size from 1M to 1T/);
    assert.equal(status, 125);
  }
});

test('under a limit on address space, small buffers work and large ones are out of memory', async () => {
  const kernel = await buildKernel('test/history/walk.cl');
  const run = (count) => {
    const launch = `run --memory 8G ${kernel} --grid 1 --block 70 --arg uint[${count}] --arg uint[1]`.split(' ');
    const command = [process.execPath, fromRoot('dist/cli/main.js'), ...launch];
    return spawnSync('sh', ['-c', `ulimit -v ${2 ** 27}; exec "$@"`, 'sh', ...command], { encoding: 'utf8' });
  };
  assert.equal(run(70).status, 0);
  assert.match(run(GIB).stderr, /the device has no room for argument 0/);
});

test("the lowest limit of a control group or its ancestors bounds the device's size", () => {
  const machineWith = (files) => {
    const root = mkdtempSync(join(folder, 'root-'));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), `${text}\n`);
    }
    return machineBytes(root);
  };
  const second = { 'proc/self/cgroup': '0::/job/step', 'sys/fs/cgroup/job/step/memory.max': 'max' };
  assert.equal(machineWith(second), totalmem());
  assert.equal(machineWith({ ...second, 'sys/fs/cgroup/job/memory.max': GIB }), GIB);
  const first = { 'proc/self/cgroup': '5:cpu:/a\n4:memory:/b', 'sys/fs/cgroup/memory/memory.limit_in_bytes': GIB / 2 };
  assert.equal(machineWith(first), GIB / 2);
  assert.deepEqual([GIB, 23.5 * GIB].map(defaultCapacity), [0.75 * GIB, 17 * GIB]);
});

test('the parts of a reservation become accessible, join, and go again', async (context) => {
  const device = await startDevice({ target: DEFAULT_TARGET, jobs: 1, tracksLanes: false, memory: GIB });
  context.after(() => device.close());
  const { memory } = device;
  const part = 1 << 16;
  for (const size of [4 * part, 100 * GIB]) {
    const start = memory.reserve(size);
    const seam = start + size - part;
    assert.equal(memory.read(start, 1), undefined);
    assert.ok(memory.allocateAt(seam - part, part, 'device'));
    assert.equal(memory.write(seam - 1, Uint8Array.of(1, 2)), false);
    assert.equal(memory.allocateAt(seam - part, 2 * part, 'device'), undefined);
    assert.equal(memory.allocateAt(seam, 2 * part, 'device'), undefined);
    assert.ok(memory.allocateAt(seam, part, 'device') && memory.write(seam - 1, Uint8Array.of(1, 2)));
    assert.equal(memory.unreserve(start), false);
    assert.ok(memory.free(seam));
    assert.deepEqual([memory.read(seam - 1, 1), memory.read(seam, 1)], [Uint8Array.of(1), undefined]);
    assert.ok(memory.free(seam - part) && memory.unreserve(start));
    assert.equal(memory.available, GIB);
  }
});
