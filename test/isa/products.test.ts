import assert from 'node:assert/strict';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip, PLAIN_HOST } from '../support/toolchain.ts';
import { MODES } from './oracle.ts';

/** HIP 6.3 does not know gfx950, so mx.test.ts has its products. The others that are left out add none. */
const isTried = ({ target, waveSize }) =>
  !['gfx950', 'gfx1150'].includes(target.name) && (target.name !== 'gfx1030' || waveSize === 32);

for (const { target, waveSize } of MODES.filter(isTried)) {
  test(`${target.name} wave${waveSize}: matrices, dot products and 8-bit floats agree with the CPU`, async () => {
    const flags = ['-g0', ...PLAIN_HOST, `-DGFX=0x${target.name.slice(3)}`, `-DWAVE=${waveSize}`];
    if (waveSize !== target.defaultWaveSize) flags.push('-mwavefrontsize64');
    const options = { targets: [target.name], level: 1, flags, toolchain: 'newer' };
    const { stdout, stderr } = await wavebreak(['run', await buildHip('test/isa/products/products.hip', options)]);
    assert.match(stdout + stderr, /^products: all \d+ checks passed\n$/);
  });
}
