import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withDebugger } from '../support/transcript.ts';
import { PROGRAMS } from './scenes.ts';

const LAUNCH = `${PROGRAMS}/arms.cl --grid 2 --block 32 --arg int[32]=iota --arg int[32]`.split(' ');
const INSTRUCTIONS = 250;
const MOST_CHANGES = 4;

/** Each is an expression and a condition. */
const WATCHED = [
  ['$s32', '1'],
  ['$v1[3]', '1'],
  ['$v0[3] + $v0[4] + id', '1'],
  ['$exec', '1'],
  ['$s32', '$s32 == $first'],
  ['(long) $pc / 256', '1'],
];

async function start(send) {
  for (const line of ['delete', 'tbreak arms', 'run', 'set $first = $s32', 'record']) await send(line);
}

/** What `stepi` shows before each instruction: the pc, and each expression with its condition. */
async function singleSteps(send) {
  const columns = ['$pc', ...WATCHED.flat().map((text) => text.replace('id', 'arms::id'))];
  const print = `printf "at${' %ld'.repeat(columns.length)}\\n", ${columns.map((text) => `(long) (${text})`)}`;
  const text = await send(`set $left = ${INSTRUCTIONS}`).then(() => send(`while $left--\n${print}\nstepi\nend`));
  return [...text.matchAll(/at((?: -?\d+)+)$/gm)].map(([, row]) => row.trim().split(' '));
}

test('a watched register stops the wave wherever single steps see it change, in calls and backwards too', () =>
  withDebugger(LAUNCH, async ({ send }) => {
    await send('set scheduler-locking on');
    await start(send);
    const rows = await singleSteps(send);
    assert.equal(rows.length, INSTRUCTIONS);
    for (const [index, [expression, condition]] of WATCHED.entries()) {
      const [value, holds] = [1 + 2 * index, 2 + 2 * index];
      const changes = [...rows.keys()].filter((at) => at > 0 && rows[at][value] !== rows[at - 1][value]);
      const ahead = changes.filter((at) => rows[at][holds] === '1').slice(0, MOST_CHANGES);
      assert.notEqual(ahead.length, 0, expression);
      const back = changes.filter((at) => at <= ahead.at(-1) && rows[at - 1][holds] === '1').map((at) => at - 1);

      await start(send);
      assert.match(await send(`watch ${expression} if ${condition}`), /^Watchpoint/);
      const visit = async (command, stops) => {
        for (const at of stops) {
          const [, shown] = /New value = (-?\d+)\n/.exec(await send(command));
          assert.equal(String(BigInt.asIntN(64, BigInt(shown))), rows[at][value], `${command} for ${expression}`);
          assert.equal(await send('output/d (long) $pc'), rows[at][0], `${command} for ${expression}`);
        }
      };
      await visit('continue', ahead);
      await visit('reverse-continue', back.toReversed());
      await visit(
        'continue',
        ahead.filter((at) => at > back[0]),
      );
    }
  }));

test('a replay follows the registers of several waves', () =>
  withDebugger(LAUNCH, async ({ send }) => {
    await start(send);
    await send('set scheduler-locking on');
    for (const thread of [1, 2]) {
      for (const line of [`thread ${thread}`, 'watch $s32', 'continue', 'continue']) await send(line);
    }
    await send('set scheduler-locking off');
    for (const thread of [2, 2, 1, 1])
      assert.match(await send('reverse-continue'), new RegExp(`Thread ${thread} "arms" hit Watchpoint ${thread + 1}`));
  }));
