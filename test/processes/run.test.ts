import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { follow, startWavebreak, wavebreak } from '../support/cli.ts';
import { family, launcher } from './programs.ts';

const folder = mkdtempSync(join(tmpdir(), 'wavebreak-test-'));
after(() => rmSync(folder, { recursive: true }));

test('sixteen children at once have the same addresses, and each its own memory', async () => {
  const script = 'exec 3<&0; for rank in $(seq 16); do "$@" $rank 2 <&3 & done; wait';
  const child = startWavebreak(['run', 'sh', '-c', script, 'sh', ...(await launcher())]);
  const output = follow(child.stdout);
  await output(/^(ready at \w+\n)\1{15}$/);
  child.stdin.end();
  const [[status], text] = await Promise.all([once(child, 'close'), output()]);
  const expected = Array.from({ length: 16 }, (_, index) => `${index + 1} became ${9 * (index + 1)}`);
  assert.deepEqual(text.match(/.* became .*/g).sort(), expected.sort());
  assert.equal(status, 0);
});

test('under ctest, a test that faults harms no other', async () => {
  const tests = { crash: [await family(), 'crash'], gpu: [...(await launcher()), 5, 1], cpu: ['echo', 'plain'] };
  const lines = Object.entries(tests).map(([name, words]) => `add_test(${name} "${words.join('" "')}")\n`);
  writeFileSync(join(folder, 'CTestTestfile.cmake'), lines.join(''));
  const { status, stdout, stderr } = await wavebreak(['run', 'ctest', '-j2', '-V'], { cwd: folder });
  assert.match(stdout, /5 became 15\n/);
  assert.match(stdout, /1 tests failed out of 3.*FAILED:\s+1 - crash/s);
  assert.match(stderr, /^wavebreak: invalid write of 4 bytes at address 0x0\n/);
  assert.equal(status, 8);
});

test('check merges what its processes do wrong', async () => {
  const output = join(folder, 'findings.json');
  const options = ['--format', 'json', '--output', output];
  const { status } = await wavebreak(['check', ...options, await family(), '2', 'scale', 'crash']);
  const { findings } = JSON.parse(readFileSync(output, 'utf8'));
  assert.deepEqual(
    findings.map(({ kind, count }) => `${kind} ${count}`),
    ['out-of-bounds 1', 'leak 2'],
  );
  assert.equal(status, 1);
});

test('profile adds up what its processes ran', async () => {
  const script = ['sh', '-c', '"$@" 1 2 & "$@" 1 3; wait', 'sh', ...(await launcher())];
  const { stderr } = await wavebreak(['profile', '--format', 'lcov', ...script]);
  // Five launches of 64 work-items.
  assert.match(stderr, /module\.cl\nDA:1,320\n/);
});
