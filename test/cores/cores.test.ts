import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { replaceFile } from '../../dist/common/replace-file.js';
import { readCore } from '../../dist/session/cores/core.js';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel } from '../support/toolchain.ts';
import { withDebugger } from '../support/transcript.ts';

/** Written by the first release that had cores. Never write it anew: a new version gets a sample of its own. */
const SAMPLE = fromRoot('test/cores/version-1.core');

const folder = mkdtempSync(join(tmpdir(), 'wavebreak cœurs '));
after(() => rmSync(folder, { recursive: true }));

for (const [target, level] of [
  ['gfx90a', 0],
  ['gfx1201', 2],
] as const) {
  test(`a core answers as the stopped kernel did, on ${target} at -O${level}`, async () => {
    const kernel = await buildKernel('test/cores/gather.cl', { target, level });
    const launch = '--seed 3 --grid 3 --block 40 --arg int[120] --arg int[40]=iota --arg 0'.split(' ');
    const questions = [
      ...['thread', 'info threads', 'info dispatches -full', 'info queues', 'info agents', 'disassemble'],
      ...['info all-registers', 'info lanes', 'lane apply all backtrace -full', 'x/64xw local#0'].map(
        (question) => `thread apply all -c ${question}`,
      ),
      ...['x/1100xw table', 'x/4000xw private_wave#0'],
    ];
    await withDebugger([kernel, ...launch], async ({ send }) => {
      const ask = async () => {
        const answers = [];
        for (const question of questions) answers.push(await send(question));
        return answers;
      };
      await send('break fetch');
      assert.match(await send('run'), /hit Breakpoint 1/);
      await send('lane 5');
      const live = await ask();
      assert.match(live.join(), /waits in gather[\s\S]*item = 39/);
      assert.match(await send(`gcore ${join(folder, target)}`), /^Saved corefile/);
      assert.match(await send('continue'), /hit Breakpoint 1/);
      await send(`core-file ${join(folder, target)}`);
      assert.deepEqual(await ask(), live);
    });
  });
}

test('run --core saves a fault of a HIP program, which opens once the program is gone', async () => {
  const [program, core] = [join(folder, 'trouble'), join(folder, 'fault.core')];
  copyFileSync(await buildHip('test/cli/trouble.hip'), program);
  const { status, stderr } = await wavebreak(['run', '--core', core, program, 'overrun']);
  assert.equal(status, 134);
  assert.ok(stderr.includes(`wavebreak debug --core '${core}'`), stderr);
  rmSync(program);
  const { stdout } = await wavebreak(['debug', '--batch', '--core', core, '-ex', 'up', '-ex', 'print threadIdx']);
  assert.match(stdout, /stopped because of SIGSEGV.\nInvalid write.*\nThe address is 8 bytes past the end/);
  assert.match(stdout, /put \(values=\w+, index=1026\)[\s\S]*\$1 = \{x = 6, y = 4, z = 0\}/);
});

test('memory that is not used takes no room', async () => {
  const core = join(folder, 'large.core');
  const kernel = await buildKernel('test/cores/gather.cl', { target: 'gfx90a' });
  const launch = '--grid 2 --block 40 --arg int[800000000] --arg int[40] --arg 1024'.split(' ');
  assert.equal((await wavebreak(['run', '--core', core, kernel, ...launch])).status, 134);
  assert.ok(statSync(core).size < 100_000);
  const { memory } = readCore(core).device;
  const { address } = memory.inventory().allocations.find(({ size }) => size === 3_200_000_000);
  const words = (index) => [...new Int32Array(memory.read(address + 4 * index, 8).buffer)];
  assert.deepEqual(
    [words(0), words(799_999_998)],
    [
      [49, 59],
      [0, 0],
    ],
  );
});

test('a core that is cut or changed anywhere is refused by name', async () => {
  const whole = readFileSync(SAMPLE);
  const path = join(folder, 'damaged');
  const refusal = (bytes) => {
    writeFileSync(path, bytes);
    try {
      return readCore(path) && 'It opened.';
    } catch (error) {
      return error.message.replace(path, 'FILE');
    }
  };
  for (let at = 0; at < whole.length; at += at < 100 ? 1 : 97) {
    assert.match(refusal(whole.subarray(0, at)), /^the core FILE is cut short/);
    assert.match(refusal(whole.with(at, whole[at] ^ 4)), /FILE is (corrupt|cut short|not a wavebreak core)/);
  }
  assert.match(refusal(Buffer.concat([whole, Buffer.of(0)])), /FILE is corrupt/);

  const later = Buffer.from(whole.with(16, 99));
  createHash('sha256').update(later.subarray(72)).update(later.subarray(0, 40)).digest().copy(later, 40);
  assert.match(refusal(later), /FILE has format version 99/);
  const { status, stderr } = await wavebreak(['debug', '--core', path]);
  assert.deepEqual({ status, named: stderr.includes(path) }, { status: 125, named: true });
});

test('a full disk is an error, and leaves the old file and no other', () => {
  const place = mkdtempSync(join(folder, 'full '));
  const path = join(place, 'core');
  writeFileSync(path, 'old');
  const fillDisk = (fd) => {
    writeFileSync(fd, 'new');
    writeFileSync('/dev/full', 'more');
  };
  assert.throws(() => replaceFile(path, fillDisk), { message: `cannot write ${path}: no space left on device` });
  assert.deepEqual([readdirSync(place), readFileSync(path, 'utf8')], [['core'], 'old']);
  assert.throws(() => replaceFile(place, fillDisk), /not a regular file/);
});
