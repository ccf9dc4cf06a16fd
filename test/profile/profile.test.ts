// The expected counts are worked out on paper, from the rules in docs/profiling.md.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { checkExample } from '../support/manual.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel, PLAIN_HOST } from '../support/toolchain.ts';

const PAPER = 'test/profile/paper.cl';
const folder = mkdtempSync(join(tmpdir(), 'wavebreak profilé '));
after(() => rmSync(folder, { recursive: true }));

/** For each line of a source that ends in `[name]`, what `valueAt` gives for its number. */
function named(source, valueAt) {
  const lines = readFileSync(fromRoot(source), 'utf8').split('\n');
  const names = lines.map((text, index) => [/\/\/ \[(.*)\]$/.exec(text)?.[1], valueAt(index + 1)]);
  return Object.fromEntries(names.filter(([name, value]) => name && value !== undefined));
}

async function profile(format, args, status = 0) {
  const path = join(folder, `report.${format}`);
  const result = await wavebreak(['profile', '--format', format, '--output', path, ...args]);
  assert.equal(result.status, status, result.stderr);
  return { ...result, path, report: readFileSync(path, 'utf8') };
}

async function countsOf(source, build, launch, status = 0) {
  const { report } = await profile('json', [await buildKernel(source, build), ...launch.split(' ')], status);
  const whole = JSON.parse(report);
  const [kernel] = whole.kernels;
  const at = (number) => kernel.lines.find(({ line }) => line === number);
  return { ...whole, kernel, column: (pick) => named(source, (number) => at(number) && pick(at(number))) };
}

const [GCN, RDNA] = [{ target: 'gfx906' }, { target: 'gfx1201', level: 2 }];

test('transactions are the segments that a wave touches', async () => {
  const launch = '--kernel memory --grid 2 --block 64 --arg int[1] --arg int[8192]';
  // Transactions and the fewest possible, for 64 lanes and 64 bytes, and then for 32 lanes and 128 bytes.
  const expected = {
    contiguous: [4, 4, 1, 1],
    shifted: [5, 4, 2, 1],
    'every other': [8, 4, 2, 1],
    strided: [64, 4, 32, 1],
    'two words': [1, 1, 1, 1],
    reversed: [4, 4, 1, 1],
    wide: [16, 16, 4, 4],
    bytes: [1, 1, 1, 1],
    // Aligned in two turns of four, and then in one.
    sliding: [4 + 5 + 4 + 5, 16, 1 + 2 + 2 + 2, 4],
    atomic: [4, 1, 4, 1],
  };
  for (const [build, waves, from] of [
    [GCN, 2, 0],
    [RDNA, 4, 2],
  ]) {
    const { column, worstLines } = await countsOf(PAPER, build, launch);
    const actual = column((line) => [line.transactions / waves, line.fewestTransactions / waves]);
    const wanted = Object.entries(expected).map(([name, all]) => [name, all.slice(from, from + 2)]);
    assert.deepEqual(actual, Object.fromEntries(wanted));
    assert.equal(column((line) => line.globalAccesses).sliding, 4 * waves);
    assert.deepEqual(
      named(PAPER, (line) => (line === worstLines[0].line ? worstLines[0].problems[0].cause : undefined)),
      { strided: 'uncoalesced' },
    );
    assert.match(worstLines[0].problems[0].advice, /256 bytes apart/);
  }
});

test('bank conflicts are the passes beyond one for each set of lanes', async () => {
  for (const build of [GCN, RDNA]) {
    const { column } = await countsOf(PAPER, build, '--kernel banks --grid 1 --block 64 --arg int[1024]');
    assert.deepEqual(
      column((line) => line.bankConflicts),
      {
        row: 0,
        'two-way': 2 * 1,
        column: 2 * 31,
        'padded column': 0,
        broadcasts: 2 * 3,
        longs: 0,
        'every other long': 4 * 1,
        chars: 0,
        'both memories': 2 * 15,
      },
    );
  }
});

test('CDNA pairs distant lanes in a read of 16 bytes', async () => {
  const launch = '--kernel wideRead --grid 1 --block 64 --arg int[256]';
  const { column } = await countsOf(PAPER, { target: 'gfx942', level: 2 }, launch);
  assert.deepEqual(
    column((line) => line.bankConflicts),
    { 'wide write': 0, 'wide read': 8 * 1 },
  );
});

