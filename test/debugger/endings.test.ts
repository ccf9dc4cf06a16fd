// Every run starts and ends, whatever gdb's settings are and however gdb fails.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip } from '../support/toolchain.ts';

const program = await buildHip('test/debugger/programs/endings.hip');
const batch = (commands, ...flags) =>
  wavebreak(['debug', '--batch', ...flags, ...commands.flatMap((each) => ['-ex', each]), program]);

test("a counted command that fails midway gives gdb's error, and the session goes on to a kernel left at exit", async () => {
  const { stdout, stderr, status } = await batch([
    'break called',
    'break last',
    'run',
    'next 20',
    'continue',
    'continue',
  ]);
  assert.match(stderr, /Command aborted: Cannot find bounds of current function/);
  assert.match(stdout, /in \?\? \(\)\nContinuing.*hit Breakpoint 2.*exited normally/s);
  assert.equal(status, 0);
});

test("gdb's settings for starting a program hold", async () => {
  const plain = ['set startup-with-shell off', 'run * $HOME', 'set startup-with-shell on'];
  const wrapped = ['set exec-wrapper env WRAPPED=yes', 'set environment LD_PRELOAD libm.so.6', 'run "a b"'];
  const { stdout } = await batch([...plain, 'break last', ...wrapped, 'continue']);
  assert.match(stdout, /^\[\*\]\[\$HOME\]\[\(null\)/m);
  assert.match(stdout, /^\[a b\]\[yes libm\.so\.6\]/m);
  assert.match(stdout, /hit Breakpoint 1.*exited normally/s);
});

test('--timeout ends a call that never returns', async () => {
  const commands = ['break last', 'run', 'print spin()', 'print 6 * 7'];
  const { stdout, stderr, status } = await batch(commands, '--timeout', '4');
  assert.match(stderr, /timed out after 4 s/);
  assert.match(stdout, /= 42$/m);
  assert.equal(status, 124);
});

test('a child that a script leaves in the background keeps its GPU', async () => {
  const { stdout, stderr, status } = await wavebreak(['run', 'sh', '-c', '(sleep 0.3; "$0" late; echo $?) &', program]);
  assert.match(stdout, /^\[late\].*\n0\n$/);
  assert.match(stderr, /Waiting for process/);
  assert.equal(status, 0);
});
