import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { dataCommands } from '../../src/commands/data/index.ts';
import { SESSION_COMMANDS } from '../../src/commands/groups/index.ts';
import { wavebreak } from '../support/cli.ts';
import { lone, scenes } from './scenes.ts';

const folder = mkdtempSync(join(tmpdir(), 'terminal-'));
after(() => rmSync(folder, { recursive: true }));

const batch = (commands, args) => wavebreak(['debug', '-batch', ...commands.flatMap((each) => ['-ex', each]), ...args]);

test('a script with CRLF, a BOM and an accent in its path runs as a clean one does', async () => {
  const lines = ['# a remark', 'define both', '  print $arg0', '  print -$arg0', 'end', 'break 12', 'run'];
  const loop = ['set $n = 0', 'while $n < 2', '  if $n', '    both id', '  else', '    echo zero\\n', '  end'];
  const path = join(folder, 'mes commandes é.gdb');
  writeFileSync(path, `\uFEFF${[...lines, ...loop, '  set $n++', 'end', 'nonsense', 'echo never'].join('\r\n')}`);
  const { status, stdout, stderr } = await wavebreak(['debug', '--batch', '-x', path, ...(await lone())]);
  assert.match(stdout, /zero\n\$1 = 2\n\$2 = -2\n$/);
  assert.match(stderr, /é\.gdb:17: .*Undefined command: "nonsense"/s);
  assert.equal(status, 1);
});

test("a batch ends with the program's status, and the program reads the standard input", async () => {
  const args = ['debug', '--batch', '-ex', 'run', '--args', await scenes(), 'digit'];
  assert.equal((await wavebreak(args, { input: '7' })).status, 7);
});

test('--timeout stops a hang, says where the waves are, and lets the batch go on', async () => {
  const { status, stdout, stderr } = await batch(
    ['run', 'print 6 * 7'],
    ['--timeout', '1', '--args', await scenes(), 'spin'],
  );
  assert.match(stderr, /timed out after 1 s/);
  assert.match(stdout, /received signal SIGINT.*\$1 = 42/s);
  assert.equal(status, 124);
});

test('no command, whatever its argument, ends the session or fails within', async () => {
  const moves =
    /^(run|start|continue|next|step|finish|until|advance|signal|kill|disconnect|target|quit|file|shell|pipe|!|\|)/;
  const writes =
    /^(save|dump|gcore|generate-core-file|append|set logging|set prompt|commands|define|document|while|if|python|with)/;
  const names = [...SESSION_COMMANDS, ...dataCommands().commands].map(({ name }) => name);
  const lines = names
    .filter((name) => !moves.test(name) && !writes.test(name))
    .flatMap((name) => ['', '-1', '99999999999999999999', '("', '1-', 'id id', '*'].map((word) => `${name} ${word}`));
  const input = ['break 12', 'run', ...lines, 'echo survived\\n'].join('\n');
  const { stdout, stderr } = await wavebreak(['debug', ...(await lone())], { input });
  assert.doesNotMatch(stderr, /internal error/i);
  assert.match(stdout, /survived/);
});
