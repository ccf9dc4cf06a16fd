import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { dataCommands } from '../../src/commands/data/index.ts';
import { SESSION_COMMANDS } from '../../src/commands/groups/index.ts';
import { wavebreak } from '../support/cli.ts';
import { fromRoot, ROOT } from '../support/paths.ts';
import { buildKernel } from '../support/toolchain.ts';
import { PROGRAMS, scenes } from './scenes.ts';

const folder = mkdtempSync(join(tmpdir(), 'terminal-'));
after(() => rmSync(folder, { recursive: true }));

const lone = async () => [
  await buildKernel(`${PROGRAMS}/arms.cl`),
  ...'--grid 1 --block 32 --arg int[32]=iota --arg int[32]'.split(' '),
];
const batch = (commands, args) => wavebreak(['debug', '-batch', ...commands.flatMap((each) => ['-ex', each]), ...args]);

/** Runs `wavebreak-gdb` on a pseudo-terminal. `press` sends keys, and waits for output that matches. */
async function onTerminal(env, body) {
  const words = [process.execPath, fromRoot('dist/cli/gdb-main.js'), ...(await lone())];
  const child = spawn('script', ['-qefc', words.map((word) => `'${word}'`).join(' '), '/dev/null'], {
    cwd: ROOT,
    env: { ...process.env, SHELL: '/bin/sh', TERM: 'xterm', NO_COLOR: '', XDG_STATE_HOME: folder, ...env },
    timeout: 60_000,
  });
  const closed = once(child, 'close');
  const chunks = on(child.stdout.setEncoding('utf8'), 'data', { close: ['end'] });
  async function press(keys, pattern) {
    child.stdin.write(keys);
    let shown = '';
    while (!pattern.test(shown)) {
      const { value, done } = await chunks.next();
      assert.ok(!done, `${pattern} did not come after ${JSON.stringify(keys)}:\n${shown}`);
      shown += value[0];
    }
    return shown;
  }
  await press('', /\(gdb\) /);
  await body(press);
  await press('\x04', /quit/);
  assert.deepEqual(await closed, [0, null]);
}

test('a terminal has completion, Enter to repeat, questions, colour and history', async () => {
  await onTerminal({}, async (press) => {
    await press('tbr\t', /tbr.*eak /s);
    await press('ar\t', /ms/);
    await press('\r', /Temporary breakpoint 1.*\(gdb\) /s);
    assert.ok((await press('r\r', /hit Temporary.*\(gdb\) /s)).includes('\x1b[33marms'));
    await press('n\r', /8\t.*\(gdb\) /s);
    await press('\r', /9\t.*\(gdb\) /s);
    await press('half a line', /line/);
    await press('\x03', /Quit.*\(gdb\) /s);
    await press('kill\r', /y or n\) /);
    await press('n\r', /Not confirmed.*\(gdb\) /s);
    await press('break square\r', /Breakpoint 2.*\(gdb\) /s);
  });
  await onTerminal({ NO_COLOR: '1' }, async (press) => {
    await press('\x1b[A', /break square/);
    await press('\r', /Breakpoint 1 at 0x[\da-f]+: file test.*\(gdb\) /s);
  });
});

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
  const moves = /^(run|start|continue|next|step|finish|until|advance|signal|kill|quit|file|shell|pipe|!|\|)/;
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
