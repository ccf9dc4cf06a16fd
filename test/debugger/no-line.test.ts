// Code with line 0 is shown at a statement that the wave is really in.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, PLAIN_HOST } from '../support/toolchain.ts';

const SOURCE = 'test/debugger/programs/spin.hip';
const lines = readFileSync(fromRoot(SOURCE), 'utf8').split('\n');

for (const [target, level] of [
  ['gfx906', 0],
  ['gfx942', 2],
]) {
  test(`every instruction of a stuck loop is shown in that loop: ${target} -O${level}`, async () => {
    const program = await buildHip(SOURCE, { targets: [target], level, flags: PLAIN_HOST });
    for (const loop of ['first', 'second']) {
      const start = lines.findIndex((line) => line.endsWith(loop)) + 1;
      const steps = Array.from({ length: 120 }, () => ['stepi', 'backtrace 1']).flat();
      const commands = [`break ${start}`, 'run', 'delete', 'set scheduler-locking on', 'stepi 60', ...steps];
      const { stdout } = await wavebreak(['debug', '--batch', ...commands.flatMap((each) => ['-ex', each]), program]);
      const shown = Array.from(stdout.matchAll(/^#0 .*spin\.hip:(\d+)$/gm), ([, line]) => Number(line));
      assert.equal(shown.length, 120);
      assert.deepEqual(
        [...new Set(shown)].filter((line) => !lines[line - 1].endsWith(loop)),
        [],
      );
    }
  });
}
