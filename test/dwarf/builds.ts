import { buildHip, PLAIN_HOST, TOOLCHAIN_TARGETS } from '../support/toolchain.ts';

/** Builds that between them cover every target, both compilers and both levels. */
export const BUILDS = [
  ['debian', 'gfx906', 0],
  ['debian', 'gfx1030', 2],
  ['newer', 'gfx90a', 0],
  ['newer', 'gfx942', 2],
  ['newer', 'gfx1100', 0],
  ['newer', 'gfx1201', 2],
];

/** DWARF_MATRIX is a pattern that picks from these, such as `.` or `newer gfx906`. */
const ALL = [0, 2].flatMap((level) =>
  Object.entries(TOOLCHAIN_TARGETS).flatMap(([toolchain, targets]) =>
    targets.map((target) => [toolchain, target, level]),
  ),
);

/** `count` of the builds, from `first` on, so that programs can share the work out. */
export function buildsOf(source, first = 0, count = BUILDS.length) {
  const wanted = process.env.DWARF_MATRIX;
  const chosen = wanted
    ? ALL.filter((build) => new RegExp(wanted).test(build.join(' ')))
    : BUILDS.slice(first, first + count);
  return chosen.map(([toolchain, target, level]) => ({
    name: `${toolchain} ${target} -O${level}`,
    level,
    build: () => buildHip(source, { targets: [target], level, toolchain, flags: PLAIN_HOST }),
  }));
}
