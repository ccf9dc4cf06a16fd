// The optimiser keeps no trace of a kernel's argument once it is dead, and the kernarg segment has only its first value.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildKernel } from '../support/toolchain.ts';

const folder = mkdtempSync(join(tmpdir(), 'arguments-'));
after(() => rmSync(folder, { recursive: true }));

test("a kernel's argument that has changed is not shown with its first value, with or without the source", async () => {
  const source = join(folder, 'changes.cl');
  writeFileSync(
    source,
    `kernel void changes(global int *out, int n, int kept, const int fixed) {
       n = n * 3 + get_local_id(0);
       out[get_local_id(0)] = n + kept + fixed;
       barrier(CLK_GLOBAL_MEM_FENCE);
       out[9] = 1;
     }`,
  );
  const kernel = await buildKernel(source, { target: 'gfx1100', level: 2 });
  const commands = ['break 5', 'run', 'info args', "print 'n@entry'"].flatMap((each) => ['-ex', each]);
  const launch = ['--grid', '1', '--block', '4', ...['int[16]', '2', '7', '9'].flatMap((each) => ['--arg', each])];
  const shown = async () => (await wavebreak(['debug', '--batch', ...commands, kernel, ...launch])).stdout;

  assert.match(await shown(), /^n = <optimized out>\nn@entry = 2\nkept = 7\nfixed = 9\n\$1 = 2$/m);
  rmSync(source);
  assert.match(await shown(), /^n = <optimized out>\nn@entry = 2\n.*^kept@entry = 7\nfixed = 9\n\$1 = 2$/ms);
});
