/** The shared variables of a code object, and the functions that use each. */
import { cached } from '../../../common/collections.js';
import { At, Tag } from '../../../dwarf/constants.js';
import { type DebugInfo, scopesWithin } from '../../../dwarf/debug-info.js';
import type { Die } from '../../../dwarf/die.js';
import { alignmentOf, sizeOf } from '../../../dwarf/types.js';
import { OPENCL_BODY_PREFIX } from '../../symbols/function-symbol.js';
import { type CodeImage, declarationPosition, type NamedRange } from '../../symbols/image.js';
import { innermostFunction } from '../../symbols/line-sites.js';
import type { SourcePosition } from '../../symbols/model.js';
import { codeLines } from '../../symbols/source-text.js';
import { declaredIn, strayStatics } from '../statics.js';
import { isUnplacedShared } from './declarations.js';
import type { Field } from './packing.js';

export interface SharedVariable extends Field {
  /** Undefined for one of the device libraries. */
  readonly die?: Die;
  /** The name of its symbol, which LLVM sorts by. */
  readonly symbol: string;
}

function symbolOf(die: Die, owner?: Die): string {
  const name = die.name ?? '';
  if (!owner) return die.linkageName ?? name;
  const ownerName = owner.name ?? '';
  const linkage = owner.linkageName?.replace(OPENCL_BODY_PREFIX, '') ?? ownerName;
  if (declarationPosition(die)?.file.path.endsWith('.cl')) return `${ownerName}.${name}`;
  return `_ZZ${linkage.startsWith('_Z') ? linkage.slice(2) : `${linkage.length}${linkage}`}E${name.length}${name}`;
}

export class SharedUsage {
  private readonly variables = new Map<Die, SharedVariable | undefined>();
  private readonly owned = new Map<Die, SharedVariable[]>();
  private readonly used = new Map<NamedRange, ReadonlySet<SharedVariable>>();
  private readonly atFileScope: readonly SharedVariable[];

  constructor(
    private readonly image: CodeImage,
    private readonly info: DebugInfo,
  ) {
    this.atFileScope = info.allNamed().flatMap((die) => this.variableOf(die) ?? []);
  }

  /** The variables that a function's own code, with all that is inlined in it, may use. */
  usedBy(symbol: NamedRange): ReadonlySet<SharedVariable> {
    return cached(this.used, symbol, () => {
      const [die] = this.image.scopesAt(symbol.start);
      if (!die) return new Set();
      const functions = [die, ...scopesWithin(die)].filter(({ tag }) => tag !== Tag.lexicalBlock);
      const spans = this.image.linesAround(symbol.start)?.within(symbol) ?? [];
      const named = spans.flatMap((span) => this.namedAt(span.start, span));
      const hasSource = spans.length > 0 && codeLines(spans[0].file) !== undefined;
      return new Set([...functions.flatMap((each) => this.ownedBy(each)), ...(hasSource ? named : this.atFileScope)]);
    });
  }

  /** The variables that are visible at an address, and that a source line names. */
  namedAt(address: number, { file, line }: SourcePosition): SharedVariable[] {
    const words = new Set(codeLines(file)?.[line - 1]?.match(/(?<![\w.]|->)\w+/g));
    const visible = [...this.atFileScope];
    // A lambda sees the variables of the function that it is written in.
    for (let scope = innermostFunction(this.image.scopesAt(address)); scope; scope = scope.declaration.parent) {
      if (scope.tag === Tag.subprogram || scope.tag === Tag.inlinedSubroutine) visible.push(...this.ownedBy(scope));
    }
    return visible.filter(({ die }) => words.has(die?.name ?? ''));
  }

  private ownedBy(owner: Die): SharedVariable[] {
    return cached(this.owned, owner, () => {
      const blocks = (scope: Die): Die[] => [scope, ...scope.childrenTagged(Tag.lexicalBlock).flatMap(blocks)];
      const declared = [...blocks(owner).flatMap(declaredIn), ...strayStatics(this.info, owner)];
      return declared.flatMap((die) => this.variableOf(die, owner) ?? []);
    });
  }

  private variableOf(die: Die, owner?: Die): SharedVariable | undefined {
    if (die.tag !== Tag.variable) return undefined;
    return cached(this.variables, die.declaration, () => {
      const type = this.info.types.typeOf(die);
      const size = sizeOf(type);
      if (!size || !isUnplacedShared(die, type)) return undefined;
      const alignment = die.holderOf(At.alignment)?.number(At.alignment) ?? alignmentOf(type);
      return { die: die.declaration, size, alignment, symbol: symbolOf(die, owner) };
    });
  }
}
