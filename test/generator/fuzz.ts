// `npm run fuzz`: compares generated kernels with the CPU on every target, and cuts down those that differ.
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { Command } from 'commander';
import { wholeNumber } from '../../dist/cli/options.js';
import { seededRandom } from '../support/random.ts';
import { FURTHER_TARGETS, TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { batchOf, buildForGpu, differences, nameOf } from './compare.ts';
import { generateKernel } from './kernels.ts';
import { reduce } from './reduce.ts';
import { render } from './tree.ts';

const KERNELS_PER_BATCH = 20;
const TARGETS = [...TOOLCHAIN_TARGETS.newer, ...FURTHER_TARGETS];

const options = new Command('npm run fuzz --')
  .option('--from <seed>', 'the first seed', wholeNumber(0, 2 ** 31), 1000)
  .option('--count <n>', 'how many kernels', wholeNumber(1, 2 ** 31), 2000)
  .option('--gpu <targets...>', 'the targets', TARGETS)
  .option('--reduce', 'cut down the first kernel that differs, and stop')
  .parse()
  .opts();

/** Depends only on the target and the batch, so that a seed is built in the same way when it is run again alone. */
function buildFor(target, batchNumber) {
  const random = seededRandom(batchNumber * 16 + TARGETS.indexOf(target));
  const level = random.pick([0, 1, 2, 2, 3, 's']);
  const newer = TOOLCHAIN_TARGETS.newer.includes(target) ? 'newer' : 'latest';
  const toolchain = random.chance(0.4) && TOOLCHAIN_TARGETS.debian.includes(target) ? 'debian' : newer;
  return { target, level, toolchain, wave64: random.chance(0.3) && target.startsWith('gfx1') };
}

async function showReduced(seed, build) {
  const kernel = await reduce(generateKernel(seed), build, (code) => console.log(`${render(code).length} characters`));
  const batch = await batchOf([kernel]);
  console.log(`${render(kernel)}\nsource: ${batch.source}\ncode object: ${await buildForGpu(batch, build)}`);
  process.exit(1);
}

const totals = { agreed: 0, differed: 0, uncompiled: 0 };

async function tryBuild(batch, seeds, build) {
  const codeObject = await buildForGpu(batch, build).catch((error) => {
    console.log(
      `seeds from ${seeds[0]}, ${nameOf(build)}: the compiler failed: ${/error: (.*)/.exec(error.stderr)?.[1]}`,
    );
    totals.uncompiled += seeds.length;
  });
  if (!codeObject) return;
  const { wrong, ran, stderr } = await differences(batch, codeObject, build.target);
  rmSync(dirname(codeObject), { recursive: true });
  totals.agreed += ran - wrong.length;
  totals.differed += wrong.length;
  if (wrong.length === 0) return;
  console.log(`${nameOf(build)}: seeds ${wrong.map((index) => seeds[index]).join(' ')} differ\n${stderr}`.trim());
  if (options.reduce) await showReduced(seeds[wrong[0]], build);
}

const end = options.from + options.count;
for (let number = Math.floor(options.from / KERNELS_PER_BATCH); number * KERNELS_PER_BATCH < end; number++) {
  const all = Array.from({ length: KERNELS_PER_BATCH }, (_, index) => number * KERNELS_PER_BATCH + index);
  const seeds = all.filter((seed) => seed >= options.from && seed < end);
  const batch = await batchOf(seeds.map(generateKernel));
  for (const target of options.gpu) await tryBuild(batch, seeds, buildFor(target, number));
  for (const file of [batch.source, batch.program]) rmSync(dirname(file), { recursive: true });
  console.log(
    `up to seed ${seeds.at(-1)}: ${Object.entries(totals)
      .map(([what, n]) => `${n} ${what}`)
      .join(', ')}`,
  );
}
process.exitCode = totals.differed > 0 || totals.agreed === 0 ? 1 : 0;
