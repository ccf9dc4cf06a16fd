import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { BUILDS, nameOf } from './builds.ts';
import { buildDeviceCode, judge } from './compare.ts';
import { truthsOf } from './truth.ts';

const sources = ['kernels.hip', 'idioms.hip'].map((name) => fromRoot('test/optimised', name));
const truths = await Promise.all(sources.map(truthsOf));

for (const build of BUILDS.slice(0, 3)) {
  test(`no value differs from the CPU's, and nine in ten right ones are shown: ${nameOf(build)}`, async (context) => {
    const tallies = [];
    for (const [index, source] of sources.entries())
      tallies.push(await judge(await buildDeviceCode(source, build), source, truths[index]));
    const sum = (field) => tallies.reduce((total, tally) => total + tally[field], 0);
    const summary = `${sum('kept')} of ${sum('offered')} right values are shown, and ${sum('misleading')} wrong ones are not`;
    context.diagnostic(summary);
    assert.deepEqual(tallies.flatMap(({ wrong }) => wrong).slice(0, 20), []);
    assert.ok(sum('misleading') > 100, summary);
    assert.ok(sum('kept') >= 0.9 * sum('offered'), summary);
  });
}
