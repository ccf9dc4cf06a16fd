import assert from 'node:assert/strict';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildKernel } from '../support/toolchain.ts';

const CASES = [
  ['copyBuffer', 'uchar[8]=iota uchar[8] 5 0 0 0 0 0', '{0, 1, 2, 3, 4, 0, 0, 0}'],
  ['fillBufferAligned', 'uchar[8] uchar[2]=7,9 1 2 uchar[2]=arg0+6 0 0', '{7, 9, 7, 9, 7, 9, 0, 0}'],
  ['fillBufferUnAligned', 'uchar[8] uchar[2]=7,9 0,0 0 0 0 0 0 2 3 0 0 0 0 3,0,0,2', '{7, 9, 7, 9, 7, 0, 0, 0}'],
];

for (const [name, args, expected] of CASES) {
  test(`HIP 7's ${name} needs no waves`, async () => {
    const launch = ['--kernel', `__amd_rocclr_${name}`, '--grid', '1', '--block', '1'];
    const values = args.split(' ').flatMap((each) => ['--arg', each]);
    const { stdout, stderr } = await wavebreak([
      'run',
      await buildKernel('test/runtime/hip7-transfers.cl'),
      ...launch,
      ...values,
    ]);
    assert.ok(stdout.includes(expected), stdout + stderr);
  });
}
