import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkTranscript, withDebugger } from '../support/transcript.ts';
import { family } from './programs.ts';

const TRANSCRIPTS = 'test/processes/transcripts';

test('forks and execs', async () => checkTranscript(`${TRANSCRIPTS}/forks.txt`, [await family()]));

test('files and connections', async () => checkTranscript(`${TRANSCRIPTS}/files.txt`, [await family()]));

test('two GPUs', async () => checkTranscript(`${TRANSCRIPTS}/gpus.txt`, ['--gpus', '2', await family()]));

test('in non-stop mode, each child stops by itself', async () => {
  await withDebugger([await family()], async (session) => {
    for (const line of ['set non-stop on', 'set detach-on-fork off', 'break scale']) await session.send(line);
    session.type('run 2 scale &');
    const hits = await session.until(/(hit Breakpoint.*factor=\d.*){2}/s);
    assert.match(hits, /Thread 2\.\d+ "scale" hit .*factor=1/);
    assert.match(hits, /Thread 3\.\d+ "scale" hit .*factor=2/);
    session.type('continue -a &');
    const rest = await session.until(/(\[Inferior \d \(process \d+\) exited normally\].*){3}/s);
    assert.deepEqual(rest.match(/sum \d+|\d failed/g).sort(), ['0 failed', 'sum 2016', 'sum 4032']);
  });
});

test('slots that another inferior frees start no wave that is meant to be stopped', async () => {
  const program = await family();
  await withDebugger([program], async ({ send }) => {
    const sendAll = async (...lines) => {
      for (const line of lines) await send(line);
    };
    const waves = async () => (await send('info threads')).match(/ 2\.\d+ +AMDGPU Wave/g).length;
    await sendAll('tbreak hog', 'run hog', `add-inferior -exec ${program}`, 'inferior 2', 'tbreak crowd');
    const [, thread] = /Thread (2\.\d+) "crowd" hit/.exec(await send('run crowd'));
    const beside = await waves();

    assert.match(await send('kill inferiors 1'), /^\[Inferior 1 \(process \d+\) killed\]\n$/);
    await sendAll('break last_words', 'set scheduler-locking on');
    for (const naps of [10, 20, 30, 40, 50]) assert.match(await send('next'), RegExp(`^\\d+\t  naps \\+= ${naps};\n$`));
    assert.ok((await send('thread')).startsWith(`[Current thread is ${thread},`));
    assert.equal(await waves(), beside);

    await send('set scheduler-locking off');
    assert.match(await send('next 11'), /Thread 2\.\d+ "crowd" hit Breakpoint 3/);
    assert.ok((await waves()) > beside);

    // Inferior 2 has waves that would hit either breakpoint, and holds every slot.
    await sendAll('break crowd', 'inferior 1');
    assert.match(await send('run crowd'), /^(?!.*Thread 2\.).*Thread 1\.\d+ "crowd" hit Breakpoint 4/s);
  });
});

for (const [follow, detach, words] of [
  ['parent', 'on', 'scale 1 become /bin/true'],
  ['child', 'off', 'scale 1 become /bin/true'],
  ['child', 'on', '1 exec scale'],
  ['child', 'off', 'vfork scale'],
]) {
  test(`following the ${follow} of "${words}", with detach-on-fork ${detach}`, async () => {
    await withDebugger([await family()], async ({ send }) => {
      for (const line of [`set follow-fork-mode ${follow}`, `set detach-on-fork ${detach}`, 'break scale']) {
        await send(line);
      }
      assert.match(await send(`run ${words}`), /"scale" hit Breakpoint 1.*factor=1/);
      const followed = follow === 'parent' ? 1 : 2;
      assert.match(await send('continue'), RegExp(`sum 2016\n.*Inferior ${followed} .* exited normally`, 's'));
      if (detach === 'on') return;
      await send('inferior 1');
      assert.match(await send('continue'), /0 failed\n.*Inferior 1 .* exited normally/s);
    });
  });
}

test('a parent runs again while its first child is stopped in a kernel', async () => {
  await withDebugger([await family()], async ({ send }) => {
    for (const line of ['set follow-fork-mode child', 'set detach-on-fork off', 'break scale']) await send(line);
    assert.match(await send('run 1 scale'), /Thread 2\.\d+ "scale" hit/);
    await send('inferior 1');
    assert.match(await send('run 1 scale'), /Thread 3\.\d+ "scale" hit/);
    assert.match(await send('continue'), /sum 2016\n.*Inferior 3 .* exited normally/s);
    await send('inferior 2');
    assert.match(await send('continue'), /sum 2016\n.*Inferior 2 .* exited normally/s);
  });
});

for (const follow of ['child', 'parent']) {
  test(`following the ${follow} of a vfork while the runtime's threads run`, async () => {
    await withDebugger([await family()], async ({ send }) => {
      for (const line of [`set follow-fork-mode ${follow}`, 'set detach-on-fork off']) await send(line);
      const first = await send('run scale vfork become /bin/true');
      assert.match(first, /sum 2016\n.*Inferior 2 .* exited normally/s);
      await send('inferior 1');
      assert.match(first + (await send('continue')), /0 failed\n.*Inferior 1 .* exited normally/s);
    });
  });
}
