import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { FURTHER_TARGETS, TOOLCHAIN_TARGETS, toolchainFor } from '../support/toolchain.ts';
import { batchOf, buildForGpu, differences, nameOf } from './compare.ts';
import { generateKernel } from './kernels.ts';

const KERNELS_PER_TARGET = 10;

describe('generated kernels agree with the CPU', { concurrency: 2 }, () => {
  for (const [position, target] of [...TOOLCHAIN_TARGETS.newer, ...FURTHER_TARGETS].entries()) {
    it(target, async () => {
      const isFurther = FURTHER_TARGETS.includes(target);
      const seeds = Array.from(
        { length: isFurther ? 4 : KERNELS_PER_TARGET },
        (_, index) => position * KERNELS_PER_TARGET + index,
      );
      const batch = await batchOf(seeds.map(generateKernel));
      const builds = [
        { target, level: 0, toolchain: toolchainFor([target]) },
        { target, level: 2, toolchain: 'newer' },
      ];
      for (const build of isFurther ? [{ target, level: 2, toolchain: 'latest' }] : builds) {
        // A second thread would translate all of the long -O0 code again.
        const jobs = build.level === 0 ? 1 : 2;
        const { wrong, ran, stderr } = await differences(batch, await buildForGpu(batch, build), target, jobs);
        const differing = wrong.map((index) => seeds[index]);
        assert.deepEqual(
          { build: nameOf(build), ran, differing, stderr },
          { build: nameOf(build), ran: seeds.length, differing: [], stderr: '' },
        );
      }
    });
  }

  it('a kernel that computes something else is noticed', async () => {
    const [one, other] = await Promise.all(
      [
        [0, 1],
        [0, 2],
      ].map((seeds) => batchOf(seeds.map(generateKernel))),
    );
    const codeObject = await buildForGpu(other, { target: 'gfx906', level: 1, toolchain: 'newer' });
    assert.deepEqual((await differences(one, codeObject, 'gfx906')).wrong, [1]);
  });
});
