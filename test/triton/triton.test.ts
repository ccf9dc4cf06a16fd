import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { checkExamples } from '../support/manual.ts';
import { fromRoot } from '../support/paths.ts';
import { NEWER_ROCM } from '../support/toolchain.ts';
import { PYTHON, TRITON_ENVIRONMENT } from '../support/triton.ts';

const env = { ...process.env, ...TRITON_ENVIRONMENT };
const PYTEST = ['python', '-m', 'pytest', '-q', '-p', 'no:cacheprovider'];
const folder = mkdtempSync(join(tmpdir(), 'triton-test-'));
after(() => rmSync(folder, { recursive: true }));

function written(name, text) {
  const path = join(folder, name);
  mkdirSync(join(path, '..'), { recursive: true });
  writeFileSync(path, text);
  return path;
}

async function findingsOf(args, options = { env }) {
  const { status, stdout, stderr } = await wavebreak(
    ['check', '--format', 'json', '--output', join(folder, 'report.json'), ...args],
    options,
  );
  return { status, stdout, stderr, findings: JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8')).findings };
}

test("the manual's tutorial finds a wrong mask", () => checkExamples('docs/triton.md', { env }));

test('every way of launching gives the right result on gfx950', async () => {
  const { status, stdout } = await wavebreak(['run', '--gpu', 'gfx950', ...PYTEST, 'test/triton/launches.py'], { env });
  assert.equal(status, 0, stdout);
  assert.match(stdout, /^22 passed/m);
});

test('on gfx1151 they do so too, and have no findings', async () => {
  const { status, stdout, findings } = await findingsOf(['--gpu', 'gfx1151', ...PYTEST, 'test/triton/launches.py']);
  assert.deepEqual(findings, []);
  assert.equal(status, 0, stdout);
});

test('each bug is found at its line, with its program, its element and the stack of its launch', async () => {
  const lines = readFileSync(fromRoot('test/triton/bugs.py'), 'utf8').split('\n');
  const planted = lines.flatMap((text, index) => {
    const [, kind, message] = /^ +# ([a-z-]+): (.*)/.exec(text) ?? [];
    return kind ? { kind, message, line: index + 2 } : [];
  });
  const { findings } = await findingsOf(['test/triton/bugs.py']);
  assert.equal(findings.length, planted.length, JSON.stringify(findings.map(({ message }) => message)));
  for (const [index, { kind, message, line }] of planted.entries()) {
    const found = findings[index];
    assert.equal(found.kind, kind);
    assert.ok(found.message.includes(message), `${found.message}\nlacks\n${message}`);
    assert.ok(
      [found.location, ...found.related].some((place) => place.line === line),
      message,
    );
    const launch = found.related.find((each) => each.message === 'launched');
    assert.deepEqual(
      launch.backtrace.map((frame) => frame.function),
      ['main', '<module>'],
    );
    assert.match(lines[launch.line - 1], /\[\(\d,\)\]\(/);
  }
  assert.deepEqual(findings.at(-1).block, [1, 0, 0]);
});

test('their fixed twins are clean', async () => {
  const { status, findings } = await findingsOf(['test/triton/bugs.py', 'fixed']);
  assert.deepEqual(findings, []);
  assert.equal(status, 0);
});

test('a script with a BOM, CRLF and an odd path names the element that it faults on', async () => {
  const kernel = [
    '\ufeffimport torch, triton, triton.language as tl',
    '@triton.jit',
    'def far(x):',
    '    tl.store(x + 5000, 1.0)',
    'far[(1,)](torch.zeros(10))',
  ];
  const script = written('mes noyaux/Été.PY', kernel.join('\r\n'));
  const { status, stderr } = await wavebreak(['run', script], { env });
  assert.match(stderr, /by program \(0,0,0\).*\n {2}in far at .*Été.PY:4\n/);
  assert.match(stderr, /That is element 5000 of `x`, which has 10\.\n {2}launched from <module> at .*Été.PY:5/);
  assert.match(stderr, /DeviceError: wavebreak: the kernel far made an invalid memory access/);
  assert.equal(status, 1);
});

test("with ROCm's PyTorch, Triton's own driver uses HIP, and a block from ctypes is the user's", async () => {
  const options = { env: { ...env, TRITON_LIBHIP_PATH: join(NEWER_ROCM, 'lib/libamdhip64.so') } };
  const { stdout, stderr, findings } = await findingsOf(['--gpu', 'gfx942', 'test/triton/with_hip.py'], options);
  assert.equal(stdout, 'HIPDriver [0, 1, 4, 9, 16, 25, 36]\n', stderr);
  assert.deepEqual(
    findings.map(({ message }) => message),
    [
      'write of 4 bytes, 0 bytes after a 28-byte block allocated at with_hip.py:23',
      '28 bytes in 1 block, allocated at with_hip.py:23 and never freed',
    ],
  );
});

test('a Triton that is too new, and a chip that Triton lacks, each get one line', async () => {
  written('new/triton/__init__.py', "__version__ = '4.1.0'\nfrom . import runtime");
  written(
    'new/triton/runtime.py',
    'class KernelInterface:\n def __getitem__(s, g): pass\nclass JITFunction(KernelInterface): pass',
  );
  const script = written('new/launch.py', "import triton\nprint('imported')\ntriton.runtime.JITFunction()[1]");
  const tooNew = await wavebreak(['run', script], { env });
  assert.match(tooNew.stderr, /^wavebreak: cannot serve Triton 4.1.0. Install one from 3.4 to .*\n$/);
  assert.deepEqual([tooNew.stdout, tooNew.status], ['imported\n', 125]);

  const oldChip = await wavebreak(['run', '--gpu', 'gfx906', 'examples/add.py'], { env });
  assert.match(oldChip.stderr, /^wavebreak: Triton does not compile for gfx906. Give --gpu one of gfx908, .*\n$/);
  assert.equal(oldChip.status, 125);
});

test("Python's own path and sitecustomize stay as they are, whoever sets PYTHONPATH", async () => {
  written('site/sitecustomize.py', 'WHOSE = "mine"');
  const code = "import sys, sitecustomize; print(sitecustomize.WHOSE, sys.path[1], 'wavebreak_triton' in sys.modules)";
  const { stdout } = await wavebreak(['run', 'env', `PYTHONPATH=${join(folder, 'site')}`, PYTHON, '-c', code]);
  assert.equal(stdout, `mine ${join(folder, 'site')} True\n`);
});
