import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Machine } from '../instructions/kernel.ts';
import { failuresOf, nameOf } from '../instructions/run.ts';
import { wavebreak } from '../support/cli.ts';
import { seededRandom } from '../support/random.ts';
import { buildHip, buildKernel } from '../support/toolchain.ts';
import { checkTranscript } from '../support/transcript.ts';
import { ACCESS_KINDS } from './access-kinds.ts';
import { AccessLoops } from './access-loops.ts';
import { bufferCase, FORMS, OPERATIONS, plainCase } from './random-accesses.ts';

const SEED = Number(process.env.ACCESS_SEED ?? 1);
const BUFFER_ROUNDS = 4;

const MACHINES: Machine[] = [
  { target: 'gfx942', waveSize: 64 },
  { target: 'gfx1100', waveSize: 32 },
  { target: 'gfx1201', waveSize: 64 },
];

describe('random memory instructions do what the manuals say', () => {
  for (const [index, machine] of MACHINES.entries()) {
    it(nameOf(machine), async () => {
      const random = seededRandom(SEED * MACHINES.length + index);
      const operations = Array.from({ length: BUFFER_ROUNDS }, () => OPERATIONS).flat();
      const cases = operations.map((operation) => bufferCase(random, machine, operation));
      for (const form of FORMS) cases.push(...OPERATIONS.map((first) => plainCase(random, machine, form, first)));
      assert.deepEqual(await failuresOf(cases, machine), []);
    });
  }
});

describe('no kind of access needs the slow path', () => {
  for (const target of ['gfx950', 'gfx1201']) {
    it(target, async () => {
      const loops = await AccessLoops.create(target, ACCESS_KINDS);
      const slow = loops.kinds.filter((kind) => {
        loops.prepare(kind);
        return !loops.run(1);
      });
      assert.ok(loops.kinds.length > ACCESS_KINDS.length - 10);
      assert.deepEqual(slow, []);
    });
  }
});

it('a recording and watches see only the lanes of a buffer access that are in range', async () =>
  checkTranscript('test/memory/masked.txt', [await buildHip('test/memory/masked.hip')]));

it('two workers lose no atomic update, and no old value is given twice', async () => {
  const kernel = await buildKernel('test/memory/contended.cl', { level: 2 });
  const launch = ['--grid', '64', '--block', '64', '--arg', 'uint[128]'];
  const { stdout } = await wavebreak(['run', '--jobs', '2', kernel, ...launch]);
  const tickets = 64 * 64 * 500;
  const totals = [tickets, ((tickets * (tickets - 1)) / 2) % 2 ** 32, tickets - 1, ...Array(61).fill(0)];
  totals.push(...Array.from({ length: 64 }, (_, lane) => 64 * 500 * lane));
  assert.equal(/\{(.*)\}/.exec(stdout)?.[1], totals.join(', '));
});
