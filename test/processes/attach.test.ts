import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { follow, startWavebreak, wavebreak } from '../support/cli.ts';
import { checkTranscript, withDebugger } from '../support/transcript.ts';
import { family } from './programs.ts';

test('a program that hangs can be attached to, again and again, and goes on afterwards', async (context) => {
  const run = startWavebreak(['run', await family(), 'hang', 'scale']);
  context.after(() => run.kill());
  const [output, ended] = [follow(run.stdout), once(run, 'close')];
  const [pid] = /\d+/.exec(await output(/hangs\n/));
  const [, socket] = /WAVEBREAK_SOCKET=([^\0]*)/.exec(readFileSync(`/proc/${pid}/environ`, 'utf8'));
  assert.equal(statSync(dirname(socket)).mode & 0o777, 0o700);

  await withDebugger(['--pid', String(run.pid)], async (session) => {
    assert.match(session.greeting, RegExp(`^Attaching to process ${pid}\n.*1 wave running.*in await at`, 's'));
    assert.equal(await session.send('output tracer'), String(session.pid));
    const second = await wavebreak(['debug', '--batch', '-p', pid]);
    assert.match(second.stderr, /a debugger is attached to it already/);
    // The program outlives a debugger that is killed with breakpoints set.
    await session.send('break scale');
    process.kill(session.pid, 'SIGKILL');
  });
  while (!readFileSync(`/proc/${pid}/status`, 'utf8').includes('TracerPid:\t0\n')) await sleep(20);
  await checkTranscript('test/processes/transcripts/attach.txt', ['--pid', pid]);
  assert.match(await output(), /hangs\nlast 68\nsum 2026\n$/);
  assert.deepEqual(await ended, [0, null]);
});

test('a process that wavebreak does not run is refused', async () => {
  const { status, stderr } = await wavebreak(['debug', '--batch', '--pid', String(process.pid)]);
  assert.match(stderr, /^wavebreak: Cannot attach to process \d+: it has no virtual GPU\. Start the program with/);
  assert.equal(status, 125);
});
