import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { follow, startWavebreak, wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { startDebugger, withDebugger } from '../support/transcript.ts';
import { family } from './programs.ts';

const NESTED = [process.execPath, fromRoot('dist/cli/main.js')];

test('debuggers under one run share its wave slots, and get back what a killed process or debugger held', async (context) => {
  const program = await family();
  // The debuggers are started from here, in the environment that the run gives its descendants.
  const run = startWavebreak(['run', 'sh', '-c', '"$0" hang & env; read line', program]);
  context.after(() => run.kill());
  const text = await follow(run.stdout)(/^(?=.*WAVEBREAK_SLOTS=).*hangs\n/s);
  const lines = text.matchAll(/^(WAVEBREAK_\w+|LD_PRELOAD)=(.*)$/gm);
  const env = Object.fromEntries(Array.from(lines, ([, name, value]) => [name, value]));
  const [, sibling] = /process (\d+) hangs/.exec(text);

  const other = await startDebugger([program], { env });
  await other.send('tbreak hog');
  assert.match(await other.send('run hog'), /"hog" hit/);
  const countWaves = async ({ send }) => {
    await send('break crowd');
    const waves = async (command) => {
      assert.match(await send(command), /"crowd" hit/);
      return Number(await send('info waves count'));
    };
    const moreThan = async (least) => {
      for (let count = await waves('run crowd'); ; count = await waves('run crowd')) {
        if (count > least) return count;
        await sleep(50);
      }
    };
    const besideBoth = await waves('run crowd');
    process.kill(other.pid, 'SIGKILL');
    const besideOne = await moreThan(besideBoth);
    // The hog has 16 waves, and the crowd gets slots for four at a time.
    assert.ok(Math.abs(besideOne - besideBoth - 16) <= 4, `${besideBoth} became ${besideOne}`);

    await send('kill');
    assert.match(await send(`attach ${sibling}`), /1 wave running.*in await at/s);
    await send('kill');
    assert.equal(await moreThan(besideOne), besideOne + 4);
  };
  await withDebugger([program], countWaves, { env });
});

test("a run's device is that of ROCm's tools, and the default of a nested run", async () => {
  const outer = ['run', '--gpu', 'gfx90a', '--gpus', '2'];
  const show = ['sh', '-c', 'cat "$ROCM_TARGET_LST"; echo "$LD_PRELOAD" | tr : "\n" | xargs dirname | uniq | wc -l'];
  assert.equal((await wavebreak([...outer, ...show])).stdout, 'gfx90a\ngfx90a\n1\n');
  assert.equal((await wavebreak([...outer, ...NESTED, 'run', ...show])).stdout, 'gfx90a\ngfx90a\n1\n');
  const own = ['run', '--gpu', 'gfx1030', '--gpus', '1'];
  assert.equal((await wavebreak([...outer, ...NESTED, ...own, ...show])).stdout, 'gfx1030\n1\n');
  const env = { ...process.env, ROCM_TARGET_LST: '/dev/null' };
  assert.equal((await wavebreak([...outer, ...show], { env })).stdout, '1\n');
  // This program has code only for another device.
  assert.equal((await wavebreak([...outer, ...NESTED, 'run', await family(), 'scale'])).stdout, 'sum 2016\n');
});

test('Ctrl-C reaches a nested debugger, and not the program that it holds', async (context) => {
  const commands = ['run hang', 'set var out[0] = 5', 'continue'].flatMap((line) => ['-ex', line]);
  const run = startWavebreak(['run', ...NESTED, 'debug', '-nx', '--batch', ...commands, await family()]);
  context.after(() => run.kill());
  const [output, ended] = [follow(run.stdout), once(run, 'close')];
  await output(/hangs\n/);
  run.kill('SIGINT');
  const text = await output();
  assert.deepEqual(text.match(/\S+ received signal \w+/g), ['"await" received signal SIGINT']);
  assert.match(text, /last 68\n.*exited normally/s);
  assert.deepEqual(await ended, [0, null]);
});
