// Steps through kernels, and compares each statement and value with what Triton's interpreter had there.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fromRoot } from '../../support/paths.ts';
import { PYTHON, TRITON_ENVIRONMENT } from '../../support/triton.ts';

/** Starting gdb takes as long as all the rest of a session. */
export const WITHOUT_GDB = { ...TRITON_ENVIRONMENT, PATH: dirname(PYTHON), PYTHONUNBUFFERED: '1' };

function inFolder(action) {
  const folder = mkdtempSync(join(tmpdir(), 'trace-'));
  return Promise.resolve(join(folder, 'file'))
    .then(action)
    .finally(() => rmSync(folder, { recursive: true }));
}

/** Returns what the script prints, and for each launch the statements of program 1. */
export function interpret(script) {
  return inFolder((file) => {
    const env = { ...process.env, ...TRITON_ENVIRONMENT };
    const output = execFileSync(PYTHON, [fromRoot('test/triton/debugging/interpret.py'), file, script], { env });
    return { output: output.toString(), launches: JSON.parse(readFileSync(file, 'utf8')) };
  });
}

export function assertSameBytes(actual, { bytes }, where) {
  assert.ok(actual.equals(Buffer.from(bytes, 'base64')), `${where} differs`);
}

/** The session is at the first of `steps`. Returns how many values it has compared. */
export function followSteps(session, steps, command = 'step', compare = assertSameBytes) {
  return inFolder(async (file) => {
    let compared = 0;
    for (const [index, { line, stack, values }] of steps.entries()) {
      if (index > 0) await session.send(command);
      const frames = [...(await session.send('bt')).matchAll(/^#\d+ +(\w+) \(.* at .*:(\d+)$/gm)];
      assert.deepEqual([Number(frames[0]?.[2]), frames.map(([, name]) => name)], [line, stack], `step ${index}`);
      const listed = `${await session.send('info args')}${await session.send('info locals')}`;
      const names = new Set(Array.from(listed.matchAll(/^(\w+) = /gm), ([, name]) => name));
      // In Triton, a name that a loop or a branch has brought in ends with it.
      for (const [path, value] of Object.entries(values).filter(([path]) => names.has(/\w+/.exec(path)[0]))) {
        const where = `${path} at line ${line}`;
        if ('integer' in value) assert.equal(await session.send(`output int(${path})`), `${value.integer}`, where);
        else {
          assert.equal(await session.send(`dump binary value ${file} ${path}`), '', where);
          compare(readFileSync(file), value, where);
        }
        compared++;
      }
    }
    return compared;
  });
}
