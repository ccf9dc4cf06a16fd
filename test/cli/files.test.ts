// No output destroys an input, and no input is misread.
import assert from 'node:assert/strict';
import { linkSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { prepareRun } from '../../src/cli/prepare-run.ts';
import { wavebreak } from '../support/cli.ts';
import { buildKernel } from '../support/toolchain.ts';

const folder = mkdtempSync(join(tmpdir(), 'files é-'));
after(() => rmSync(folder, { recursive: true }));
const at = (name) => join(folder, name);
function put(name, contents, options) {
  writeFileSync(at(name), contents, options);
  return at(name);
}

/** As the description of NumPy's format lays a file out. */
function npy(descr, order, shape, data) {
  const header = `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': (${shape}), }`.padEnd(117);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00v\x00${header}\n`, 'latin1'), data]);
}
const floats = (...values) => Buffer.from(Float32Array.from(values).buffer);

const KERNELS = `#include "factor.def"
kernel void twice(global float *a, global float *b) { a[0] *= FACTOR; }
kernel void bytes(global uchar *a) {}
`;
put('factor.def', '#define FACTOR 2\n');
const source = put('k.cl', KERNELS);
const code = put('code', readFileSync(await buildKernel(source)), { mode: 0o755 });
const [first, second] = ['first.bin', 'second.bin'].map((name) => put(name, floats(1, 2)));
const LAUNCH = { kernel: 'twice', grid: '1', block: '1', arg: [`@${first}`, `@${second}`] };
const flags = (...args) => [...'--kernel twice --grid 1 --block 1'.split(' '), ...args.map((arg) => `--arg=${arg}`)];

test('an output that is an input or another output is refused, under any name', async () => {
  symlinkSync('first.bin', at('soft'));
  symlinkSync('unborn', at('dangling'));
  linkSync(at('factor.def'), at('hard'));
  const rules = put('rules', 'leak\n');
  for (const [program, options, message] of [
    [source, { output: at('hard') }, /--output would overwrite a source of the program/],
    [code, { core: source }, /--core would overwrite a source of the program/],
    [code, { save: [`0=${folder}/./code`] }, /--save 0 would overwrite the program/],
    [code, { output: at('soft') }, /the input of argument 0/],
    [code, { save: [`0=${second}`] }, /the input of argument 1/],
    [code, { output: rules, suppressions: [rules] }, /the suppressions/],
    [code, { output: put('host.cpp', 'int main() {}') }, /a source file/],
    [code, { output: at('dangling'), save: [`1=${at('unborn')}`] }, /--save 1 and --output would both write/],
    [code, { save: [`0=${at('one')}`, `1=${at('one')}`] }, /--save 0 and --save 1/],
  ]) {
    await assert.rejects(prepareRun(program, [], { ...LAUNCH, ...options }), { message });
  }
  await assert.rejects(prepareRun('cat', [`--in=${rules}`], { output: rules }), /the program's arguments/);
  await prepareRun(code, [], { ...LAUNCH, output: '/dev/null', save: ['0=/dev/null', '1=/dev/null'] });
});

test("the debugger's commands write over no input", async () => {
  const commands = ['gcore k.cl', 'dump value first.bin a[0]', 'save breakpoints code', 'set logging file script'];
  put('script', 'break twice\nrun\n');
  const steps = ['-x', 'script', ...[...commands, 'set logging on'].flatMap((each) => ['-ex', each])];
  const { stderr } = await wavebreak(['debug', '--batch', code, ...flags(...LAUNCH.arg), ...steps], { cwd: folder });
  assert.deepEqual(stderr.match(/^.*(?= would overwrite)/gm), ['gcore', 'dump', 'save breakpoints', 'logging']);
  assert.deepEqual([readFileSync(source, 'utf8'), readFileSync(first)], [KERNELS, floats(1, 2)]);
});

test('an old report outlasts a run that cannot start', async () => {
  const report = put('report', 'old');
  const { status } = await wavebreak([
    'check',
    '--output',
    report,
    code,
    ...flags('float[4000000000]', 'float[1]'),
    '--memory',
    '1G',
  ]);
  assert.deepEqual([status, readFileSync(report, 'utf8')], [125, 'old']);
});

test('a NumPy file of any name and order gives C order, and can be updated in place', async () => {
  const path = put('M.DAT', npy('>f4', 'True', '2, 3', floats(1, 4, 2, 5, 3, 6).swap32()), { mode: 0o600 });
  const cube = put('CUBE.NPY', npy('<f4', 'True', '2, 2, 2', floats(0, 4, 2, 6, 1, 5, 3, 7)));
  const { stdout } = await wavebreak(['run', code, ...flags(`@${path}`, `@${cube}`), '--save', `0=${path}`]);
  assert.deepEqual(stdout.match(/\{.*\}/g), ['{2, 2, 3, 4, 5, 6}', '{0, 1, 2, 3, 4, 5, 6, 7}']);
  assert.deepEqual(readFileSync(path), npy('<f4', 'False', '2, 3', floats(2, 2, 3, 4, 5, 6)));
  assert.equal(statSync(path).mode & 0o777, 0o600);
});

test('other formats are refused by name, unless the kernel takes bytes', async () => {
  const take = (kernel, ...arg) => prepareRun(code, [], { ...LAUNCH, kernel, arg });
  for (const [name, contents, message] of [
    ['a.NPZ', 'PK\x03\x04', /is a NumPy \.npz archive/],
    ['zip.bin', 'PK\x03\x04', /is a ZIP archive/],
    ['a.csv', '1,2\n', /CSV/],
    ['a.dat', 'x;y\r\n1;2\r\n3;', /is text/],
    ['wide.dat', Buffer.from('\ufeffx\n1', 'utf16le'), /is text/],
    ['numbers.bin', '1.0 2.0 3.0\n', /is text/],
    ['packed', gzipSync('1234'), /is compressed/],
    ['raw.Npy', floats(1, 2, 3, 4), /not a \.npy file/],
  ]) {
    await assert.rejects(take('twice', `@${put(name, contents)}`, 'float[1]'), { message });
  }
  await take('twice', `@${put('printable.f32', 'AAAABBBB')}`, 'float[1]');
  await take('bytes', `@${put('novel.txt', 'It was a dark night.\n')}`);
  await assert.rejects(take('bytes', `@${at('a.NPZ')}`), /\.npz archive/);
  await assert.rejects(take('twice', 'float[2]', 'float[2]=arg0+4'), /reaches past the 8 bytes of argument 0/);
});
