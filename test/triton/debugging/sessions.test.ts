import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../../support/cli.ts';
import { checkSession } from '../../support/manual.ts';
import { checkTranscript } from '../../support/transcript.ts';
import { PYTHON, TRITON_ENVIRONMENT } from '../../support/triton.ts';
import { WITHOUT_GDB } from './trace.ts';

const FOLDER = 'test/triton/debugging';
const scratch = mkdtempSync(join(tmpdir(), 'triton-'));
after(() => rmSync(scratch, { recursive: true }));
Object.assign(process.env, TRITON_ENVIRONMENT);

test('the session in docs/triton-debugging.md', () =>
  checkSession('docs/triton-debugging.md', ['--gpu', 'gfx1100', 'examples/row_variance.py']));

test('faults, findings, Gluon, polling, a fallback and copies of a file', () => {
  const args = ['--gpu', 'gfx1201', '--args', PYTHON, `${FOLDER}/troubles.py`, scratch];
  return checkTranscript(`${FOLDER}/troubles.txt`, args, { env: WITHOUT_GDB });
});

test("the exact code shows no tensor, even where Triton's debug info describes an element", () => {
  const env = { ...WITHOUT_GDB, LLVM_EXTRACT_DI_LOCAL_VARIABLES: '1' };
  return checkTranscript(`${FOLDER}/exact.txt`, ['--exact-code', '--args', PYTHON, 'examples/row_variance.py'], {
    env,
  });
});

test("a profile charges Triton's own functions to the user's lines", async () => {
  const file = join(scratch, 'profile.json');
  await wavebreak(['profile', '--format', 'json', '--output', file, PYTHON, 'examples/row_variance.py']);
  const { kernels, worstLines } = JSON.parse(readFileSync(file, 'utf8'));
  const [{ name, programs, lines }] = kernels;
  const at = (number) => lines.find(({ line }) => line === number);
  assert.deepEqual([name, programs, at(11).function], ['variance', 3, 'squared_distance']);
  assert.ok(lines.every(({ file }) => file === '' || file.endsWith('/row_variance.py')));
  // Each of 3 programs has 4 waves, and each wave loads in both iterations.
  assert.equal(at(21).globalAccesses, 3 * 4 * 2);
  assert.ok(at(23).instructions > at(21).instructions / 2);
  assert.doesNotMatch(JSON.stringify(worstLines), /work-item|work-group/);
});
