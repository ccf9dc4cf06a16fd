import { test } from 'node:test';
import { checkTranscript } from '../support/transcript.ts';
import { program } from './programs.ts';

test('steps through library headers, macros, and values at entry', async () => {
  const path = await program('functors', 'gfx90a', { flags: ['-w', '-fdebug-macro'] });
  await checkTranscript('test/values/functors.transcript', [path]);
});

test('captures that the optimiser has left only in outer frames', async () =>
  checkTranscript('test/values/captures.transcript', [await program('functors', 'gfx942', { level: 2 })]));
