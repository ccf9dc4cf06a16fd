import { buildHip, buildKernel } from '../support/toolchain.ts';

export const PROGRAMS = 'test/debugger/programs';

export function scenes(target = 'gfx906', { level = 0, flags = [] } = {}) {
  return buildHip(`${PROGRAMS}/scenes.hip`, { targets: [target], level, flags: [`-I${PROGRAMS}`, ...flags] });
}

/** The arguments that launch a small kernel with no host program. */
export const lone = async () => [
  await buildKernel(`${PROGRAMS}/arms.cl`),
  ...'--grid 1 --block 32 --arg int[32]=iota --arg int[32]'.split(' '),
];
