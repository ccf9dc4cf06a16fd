import { buildModule } from '../runtime/builds.ts';
import { buildHip, compile } from '../support/toolchain.ts';

export const family = () => buildHip('test/processes/family.hip', { flags: ['-Wl,--export-dynamic-symbol=prctl'] });

/** The start of its command line. */
export const launcher = async () => [
  await compile('cc', ['-g', '-lhsa-runtime64'], 'test/faults/launcher.c'),
  await buildModule('gfx906'),
];
