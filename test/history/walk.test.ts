import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepareProgram } from '../../dist/runtime/program.js';
import { buildHip, buildKernel, TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { walk } from './walk.ts';

/** Another number gives other walks. */
const SEED = Number(process.env.WALK_SEED ?? 1);

function assertCompared({ compared }) {
  assert.ok(compared.reverse >= 5 && compared.forward >= 3, JSON.stringify(compared));
}

for (const [index, target] of TOOLCHAIN_TARGETS.newer.entries()) {
  const level = (index + SEED) % 2 === 0 ? 0 : 2;
  test(`the past on ${target} at -O${level} is that of a run with no recording`, async () => {
    const codeObject = await buildKernel('test/history/walk.cl', { target, level });
    // A buffer of 8 GB lies in far memory.
    const arg = index % 4 === 1 ? ['uint[2000000000]', 'uint[1]'] : ['uint[210]=iota', 'uint[1]'];
    const launch = { grid: '3', block: '70', arg, memory: '8G' };
    const program = await prepareProgram(codeObject, launch);
    const schedule = index % 3 === 0 ? undefined : SEED + index;
    const plan = {
      seed: SEED + index,
      schedule,
      breakpoints: ['walk.cl:15', 'stir', 'walk.cl:22'],
      legs: 30,
      rounds: 2,
    };
    const plain = await walk(program, { ...plan, records: false });
    const recorded = await walk(program, plan);
    assertCompared(recorded);
    for (const [now, state] of plain.moments)
      assert.deepEqual({ now, ...recorded.moments.get(now) }, { now, ...state });
    assert.match(plain.output, /arg 1/);
    assert.equal(recorded.output, plain.output);
  });
}

for (const [target, level, args, lines] of [
  ['gfx906', 0, 'chain', [11, 22, 29, 33, 35]],
  ['gfx1030', 2, 'chat', [39, 41, 46, 47, 48, 49, 50]],
]) {
  test(`the past of the scene ${args} on ${target} at -O${level} is what was the present`, async () => {
    const program = await prepareProgram(await buildHip('test/history/past.hip', { targets: [target], level }), {});
    const breakpoints = lines.map((line) => `past.hip:${line}`);
    assertCompared(await walk(program, { seed: SEED, args, breakpoints, legs: 10, rounds: 3 }));
  });
}
