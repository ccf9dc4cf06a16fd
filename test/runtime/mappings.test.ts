// The virtual memory API, memory pools and IPC: through HSA as HIP 7 uses it, and through HIP 6.3.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildStandIn } from '../../dist/runtime/stand-in.js';
import { checkReport } from '../check/corpus.ts';
import { wavebreak } from '../support/cli.ts';
import { compile } from '../support/toolchain.ts';
import { checkTranscript, withDebugger } from '../support/transcript.ts';
import { buildModule, passedIn, RUNTIMES } from './builds.ts';

async function client(): Promise<string[]> {
  const library = join(await buildStandIn(), 'libhsa-runtime64.so.1');
  return [
    await compile('cc', ['-g', '-Wl,--no-as-needed', library], 'test/runtime/hip7-client.c'),
    await buildModule('gfx906'),
  ];
}

const underHip6 = async (...services: string[]): Promise<string[]> => [
  ...['--gpu', 'gfx942', await RUNTIMES[1].build()],
  ...services,
];

test('the calls that HIP 7 makes are answered in silence', async () => {
  const { status, stdout, stderr } = await wavebreak(['run', ...(await client())]);
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: 'done\n', stderr: '' });
});

test('check finds nothing in them, and handles that are stale or foreign are refused', async () => {
  const { status, stdout, stderr } = await wavebreak(['check', ...(await client()), 'refusals']);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: 'done\n' }, stderr);
  assert.match(
    stderr,
    /^.*has freed it or ended\n.*no process of this wavebreak has made.*\n.*descriptor 30, .*\nwavebreak: no findings\n$/,
  );
});

test('watchpoints and the past on mapped and shared memory', async () =>
  checkTranscript('test/runtime/mappings.transcript', ['--args', ...(await client())]));

test('a core has what aliases show, and an array that spans two mappings', async (context) => {
  const folder = mkdtempSync(join(tmpdir(), 'mappings-'));
  context.after(() => rmSync(folder, { recursive: true }));
  const core = join(folder, 'core');
  await withDebugger(['--args', ...(await client())], async ({ send }) => {
    for (const line of ['break aliased', 'run', 'break module.cl:1', 'continue', `generate-core-file ${core}`])
      await send(line);
  });
  await withDebugger(['--core', core], async ({ send }) => {
    // A granule has 16,384 words, and the handle is also mapped three granules on.
    assert.equal(await send('output values[3 * 16384]'), '6');
    assert.equal(await send('output values[16383]@2'), '{14, 14}');
  });
});

for (const command of ['run', 'check']) {
  test(`HIP 6.3 maps and shares memory under ${command}`, async () => {
    const services = ['pools', 'graph-allocations', 'mappings', 'shared-handles', 'ipc'];
    const { status, stdout, stderr } = await wavebreak([command, ...(await underHip6(...services))]);
    assert.deepEqual(
      { status, passed: passedIn(stdout), stderr },
      { status: 0, passed: services, stderr: command === 'check' ? 'wavebreak: no findings\n' : '' },
      stdout + stderr,
    );
  });
}

test('a kernel can read a read-only mapping, and faults if it writes there', async () => {
  const { status, stdout, stderr } = await wavebreak(['run', ...(await underHip6('read-only'))]);
  assert.deepEqual({ status, passed: passedIn(stdout) }, { status: 134, passed: ['read-only'] }, stderr);
  assert.match(stderr, /invalid write of 4 bytes[\s\S]*8 bytes into a read-only device allocation/);
});

test('an access to what has been unmapped faults, and check finds the bugs before it too', async () => {
  const launch = await underHip6('misused-mappings');
  const { status, stderr } = await wavebreak(['run', ...launch]);
  assert.equal(status, 134);
  assert.match(stderr, /invalid write of 12 bytes[\s\S]*0 bytes into a freed device allocation/);
  const { findings } = (await checkReport(launch)).report;
  assert.deepEqual(
    findings.map(({ kind }) => kind),
    ['out-of-bounds', 'uninitialized', 'use-after-free'],
  );
  assert.match(findings[0].message, /0 bytes after a 252-byte block/);
});
