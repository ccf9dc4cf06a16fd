/** The symbols of a code object that Triton has built. */

import { posix } from 'node:path';
import type { CodeObject } from '../../binary/code-object.js';
import { lazy } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import { Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import type { Wave } from '../../gpu/contract.js';
import { LoadedCode } from '../symbols/code-symbols.js';
import { DeviceFunction } from '../symbols/function-symbol.js';
import { type CodeImage, callPosition, type NamedRange } from '../symbols/image.js';
import type {
  BreakpointSite,
  CodeSymbols,
  FunctionSymbol,
  ProgramSymbols,
  SourceLevel,
  SourcePosition,
} from '../symbols/model.js';
import { sourceLines } from '../symbols/source-text.js';
import { Markers } from './markers.js';
import { definitionAt } from './python-source.js';
import { readTable, TABLE_SECTION } from './table.js';

/** Triton's debug info has few names, so a longer list of them is not worth reading. */
const MOST_NAME_BYTES = 65536;

export function isBuiltByTriton({ elf }: CodeObject): boolean {
  try {
    return elf.section(TABLE_SECTION) !== undefined || namesTriton(elf);
  } catch (error) {
    // Damage is reported if the debug info comes to be read.
    if (error instanceof UserError) return false;
    throw error;
  }
}

function namesTriton(elf: CodeObject['elf']): boolean {
  const size = elf.section('.debug_str')?.size ?? Number.POSITIVE_INFINITY;
  const names = size <= MOST_NAME_BYTES ? elf.sectionData('.debug_str')?.toString().split('\0') : undefined;
  return names?.includes('triton') === true && names.some((name) => name.endsWith('.py'));
}

/** Undefined unless the wave runs a Triton kernel. */
export function tritonCodeOf(symbols: ProgramSymbols, wave: Wave): TritonCode | undefined {
  const code = symbols.codeAt(wave.dispatch.entryAddress);
  return code instanceof TritonCode ? code : undefined;
}

/** Triton gives each inlined function the kernel's name, and no place. The source tells both. */
class PythonFunction extends DeviceFunction {
  private readonly definition = lazy(() => {
    const position = this.die && ownPosition(this.code.image, this.die);
    const found = position && definitionAt(sourceLines(position.file), position.line);
    return position && { name: found?.name, at: { file: position.file, line: found?.line ?? position.line } };
  });

  override get name(): string {
    return this.isInlined ? (this.definition()?.name ?? '??') : (this.definition()?.name ?? super.name);
  }

  override get declaredAt(): SourcePosition | undefined {
    return this.definition()?.at;
  }
}

/** Some line of a function itself, and not of one that it calls. */
function ownPosition(image: CodeImage, die: Die): SourcePosition | undefined {
  const callee = die.children.find(({ tag }) => tag === Tag.inlinedSubroutine);
  const lines = image.linesAround(die.ranges[0]?.start);
  const spans = die.ranges.flatMap((range) => lines?.within(range) ?? []);
  return (
    (callee && callPosition(callee)) ?? spans.find(({ start, end }) => start < end) ?? lines?.at(die.ranges[0].start)
  );
}

export class TritonCode extends LoadedCode {
  /** Only a build for the debugger has one. */
  readonly table = lazy(() => readTable(this.image.codeObject.elf));

  /** Undefined for exact code. */
  readonly markers = lazy(() => {
    const table = this.table();
    return table && table.stops.size > 0 ? new Markers(table, this) : undefined;
  });

  override loadedAt(loadBias: number): CodeSymbols {
    return new TritonCode(this.image, loadBias);
  }

  /** Triton names each file by its whole path, which is too long for a frame's line. */
  override levelsAt(address: number): SourceLevel[] {
    return super.levelsAt(address).map(({ position, ...level }) => ({
      ...level,
      position: position && { ...position, file: { ...position.file, name: posix.basename(position.file.path) } },
    }));
  }

  override functionSites(name: string, file?: string): BreakpointSite[] {
    const markers = this.markers();
    if (markers) return markers.functionSites(name, file);
    const copies = [...(this.image.debugInfo()?.inlinedCopies().values() ?? [])].flat();
    const sites = copies
      .map((die) => this.functionOf(die))
      .filter((copy) => copy.name === name)
      .flatMap((copy) => {
        const level = this.levelsAt(copy.entry).find((each) => each.function === copy);
        return level ? [{ address: copy.entry, ...level }] : [];
      });
    return [...super.functionSites(name, file).filter((site) => !site.function.isInlined), ...sites];
  }

  /** In exact code, a line with no code slides to the next of its function that has some. */
  override lineSites(file: string, line: number): BreakpointSite[] {
    const [source] = this.sourceFiles(file);
    const definition = source && definitionAt(sourceLines(source), line);
    const first = Math.max(line, definition?.line ?? line);
    const markers = this.markers();
    if (markers) return markers.lineSites(file, first);
    for (let next = first; next <= (definition?.last ?? line); next++) {
      const sites = super.lineSites(file, next).filter(({ position }) => position?.line === next);
      if (sites.length > 0) return sites;
    }
    return [];
  }

  protected override describe(die: Die, symbol: NamedRange | undefined): FunctionSymbol {
    return new PythonFunction(this, die, symbol);
  }
}
