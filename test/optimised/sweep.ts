// Judges the values of optimised code on every build, in the written kernels and in generated ones.
import { parseArgs } from 'node:util';
import { fromRoot } from '../support/paths.ts';
import { generatedSource } from '../support/toolchain.ts';
import { BUILDS, nameOf } from './builds.ts';
import { buildDeviceCode, judge } from './compare.ts';
import { generateKernels } from './generator.ts';
import { truthsOf } from './truth.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    from: { type: 'string', default: '1' },
    count: { type: 'string', default: '10' },
    build: { type: 'string', default: '' },
  },
});
const seeds = Array.from({ length: Number(values.count) }, (_, index) => Number(values.from) + index);
const sources =
  positionals.length > 0
    ? positionals.map((path) => fromRoot(path))
    : seeds.map((seed) => generatedSource(`seed${seed}.hip`, generateKernels(seed)));

const total = { wrong: 0, right: 0, offered: 0, misleading: 0, kept: 0 };
for (const source of sources) {
  const truths = await truthsOf(source);
  for (const build of BUILDS.filter((each) => nameOf(each).includes(values.build))) {
    const tally = await judge(await buildDeviceCode(source, build), source, truths);
    if (tally.wrong.length > 0)
      console.log(`${source}, ${nameOf(build)}: ${tally.wrong.length} wrong, such as\n  ${tally.wrong[0]}`);
    for (const key of Object.keys(total)) total[key] += key === 'wrong' ? tally.wrong.length : tally[key];
  }
}
const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;
console.log(`In the debug info: ${total.misleading} wrong, ${total.offered} right.`);
console.log(
  `Shown: ${total.wrong} wrong, ${total.right} right, with ${percent(total.kept, total.offered)} of the debug info's right ones.`,
);
process.exitCode = total.wrong > 0 ? 1 : 0;
