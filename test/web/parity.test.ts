import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startSession } from './session.ts';

const KERNEL = 'test/debugger/programs/arms.cl --grid 1 --block 32 --arg int[32]=iota --arg int[32]'.split(' ');

const STEPS = [
  ['break arms.cl:12', { kind: 'break', location: 'arms.cl:12' }],
  ['record', { kind: 'record', on: true }],
  ['run', { kind: 'run' }],
  ['thread 1 4', { kind: 'thread', thread: '1', lane: 4 }],
  ['step', { kind: 'resume', step: 'line', into: true }],
  ['up', { kind: 'up' }],
  ['up', { kind: 'up' }],
  ['down', { kind: 'down' }],
  ['down', { kind: 'down' }],
  ['frame 9', { kind: 'frame', level: 9 }],
  ['finish', { kind: 'resume', step: 'out' }],
  ['stepi', { kind: 'resume', step: 'instruction', into: true }],
  ['reverse-next', { kind: 'resume', step: 'line', reverse: true }],
  ['record goto end', { kind: 'present' }],
  ['delete 1', { kind: 'delete', numbers: [1] }],
  ['advance arms.cl:17', { kind: 'advance', location: 'arms.cl:17' }],
  ['set $at = &tally[0]', { kind: 'assign', variable: '$at', expression: '&tally[0]' }],
  ['origin $at[2]', { kind: 'origin', expression: '$at[2]' }],
  ['record goto dispatch 1', { kind: 'dispatch', id: 1 }],
  ['record goto end', { kind: 'present' }],
  ['record stop', { kind: 'record', on: false }],
  ['set check on', { kind: 'check', on: true }],
  ['set check-from nonsense!', { kind: 'check-from', id: 'nonsense!' }],
  ['continue', { kind: 'resume' }],
];

const SETUP = ['define hook-step', 'echo before\\n', 'end', 'define hookpost-down', 'echo after\\n', 'end'];

async function printedFor(call, request) {
  const { child, url, ended } = await startSession(KERNEL);
  const printed = { stdout: '', stderr: '' };
  for (const name of Object.keys(printed)) {
    child[name].on('data', (text) => {
      printed[name] += text;
    });
  }
  const post = (name, body) => fetch(url + name, { method: 'POST', body: JSON.stringify(body) });
  await post('command', { lines: SETUP });
  for (const step of STEPS) assert.equal((await post(call, request(step))).status, 200);
  await post('command', { lines: ['quit'] });
  await ended;
  // The first prompt may have come before anyone listened.
  return { ...printed, stdout: printed.stdout.slice(printed.stdout.indexOf(STEPS[0][0])) };
}

test("each of the page's controls prints what its command does, hooks included", async () => {
  const typed = await printedFor('command', ([line]) => ({ lines: [line] }));
  assert.match(typed.stdout, /Value returned is \$1 = 16\n.*\$at\[2\] = 4 was written by .* exited normally/s);
  assert.match(typed.stdout, /step\nbefore\n.*\nafter\n/s);
  assert.deepEqual(await printedFor('act', ([, action]) => ({ actions: [action] })), typed);
});
