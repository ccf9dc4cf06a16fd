import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fromRoot, ROOT } from '../support/paths.ts';
import { lone, scenes } from './scenes.ts';

const folder = mkdtempSync(join(tmpdir(), 'keyboard-'));
after(() => rmSync(folder, { recursive: true }));

const PROMPT = /\(gdb\) $/;
const MORE = '--Type <RET> for more, q to quit, c to continue without paging--';
const DUMB = { TERM: 'dumb' };

/** Runs `wavebreak-gdb` on a pseudo-terminal. `press` sends keys, and waits for output that matches. */
async function onTerminal({ args = undefined, ...env }, body) {
  const words = [process.execPath, fromRoot('dist/cli/gdb-main.js'), '-nx', ...(args ?? (await lone()))];
  const child = spawn('script', ['-qefc', words.map((word) => `'${word}'`).join(' '), '/dev/null'], {
    cwd: ROOT,
    env: { ...process.env, SHELL: '/bin/sh', TERM: 'xterm', NO_COLOR: '', XDG_STATE_HOME: folder, ...env },
    timeout: 60_000,
  });
  const closed = once(child, 'close');
  const chunks = on(child.stdout.setEncoding('utf8'), 'data', { close: ['end'] });
  async function press(keys, pattern = PROMPT) {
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

test('a dumb terminal gets no escape sequence, and each line ends in one CR LF', () =>
  onTerminal(DUMB, async (press) => {
    assert.equal(await press('print 6 * 7\n'), 'print 6 * 7\r\n$1 = 42\r\n(gdb) ');
    assert.equal(await press('print 19\x7f2\r'), 'print 19\b \b2\r\n$2 = 12\r\n(gdb) ');
    assert.equal(await press('tbr\t', /k $/), 'tbreak ');
    assert.match(
      await press('\x15info lo\x7f\t\t', /\(gdb\) info l$/),
      /\r\nlanes +line +.*locals.*\r\n\(gdb\) info l$/s,
    );
    await press('\x15dir\n', /Reinitialize source path to empty\? \(y or n\) $/);
    assert.equal(await press('y\n'), 'y\r\nSource directories searched: $cdir:$cwd\r\n(gdb) ');
  }));

test('on a dumb terminal the prompt comes before a stop in the background, and not again after it', async () =>
  onTerminal({ ...DUMB, args: ['--args', await scenes(), 'spin'] }, async (press) => {
    await press('start\n');
    await press('continue &\n', /\(gdb\) /);
    const stop = await press('interrupt\n', /received signal SIGINT/);
    assert.match(stop, /interrupt\r\n(\[.*\r\n)*\(gdb\) /);
    const rest = await press('kill\n', /y or n\) $/);
    assert.equal((stop + rest).split('(gdb) ').length, 2);
    await press('y\n');
  }));

test('Ctrl-R finds earlier commands, and passes over answers', () =>
  onTerminal({ ...DUMB, XDG_STATE_HOME: join(folder, 'search') }, async (press) => {
    for (const line of ['print 100 + 1', 'print 100 + 2', 'echo other\\n']) await press(`${line}\n`);
    assert.match(await press('\x12100\n'), /\$3 = 102\r\n/);
    assert.match(await press('\x12100\x12\n'), /\$4 = 101\r\n/);
    assert.match(await press('\x12+ 2\x050\n'), /\$5 = 120\r\n/);
    assert.match(await press('print 7\x12zz\x07\n'), /failed reverse-i-search.*\$6 = 7\r\n/s);
  }));

test('"set history save off" keeps commands off the disk', async () => {
  const state = join(folder, 'private');
  const args = ['-iex', 'set history save off', ...(await lone())];
  await onTerminal({ ...DUMB, XDG_STATE_HOME: state, args }, (press) => press('print 1\n'));
  assert.ok(!existsSync(state));
});

test('long output waits after each screenful, and q ends its command', () =>
  onTerminal(DUMB, async (press) => {
    const more = new RegExp(`${MORE}$`);
    const lines = (shown) => shown.split('\r\n').slice(1);
    await press('set height 4\n');
    const letters = 'echo a\\nb\\nc\\nd\\ne\\nf\\ng\\nh\\n\n';
    assert.deepEqual(lines(await press(letters, more)), ['a', 'b', 'c', MORE]);
    assert.deepEqual(lines(await press('\n', more)), ['d', 'e', 'f', MORE]);
    assert.deepEqual(lines(await press('q\n')), ['Quit', '(gdb) ']);
    await press(letters, more);
    assert.deepEqual(lines(await press('c\n')), ['d', 'e', 'f', 'g', 'h', '(gdb) ']);
    await press('while 1\necho again\\n\nend\n', more);
    assert.match(await press('\x03'), /Quit/);
    await press('set width 2\n');
    assert.deepEqual(lines(await press('echo 12345678\\n\n', more)), ['123456', MORE]);
    await press('q\n');
    await press('set pagination off\n');
    assert.equal(lines(await press(letters)).length, 9);
  }));
