/** The first three are one for each release of clang. */
export const BUILDS = [
  { toolchain: 'debian', target: 'gfx906', level: 2 },
  { toolchain: 'newer', target: 'gfx1100', level: 3 },
  { toolchain: 'latest', target: 'gfx942', level: 3 },
  { toolchain: 'debian', target: 'gfx1030', level: 3 },
  { toolchain: 'newer', target: 'gfx90a', level: 1 },
  { toolchain: 'latest', target: 'gfx1201', level: 2 },
];

export const nameOf = ({ toolchain, target, level }) => `${toolchain} ${target} -O${level}`;
