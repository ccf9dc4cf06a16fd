// Findings in the debugger: the commands that reports end with, and `set check on`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { fromRoot } from '../support/paths.ts';
import { buildKernel } from '../support/toolchain.ts';
import { checkTranscript, withDebugger } from '../support/transcript.ts';
import { buildCorpus, checkReport } from './corpus.ts';

/** Gives a shell the command as it stands, and types `lines` into it. */
async function reopen({ command }, ...lines) {
  const script = `wavebreak() { "$0" "$MAIN" "$@"; }; printf '%s\\n' "$@" | ${command}`;
  const env = { ...process.env, MAIN: fromRoot('dist/cli/main.js') };
  return (await promisify(execFile)('bash', ['-c', script, process.execPath, ...lines], { env, timeout: 180_000 }))
    .stdout;
}

const kernel = async (launch) => [await buildKernel('test/check/shift.cl'), ...launch.split(' ')];

test('the command of a finding goes past the earlier ones, to its thread and its line', async () => {
  const { report } = await checkReport([await buildCorpus(), 'planted', 'past_the_end', 'atomic_bin', 'leak_in_loop']);
  const [, bin, leak] = report.findings;
  // Of the values 0 to 63, 16 is the first that leaves 16 when it is divided by 17.
  const atBin = await reopen(bin, 'print threadIdx.x', 'print values[threadIdx.x]');
  assert.match(atBin, /in atomicBin<true> \(bins=.*\n\d+\t {2}atomicAdd\(&bins.*\n.*\$1 = 16\n.*\$2 = 16\n/);
  assert.equal(atBin.match(/hit Finding/g).length, 1);
  assert.match(await reopen(leak, 'print i'), /\n\d+\t {4}HIP\(hipMalloc\(&block, 100\)\);.*\n.*\$1 = 0\n/);
});

test('a seed and the arguments of a lone kernel are part of the command', async () => {
  const launch = await kernel('--seed 5 --kernel total --grid 2 --block 1 --arg int[2] --arg 3');
  const [{ command, block, location }] = (await checkReport(launch)).report.findings;
  const shown = await reopen({ command }, 'print blockIdx.x', 'print rounds', 'reverse-step', 'continue');
  // The way there has been recorded, and going forwards ends at the same finding.
  assert.match(shown, /hit (Finding \S+).*\$2 = 3.*Continuing.*hit \1/s);
  assert.match(shown, new RegExp(`shift.cl:${location.line}\n.*\n.*\\$1 = ${block[0]}\n.*\\$2 = 3\n`));
});

test('set check on, at a stop before the GPU is used', async () =>
  checkTranscript('test/check/transcripts/findings.txt', [await buildCorpus()]));

test('a deadlock stops the program each time that it is resumed', async () =>
  checkTranscript(
    'test/check/transcripts/deadlock.txt',
    await kernel('--kernel stall --grid 1 --block 1 --arg int[1]'),
  ));

test('what `set var` writes counts as initialised, and nothing else does', async () => {
  const launch = [await buildKernel('test/check/unset.cl'), ...'--grid 1 --block 2 --arg int[4]'.split(' ')];
  await withDebugger(launch, async ({ send }) => {
    for (const line of ['set check on', 'tbreak 7', 'run', 'set var shared = {0, 0}']) await send(line);
    await send('lane apply all set var own[id] = 0');
    await send('set var own[1] = 0');
    assert.equal(await send('output larger(3, 4)'), '4');
    assert.match(await send('continue'), /uninitialized.*\n.*by thread \(1,0,0\).*\n.*unset.cl:10:/);
  });
});

test("the command of a race with the host stops at the host's access", async () => {
  const { report } = await checkReport([await buildCorpus(), 'planted', 'one_element_of_many']);
  const shown = await reopen(report.findings[0], 'print i', 'print values.data[i]', 'continue');
  assert.match(shown, /\n\d+\t {2}for \(int i = 0.*\n.*\$1 = 300\n.*\$2 = 1\n.*ran 1 cases.*exited normally/s);
});
