// The kernel of test/cores/gather.cl, taken from the sample core, so that these tests need no compiler.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { CoreReader } from '../../dist/session/cores/container.js';
import { fromRoot } from '../support/paths.ts';

/** The first release that had cores wrote this. Never write it anew: a new version gets a sample of its own. */
export const CORE = fromRoot('test/cores/version-1.core');

const folder = mkdtempSync(join(tmpdir(), 'quick-'));
after(() => rmSync(folder, { recursive: true }));

const reader = new CoreReader(CORE);
export const KERNEL = join(folder, 'gather.hsaco');
writeFileSync(KERNEL, reader.whole(reader.index.code[0].elf));

/** Work-item 35 of the second group reads the element `stray` of a table of 40. */
export function launchWith(stray) {
  return { grid: 2, block: 40, arg: ['int[80]', 'int[40]=iota', String(stray)] };
}

export function flagsWith(stray) {
  const { grid, block, arg } = launchWith(stray);
  return [KERNEL, '--grid', String(grid), '--block', String(block), ...arg.flatMap((each) => ['--arg', each])];
}

/** What the source computes. */
export function resultsWith(stray) {
  return Array.from({ length: 80 }, (_, id) => {
    const [group, item] = [Math.floor(id / 40), id % 40];
    const fetched = item % 2 === 0 ? 0 : id === 75 ? stray : item;
    return item + fetched + 10 * ((item % 3) + 1) + 100 * group + 39 - item;
  });
}
