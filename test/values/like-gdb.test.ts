import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { withDebugger } from '../support/transcript.ts';
import { lineOf, valuesProgram } from './programs.ts';

const SEPARATOR = '@@@';
const COMMANDS = readFileSync(fromRoot('test/values/like-gdb.txt'), 'utf8')
  .split('\n')
  .filter((line) => line && !line.startsWith('#'));

function answersOfGdb(program) {
  const commands = [
    `break ${lineOf('all is set')}`,
    'run',
    ...COMMANDS.flatMap((command) => [`echo ${SEPARATOR}`, command]),
  ];
  const args = ['gdb', '-nx', '-batch', ...commands.flatMap((command) => ['-ex', command]), program];
  const env = { ...process.env, LC_ALL: 'C.UTF-8' };
  const { stdout } = spawnSync('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', ...args], { encoding: 'utf8', env });
  return stdout.split(SEPARATOR).slice(1);
}

/** Host addresses, device addresses and the symbols of string literals differ by nature. */
function comparable(answer) {
  return answer.replace(/((private_lane|generic)#0x[\da-f]+|\b0x(7ff|555|2000)[\da-f]{8,9}\b)/g, 'ADDRESS').trimEnd();
}

for (const target of ['gfx906', 'gfx1100']) {
  test(`values print on ${target} as gdb prints them on the host`, async () => {
    const program = await valuesProgram(target);
    const expected = answersOfGdb(program);
    assert.equal(expected.length, COMMANDS.length);
    const differences = await withDebugger(['--gpu', target, program], async ({ send }) => {
      await send(`break ${lineOf('all is set')}`);
      await send('run');
      assert.match(await send('continue'), /with lanes \[0-1\]/);
      await send('lane 1');
      const found = [];
      for (const [index, command] of COMMANDS.entries()) {
        const [ours, gdbs] = [await send(command), expected[index]].map(comparable);
        if (ours !== gdbs) found.push(`${command}\n--- gdb\n${gdbs}\n--- ours\n${ours}\n`);
      }
      return found;
    });
    assert.equal(differences.join('\n'), '');
  });
}
