/** What a kernel's machine code says for or against a layout of its shared memory. */

import { cached } from '../../../common/collections.js';
import { type AddressRange, contains } from '../../../common/ranges.js';
import type { CodeAnalysis, LocalAccess } from '../../machine-code/code-analysis.js';
import type { NamedRange } from '../../symbols/image.js';
import type { SharedField, SharedUsage, SharedVariable } from './usage.js';

export type Offsets = ReadonlyMap<SharedField, number>;

/** The accesses of one source line that names a variable. */
interface Witness {
  readonly accesses: readonly LocalAccess[];
  readonly namesNoOther: boolean;
}

function placedFields(variable: SharedVariable, offsets: Offsets): AddressRange[] {
  return [variable, ...variable.parts].flatMap((field) => {
    const start = offsets.get(field);
    return start === undefined ? [] : [{ start, end: start + field.size }];
  });
}

/** 2 for an access that takes in the variable's very address, 1 for one inside it, and otherwise 0. */
function fit({ offset, bytes, isExact }: LocalAccess, fields: readonly AddressRange[]): number {
  if (fields.some(({ start }) => start >= offset && start < offset + (isExact ? bytes : 1))) return 2;
  return fields.some((field) => contains(field, offset)) ? 1 : 0;
}

export class Evidence {
  private readonly witnesses = new Map<SharedVariable, Witness[]>();
  private readonly exactAccesses: LocalAccess[] = [];

  constructor(analysis: CodeAnalysis, usage: SharedUsage, functions: Iterable<NamedRange>) {
    const lines = new Map<string, { named: SharedVariable[]; accesses: LocalAccess[] }>();
    for (const symbol of functions) {
      for (const access of analysis.factsOf(symbol).localAccesses) {
        if (access.isExact) this.exactAccesses.push(access);
        const position = analysis.image.linesAround(access.address)?.exactlyAt(access.address);
        if (!position) continue;
        const named = usage.namedAt(access.address, position);
        const key = [symbol.start, position.file.path, position.line, ...named.map(({ order }) => order)].join();
        cached(lines, key, () => ({ named, accesses: [] })).accesses.push(access);
      }
    }
    for (const { named, accesses } of lines.values()) {
      for (const variable of named) {
        // An address that varies is that of something else on the line, unless the variable can be indexed.
        const possible = accesses.filter(({ isExact }) => isExact || variable.hasArray);
        if (possible.length > 0)
          cached(this.witnesses, variable, () => []).push({ accesses: possible, namesNoOther: named.length === 1 });
      }
    }
  }

  /** Whether some line that names only this variable reaches shared memory. */
  showsUseOf(variable: SharedVariable): boolean {
    return this.about(variable).some(({ namesNoOther }) => namesNoOther);
  }

  /** Whether its lines reach it at varying addresses, which keeps the optimiser from splitting it. */
  showsIndexingOf(variable: SharedVariable): boolean {
    return (
      this.showsUseOf(variable) &&
      this.about(variable).every(
        ({ namesNoOther, accesses }) => !namesNoOther || accesses.every(({ isExact }) => !isExact),
      )
    );
  }

  touches(address: number | undefined): boolean {
    return (
      address !== undefined &&
      this.exactAccesses.some(({ offset, bytes }) => address >= offset && address < offset + bytes)
    );
  }

  /** Higher for a layout that explains more lines. */
  score(offsets: Offsets): number {
    return [...this.witnesses.keys()].reduce((sum, variable) => sum + this.support(variable, offsets), 0);
  }

  /** Whether the code writes where the layout has nothing, below `limit`. */
  writesIntoGap(offsets: Offsets, limit: number): boolean {
    const isInGap = (address: number): boolean =>
      address >= 0 &&
      address < limit &&
      ![...offsets].some(([{ size }, start]) => contains({ start, end: start + size }, address));
    return this.exactAccesses.some(
      ({ offset, bytes, isStore }) => isStore && (isInGap(offset) || isInGap(offset + bytes - 1)),
    );
  }

  /** Whether a line has an address that cannot be its variable's, or the code reaches into a gap below `limit`. */
  refutes(offsets: Offsets, limit: number): boolean {
    // An address of which we know no constant part says nothing.
    const isTelling = ({ accesses, namesNoOther }: Witness): boolean =>
      namesNoOther && accesses.some(({ offset, isExact }) => isExact || offset !== 0);
    // A pointer may lie just past a variable's end.
    const isStray = ({ offset }: LocalAccess): boolean =>
      offset >= 0 &&
      offset < limit &&
      ![...offsets].some(([{ size }, start]) => offset >= start && offset <= start + size);
    return (
      this.exactAccesses.some(isStray) ||
      this.writesIntoGap(offsets, limit) ||
      [...this.witnesses].some(
        ([variable, witnesses]) => witnesses.some(isTelling) && this.support(variable, offsets) === 0,
      )
    );
  }

  /** Whether a line that names only this variable uses its very address, and no such line uses nothing of it. */
  proves(variable: SharedVariable, offsets: Offsets): boolean {
    const fields = placedFields(variable, offsets);
    const lines = this.about(variable).flatMap(({ namesNoOther, accesses }) =>
      namesNoOther ? [accesses.map((each) => fit(each, fields))] : [],
    );
    return lines.some((fits) => fits.includes(2) && !fits.includes(0)) && lines.every((fits) => fits.some(Boolean));
  }

  private support(variable: SharedVariable, offsets: Offsets): number {
    const fields = placedFields(variable, offsets);
    return this.about(variable).reduce(
      (sum, { accesses }) => sum + accesses.reduce((best, each) => Math.max(best, fit(each, fields)), 0),
      0,
    );
  }

  private about(variable: SharedVariable): readonly Witness[] {
    return this.witnesses.get(variable) ?? [];
  }
}
