import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { startWavebreak, wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, compile } from '../support/toolchain.ts';

const SOURCE = 'test/cli/trouble.hip';
const trouble = await buildHip(SOURCE);
const folder = mkdtempSync(join(tmpdir(), 'run-'));
after(() => rmSync(folder, { recursive: true }));

function at(mark) {
  const lines = readFileSync(fromRoot(SOURCE), 'utf8').split('\n');
  return `at .*trouble\\.hip:${lines.findIndex((line) => line.endsWith(`// ${mark}`)) + 1}\\n`;
}

/** A process whose parent has died may stay a zombie, if nothing in the container collects it. */
function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

async function assertSoon(holds, message) {
  for (let tries = 0; tries < 1000 && !holds(); tries++) await sleep(20);
  assert.ok(holds(), message);
}

function assertEnds(pid) {
  assert.ok(pid > 1);
  return assertSoon(() => !isAlive(pid), `process ${pid} lingers`);
}

async function startHanging(command = [trouble, 'announce']) {
  const temporary = mkdtempSync(join(folder, 'tmp-'));
  const child = startWavebreak(['run', ...command], { env: { ...process.env, TMPDIR: temporary } });
  const exited = once(child, 'exit');
  const [announcement] = await once(child.stdout, 'data');
  return { child, exited, temporary, pid: Number.parseInt(announcement.toString(), 10) };
}

describe('wavebreak run', { concurrency: 2 }, () => {
  it("passes on the program's arguments, stdin and status", async () => {
    const result = await wavebreak(['run', 'sh', '-c', 'cat; echo "$@"; exit 7', 'sh', '--stats', '-h'], {
      input: 'in\n',
    });
    assert.deepEqual(result, { status: 7, signal: null, stdout: 'in\n--stats -h\n', stderr: '' });
  });

  it('gives each process of a command its own device, and adds up their statistics', async () => {
    const one = await wavebreak(['run', '--stats', '--seed', '5', trouble, 'fine', '3']);
    const two = await wavebreak(['run', '--stats', 'sh', '-c', '"$0" fine & "$0" fine; wait', trouble]);
    assert.deepEqual([one.status, two.status], [3, 0]);
    const counts = ({ stderr }) =>
      /^wavebreak: (\d+) dispatches, (\d+) waves, (\d+) instructions/.exec(stderr).slice(1).map(Number);
    assert.ok(counts(one).every((count) => count > 0));
    assert.deepEqual(
      counts(two),
      counts(one).map((count) => 2 * count),
    );
    const pointers = [...(one.stdout + two.stdout).matchAll(/0x\w+/g)].map(String);
    assert.deepEqual(pointers, Array(3).fill(pointers[0]));
  });

  it('gives back the memory of a process that has ended', async () => {
    // The open file keeps the arena's pages, unless wavebreak discards them.
    const script = `"$0" announce > "$1" & until [ -s "$1" ]; do sleep 0.1; done
      exec 3< "$(find /proc/$WAVEBREAK_PID/fd -lname '*wavebreak-arena*')"
      stat -L -c %b /dev/fd/3; kill $!
      until [ "$(stat -L -c %b /dev/fd/3)" = 0 ]; do sleep 0.1; done`;
    const command = ['sh', '-c', script, trouble, join(folder, 'announcement')];
    const { status, stdout, stderr } = await wavebreak(['run', '--timeout', '60', ...command]);
    assert.equal(status, 0, stderr);
    assert.ok(Number(stdout) > 0, stdout);
  });

  it('compiles a source with --cflags, whatever its path', async () => {
    const source = join(folder, "my café's $HOME.hip");
    writeFileSync(source, '\ufeff#include <cstdio>\r\nint main() { puts(WORDS); }\r\n');
    const result = await wavebreak(['run', '--cflags', `-DWORDS='"two words"' -O1`, source]);
    assert.deepEqual(result, { status: 0, signal: null, stdout: 'two words\n', stderr: '' });
  });

  it('finds device code in a shared library', async () => {
    const library = await buildHip(SOURCE, { targets: ['gfx90a'], flags: ['-shared', '-fPIC'] });
    writeFileSync(join(folder, 'empty.c'), '');
    const program = await compile('cc', ['-Wl,--no-as-needed', library], join(folder, 'empty.c'));
    const { status, stderr } = await wavebreak(['run', program, 'null']);
    assert.equal(status, 134);
    assert.match(stderr, new RegExp(`in put ${at('store')}[^]*The pointer is null`));
  });

  it('names the address, the lane and the line of an invalid access', async () => {
    const { status, stdout, stderr } = await wavebreak(['run', trouble, 'overrun']);
    const base = Number(stdout.split(' ')[1]);
    const report = [
      `^wavebreak: invalid write of 4 bytes at address 0x${(base + 4 * 1026).toString(16)}\\n`,
      '  by lane 6 of wave 1 in work-group \\(1,0,0\\), which is work-item \\(6,4,0\\)\\n',
      `  in put ${at('store')}.*values\\[index\\] = 1;.*\\n  called from stray ${at('call')}`,
      '  instruction 0x\\w+: flat_store_dword .*\\n',
      `  The address is 8 bytes past the end of the nearest device allocation of 4096 bytes at 0x${base.toString(16)}`,
    ];
    assert.match(stderr, new RegExp(report.join('')));
    assert.equal(status, 134);
  });

  for (const [mode, status, report] of [
    ['freed', 134, 'The address is 8 bytes into a freed device allocation of 4096 bytes'],
    ['between', 134, 'The address is 4100 bytes past the end of the nearest device allocation of 4 bytes'],
    ['trap', 134, `the kernel aborted.*\\n.*\\n  in trap ${at('trap')}`],
    ['image', 125, `sampling a texture, .* is not supported \\(image_load\\)\\n.*\\n  in graphics ${at('image')}`],
  ]) {
    it(`reports ${mode}`, async () => {
      const result = await wavebreak(['run', trouble, mode]);
      assert.match(result.stderr, new RegExp(report));
      assert.equal(result.status, status);
    });
  }

  it('shows where the waves were at --timeout, keeps buffered output, and ends the whole command', async () => {
    const { status, stdout, stderr } = await wavebreak([
      'run',
      '--timeout',
      '5',
      'sh',
      '-c',
      '"$0" hang; echo next',
      trouble,
    ]);
    assert.equal(status, 124);
    assert.match(stderr, new RegExp(`6 waves waiting at a barrier.*\\n +in hang ${at('barrier')}`));
    assert.match(stderr, new RegExp(`2 waves running.*\\n +in hang ${at('spin')}`));
    assert.match(stdout, /^\d+ 0x\w+\n$/);
    await assertEnds(Number.parseInt(stdout, 10));
  });

  it('passes on Ctrl-C, and leaves no file', async () => {
    const { child, exited, temporary, pid } = await startHanging();
    child.kill('SIGINT');
    assert.deepEqual(await exited, [130, null]);
    await assertEnds(pid);
    assert.deepEqual(readdirSync(temporary), []);
  });

  it('ends when the program is killed', async () => {
    const { exited, pid } = await startHanging();
    process.kill(pid, 'SIGKILL');
    assert.deepEqual(await exited, [137, null]);
  });

  it('names the signal that ended the program, and ends what that had started', async () => {
    const { status, stdout, stderr } = await wavebreak(['run', 'sh', '-c', 'sleep 1000 & echo $!; kill -SEGV $$']);
    assert.deepEqual({ status, stderr }, { status: 139, stderr: 'wavebreak: SIGSEGV ended the program\n' });
    await assertEnds(Number(stdout));
  });

  it('spares what a script that ends by itself leaves running', async () => {
    const script = '(while [ -d "$WAVEBREAK_FOLDER" ]; do sleep 0.05; done; echo late) &';
    assert.equal((await wavebreak(['run', 'sh', '-c', script])).stdout, 'late\n');
  });

  it('takes the compiler along when it is killed', async () => {
    const bin = mkdtempSync(join(folder, 'bin-'));
    writeFileSync(join(bin, 'hipcc'), '#!/bin/sh\nsleep 1000 & echo $!; wait\n', { mode: 0o755 });
    const child = startWavebreak(['run', SOURCE], { env: { ...process.env, PATH: `${bin}:${process.env.PATH}` } });
    const [announcement] = await once(child.stderr, 'data');
    child.kill('SIGKILL');
    await assertEnds(Number(announcement));
  });

  for (const [what, script] of [
    ['uses the GPU', '"$0" announce; true'],
    ['never does', 'sleep 1000 & echo $!; wait'],
  ]) {
    it(`takes a program that ${what} along when it is killed`, async () => {
      const { child, pid, temporary } = await startHanging(['sh', '-c', script, trouble]);
      child.kill('SIGKILL');
      await assertEnds(pid);
      await assertSoon(() => readdirSync(temporary).length === 0, 'temporary files are left');
    });
  }
});

