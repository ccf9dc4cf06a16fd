// What the corpus's builds leave out: the counters of gfx12 and gfx950, gfx90a's atomics, optimised host code and Python.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel, NEWER_ROCM } from '../support/toolchain.ts';
import { checkReport, isOn, PLANTED } from './corpus.ts';

/** Asserts that there is one finding on each line that has the mark, with the mark's words, and no other. */
function assertMarked({ findings }, path, mark) {
  const marked = readFileSync(fromRoot(path), 'utf8')
    .split('\n')
    .flatMap((text, index) => (text.includes(mark) ? [{ line: index + 1, words: text.split(mark)[1] }] : []));
  assert.ok(marked.length > 0);
  assert.deepEqual(
    findings.map(({ location, severity }) => `${location.line} ${severity}`),
    marked.map(({ line }) => `${line} error`),
  );
  for (const [index, { words }] of marked.entries()) assert.ok(findings[index].message.includes(words), words);
}

for (const target of ['gfx1201', 'gfx950']) {
  test(`missing waits are found with the counters of ${target}`, async () => {
    const source = 'test/check/counters.cl';
    const check = async (...flags) => {
      const code = await buildKernel(source, { target, level: 1, flags, toolchain: 'latest' });
      return (await checkReport([code, ...'--grid 1 --block 128 --arg int[512] --arg int[128]'.split(' ')])).report;
    };
    assertMarked(await check(), source, `// ${target}: `);
    assert.deepEqual((await check('-DFIXED')).findings, []);
  });
}

test('lost atomics are found on gfx90a, and failed calls in optimised host code', async () => {
  const flags = ['-Itest/check/corpus', '-fno-optimize-sibling-calls'];
  const program = await buildHip('test/check/chips.hip', { targets: ['gfx90a'], level: 3, flags, toolchain: 'newer' });
  const { report } = await checkReport([program, 'planted']);
  const bugs = PLANTED.filter((bug) => /^(api-error|lost-atomic)\.h/.test(bug.name) && isOn(bug, 'gfx90a'));
  assert.deepEqual(
    report.findings.map(({ severity, kind, location }) => `${severity} ${kind} ${location.line}`).sort(),
    bugs.map(({ severity, kind, line }) => `${severity} ${kind} ${line}`).sort(),
  );
  assert.deepEqual((await checkReport([program])).report.findings, []);
  assertMarked((await checkReport([program, 'aborts'])).report, 'test/check/chips.hip', '// api-error: ');
  assertMarked((await checkReport([program, 'stale'])).report, 'test/check/chips.hip', '// stale: ');
});

test("a failed call through Python's ctypes is found if its result is dropped", async () => {
  const script = 'test/check/failed_calls.py';
  const { report, stdout } = await checkReport(['python3', script, join(NEWER_ROCM, 'lib/libamdhip64.so')]);
  assert.equal(stdout, 'checked 101\n');
  assertMarked(report, script, '# api-error: ');
});
