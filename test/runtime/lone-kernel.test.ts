import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { prepareProgram } from '../../dist/runtime/program.js';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel } from '../support/toolchain.ts';

const SOURCE = 'test/runtime/kernels.cl';
const folder = mkdtempSync(join(tmpdir(), 'lone kernel é '));
after(() => rmSync(folder, { recursive: true }));

/** The cache's files have no extension. */
function named(path, name) {
  symlinkSync(path, join(folder, name));
  return join(folder, name);
}

const opencl = named(await buildKernel(SOURCE, { flags: ['-cl-kernel-arg-info'] }), 'kernels.hsaco');
const hip = named(await buildHip('test/runtime/kernels.hip', { level: 1, flags: ['--genco', '-g0'] }), 'kernels.co');

function launch(file, kernel, grid, block, args, ...more) {
  const options = ['--kernel', kernel, '--grid', grid, '--block', block, ...args.flatMap((arg) => ['--arg', arg])];
  return wavebreak(['run', file, ...options, ...more]);
}

async function assertPrints(run, ...lines) {
  const { status, stdout, stderr } = await run;
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: `${lines.join('\n')}\n`, stderr: '' });
}

/** The bytes that `numpy.save` writes for a 2 x 2 array of float32. */
function npy(...values) {
  const header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }".padEnd(117);
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\x00v\x00${header}\n`, 'latin1'),
    Buffer.from(Float32Array.from(values).buffer),
  ]);
}

describe('a kernel with no host program', { concurrency: 2 }, () => {
  it('reads and saves .npy and raw files', async () => {
    const [input, output, raw] = ['in.npy', 'out.npy', 'out.bin'].map((name) => join(folder, name));
    writeFileSync(input, npy(10, 20, 30, 0.1));
    await assertPrints(
      launch(
        opencl,
        'saxpy',
        '2',
        '2',
        [`@${input}`, 'float[4] = {1, 2, 3, 0}', '2'],
        '--save',
        `0=${output}`,
        '--save',
        `1=${raw}`,
      ),
      'arg 0 (y): float[4] = {12, 24, 36, 0.1}',
      'arg 1 (x): float[4] = {1, 2, 3, 0}',
    );
    assert.deepEqual(readFileSync(output), npy(12, 24, 36, 0.1));
    assert.deepEqual(readFileSync(raw), Buffer.from(Float32Array.of(1, 2, 3, 0).buffer));
  });

  it('gets local memory', () =>
    assertPrints(
      launch(opencl, 'reverse', '2', '3', ['short[6]=iota', 'local[3]', 'local[6]']),
      'arg 0 (values): short[6] = {2, 1, 0, 5, 4, 3}',
    ));

  it('gets numbers, vectors and structs by value', () =>
    assertPrints(
      launch(opencl, 'values', '1', '1', ['double[5]', '-7', '0xf000000000000001', '1e-3', '1,2,.5', 'int[2]=4,9']),
      'arg 0 (out): double[5] = {-7, 15, 0.001, 3.5, 5}',
    ));

  for (const gpu of ['gfx906', 'gfx90a:xnack+', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201']) {
    it(`is compiled for ${gpu}, and gets its hidden arguments`, () =>
      assertPrints(
        launch(SOURCE, 'geometry', '2,3,4', '5,6', ['uint[7]'], '--gpu', gpu),
        'arg 0 (out): uint[7] = {3, 2, 3, 4, 5, 6, 1}',
      ));
  }

  it("prints with OpenCL's printf", () =>
    assertPrints(launch(SOURCE, 'speak', '1', '1', ['26', '2.5']), 'total: -26% 002.5 0x1a z 223338299392 26,-1'));

  it("prints with HIP's printf", async () => {
    const { stdout, stderr } = await launch(hip, 'speak', '1', '70', ['5']);
    const expected = [1, 65].map((item) => `item ${item} says that half of the given number is   2.50`);
    assert.deepEqual(stdout.trimEnd().split('\n').sort(), expected, stderr);
  });

  it('takes the types of a HIP kernel from its name, and a size for its extern __shared__', () =>
    assertPrints(
      launch(hip, 'tiles::shift<float>', '1', '3', ['float[3]=iota', '1', 'local[12]']),
      'arg 0: float[3] = {2, 3, 1}',
    ));

  it('may be assembly with no metadata', () =>
    assertPrints(
      launch(named(fromRoot('test/runtime/square.s'), 'SQUARE.S'), 'square', '1', '5', ['int[5]']),
      'arg 0: int[5] = {0, 1, 4, 9, 16}',
    ));

  it('ends at a fault, and saves nothing', async () => {
    const output = join(folder, 'never.bin');
    const { status, stdout, stderr } = await launch(
      opencl,
      'overrun',
      '1',
      '4',
      ['int[8]', '512'],
      '--save',
      `0=${output}`,
    );
    assert.deepEqual({ status, stdout }, { status: 134, stdout: '' });
    assert.match(stderr, /invalid write of 4 bytes.*\n +by lane 2 .*\n +in overrun at .*kernels\.cl:\d+/);
    assert.throws(() => readFileSync(output), { code: 'ENOENT' });
  });

  it('ends at --timeout', async () => {
    const { status, stderr } = await launch(opencl, 'spin', '3', '1', ['int[1]'], '--timeout', '4');
    assert.equal(status, 124);
    assert.match(stderr, /running.*\n +in spin at .*kernels\.cl:\d+/);
  });
});

describe('a launch is refused', () => {
  const saxpy = { kernel: 'saxpy', grid: '1', block: '4', arg: ['float[4]', 'float[4]', '1'] };
  const withFirst = (first) => ({ arg: [first, 'float[4]', '1'] });
  const signature = String.raw`: saxpy\(real\* y, real\* x, real a\)$`;
  const [cut, complex] = [join(folder, 'cut.npy'), join(folder, 'complex.npy')];
  writeFileSync(cut, npy(1, 2, 3));
  writeFileSync(complex, npy(1, 2, 3, 4).toString('latin1').replace('<f4', '<c8'), 'latin1');

  for (const [options, message, file = opencl] of [
    [{ arg: ['float[4]'] }, `takes 3 --arg, not 1${signature}`],
    [withFirst('int[4]'), `holds int, but the parameter wants float${signature}`],
    [withFirst('7'), `must be a buffer.*${signature}`],
    [withFirst('float[4]=1,2'), `lists 2 values for 4 elements${signature}`],
    [withFirst('float[2]=1,x'), 'has "x" where a number of type float belongs'],
    [withFirst('quad[2]'), 'unknown type'],
    [withFirst(`@${cut}`), 'fewer elements than its shape says'],
    [withFirst(`@${complex}`), 'not integers or floats'],
    [withFirst('@missing.npy'), 'cannot read missing.npy: no such file'],
    [{ arg: ['float[4]', 'float[4]', 'float[1]'] }, `must be a number${signature}`],
    [{ kernel: 'overrun', arg: ['int[4]', '1.5'] }, 'has "1.5" where a number of type int belongs'],
    [{ kernel: 'overrun', arg: ['int[4]', '2147483648'] }, 'out of the range of int'],
    [{ kernel: 'reverse', arg: ['short[4]', 'local[65536]', 'local[2]'] }, '65538 bytes of local memory'],
    [{ save: ['2=out'] }, `is not a buffer${signature}`],
    [{ save: ['0=/no/such/folder/out'] }, 'cannot write /no/such/folder/out'],
    [{ kernel: 'sapxy' }, 'has no kernel sapxy. It has .*saxpy'],
    [{ kernel: undefined }, 'holds several kernels'],
    [{ kernel: 'shift' }, 'Choose one with --kernel: tiles::shift<int>, tiles::shift<float>', hip],
    [{ grid: '0' }, 'in whole numbers from 1'],
    [{ grid: '4294967295' }, 'below 2\\^32'],
    [{ block: undefined }, 'needs --block'],
    [{ block: '32,32' }, 'compiled for at most 256'],
    [{ gpu: 'gfx1030' }, 'has no code for gfx1030, only for gfx906'],
    [{ gpu: 'gfx1030:xnack+' }, 'gfx1030 has no setting "xnack\\+"'],
    [{}, 'is not an AMD GPU code object', named(fromRoot(SOURCE), 'text.hsaco')],
  ]) {
    it(message, () => assert.rejects(prepareProgram(file, { ...saxpy, ...options }), { message: new RegExp(message) }));
  }
});
