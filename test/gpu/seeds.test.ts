import assert from 'node:assert/strict';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { checkExample } from '../support/manual.ts';
import { buildKernel } from '../support/toolchain.ts';
import { withDebugger } from '../support/transcript.ts';

const code = await buildKernel('test/gpu/schedule.cl', { level: 2 });
const launchOf = (text) => [code, ...text.split(' ')];

test('a seed gives one schedule under run and under debug, wherever that stops', async () => {
  const launch = launchOf('--seed 5 --kernel takeTickets --grid 3 --block 128 --arg int[1] --arg int[24]');
  const { stdout, stderr } = await wavebreak(['run', ...launch]);
  assert.match(stdout, /int\[24\] = \{\d+(, \d+){23}\}/, stderr);
  await withDebugger(launch, async ({ send }) => {
    const finish = async (answer) => {
      const stops = [];
      for (; !answer.includes('exited normally'); answer = await send('continue')) stops.push(answer);
      assert.ok(answer.includes(stdout), `${answer} lacks ${stdout}`);
      return stops;
    };
    await send('tbreak schedule.cl:4');
    await send('run');
    await send('watch -l *next');
    assert.equal((await finish(await send('continue'))).length, 24);
    await send('delete');
    await send('break schedule.cl:4');
    const stops = await finish(await send('run'));
    assert.ok(stops.length > 1);
    assert.deepEqual(await finish(await send('run')), stops);
  });
});

test('--explore finds an update that is lost, and the command that it gives loses it too', async () => {
  const { status, stderr } = await checkExample('docs/schedules.md');
  assert.equal(status, 1);
  const [, wrong] = /with seed \d+: +(arg 0 \(total\): int\[1\] = \{[1-7]\})\n/.exec(stderr);
  const [, words] = /To debug it: wavebreak (debug .*)/.exec(stderr);
  const args = words.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''));
  assert.ok((await wavebreak([...args, '--batch', '-ex', 'run'])).stdout.includes(wrong));
});

test('--explore gives each run the input, and passes over words that the schedule does not change', async () => {
  const script = 'read word; echo "$word in process $$"; exit 3';
  const { status, stdout, stderr } = await wavebreak(['run', '--explore', '2', 'sh', '-c', script], { input: 'hi\n' });
  assert.equal(status, 3);
  assert.match(stdout, /^hi in process \d+\n$/);
  assert.match(stderr, /not compared:\n {2}stdout, line 1: hi in.*\nwavebreak: seeds 1 to 2 gave the same/);
});
