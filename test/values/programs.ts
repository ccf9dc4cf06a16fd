import { readFileSync } from 'node:fs';
import { fromRoot } from '../support/paths.ts';
import { buildHip } from '../support/toolchain.ts';

/** `name` is that of a `.hip` file in this folder. */
export function program(name, target = 'gfx906', options = {}) {
  return buildHip(`test/values/${name}.hip`, { targets: [target], flags: ['-w'], ...options });
}

export const mdspans = () => program('mdspans', 'gfx942', { flags: ['-w', '-std=c++23', '-stdlib=libc++'] });

/** `FILE:LINE` for the line that ends in this comment. */
export function lineOf(name, comment) {
  const lines = readFileSync(fromRoot(`test/values/${name}.hip`), 'utf8').split('\n');
  return `${name}.hip:${lines.findIndex((line) => line.endsWith(`// ${comment}`)) + 1}`;
}
