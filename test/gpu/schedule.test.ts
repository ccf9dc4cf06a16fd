import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildKernel } from '../support/toolchain.ts';

const code = await buildKernel('test/gpu/schedule.cl', { level: 2 });

/** The numbers in the last buffer. */
async function launch(kernel, grid, block, buffers, ...options) {
  const shape = ['--kernel', kernel, '--grid', `${grid}`, '--block', `${block}`];
  const args = buffers.flatMap((buffer) => ['--arg', buffer]);
  const { status, stdout, stderr } = await wavebreak(['run', ...options, code, ...shape, ...args]);
  assert.equal(status, 0, stderr);
  return /\{([^{}]*)\}\s*$/.exec(stdout)[1].split(',').map(Number);
}

const IN_ORDER = [...Array(48).keys()];
const tickets = (...options) => launch('takeTickets', 6, 128, ['int[1]', 'int[48]'], ...options);

describe('the scheduler', { concurrency: 2 }, () => {
  it('repeats the schedule of a seed, and has another for another seed', async () => {
    const [first, again, other] = [
      await tickets('--seed', '7'),
      await tickets('--seed', '7'),
      await tickets('--seed', '8'),
    ];
    assert.deepEqual(again, first);
    assert.notDeepEqual(other, first);
    assert.deepEqual(
      other.toSorted((a, b) => a - b),
      IN_ORDER,
    );
  });

  it('runs short waves in order on one thread without a seed', async () => {
    const order = await tickets('--jobs', '1');
    assert.deepEqual(order, IN_ORDER);
  });

  it("holds as many waves as 16 of gfx906's compute units do, and no more", async () => {
    assert.deepEqual(await launch('countResidents', 200, 256, ['int[2]'], '--jobs', '1'), [0, (16 * 40) / 4]);
  });

  // While it records, the scheduler starts each work-group and each turn itself, and otherwise generated code does.
  for (const target of ['gfx906', 'gfx1201']) {
    it(`has one schedule with a recording and without, on ${target}`, async (context) => {
      const folder = mkdtempSync(join(tmpdir(), 'wavebreak-test-'));
      context.after(() => rmSync(folder, { recursive: true }));
      const kernel = [await buildKernel('test/gpu/schedule.cl', { target, level: 2 }), '--kernel', 'traceWaves'];
      const traceUnder = async (...command) => {
        const file = join(folder, command[0]);
        const shape = ['--grid', '90,2', '--block', '192', '--arg', 'int[4000]', '--save', `0=${file}`];
        const { status, stderr } = await wavebreak([...command, ...kernel, ...shape]);
        assert.equal(status, 0, stderr);
        return new Int32Array(new Uint8Array(readFileSync(file)).buffer);
      };
      const plain = await traceUnder('run', '--jobs', '1');
      assert.equal(new Set(plain.filter((_, at) => at % 3 === 1)).size, 90 * 2 * 3);
      assert.deepEqual(plain, await traceUnder('debug', '--batch', '-ex', 'record', '-ex', 'run'));
    });
  }

  it('keeps time by instructions, so the clock repeats', async () => {
    const read = () => launch('readClock', 1, 1, ['long[2]'], '--jobs', '1');
    const [start, end] = await read();
    assert.ok(end > start + 1000);
    assert.deepEqual(await read(), [start, end]);
  });
});