test('lanes and work-items follow the branches, with any schedule', async () => {
  for (const [build, seed] of [
    [GCN, ''],
    [{ target: 'gfx1100' }, ' --seed 3'],
  ]) {
    const { column, kernel } = await countsOf(
      PAPER,
      build,
      `--kernel branches --grid 2 --block 64 --arg int[256]${seed}`,
    );
    assert.deepEqual([kernel.dispatches, kernel.waves * kernel.waveSize, kernel.workItems], [1, 128, 128]);
    assert.deepEqual(
      column((line) => [line.workItems, line.activeLaneShare]),
      {
        callee: [32, 1 / 4],
        all: [128, 1],
        quarter: [32, 1 / 4],
        'the rest': [96, 3 / 4],
        // Seven turns, with 7, 6, ... 1 of every 8 lanes.
        loop: [112, 28 / 56],
        'first hundred': [100, 100 / 128],
      },
    );
  }
});

test('instructions are counted one by one', async () => {
  const { column, kernel } = await countsOf('test/profile/loop.s', GCN, '--grid 5 --block 64');
  assert.equal(kernel.instructions, 5 * (1 + 3 * 5 + 3));
  assert.deepEqual(
    column((line) => [line.instructions / 5, line.activeLanes / 5]),
    { before: [1, 0], body: [3, 64 + 32 + 16], after: [1, 64] },
  );
});

test('a fault ends the counts where it happened', async () => {
  const launch = '--kernel faults --grid 1 --block 20 --arg int[20]';
  const { column, shortfall, worstLines } = await countsOf(PAPER, GCN, launch, 134);
  assert.deepEqual(
    column((line) => line.workItems),
    { 'before the fault': 20 },
  );
  assert.equal(shortfall, 'a kernel faulted');
  assert.match(worstLines[0].problems[0].advice, /work-group a multiple of 64/);
});

// The first release wrote the sample. Never write it anew: a new version gets a sample of its own.
test('JSON keeps the fields of version 1', async () => {
  const launch = '--kernel faults --grid 1 --block 20 --arg int[20]'.split(' ');
  const { report } = await profile('json', [await buildKernel(PAPER, GCN), ...launch], 134);
  const kept = readFileSync(fromRoot('test/profile/report-1.json'), 'utf8').replaceAll('ROOT/', fromRoot('./'));
  assert.deepEqual(JSON.parse(report), JSON.parse(kept));
});

test("a command's processes are merged, HIP's headers count for the calling line, and genhtml reads the coverage", async () => {
  const source = 'test/profile/app.hip';
  const command = ['sh', '-c', '"$0" 100; "$0" 10', await buildHip(source, { flags: PLAIN_HOST })];
  const json = await profile('json', command, 7);
  assert.equal(json.stdout, '18\n18\n');
  const { kernels } = JSON.parse(json.report);
  assert.deepEqual(
    kernels.map(({ name, dispatches }) => [name, dispatches]),
    [
      ['tally<int>', 4],
      ['clear', 2],
    ],
  );
  const { lines } = kernels[0];
  assert.deepEqual([...new Set(lines.map(({ file }) => file).filter(Boolean))], [fromRoot(source)]);
  assert.equal(named(source, (number) => lines.find(({ line }) => line === number)).counted.transactions, 2 * 110);

  const { report, path } = await profile('lcov', command, 7);
  const entered = named(source, (line) => Number(new RegExp(`^DA:${line},(\\d+)$`, 'm').exec(report)?.[1]));
  assert.deepEqual(entered, { inlined: 2 * 110, all: 4 * 128, counted: 2 * 110, cleared: 2 * 64, never: 0 });
  const said = execFileSync('genhtml', [path, '--output-directory', join(folder, 'html')], { encoding: 'utf8' });
  const [hit, found] = [/^DA:\d+,[1-9]/gm, /^DA:/gm].map((pattern) => report.match(pattern).length);
  assert.ok(said.includes(`(${hit} of ${found} lines)`), said);
});

test('the manual shows what the example gives', async () => {
  assert.equal((await checkExample('docs/profiling.md')).status, 0);
});
