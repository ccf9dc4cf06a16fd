import assert from 'node:assert/strict';
import { test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildKernel, compile } from '../support/toolchain.ts';

test('a malformed packet is an error of its queue, and other queues go on', async () => {
  const client = await compile('cc', ['-lhsa-runtime64'], 'test/faults/packets.c');
  const { status, stdout, stderr } = await wavebreak(['run', client, await buildKernel('test/faults/idle.s'), '200']);
  assert.equal(status, 0, stderr);
  const lines = stdout.trimEnd().split('\n');
  const [random, good] = lines.splice(-2);
  assert.equal(lines.length, 18);
  for (const line of lines) assert.match(line, /: queue error$/);
  assert.match(random, /^random: [1-9]\d+ completed, [1-9]\d+ refused$/);
  assert.equal(good, 'good: completed');

  const messages = stderr.trimEnd().split('\n');
  assert.equal(messages.length, lines.length + Number(/(\d+) refused/.exec(random)[1]));
  for (const message of messages) assert.match(message, /^wavebreak: (A |Packets of type|\d+ bytes of private)/);
});
