import { batchOf, buildForGpu, differences } from './compare.ts';
import { replaced, simplifications } from './tree.ts';

/** A compile and a run cost much the same for one small kernel as for this many. */
const TRIED_TOGETHER = 8;

/** Cuts a kernel down for as long as it still differs from the CPU. */
export async function reduce(kernel, build, onProgress) {
  const needed = new Set();
  for (let smallest = kernel; ; ) {
    const tries = simplifications(smallest)
      .filter(({ replacement }) => !needed.has(replacement))
      .slice(0, TRIED_TOGETHER);
    if (tries.length === 0) return smallest;
    const failing = async (kernels) => {
      const batch = await batchOf(kernels);
      return (await differences(batch, await buildForGpu(batch, build), build.target)).wrong;
    };
    const apply = (code, { old, replacement }) => replaced(code, old, replacement);
    const wrong = await failing(tries.map((change) => apply(smallest, change)));
    for (const [index, { replacement }] of tries.entries()) if (!wrong.includes(index)) needed.add(replacement);
    if (wrong.length === 0) continue;

    // Changes that are each harmless usually are so together, so take as many of them as still fail.
    const combined = wrong.map((_, last) =>
      wrong
        .slice(0, last + 1)
        .map((index) => tries[index])
        .reduce(apply, smallest),
    );
    smallest = combined[wrong.length === 1 ? 0 : ((await failing(combined)).at(-1) ?? 0)];
    onProgress(smallest);
  }
}
