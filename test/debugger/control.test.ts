// What a transcript cannot hold: events that come at any moment, and processes that end.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { withDebugger } from '../support/transcript.ts';
import { scenes } from './scenes.ts';

async function ended(pid) {
  const isAlive = () => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  for (let tries = 0; isAlive(); tries++) {
    assert.ok(tries < 400, `process ${pid} lingers`);
    await setTimeout(50);
  }
}

async function pidsOf(session) {
  const program = Number(/process (\d+)/.exec(await session.send('info inferiors'))[1]);
  return { program, gdb: Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${program}/status`, 'utf8'))[1]) };
}

async function pressControlC(session, command) {
  session.type(command);
  await session.until(/Continuing\.\n/);
  session.interrupt();
  return session.answer();
}

test('Ctrl-C and interrupt stop a kernel that never ends, with or without the lock', async () => {
  await withDebugger([await scenes()], async (session) => {
    await session.send('tbreak control.hip:38');
    await session.send('run spin');
    assert.match(await pressControlC(session, 'continue'), /"spin" received signal SIGINT.*\n.*spin \(flag=/);
    assert.match(await session.send('info lanes 1'), /I .* waits in spin .*:39/);

    await session.send('continue &');
    assert.match(await session.send('next'), /while the target is running/);
    assert.match(await session.send('info lanes 0'), /R .*\(running\)/);
    assert.match(await session.send('interrupt'), /received signal SIGINT/);

    await session.send('set scheduler-locking on');
    assert.match(await pressControlC(session, 'continue'), /received signal SIGINT/);
    await session.send('set var *flag = 1');
    await session.send('set scheduler-locking off');
    assert.match(await session.send('continue'), /spin: out\[0\] = 1.*exited normally/s);
  });
});

test('Ctrl-C shows a wave if the host only waits for it', async () => {
  await withDebugger([await scenes()], async (session) => {
    await session.send('tbreak scenes.hip:15');
    await session.send('run streams');
    let answer = '';
    for (let tries = 0; tries < 100 && !answer.includes('lane'); tries++)
      answer = await pressControlC(session, 'continue');
    assert.match(answer, /received signal SIGINT.*\n\[Switching to thread \d+, lane 0/);
    while ((await session.send('info waves count')) !== '2\n') await pressControlC(session, 'continue');
    assert.match(await session.send('info threads'), /"aKernelWith-[\da-f]{4}"/);
    assert.match(await session.send('info dispatches'), /aKernelWithALongName<int>.*\n.*spin\(/);
  });
});

test('in non-stop mode every wave reports, on each run, and moves by itself', async () => {
  await withDebugger([await scenes()], async (session) => {
    await session.send('set non-stop on');
    await session.send('break fill');
    for (const _ of [1, 2]) {
      await session.send('run fill spin &');
      await session.until(/(?:"fill" hit Breakpoint 1.*?){16}int id.*?\n/s);
      await session.send('focus 5 0');
      assert.match(await session.send('until 10'), /^10\t/m);
      assert.match(await session.send('thread apply all -s -q print value'), /= 163\n/);
      assert.match(await session.send('info waves'), /16 waves \(0 running, 0 single-stepping, 16 stopped/);
    }
    await session.send('tbreak spin');
    assert.match(await session.send('continue -a'), /fill: out\[0\] = 3.*"spin" hit Temporary/s);
    await session.send('focus 0 0');
    await session.send('continue &');
    assert.match(await session.send('interrupt'), /"spin" stopped/);
    assert.equal(await session.send('interrupt'), '');
    assert.match(await session.send('interrupt -a'), /Thread 1 "scenes" stopped/);
  });
});

test('without gdb, device code is debugged and the rest says what is missing', async (context) => {
  const folder = mkdtempSync(join(tmpdir(), 'no-gdb-'));
  context.after(() => rmSync(folder, { recursive: true }));
  symlinkSync('/bin/sh', join(folder, 'sh'));
  const converse = async (session) => {
    assert.match(session.greeting, /gdb is not installed/);
    assert.match(await session.send('break main'), /gdb is not installed/);
    await session.send('break lanes.hip:32');
    assert.match(await session.send('run collatz'), /hit Breakpoint 1, with lanes \[0-31\]/);
    assert.equal(await session.send('lane apply 7 -q print next'), '$1 = 3222\n');
    assert.match(await session.send('continue'), /exited normally/);
  };
  await withDebugger([await scenes()], converse, { env: { PATH: folder } });
});

test('the session outlives the program and gdb, and neither outlives it', async () => {
  await withDebugger([await scenes()], async (session) => {
    await session.send('break spin');
    await session.send('run spin');
    const { program } = await pidsOf(session);
    process.kill(program, 'SIGKILL');
    await ended(program);
    assert.match(await session.send('continue'), /terminated with signal SIGKILL/);

    await session.send('run spin');
    const orphaned = await pidsOf(session);
    process.kill(orphaned.gdb, 'SIGKILL');
    await session.until(/gdb has ended unexpectedly.*no longer exists\.\n/s);
    await ended(orphaned.program);

    await session.send(`file ${await scenes()}`);
    assert.match(await session.send('run spin'), /hit Breakpoint 1/);
    const last = await pidsOf(session);
    process.kill(session.pid, 'SIGKILL');
    await Promise.all([ended(last.program), ended(last.gdb)]);
  });
});
