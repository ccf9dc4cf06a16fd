import assert from 'node:assert/strict';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip, compile, PLAIN_HOST } from '../support/toolchain.ts';

const folder = mkdtempSync(join(tmpdir(), 'libraries é-'));
after(() => rmSync(folder, { recursive: true }));

function saved(path, name) {
  copyFileSync(path, join(folder, name));
  return join(folder, name);
}

const opener = (...flags) => compile('cc', flags, 'test/runtime/opens.c');
const outcome = ({ status, stdout, stderr }) => [status, stdout, stderr];

describe('a runtime that imports HSA functions of the future', () => {
  const REFUSAL = 'wavebreak: hsa_amd_crystal_ball_polish is not supported\n';
  const NAME = 'libamdhip64.so.9';
  const FLAGS = ['-shared', '-fPIC', `-Wl,-z,now,-soname,${NAME}`, '-lhsa-runtime64'];
  const runtime = async () => saved(await compile('cc', FLAGS, 'test/runtime/newer-runtime.c'), NAME);

  it('loads with dlopen. A query prints nothing, and another call says that it is refused', async () => {
    const args = ['run', await opener(), await runtime()];
    assert.deepEqual(outcome(await wavebreak([...args, 'ask'])), [0, 'ask: 1\n', '']);
    assert.deepEqual(outcome(await wavebreak([...args, 'act'])), [0, 'act: 1\n', REFUSAL]);
  });

  it('loads with a program that is linked to it, under a script and under AddressSanitizer', async () => {
    for (const flags of [[], ['-fsanitize=address']]) {
      const linking = [`-Wl,--no-as-needed,--allow-shlib-undefined,-rpath,${folder}`, await runtime()];
      const command = ['sh', '-c', 'exec "$@"', 'sh', await opener(...flags, ...linking), 'ask', 'act'];
      assert.deepEqual(outcome(await wavebreak(['run', ...command])), [0, 'ask: 1\nact: 1\n', REFUSAL]);
    }
  });

  it("leaves dlopen the search path of the program's own", async () => {
    saved(await compile('cc', ['-shared', '-fPIC'], 'test/runtime/opens.c'), 'libplain.so');
    const program = saved(await opener('-Wl,--enable-new-dtags,-rpath,$ORIGIN'), 'opener');
    assert.deepEqual(outcome(await wavebreak(['run', program, 'libplain.so'])), [0, '', '']);
  });
});

describe('the device of a process whose code is in libraries', () => {
  const library = async (...targets) => {
    const flags = ['-shared', '-fPIC', ...PLAIN_HOST];
    return saved(await buildHip('test/runtime/library.hip', { targets, flags, toolchain: 'newer' }), `${targets}.so`);
  };

  it('suits as many as it can, and one for an unknown chip does not matter', async () => {
    const libraries = [await library('gfx803'), await library('gfx1030', 'gfx942'), await library('gfx942')];
    const expected = [0, 'launch: 42\n', ''];
    assert.deepEqual(outcome(await wavebreak(['run', await opener(), ...libraries, 'launch'])), expected);
    const named = ['run', '--gpu', 'gfx1030', await opener(), libraries[2], libraries[1], 'launch'];
    assert.deepEqual(outcome(await wavebreak(named)), expected);
  });

  it('is named, with --gpu, when a library that came later has no code for it', async () => {
    const libraries = [await library('gfx1030', 'gfx942'), 'launch', await library('gfx942'), 'launch', 'launch'];
    const { stdout, stderr } = await wavebreak(['run', await opener(), ...libraries]);
    assert.match(stdout, /^launch: 42\nlaunch: -\d+\nlaunch: -\d+\n$/);
    assert.match(stderr, /^wavebreak: HIP found no code .* gfx1030\. .*--gpu\n +\/.*gfx942\.so has code for gfx942\n$/);
  });
});

it('says when OpenCL went to another platform', async () => {
  const program = await compile('cc', ['-lOpenCL'], 'test/runtime/opencl-host.c');
  const driver = saved(await compile('cc', ['-shared', '-fPIC'], 'test/runtime/opens.c'), 'libother.so');
  const { stderr } = await wavebreak(['check', program], { env: { ...process.env, OCL_ICD_VENDORS: driver } });
  assert.match(stderr, /OpenCL went to another platform \(libother\.so\)/);
  assert.doesNotMatch(stderr, /no process used the GPU/);
});
