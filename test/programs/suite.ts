// Compiling HIP's headers costs more than compiling a program, so the tests join all the programs into one source.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { fromRoot } from '../support/paths.ts';
import { buildHip, generatedSource, PLAIN_HOST } from '../support/toolchain.ts';

const FOLDER = fromRoot('test/programs');

export const PROGRAMS = readdirSync(FOLDER)
  .filter((name) => name.endsWith('.hip'))
  .map((name) => basename(name, '.hip'));

/** The targets of one toolchain share an executable, so that its host code is compiled once. */
const BUILDS = [
  ...[0, 2].flatMap((level) => [
    { targets: ['gfx906', 'gfx90a', 'gfx1030'], level },
    { targets: ['gfx942', 'gfx1100', 'gfx1201'], level },
  ]),
  { targets: ['gfx1100'], level: 2, wave64: true },
  { targets: ['gfx1201'], level: 0, wave64: true },
];

export const CONFIGURATIONS = BUILDS.flatMap((build) =>
  build.targets.map((gpu) => ({ ...build, gpu, name: `${gpu}${build.wave64 ? '-wave64' : ''}-O${build.level}` })),
);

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
export function buildSuite({ targets, level, wave64 }) {
  const flags = [`-I${FOLDER}`, '-gline-tables-only', ...PLAIN_HOST, ...(wave64 ? ['-mwavefrontsize64'] : [])];
  return buildHip(generatedSource('suite.hip', suiteSource()), { targets, level, flags });
}
