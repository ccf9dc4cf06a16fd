// One kernel through each command and front end.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { debug } from '../../dist/api/index.js';
import { withEditor } from '../editors/dap-client.ts';
import { wavebreak } from '../support/cli.ts';
import { checkTranscript } from '../support/transcript.ts';
import { CORE, flagsWith, KERNEL, launchWith, resultsWith } from './sample.ts';

for (const options of [[], ['--seed', '3']]) {
  test(`${['run', ...options].join(' ')} computes what the source says`, async () => {
    const { stdout } = await wavebreak(['run', ...options, ...flagsWith(7)]);
    assert.deepEqual(/\{([^}]*)\}/.exec(stdout)[1].split(',').map(Number), resultsWith(7));
  });
}

test('run names the lane and the line of a fault', async () => {
  const { stderr, status } = await wavebreak(['run', ...flagsWith(1024)]);
  assert.match(stderr, /invalid read of 4 bytes.*work-item \(35,0,0\).*in fetch at gather\.cl:4/s);
  assert.equal(status, 134);
});

test('check finds a read one past the end, and passes the last element', async () => {
  const past = await wavebreak(['check', ...flagsWith(40)]);
  assert.match(
    past.stderr,
    /gather\.cl:4:\d+: error: out-of-bounds: read of 4 bytes, 0 bytes after the 160-byte buffer/,
  );
  assert.deepEqual([past.status, (await wavebreak(['check', ...flagsWith(39)])).status], [1, 0]);
});

test('profile counts the work-items that ran a line', async () => {
  const { stdout } = await wavebreak(['profile', '--format', 'json', '--output', '-', ...flagsWith(7)]);
  const [{ lines }] = JSON.parse(stdout.slice(stdout.search(/^\{/m))).kernels;
  const countOf = (wanted) => lines.find(({ line }) => line === wanted).workItems;
  assert.deepEqual([countOf(11), countOf(15)], [80, 40]);
});

test('the terminal steps forwards and backwards', async () => {
  const commands = ['record', 'break 15 if item == 5', 'run', 'next', 'print own[0]', 'reverse-next', 'print own[0]'];
  const { stdout } = await wavebreak([
    'debug',
    '--batch',
    ...commands.flatMap((each) => ['-ex', each]),
    ...flagsWith(7),
  ]);
  assert.match(stdout, /^\$1 = 10$.*^\$2 = 5$/ms);
});

test('MI steps a lane', async () => {
  const commands = ['-break-insert -c "item == 5" 15', '-exec-run', '-exec-next', '-data-evaluate-expression own[0]'];
  const { stdout } = await wavebreak(['debug', '-i=mi', ...flagsWith(7)], { input: `${commands.join('\n')}\n` });
  assert.match(stdout, /reason="end-stepping-range".*\^done,value="10"/s);
});

test('DAP steps a lane', () =>
  withEditor(async (editor) => {
    const breakpoints = [{ name: 'gather.cl:15', condition: 'item == 5' }];
    await editor.begin({ program: KERNEL, ...launchWith(7) }, () =>
      editor.ask('setFunctionBreakpoints', { breakpoints }),
    );
    await editor.move('next');
    assert.equal(await editor.valueOf('own[0]'), '10');
  }));

test('the library steps a lane', async (context) => {
  const args = [new Int32Array(80), Int32Array.from({ length: 40 }, (_, index) => index), 7];
  const session = await debug(KERNEL, { grid: 2, block: 40, args });
  context.after(() => session.close());
  await session.break('gather.cl:15', 'item == 5');
  await session.command('define hook-run\necho hooked\\n\nend');
  assert.match((await session.run()).text, /^hooked\n/);
  assert.equal((await session.resume('next')).reason, 'step');
  assert.equal(await session.print('own[0]'), '10');
});

test('a core of version 1 opens, with neither its code nor its source at hand', () =>
  checkTranscript('test/cores/sample.transcript', ['--core', CORE]));
