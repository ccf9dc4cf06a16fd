// A lane must seem to take the path that gdb sees the CPU take through the same function.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { buildHip } from '../support/toolchain.ts';
import { withDebugger } from '../support/transcript.ts';
import { PROGRAMS } from './scenes.ts';

const SOURCE = `${PROGRAMS}/paths.hip`;
const LINES = ['', ...readFileSync(fromRoot(SOURCE), 'utf8').split('\n')];
const FIRST = LINES.findIndex((line) => line.includes('int walk(')) + 1;
const END = LINES.indexOf('}', FIRST);
const IDS = [0, 1, 2, 3, 4, 5, 6, 7];

/** Whether a line that is only a jump gets code differs between the two back ends. */
const isCompared = (line) => !/^ +(}|} else {|do {|break;|continue;)$/.test(LINES[line]);
const lineOf = (answer) => Number([...answer.matchAll(/^(\d+)\t/gm)].at(-1)?.[1]);

/** Steps through the next call that has this id. Each stop comes with where the other lanes are said to wait. */
async function stepThrough(session, id, resume) {
  await session.send(`tbreak walk if id == ${id}`);
  const start = await session.send(resume);
  const stops = [];
  for (let line = lineOf(start); line < END; line = lineOf(await session.send('step'))) {
    stops.push({ line, waiting: id === 0 || !start.includes('lane') ? '' : await session.send('info lanes 0') });
  }
  return stops.filter(({ line }) => isCompared(line));
}

function lanesOf(answer) {
  const ranges = /with lanes? \[?([\d -]+)/.exec(answer)[1].split(' ');
  const bounds = ranges.map((range) => range.split('-').map(Number));
  return IDS.filter((id) => bounds.some(([first, last = first]) => id >= first && id <= last));
}

for (const target of ['gfx906', 'gfx1100']) {
  const build = () => buildHip(SOURCE, { targets: [target] });

  test(`step follows each lane as it follows the CPU, on ${target}`, async () => {
    await withDebugger([await build()], async (session) => {
      const onCpu = [];
      for (const id of IDS)
        onCpu.push((await stepThrough(session, id, id ? 'continue' : 'run')).map(({ line }) => line));
      const waits = [];
      for (const id of IDS) {
        const stops = await stepThrough(session, id, 'continue');
        assert.deepEqual(
          stops.map(({ line }) => line),
          onCpu[id],
          `lane ${id}`,
        );
        waits.push(...stops.flatMap(({ waiting }) => /waits in .*:(\d+)/.exec(waiting)?.[1] ?? []).map(Number));
      }
      assert.ok(waits.length > 50);
      assert.deepEqual(
        waits.filter((line) => line < END && isCompared(line) && !onCpu[0].includes(line)),
        [],
      );
    });
  });

  test(`a breakpoint is hit by the lanes that run its line, on ${target}`, async () => {
    await withDebugger([await build()], async (session) => {
      for (let line = FIRST; line < END; line++) {
        if (isCompared(line) && /;$|\bif \(/.test(LINES[line])) await session.send(`break paths.hip:${line}`);
      }
      const [onCpu, onGpu] = [[], IDS.map(() => [])];
      let answer = await session.send('run');
      for (; !answer.includes('with lane'); answer = await session.send('continue')) {
        if (lineOf(answer) === FIRST) onCpu.push([]);
        onCpu.at(-1).push(lineOf(answer));
      }
      do {
        for (const id of lanesOf(answer)) onGpu[id].push(lineOf(answer));
        answer = await session.send('continue');
      } while (lineOf(answer) !== FIRST);
      assert.deepEqual(onGpu, onCpu);
    });
  });
}
