/** The shared variables of a code object, and the functions that use each. */
import { cached } from '../../../common/collections.js';
import { At, Tag } from '../../../dwarf/constants.js';
import { type DebugInfo, scopesWithin } from '../../../dwarf/debug-info.js';
import type { Die } from '../../../dwarf/die.js';
import { alignmentOf, partsOf, sizeOf, type Type, underlying } from '../../../dwarf/types.js';
import { OPENCL_BODY_PREFIX } from '../../symbols/function-symbol.js';
import type { CodeImage, NamedRange } from '../../symbols/image.js';
import { innermostFunction } from '../../symbols/line-sites.js';
import type { SourcePosition } from '../../symbols/model.js';
import { codeLines } from '../../symbols/source-text.js';
import { declaredIn, strayStatics } from '../statics.js';
import { type Form, isOpenCl, sharedForms } from './declarations.js';
import type { Field } from './packing.js';

/** What LLVM places: a variable, or a part of one that was split. */
export interface SharedField extends Field {
  /** The name of its symbol, which newer releases sort by. */
  readonly symbol: string;
  /** Older releases keep the order of definition. */
  readonly order: number;
}

export interface SharedVariable extends SharedField {
  readonly die: Die;
  readonly forms: readonly Form[];
  readonly hasArray: boolean;
  /** Its scalars, and where each is in the variable. Empty if it cannot be split. */
  readonly parts: readonly (SharedField & { readonly offset: number })[];
}

/** The optimiser splits nothing into more parts than this. */
const MAX_PARTS = 16;

function scalarsOf(type: Type, offset: number): (Field & { offset: number })[] {
  const bare = underlying(type);
  if ('members' in bare)
    return partsOf(bare).flatMap((part) => scalarsOf(part.type, offset + Math.floor(part.bitOffset / 8)));
  if (bare.kind !== 'array' || bare.vectorSize)
    return [{ offset, size: sizeOf(type) ?? 0, alignment: alignmentOf(type) }];
  const [count, step] = [Math.min(bare.count ?? 0, MAX_PARTS + 1), sizeOf(bare.element) ?? 0];
  return Array.from({ length: count }, (_, index) => scalarsOf(bare.element, offset + index * step))
    .flat()
    .slice(0, MAX_PARTS + 1);
}

function hasArray(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'array' || ('members' in bare && partsOf(bare).some((part) => hasArray(part.type)));
}

function fieldsOfParts(type: Type, whole: SharedField): SharedVariable['parts'] {
  const scalars = scalarsOf(type, 0);
  const overlap = scalars.some(
    ({ offset }, index) => index > 0 && offset < scalars[index - 1].offset + scalars[index - 1].size,
  );
  if (scalars.length < 2 || scalars.length > MAX_PARTS || overlap) return [];
  return scalars.map(({ offset, size, alignment }, index) => ({
    offset,
    size,
    // A part keeps the alignment that it had within the whole.
    alignment: Math.max(alignment, Math.min(whole.alignment, offset & -offset || Infinity)),
    symbol: `${whole.symbol}.${index}`,
    order: whole.order,
  }));
}

function symbolOf(die: Die, owner?: Die): string {
  const name = die.name ?? '';
  if (!owner) return die.linkageName ?? name;
  const ownerName = owner.name ?? '';
  const linkage = owner.linkageName?.replace(OPENCL_BODY_PREFIX, '') ?? ownerName;
  if (isOpenCl(die)) return `${ownerName}.${name}`;
  return `_ZZ${linkage.startsWith('_Z') ? linkage.slice(2) : `${linkage.length}${linkage}`}E${name.length}${name}`;
}

export class SharedUsage {
  private readonly variables = new Map<Die, SharedVariable | undefined>();
  private readonly owned = new Map<Die, SharedVariable[]>();
  private readonly used = new Map<NamedRange, ReadonlySet<SharedVariable>>();
  /** Those that a line with code names, in the functions that `usedBy` has seen. */
  readonly mentioned = new Set<SharedVariable>();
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
      for (const variable of named) this.mentioned.add(variable);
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
    return visible.filter(({ die }) => words.has(die.name ?? ''));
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
      const forms = size ? sharedForms(die, type) : undefined;
      if (!size || !forms) return undefined;
      const alignment = die.holderOf(At.alignment)?.number(At.alignment) ?? alignmentOf(type);
      const field = { size, alignment, symbol: symbolOf(die, owner), order: die.offset };
      return { ...field, die: die.declaration, forms, hasArray: hasArray(type), parts: fieldsOfParts(type, field) };
    });
  }
}
