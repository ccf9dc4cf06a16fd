// Compiling HIP's headers costs more than compiling a program, so the tests join all the programs into one source.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { fromRoot } from '../support/paths.ts';
import { buildHip, generatedSource } from '../support/toolchain.ts';

const FOLDER = fromRoot('test/programs');

export const PROGRAMS = readdirSync(FOLDER)
  .filter((name) => name.endsWith('.hip'))
  .map((name) => basename(name, '.hip'));

export const CONFIGURATIONS = [
  ...['gfx906', 'gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201'].flatMap((target) => [
    { name: `${target}-O0`, targets: [target], level: 0 },
    { name: `${target}-O2`, targets: [target], level: 2 },
  ]),
  { name: 'gfx1100-wave64-O2', targets: ['gfx1100'], level: 2, flags: ['-mwavefrontsize64'] },
  { name: 'gfx1201-wave64-O0', targets: ['gfx1201'], level: 0, flags: ['-mwavefrontsize64'] },
];

/** Optimising the CPU's side would take twice as long as compiling the GPU's. */
const PLAIN_HOST = ['-Xarch_host', '-O0', '-Xarch_host', '-g0'];

function suiteSource() {
  const space = (name) => `program_${name.replaceAll('-', '_')}`;
  return `#include "operands.h"
${PROGRAMS.map((name) => `namespace ${space(name)} {\n#include "${name}.hip"\n}`).join('\n')}

int main(int argc, char **argv) {
  auto wanted = [=](const char *name) {
    return argc == 1 || std::any_of(argv + 1, argv + argc, [=](const char *arg) { return !strcmp(arg, name); });
  };
  int status = 0;
${PROGRAMS.map((name) => `  if (wanted("${name}")) status |= ${space(name)}::main();`).join('\n')}
  return status;
}
`;
}

/** An executable that runs the programs named as its arguments, or else all of them. */
export function buildSuite({ targets, level, flags = [] }) {
  const allFlags = [`-I${FOLDER}`, ...PLAIN_HOST, ...flags];
  return buildHip(generatedSource('suite.hip', suiteSource()), { targets, level, flags: allFlags });
}
