import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { checkTranscript, withDebugger } from '../support/transcript.ts';
import { lineOf, program } from './programs.ts';

for (const target of ['gfx906', 'gfx1100']) {
  test(`address spaces and positions on ${target}`, async () => {
    await checkTranscript('test/values/spaces.transcript', [await program('values', target)]);
  });
}

for (const linking of [[], ['-fgpu-rdc']]) {
  test(`globals in two files ${linking}`, async () => {
    const flags = ['-w', ...linking, `-I${fromRoot('test/values')}`, fromRoot('test/values/other.hip')];
    await checkTranscript('test/values/globals.transcript', [await program('globals', 'gfx90a', { flags })]);
  });
}

for (const [toolchain, target] of [
  ['debian', 'gfx906'],
  ['latest', 'gfx1100'],
]) {
  test(`conversions of classes, the host's types and pointers to members: ${toolchain}`, async () => {
    await checkTranscript('test/values/classes.transcript', [await program('classes', target, { toolchain })]);
  });
}

test("a core holds the host's types", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'values-'));
  t.after(() => rmSync(folder, { recursive: true }));
  await withDebugger([await program('classes', 'gfx906', { toolchain: 'debian' })], async ({ send }) => {
    for (const line of [`break ${lineOf('classes', 'all is set')}`, 'run', `gcore ${folder}/core`]) await send(line);
  });
  await withDebugger([], async ({ send }) => {
    await send(`core-file ${folder}/core`);
    assert.equal(await send('output view[1].shape'), '{static rank = 2, rows = 4, columns = 5}');
  });
});

test('a condition that needs the conversion of a class is not judged by its bytes', async () =>
  withDebugger([await program('classes', 'gfx906', { toolchain: 'debian' })], async ({ send }) => {
    await send(`break ${lineOf('classes', 'all is set')} if first`);
    assert.match(await send('run'), /A device function cannot be called in a condition/);
  }));

test("get_global_id counts from the launch's offset", async () => {
  const launch = '--kernel show --grid 1 --block 8 --arg int[64] --arg local[32] --arg 2'.split(' ');
  await withDebugger([...launch, 'test/values/kernel.cl'], async ({ send }) => {
    await send('tbreak show');
    await send('run');
    // A lone kernel has no offset, so this puts one where a runtime would: behind the 16 bytes of arguments.
    const [, kernarg] = /(0x[\da-f]+) +0x[\da-f]+ +show/.exec(await send('info dispatches -full'));
    await send(`set var {long} (${kernarg} + 16) = 40`);
    await send('break 24 if get_global_id(0) == 43');
    assert.match(await send('continue'), /with lane 3,/);
    assert.equal(await send('output get_global_offset(0)'), '40');
    await send('next');
    assert.notEqual(await send('output out[43]'), '0');
  });
});

for (const target of ['gfx90a', 'gfx1201']) {
  test(`OpenCL on ${target}`, async () => {
    const args = ['int[16]', 'local[32]', '2'].flatMap((arg) => ['--arg', arg]);
    const launch = ['--gpu', target, '--kernel', 'show', '--grid', '2', '--block', '8', ...args];
    await checkTranscript('test/values/kernel.transcript', [...launch, 'test/values/kernel.cl']);
  });
}

async function atLanes(body) {
  await withDebugger([await program('values')], async ({ send }) => {
    await send(`tbreak ${lineOf('values', 'lanes are set')} if blockIdx.x + blockIdx.y + blockIdx.z == 0`);
    await send('run');
    await body(send);
  });
}

test('reads and writes of any size are exact at any offset, in every space', () =>
  atLanes(async (send) => {
    await send('lane 11');
    for (const array of ['private_bytes', 'shared_bytes', 'global_bytes']) {
      const model = Buffer.alloc(8);
      for (let size = 1, next = 1; size <= 8; size++) {
        for (let offset = 0; offset + size <= 8; offset++) {
          const bytes = Array.from({ length: size }, () => next++);
          model.set(bytes, offset);
          const read = await send(`output/d (${array}[${offset}]@${size} = {${bytes}}, ${array})`);
          assert.equal(read, `{${model.join(', ')}}`, `${size} bytes at ${array}[${offset}]`);
        }
      }
    }
    await send('lane 12');
    assert.equal(await send('output/d private_bytes'), '{0, 0, 0, 0, 0, 0, 0, 0}');
  }));

test('the program sees what is written to its variables, and memory goes to a file and back', (context) =>
  atLanes(async (send) => {
    const folder = mkdtempSync(join(tmpdir(), 'wavebreak dump '));
    context.after(() => rmSync(folder, { recursive: true }));
    const file = join(folder, 'squares.bin');
    await send(`dump binary memory "${file}" &tile[2] &tile[6]`);
    assert.deepEqual(readFileSync(file), Buffer.from(Int32Array.of(4, 9, 16, 25).buffer));
    await send(`restore "${file}" binary table`);
    await send('set var tile[63] = 20000');
    await send('lane apply 11 set var own = 5');
    // Each result is own + tile[63] + table[0], and an odd lane adds 1000.
    assert.match(await send('continue'), /out: 20104 21105 21009\n/);
  }));

test("lists a target's registers with no program", () =>
  withDebugger([], async ({ send }) => {
    await send('set architecture amdgcn:gfx1100');
    assert.match(await send('maintenance print registers'), /^ Name +Nr.*\n v0 +0 +0 +0 +128 /);
    assert.match(await send('set architecture amdgcn:gfx1'), /The GPUs are amdgcn:gfx906/);
  }));

test('makes the calls that gdb cannot make on the host', async () =>
  withDebugger([await program('objects', 'gfx942')], async ({ send }) => {
    await send(`break ${lineOf('objects', 'all is set')}`);
    await send('run');
    await send('continue');
    const answers = {
      'square.Shape::area()': '0',
      'z(1)': '2',
      '3 * z + w': '{re = 6, im = 10}',
      'outer::larger<int>(3, 9)': '9',
      'outer::larger(0.5, 0.25)': '0.5',
      'total(1, 40L)': '41',
      'alignof(Tight)': '1',
    };
    for (const [expression, answer] of Object.entries(answers))
      assert.equal(await send(`output ${expression}`), answer);
    assert.match(await send('ptype shape'), /^ {4}virtual int area\(void\) const;$/m);
  }));
