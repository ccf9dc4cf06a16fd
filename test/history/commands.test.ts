import { test } from 'node:test';
import { checkSession } from '../support/manual.ts';
import { buildHip } from '../support/toolchain.ts';
import { checkTranscript } from '../support/transcript.ts';

test('the tutorial traces a wrong number through two kernels', () =>
  checkSession('docs/time-travel.md', ['examples/slope.hip']));

for (const topic of ['stores', 'late-stores', 'hidden-stores', 'registered']) {
  test(`memory that the host shares: ${topic}`, async () => {
    const program = await buildHip('test/history/stores.hip', { targets: ['gfx906'], level: 0 });
    await checkTranscript(`test/history/transcripts/${topic}.txt`, [program]);
  });
}

for (const topic of ['steps', 'stops', 'host', 'edges']) {
  test(`going backwards: ${topic}`, async () => {
    const program = await buildHip('test/history/past.hip', { targets: ['gfx906'], level: 0 });
    await checkTranscript(`test/history/transcripts/${topic}.txt`, [program]);
  });
}
