// `finish` and calls on generated records. RECORD_SEEDS=N tries N seeds with each compiler.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BUILD } from '../support/paths.ts';
import { CLANG_RELEASE, compile, generatedSource, TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { withDebugger } from '../support/transcript.ts';
import { recordProgram } from './records.ts';

const SEEDS = Number(process.env.RECORD_SEEDS ?? 1);
const RECORDS = 30;

/** Without HIP's headers and the host's half, a source compiles in a fraction of the time. */
function build(source, release, target, extra = []) {
  const flags = [
    '-x',
    'hip',
    '--cuda-device-only',
    '--no-gpu-bundle-output',
    '-nogpuinc',
    '-nogpulib',
    '-w',
    '-fno-crash-diagnostics',
  ];
  const args = [...flags, `--offload-arch=${target}`, '-std=c++17', '-g', '-O0', '-fstandalone-debug', ...extra];
  return compile(`clang++-${release}`, args, generatedSource('records.hip', source), '.hsaco');
}

/** A text for each `finish` and call that is not right. */
function tryAll(path, cases) {
  return withDebugger([path, '--kernel', 'all', '--grid', '1', '--block', '1'], async ({ send }) => {
    const found = [];
    for (const [index, { name, text, holds, call }] of cases.entries()) {
      await send(`tbreak make_${name}`);
      await send(index === 0 ? 'run' : 'continue');
      const returned = await send('finish');
      const isRight = /Value returned is/.test(returned) && / = true\n$/.test(await send(`print ${holds('$')}`));
      if (!isRight) found.push(`${text}\n  ${holds('')}\n  ${returned.trim().split('\n').at(-1)}`);
      const answer = await send(`print ${call}`);
      if (!/ = true\n$/.test(answer)) found.push(`${text}\n  ${call}: ${answer}`);
    }
    return found;
  });
}

for (const [toolchain, release] of Object.entries(CLANG_RELEASE)) {
  for (let seed = 1000 * release; seed < 1000 * release + SEEDS; seed++) {
    test(`records are returned and passed as clang ${release} does it: seed ${seed}`, async () => {
      const { source, cases } = recordProgram(seed, RECORDS);
      const targets = TOOLCHAIN_TARGETS[toolchain];
      const path = await build(source, release, targets[(seed + release) % targets.length]);
      const failures = await tryAll(path, cases);
      assert.ok(failures.length === 0, `${path}\n${failures.join('\n')}`);
    });
  }
}

test('without its source, a record is right or is refused', async () => {
  const { source, cases } = recordProgram(2, RECORDS);
  const path = await build(source, 19, 'gfx1201', [`-ffile-prefix-map=${BUILD}=/nowhere`]);
  const failures = await tryAll(path, cases);
  for (const failure of failures) assert.match(failure, /Cannot determine contents|does not tell how/);
  assert.ok(failures.length > 0 && failures.length < 1.5 * RECORDS, `${failures.length} were refused`);
});
