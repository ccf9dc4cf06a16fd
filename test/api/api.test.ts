import assert from 'node:assert/strict';
import { test } from 'node:test';
import { debug, launch } from '../../dist/api/index.js';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel } from '../support/toolchain.ts';

const kernels = await buildKernel('test/api/kernels.cl');
const failure = (message) => ({ name: 'WavebreakError', message });

test('a launch takes every kind of argument, and fills in views of a buffer', async () => {
  const wide = BigInt64Array.of(1n, 2n, 3n, 4n);
  const floats = new Float32Array(6).fill(-1);
  const args = [
    wide,
    2n ** 60n,
    [1, 0.5, -2, Infinity],
    { struct: Int32Array.of(10, 100) },
    floats.subarray(1, 5),
    { local: 16 },
  ];
  assert.deepEqual(await launch(kernels, { kernel: 'mix', grid: 1, block: [4], args }), { output: '', warnings: '' });
  assert.deepEqual(
    [...wide],
    [1n, 2n, 3n, 4n].map((each) => each + 2n ** 60n),
  );
  assert.deepEqual([...floats], [-1, 113, 106, 78, Infinity, -1]);
});

test('a launch that fails says why, and leaves the arrays alone', async () => {
  const out = new Int32Array(4);
  const fill = (args, more) => launch(kernels, { kernel: 'fill', grid: 1, block: 4, args, ...more });
  await assert.rejects(fill([out, 2], { check: true }), failure(/kernels\.cl:16.*out-of-bounds/));
  await assert.rejects(fill([new Float32Array(4), 1]), failure(/float.*int|int.*float/s));
  await assert.rejects(fill([out, 'one']), failure(/^Argument 1 must be/));
  assert.deepEqual([...out], [0, 0, 0, 0]);
});

test('a session shows the lanes of a kernel, and its fault', async (t) => {
  const session = await debug(kernels, { kernel: 'fill', grid: 1, block: 4, args: [Int32Array.of(5, 6), 1 << 20] });
  t.after(() => session.close());
  await session.break('kernels.cl:16', 'i == 3');
  const { text, ...stop } = await session.run();
  const place = { function: 'fill', file: fromRoot('test/api/kernels.cl'), line: 16 };
  const lane = { lane: 3, blockIdx: [0, 0, 0], threadIdx: [3, 0, 0] };
  assert.deepEqual(stop, { reason: 'breakpoint', signal: undefined, ...place, ...lane });
  assert.match(text, /hit Breakpoint 1/);
  assert.deepEqual(await session.lanes('i'), [undefined, '1', undefined, '3']);
  assert.deepEqual(await session.numbers('out'), [5, 6]);
  await assert.rejects(session.print('nothing'), failure('No symbol "nothing" in current context.'));
  assert.equal((await session.resume()).signal, 'SIGSEGV');
});

test('a session follows a program from the device to the host, and to its end', async (t) => {
  const session = await debug(await buildHip('examples/softmax.hip'));
  t.after(() => session.close());
  await session.break('softmax.hip:12', 'spike');
  await session.break('softmax.hip:39');
  assert.deepEqual((await session.run()).threadIdx, [19, 0, 0]);
  assert.equal((await session.resume()).function, 'main');
  assert.equal(await session.print('nans'), '1');
  assert.equal((await session.numbers('out')).findIndex(Number.isNaN), 5 * 256 + 19);
  assert.equal((await session.resume()).code, 1);
  assert.equal(session.output, '1 of the results are NaN.\n');
});

test('a hang is interrupted, and a session can be closed in the middle of one', async () => {
  await assert.rejects(debug('no such file.cl', { grid: 1, block: 1 }), failure(/no such file\.cl/));
  const session = await debug(kernels, { kernel: 'spin', grid: 1, block: 1, args: [Int32Array.of(0)], timeout: 0.1 });
  assert.equal((await session.run()).signal, 'SIGINT');
  const endless = assert.rejects(session.command('while 1\ncontinue\nend'), failure('The session has ended.'));
  await session.close();
  await endless;
});

test('arrays that share memory share it on the device too', async () => {
  const chain = (...args) => launch(kernels, { kernel: 'chain', grid: 1, block: 1, args });
  const same = Int32Array.of(1, 5);
  await chain(same, same, same);
  assert.deepEqual([...same], [25, 5]);
  const all = Int32Array.of(9, 1, 2, 3);
  await chain(all.subarray(2), all.subarray(3), all.subarray(1, 3));
  assert.deepEqual([...all], [9, 4, 3, 30]);
});

test('an integer that a number cannot hold is not rounded', async (t) => {
  const wide = BigInt64Array.of(2n ** 60n, 2n ** 60n + 1n);
  const args = [wide, 0, [0, 0, 0, 0], { struct: new Int32Array(2) }, new Float32Array(4), { local: 16 }];
  const session = await debug(kernels, { kernel: 'mix', grid: 1, block: 1, args });
  t.after(() => session.close());
  await session.break('kernels.cl:7');
  await session.run();
  assert.deepEqual(await session.numbers('*wide@1'), [2 ** 60]);
  await assert.rejects(session.numbers('wide'), failure(/^Element 1 is 1152921504606846977,/));
});
