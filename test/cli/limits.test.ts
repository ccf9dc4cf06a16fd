// Input with no end, and output with nowhere to go.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { buildKernel, generatedSource } from '../support/toolchain.ts';

const env = {
  ...process.env,
  MAIN: fromRoot('dist/cli/main.js'),
  CODE: await buildKernel('examples/scale.cl'),
  DEEP: generatedSource('deep.gdb', 'if 1\n'.repeat(50_000)),
  LOOP: generatedSource('loop.gdb', 'while 1\nprint 1\nend\n'),
};

const PRELUDE = `set -fo pipefail; K='--grid 1 --block 4 --arg float[4] --arg 1'
  wavebreak() { timeout -s KILL 120 "$0" "$MAIN" "$@"; }`;

for (const [line, status, message] of [
  ['debug -batch -x /dev/zero', 1, /^\/dev\/zero: .* limit of 64 MiB/],
  ['debug -batch -x "$DEEP"', 1, /nested more than 200 deep/],
  ['debug -q </dev/zero', 125, /longer than 4 MiB/],
  ['dap </dev/zero', 125, /longer than 8 MiB/],
  ['check --suppressions /dev/zero "$CODE" $K', 125, /limit of 64 MiB/],
  ['run "$CODE" $K >/dev/full', 125, /^wavebreak: cannot write to stdout: no space left on device\n$/],
  ['run "$CODE" $K --save 0=/dev/full', 125, /cannot write \/dev\/full: no space/],
  ['check --output /dev/full "$CODE" $K', 125, /cannot write the report to \/dev\/full: no space/],
  ['check "$CODE" $K 2>/dev/full', 125, /^$/],
  ['debug -batch -x "$LOOP" | head -1', 141, /^wavebreak: cannot write to stdout: broken pipe\n$/],
  [
    'debug -batch -ex "set logging file /dev/full" -ex "set logging enabled on" -ex "print 1"',
    0,
    /Logging has stopped/,
  ],
]) {
  test(`wavebreak ${line} ends with ${status}`, () => {
    const script = `${PRELUDE}\nwavebreak ${line}`;
    const result = spawnSync('bash', ['-c', script, process.execPath], { env, encoding: 'utf8' });
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /^ +at /m);
    assert.equal(result.status, status);
  });
}
