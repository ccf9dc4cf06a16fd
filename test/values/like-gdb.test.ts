// The same function runs on both sides. Stock gdb's answers on the host are what we must answer on the device.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fromRoot, ROOT } from '../support/paths.ts';
import { withDebugger } from '../support/transcript.ts';
import { lineOf, program } from './programs.ts';

const SEPARATOR = '@@@';

function answersOfGdb(path, place, commands) {
  const all = [`break ${place}`, 'run', ...commands.flatMap((command) => [`echo ${SEPARATOR}`, command])];
  const args = [
    'gdb',
    '-nx',
    '-batch',
    '-iex',
    'set auto-load off',
    ...all.flatMap((command) => ['-ex', command]),
    path,
  ];
  const env = { ...process.env, LC_ALL: 'C.UTF-8' };
  const { stdout } = spawnSync('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', ...args], { encoding: 'utf8', env });
  return stdout.split(SEPARATOR).slice(1);
}

/** Addresses differ by nature, and so does the symbol that follows a vtable. */
function comparable(answer) {
  return answer
    .replace(/((private_lane|generic)#0x[\da-f]+|\b0x(7ff|555|2000)[\da-f]{8,9}\b)/g, 'ADDRESS')
    .replace(/<(VTT|construction vtable) for .*?>/g, '')
    .replaceAll(ROOT, '')
    .replace(/^\$\d+/, '$')
    .trimEnd();
}

for (const [name, target] of [
  ['values', 'gfx906'],

  ['objects', 'gfx942'],
]) {
  test(`${name} print on ${target} as gdb prints them on the host`, async () => {
    const commands = readFileSync(fromRoot(`test/values/${name}.txt`), 'utf8')
      .split('\n')
      .filter((line) => line && !line.startsWith('#'));
    const [path, place] = [await program(name, target), lineOf(name, 'all is set')];
    const expected = answersOfGdb(path, place, commands);
    assert.equal(expected.length, commands.length);
    const differences = await withDebugger([path], async ({ send }) => {
      await send(`break ${place}`);
      await send('run');
      assert.match(await send('continue'), /with lanes \[0-1\]/);
      await send('lane 1');
      const found = [];
      for (const [index, command] of commands.entries()) {
        const [ours, gdbs] = [await send(command), expected[index]].map(comparable);
        if (ours !== gdbs) found.push(`${command}\n  gdb:  ${gdbs}\n  ours: ${ours}`);
      }
      return found;
    });
    assert.ok(differences.length === 0, differences.join('\n'));
  });
}
