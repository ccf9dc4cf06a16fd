import type { CodeObject, Kernel } from '../../binary/code-object.js';
import { ABSOLUTE_SECTION, type ElfSymbol, SectionFlag, SegmentType } from '../../binary/elf.js';
import { cached, lastAtOrBefore, lazy } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import { At } from '../../dwarf/constants.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import type { Die, Unit } from '../../dwarf/die.js';
import { Sections } from '../../dwarf/sections.js';
import { type IndexedSpan, LineIndex } from './line-index.js';
import type { SourcePosition } from './positions.js';

export interface NamedRange extends AddressRange {
  readonly name: string;
}

function positionOf(die: Die, fileAttribute: number, lineAttribute: number): SourcePosition | undefined {
  const holder = die.holderOf(fileAttribute);
  const file = holder?.unit.lineTable()?.files[holder.number(fileAttribute) ?? -1];
  const line = die.holderOf(lineAttribute)?.number(lineAttribute);
  return file && line ? { file, line } : undefined;
}

export function declarationPosition(die: Die): SourcePosition | undefined {
  return positionOf(die, At.declFile, At.declLine);
}

export function callPosition(inlined: Die): SourcePosition | undefined {
  return positionOf(inlined, At.callFile, At.callLine);
}

function rangeAt(ranges: readonly NamedRange[], address: number): NamedRange | undefined {
  const range = ranges[lastAtOrBefore(ranges, address, ({ start }) => start)];
  return range && address < range.end ? range : undefined;
}

/** One code object at the file's own addresses, with all that has been parsed of it. */
export class CodeImage {
  private readonly lineIndexes = new Map<Unit, LineIndex | undefined>();

  constructor(
    readonly codeObject: CodeObject,
    private readonly warn?: (message: string) => void,
    /** The debug info of the rest of the program. */
    private readonly others?: () => Iterable<DebugInfo>,
    /** Its symbol table and debug info count as absent. */
    private readonly isBare = false,
  ) {}

  readonly debugInfo = lazy((): DebugInfo | undefined => {
    if (this.isBare) return undefined;
    const { elf, source } = this.codeObject;
    const onDamage = ({ message }: Error): void =>
      this.warn?.(`Part of the debug info of ${source.name} is left out. ${message}`);
    const sections = new Sections((name) => elf.sectionData(name), onDamage, source.modified);
    const info = new DebugInfo(sections, this.others);
    return info.units.length ? info : undefined;
  });

  readonly textSections = lazy(() => this.codeObject.elf.sections.filter(({ flags }) => flags & SectionFlag.execute));

  /** By rising address. Assembly may leave a function's size out; it then runs up to the next. */
  readonly functions = lazy((): NamedRange[] => {
    const symbols = this.definedSymbols('function');
    return symbols.map(({ name, value, size, sectionIndex }, index) => {
      const section = this.codeObject.elf.sections[sectionIndex];
      const limit = (): number => symbols[index + 1]?.value ?? (section ? section.address + section.size : value);
      return { name, start: value, end: size > 0 ? value + size : limit() };
    });
  });

  readonly objects = lazy((): NamedRange[] =>
    this.definedSymbols('object').map(({ name, value, size }) => ({ name, start: value, end: value + size })),
  );

  /** The labels of assembly, which have no type and no size. */
  readonly labels = lazy((): NamedRange[] =>
    this.definedSymbols('other')
      .filter(({ name, sectionIndex }) => name && this.codeObject.elf.sections[sectionIndex]?.address)
      .map(({ name, value }) => ({ name, start: value, end: value })),
  );

  private readonly kernels = lazy(() => new Map(this.codeObject.kernels.map((kernel) => [kernel.name, kernel])));

  kernelNamed(linkageName: string): Kernel | undefined {
    return this.kernels().get(linkageName);
  }

  functionAt(address: number): NamedRange | undefined {
    return rangeAt(this.functions(), address);
  }

  objectAt(address: number): NamedRange | undefined {
    return rangeAt(this.objects(), address);
  }

  read(address: number, length: number): Buffer | undefined {
    const { elf, source } = this.codeObject;
    const segment = elf.segments.find(
      (each) =>
        each.type === SegmentType.load && address >= each.address && address + length <= each.address + each.memorySize,
    );
    if (!segment) return undefined;
    const start = Math.min(address - segment.address, segment.fileSize);
    return Buffer.concat([source.read(segment.offset + start, Math.min(length, segment.fileSize - start))], length);
  }

  /** The function, blocks and inlined calls that hold an address, outermost first. */
  scopesAt(address: number): Die[] {
    return this.debugInfo()?.scopesAt(address) ?? [];
  }

  linesOf(unit: Unit): LineIndex | undefined {
    return cached(this.lineIndexes, unit, () =>
      unit.sections.salvage(() => {
        const table = unit.lineTable();
        return table && new LineIndex(table);
      }),
    );
  }

  linesAround(address: number): LineIndex | undefined {
    const unit = this.debugInfo()?.unitAt(address);
    return unit && this.linesOf(unit);
  }

  /** A sequence of the line table can run on through a function that has no debug info, and says nothing of that. */
  lineAt(address: number): IndexedSpan | undefined {
    const span = this.linesAround(address)?.at(address);
    const owner = this.functionAt(address);
    if (!span || !owner) return span;
    return span.start < owner.start ? undefined : { ...span, end: Math.min(span.end, owner.end) };
  }

  private definedSymbols(kind: ElfSymbol['kind']): ElfSymbol[] {
    return (this.isBare ? [] : this.codeObject.elf.symbols)
      .filter((symbol) => symbol.kind === kind && symbol.sectionIndex !== 0 && symbol.sectionIndex !== ABSOLUTE_SECTION)
      .sort((a, b) => a.value - b.value);
  }
}

/** clang describes a function's calls only if it has optimised it. Without debug info, we assume that it has. */
export function wasOptimized(subprogram: Die | undefined): boolean {
  return !subprogram || subprogram.has(At.callAllCalls) || subprogram.has(At.gnuAllCallSites);
}