describe('wavebreak refuses with one line and status 125', { concurrency: 2 }, () => {
  const [cut, old, empty] = ['cut', 'old', 'empty'].map((name) => join(folder, name));
  const image = readFileSync(trouble);
  writeFileSync(cut, image.subarray(0, image.length / 2), { mode: 0o755 });
  // The low byte of the code object's ELF flags names its processor.
  copyFileSync(trouble, old);
  image[image.indexOf('\x7fELF', 1, 'latin1') + 48] = 0x2a;
  writeFileSync(old, image);
  mkdirSync(empty);
  const windowsScript = join(folder, 'windows.sh');
  writeFileSync(windowsScript, '#!/bin/sh\r\ntrue\r\n', { mode: 0o755 });

  for (const [args, message, env] of [
    [['run', 'missing'], 'missing: no such file or command'],
    [['run', 'missing.hip'], 'cannot read missing.hip: no such file or directory'],
    [['run', 'LICENSE'], 'LICENSE is not executable'],
    [['run', windowsScript], 'its #! line ends in a carriage return'],
    [['run', cut], 'is corrupt'],
    [['run', old], 'has code only for gfx803'],
    [['run', '--gpu', 'gfx1030', trouble], 'has no code for gfx1030, only for gfx906'],
    [['run', '--gpu', 'sm_80', trouble], '--gpu sm_80 is not supported. Use one of gfx906'],
    [['run', SOURCE], 'needs hipcc, which was not found', { PATH: empty, ROCM_PATH: empty }],
    [['run', '--kernel', 'stray', trouble], '--kernel is for a kernel with no host program'],
    [['run', '--cflags', '-O2', trouble], '--cflags is for sources'],
    [['run', '--seed', '1', '--jobs', '2', trouble], '--seed repeats a run only on one thread'],
    [['run', '--timeout', 'soon', trouble], 'must be a number of seconds'],
    [['run', '--frobnicate', trouble], "unknown option '--frobnicate'"],
    [['run'], 'missing required argument'],
  ]) {
    it(message, async () => {
      const { status, stdout, stderr } = await wavebreak(args, { env });
      assert.deepEqual({ status, stdout }, { status: 125, stdout: '' });
      assert.match(stderr, /^wavebreak: .*\n$/);
      assert.ok(stderr.includes(message), stderr);
    });
  }
});

it('prints its version', async () => {
  const { version } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));
  assert.deepEqual(await wavebreak(['--version']), { status: 0, signal: null, stdout: `${version}\n`, stderr: '' });
});
