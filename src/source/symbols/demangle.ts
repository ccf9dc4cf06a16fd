import { demangle, withoutReturnType } from '../../binary/demangle.js';
import { splitName, withoutTemplateArguments } from '../../dwarf/names.js';

export { demangle, withoutReturnType };

const MAX_WAVE_NAME = 16;
const KEPT_CHARACTERS = 11;

/** ROCgdb's name for the waves of a kernel, from its linkage name. A long name is cut, and ends in a hash. */
export function waveName(linkageName: string): string {
  const { path } = splitName(withoutReturnType(demangle(linkageName)));
  const name = withoutTemplateArguments(path[path.length - 1]);
  if (name.length <= MAX_WAVE_NAME) return name;
  // The hash is libiberty's for strings, folded to 16 bits.
  const hash = Buffer.from(name).reduce((sum, byte) => (Math.imul(sum, 67) + byte - 113) >>> 0, 0);
  const folded = (hash >>> 16) ^ (hash & 0xffff);
  return `${name.slice(0, KEPT_CHARACTERS)}-${folded.toString(16).padStart(4, '0')}`;
}
