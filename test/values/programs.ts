import { readFileSync } from 'node:fs';
import { fromRoot } from '../support/paths.ts';
import { buildHip } from '../support/toolchain.ts';

export const SOURCE = 'test/values/values.hip';

const GROUPS = [
  ['gfx906', 'gfx90a', 'gfx1030'],
  ['gfx942', 'gfx1100', 'gfx1201'],
];

export const TARGETS = GROUPS.flat();

export function valuesProgram(target = 'gfx906') {
  return buildHip(SOURCE, { targets: GROUPS.find((group) => group.includes(target)), flags: ['-w'] });
}

/** `FILE:LINE` for the line that ends in this comment. */
export function lineOf(comment) {
  const lines = readFileSync(fromRoot(SOURCE), 'utf8').split('\n');
  return `values.hip:${lines.findIndex((line) => line.endsWith(`// ${comment}`)) + 1}`;
}
