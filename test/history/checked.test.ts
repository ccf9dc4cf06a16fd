// Time travel through a run that is checked, and so goes on past accesses that would fault.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepareProgram } from '../../dist/runtime/program.js';
import { BUILDS, buildCorpus, checkReport } from '../check/corpus.ts';
import { checkSession } from '../support/manual.ts';
import { walk } from './walk.ts';

const SEED = Number(process.env.WALK_SEED ?? 1);

/** These skip loads, stores, atomics and scalar loads in each space, and run in each of the checks' modes. */
const CASES = [
  ...['past_the_end', 'atomic_bin', 'uniform_read', 'null_pointer', 'host_pointer', 'pinned_overrun', 'read_freed'],
  ...['freed_pinned', 'shared_segment', 'private_segment', 'global_branch', 'no_barrier', 'global_load'],
];

const countsOf = (findings) => findings.map(({ id, count }) => `${id} ${count}`).sort();

for (const build of [BUILDS[1], BUILDS[2]]) {
  const { target, level } = build;
  test(`the past of a checked run on ${target} at -O${level} is what was the present, and adds no finding`, async () => {
    const [corpus, args] = [await buildCorpus(build), ['planted', ...CASES]];
    const program = await prepareProgram(corpus, { gpu: target });
    const plan = { seed: SEED, args: args.join(' '), breakpoints: [], legs: 30, rounds: 3, check: true };
    const { compared, findings } = await walk(program, plan);
    assert.ok(compared.reverse + compared.forward + compared.jump >= 10, JSON.stringify(compared));
    const { report } = await checkReport(['--gpu', target, corpus, ...args]);
    assert.ok(report.findings.length >= CASES.length);
    assert.deepEqual(countsOf(findings), countsOf(report.findings));
  });
}

test("the manual's way back from a race", () => checkSession('docs/checking.md', ['examples/transpose.hip']));
