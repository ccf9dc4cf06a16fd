import { readFileSync } from 'node:fs';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel } from '../support/toolchain.ts';

export const SOURCE = fromRoot('test/editors/tour.hip');
export const TOUR = await buildHip(SOURCE);

export const ARMS_SOURCE = fromRoot('test/debugger/programs/arms.cl');
/** The settings that launch a lone kernel. */
export const ARMS = {
  program: await buildKernel(ARMS_SOURCE),
  kernel: 'arms',
  grid: [1],
  block: 32,
  arg: ['int[32]=iota', 'int[32]'],
};

/** The number of the line that ends in this comment. */
export function lineOf(comment) {
  return (
    readFileSync(SOURCE, 'utf8')
      .split('\n')
      .findIndex((line) => line.endsWith(`// ${comment}`)) + 1
  );
}
