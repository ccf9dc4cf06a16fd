/** Finds the static variables of functions, `__shared__` ones among them. */
import { cached, lastAtOrBefore } from '../../common/collections.js';
import { At, Tag } from '../../dwarf/constants.js';
import type { DebugInfo } from '../../dwarf/debug-info.js';
import type { Die } from '../../dwarf/die.js';
import { declarationPosition } from '../symbols/image.js';

const adoptions = new WeakMap<DebugInfo, Map<Die, Die[]>>();

/**
 * Before release 22, clang puts the statics of a function that is only inlined under an entry with no name. They belong
 * to the function that starts last before them. For a template, that is each of its instances.
 */
function adoptedStatics(info: DebugInfo): Map<Die, Die[]> {
  const found = new Map<Die, Die[]>();
  const orphans = info.namelessFunctions().flatMap((holder) => holder.childrenTagged(Tag.variable));
  if (orphans.length === 0) return found;
  const starts = [...info.inlinedCopies().values()]
    .flatMap(([copy]) => {
      const start = declarationPosition(copy);
      return start && copy.name !== 'operator()' ? [{ declaration: copy.declaration, ...start }] : [];
    })
    .sort((a, b) => a.line - b.line);
  for (const orphan of orphans) {
    const position = declarationPosition(orphan);
    const inFile = starts.filter(({ file }) => file.path === position?.file.path);
    const nearest = inFile[lastAtOrBefore(inFile, position?.line ?? 0, ({ line }) => line)];
    for (const { declaration, line } of inFile) {
      if (line === nearest?.line) cached(found, declaration, () => []).push(orphan);
    }
  }
  return found;
}

/** From release 22 on, the statics of a function that is both inlined and kept stand only under the copy that is kept. */
function addKeptStatics(info: DebugInfo, found: Map<Die, Die[]>): Map<Die, Die[]> {
  for (const copy of info.functions().filter((die) => die.has(At.abstractOrigin))) {
    const statics = copy.childrenTagged(Tag.variable).filter((variable) => !variable.has(At.abstractOrigin));
    if (statics.length > 0) cached(found, copy.declaration, () => []).push(...statics);
  }
  return found;
}

/** The statics of a function that do not stand under any of its own entries. */
export function strayStatics(info: DebugInfo, owner: Die): readonly Die[] {
  if (!adoptions.has(info)) adoptions.set(info, addKeptStatics(info, adoptedStatics(info)));
  return (adoptions.get(info)?.get(owner.declaration) ?? []).filter((variable) => variable.parent !== owner);
}

/** As in GDB, what such a block declares belongs to the scope around it. */
function hasNoAddresses(die: Die): boolean {
  return die.tag === Tag.lexicalBlock && !die.has(At.lowPc) && !die.has(At.ranges);
}

/** The entries that a function or block declares, with the concrete one in place of each abstract one that has it. */
export function declaredIn(scope: Die): readonly Die[] {
  const abstract = scope.reference(At.abstractOrigin);
  if (!abstract) return scope.children.flatMap((child) => (hasNoAddresses(child) ? declaredIn(child) : [child]));
  const concrete = new Map(scope.children.map((child) => [child.reference(At.abstractOrigin) ?? child, child]));
  return [...new Set([...abstract.children.map((child) => concrete.get(child) ?? child), ...scope.children])];
}
