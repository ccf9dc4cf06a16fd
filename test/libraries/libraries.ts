import assert from 'node:assert/strict';
import { it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildHip, PLAIN_HOST, UNUSED_HEADERS } from '../support/toolchain.ts';

/** rocPRIM is all headers. The others bring their own device code, so one executable serves every target. */
function build(library, target) {
  const flags = ['-Itest/programs', '-g0', ...PLAIN_HOST];
  if (library === 'rocsparse') flags.push(...UNUSED_HEADERS.map((guard) => `-U${guard}`));
  const source = `test/libraries/${library}.hip`;
  if (library === 'rocprim') return buildHip(source, { targets: [target], level: 2, flags });
  return buildHip(source, { level: 2, flags: [...flags, `-l${library}`] });
}

export function testLibrary(library, targets) {
  for (const target of targets) {
    it(`${library} gives right answers on ${target}`, async () => {
      const { status, stdout, stderr } = await wavebreak(['run', '--gpu', target, await build(library, target)]);
      assert.match(stdout + stderr, new RegExp(`^${library}: all \\d+ checks passed\n$`));
      assert.equal(status, 0);
    });
  }
}
