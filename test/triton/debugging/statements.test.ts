import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withDebugger } from '../../support/transcript.ts';
import { PYTHON } from '../../support/triton.ts';
import { followSteps, interpret, WITHOUT_GDB } from './trace.ts';

const SCRIPT = 'test/triton/debugging/constructs.py';

test("each statement and value is that of Triton's interpreter, forwards and backwards", async () => {
  const { output, launches } = await interpret(SCRIPT);
  const play = async (session) => {
    for (const kernel of ['control', 'matmul']) await session.send(`break ${kernel} if tl.program_id(0) == 1`);
    await session.send('record');
    for (const [index, steps] of launches.entries()) {
      assert.match(await session.send(index === 0 ? 'run' : 'continue'), /hit Breakpoint \d, in program \(1, 0, 0\)/);
      assert.ok((await followSteps(session, steps)) > 4 * steps.length);
      if (index === 0) await followSteps(session, steps.toReversed().slice(0, 12), 'reverse-step');
    }
    assert.ok((await session.send('continue')).includes(output));
  };
  await withDebugger(['--gpu', 'gfx942', '--args', PYTHON, SCRIPT], play, { env: WITHOUT_GDB });
});
