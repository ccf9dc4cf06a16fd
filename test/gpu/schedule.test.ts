import assert from 'node:assert/strict';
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

  it('keeps time by instructions, so the clock repeats', async () => {
    const read = () => launch('readClock', 1, 1, ['long[2]'], '--jobs', '1');
    const [start, end] = await read();
    assert.ok(end > start + 1000);
    assert.deepEqual(await read(), [start, end]);
  });
});
