import assert from 'node:assert/strict';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip } from '../support/toolchain.ts';
import { checkTranscript } from '../support/transcript.ts';
import { PROGRAMS } from './scenes.ts';

const TRANSCRIPT = 'test/debugger/transcripts/hip-errors.txt';
const build = (options) => buildHip(`${PROGRAMS}/hip-errors.hip`, options);

test('catch hiperr under HIP 5.2, with lazy binding', async () => checkTranscript(TRANSCRIPT, [await build({})]));

test('catch hiperr under HIP 6.3, with calls bound at load', async () =>
  checkTranscript(TRANSCRIPT, [await build({ targets: ['gfx942'], flags: ['-Wl,-z,now,-z,relro'] })]));

test('MI gives the error of a catchpoint as fields', async () => {
  const input = '-catch-hiperr -t -c "$_hiperr == 101"\n-exec-run\n-gdb-exit\n';
  const { stdout } = await wavebreak(['debug', '-nx', '-i=mi', await build({})], { input });
  assert.match(stdout, /^\^done,bkpt=\{number="1",type="catchpoint",disp="del",.*catch-type="hiperr"/m);
  assert.match(stdout, /^\*stopped,.*bkptno="1".*hiperr-code="101",hiperr-name="hipErrorInvalidDevice",hiperr-str="/m);
});

test('a pending breakpoint with a condition stops in a library that is loaded later', async () => {
  const commands = ['set breakpoint pending on', 'break hsa_init if $rsp != 0', 'run'].flatMap((each) => ['-ex', each]);
  const { stdout } = await wavebreak(['debug', '-nx', '-batch', ...commands, await build({})]);
  assert.match(stdout, /Breakpoint 1, .* in hsa_init /);
});
