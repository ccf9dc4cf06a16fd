import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { buildHip, PLAIN_HOST } from '../support/toolchain.ts';
import { checkReport } from './corpus.ts';

const folder = mkdtempSync(join(tmpdir(), 'shortcuts-'));
after(() => rmSync(folder, { recursive: true }));

/** `SHORTCUT_SEED` tries other scripts. */
const SEED = Number(process.env.SHORTCUT_SEED ?? 1);
const TARGETS = ['gfx942', 'gfx1100'];
const LAUNCHES = '30';

async function violationsOf(args, name, variables) {
  const log = join(folder, name);
  const hook = {
    NODE_OPTIONS: `--import ${fromRoot('test/check/violation-log.js')}`,
    WAVEBREAK_MAIN: fromRoot('dist/cli/main.js'),
    VIOLATION_LOG: log,
  };
  const { report, stderr } = await checkReport(args, { env: { ...process.env, ...hook, ...variables } });
  assert.equal(report.shortfall, undefined, stderr);
  const lines = readFileSync(log, 'utf8').trimEnd().split('\n');
  const violations = lines.filter((line) => !line.startsWith('probes'));
  return { report, violations, probes: Number(lines.at(-1).split(' ')[1]) };
}

for (const [index, target] of TARGETS.entries()) {
  it(`sees the same violations with shortcuts as without, on ${target}`, async () => {
    const program = await buildHip('test/check/random-accesses.hip', { targets: TARGETS, level: 2, flags: PLAIN_HOST });
    const args = ['--gpu', target, program, String(SEED + index), LAUNCHES];
    const slow = await violationsOf(args, `${target}-slow`, { WITHOUT_SHORTCUTS: '1' });
    const quick = await violationsOf(args, `${target}-quick`, {});

    assert.ok(quick.probes < 0.7 * slow.probes, `${quick.probes} of ${slow.probes} accesses took no shortcut`);
    for (const kind of ['data-race', 'out-of-bounds', 'uninitialized', 'barrier-divergence'])
      assert.ok(
        slow.violations.some((line) => line.startsWith(kind)),
        `there is no ${kind}`,
      );
    for (const [number, line] of slow.violations.entries()) assert.equal(quick.violations[number], line);
    assert.equal(quick.violations.length, slow.violations.length);
    assert.deepEqual(quick.report, slow.report);
  });
}
