import { buildHip } from '../support/toolchain.ts';

export const PROGRAMS = 'test/debugger/programs';

export function scenes(target = 'gfx906', { level = 0, flags = [] } = {}) {
  return buildHip(`${PROGRAMS}/scenes.hip`, { targets: [target], level, flags: [`-I${PROGRAMS}`, ...flags] });
}
