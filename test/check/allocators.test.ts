// What surrounds the checks of allocators. The corpus has their bugs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import fc from 'fast-check';
import { RangeMap } from '../../src/common/range-map.ts';
import { wavebreak } from '../support/cli.ts';
import { compile } from '../support/toolchain.ts';
import { buildCorpus, checkReport } from './corpus.ts';

const STRICT = ['-Wall', '-Wextra', '-pedantic', '-Werror'];

async function headerProgram(compiler, ...flags) {
  const { stdout } = await wavebreak(['include-dir']);
  return compile(compiler, [...STRICT, ...flags, `-I${stdout.trim()}`], 'test/check/pool-header.c');
}

test('the header needs no library, and is heard only under check', async () => {
  const program = await headerProgram('cc', '-std=c99', '-no-pie', '-fno-pic');
  assert.equal(execFileSync(program, { encoding: 'utf8' }), '0 - -\n');
  assert.equal((await wavebreak(['run', program])).stdout, '0 - -\n');
  assert.equal((await wavebreak(['check', program])).stdout, '256 1 1\n');
});

test("check leaves a user's setting of PyTorch's allocator alone", async () => {
  const program = await headerProgram('clang++-19', '-x', 'c++', '-O2');
  const env = { ...process.env, PYTORCH_NO_HIP_MEMORY_CACHING: '0' };
  assert.equal((await wavebreak(['check', program], { env })).stdout, '256 0 -\n');
});

test("HIP's own buffers are no leaks under AddressSanitizer", async () => {
  const flags = ['-g', '-fsanitize=address', '-static-libasan', '-lamdhip64'];
  const program = await compile('cc', flags, 'test/check/sanitized.c');
  const { report } = await checkReport([program], { env: { ...process.env, ASAN_OPTIONS: 'detect_leaks=0' } });
  const messages = report.findings.map(({ message }) => message);
  assert.deepEqual(messages, ['24 bytes in 1 block, allocated at sanitized.c:8 and never freed']);
});

test('a kernel that HIP launches from a thread of its own is not held to pieces that were freed meanwhile', async () => {
  const program = await buildCorpus({ targets: ['gfx942', 'gfx1100'], level: 2 });
  const env = { ...process.env, AMD_DIRECT_DISPATCH: '0' };
  const { stdout, report } = await checkReport([program, 'fixed', 'piece_use_after_free', 'piece_stale_contents'], {
    env,
  });
  assert.deepEqual([stdout, report.findings], ['ran 2 cases\n', []]);
});

test('a map of ranges agrees with an array, and its earlier versions stay as they were', () => {
  const SIZE = 40;
  const change = fc.tuple(fc.nat(SIZE - 1), fc.integer({ min: 1, max: 12 }), fc.boolean());
  const property = fc.property(fc.array(change, { maxLength: 30 }), (changes) => {
    const versions = [{ map: new RangeMap(), cells: Array(SIZE + 12).fill(undefined) }];
    for (const [id, [start, length, erases]] of changes.entries()) {
      const [{ map, cells }] = versions;
      const item = { start, end: start + length, id };
      const painted = [...cells].fill(erases ? undefined : id, item.start, item.end);
      versions.unshift({ map: erases ? map.without(item) : map.with(item), cells: painted });
    }
    for (const { map, cells } of versions) {
      assert.deepEqual(
        cells.map((_, address) => map.at(address)?.id),
        cells,
      );
      const listed = map
        .within({ start: 0, end: cells.length })
        .flatMap(({ start, end, id }) => Array(end - start).fill(id));
      assert.deepEqual(
        listed,
        cells.filter((id) => id !== undefined),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});
