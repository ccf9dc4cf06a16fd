/** Plans the checks of one function's indices, and finds the accesses that its addresses reach. See strays.ts. */
import { cached } from '../../common/collections.js';
import { type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { scopeAt } from '../../source/frames/index.js';
import { analysisOf } from '../../source/machine-code/code-analysis.js';
import { registersOf } from '../../source/machine-code/tracker.js';
import { deviceStack } from '../../source/stacks/symbolize.js';
import { wasOptimized } from '../../source/symbols/image.js';
import type { CodeSymbols, FunctionSymbol, ProgramSymbols } from '../../source/symbols/model.js';
import type { AddressSource, IndexCheck, IndexPlan, PlannedAccess } from '../strays.js';
import {
  type AddressFlow,
  type Atom,
  addressFlowOf,
  type FlowAccess,
  type FlowCall,
  type Sum,
} from './address-flow.js';
import { loadsIn, matchIndices } from './index-matching.js';
import { lvalueAt } from './lvalues.js';
import { type Statement, statementAt } from './subscripts.js';
import { operationOf, textAt } from './variables.js';

function bytesOf({ instruction: { name, operands } }: FlowAccess): number {
  if (/_([su]?byte|[biu]8)(_|$)/.test(name)) return 1;
  if (/_(load|store)\w*_([su]?short|[biu]16)(_|$)/.test(name)) return 2;
  const words = registersOf(operands.data0 ?? operands.dst).length;
  return name.includes('cmpswap') ? 2 * words : 4 * words;
}

class Planner {
  readonly checks: IndexCheck[] = [];
  private readonly atomIds = new Map<Atom, number>();
  /** These are the local variables that are given a pointer once, and whose address goes nowhere. */
  private readonly held = new Map<string, { readonly pc: number; readonly value: Sum } | undefined>();
  /** A key is a row of the line table, and a stretch of its expression. It has the atoms of the address matched there. */
  private readonly matched = new Map<string, readonly Atom[]>();
  private readonly statements = new Map<number, [Statement, number] | undefined>();
  private readonly known = new Map<Sum, AddressSource[]>();

  constructor(
    private readonly symbols: ProgramSymbols,
    private readonly code: CodeSymbols,
    private readonly wave: Wave,
    private readonly flow: AddressFlow,
  ) {
    for (const { pc, instruction, address, stored } of flow.accesses) {
      const key = operationOf(instruction) === 'read' ? undefined : this.variableKey(address);
      if (key) this.held.set(key, stored && !this.held.has(key) ? { pc, value: stored } : undefined);
    }
    const handedOut = [
      ...flow.accesses.flatMap(({ stored }) => stored ?? []),
      ...flow.calls.flatMap((call) => this.passedTo(call)),
    ];
    for (const address of handedOut) this.held.delete(this.variableKey(address) ?? '');
  }

  plan(): Omit<IndexPlan, 'range'> {
    const { flow, checks } = this;
    const { loadBias } = this.code;
    const accesses = new Map<number, PlannedAccess>();
    const passed = new Map<number, Map<number, AddressSource[]>>();
    for (const use of [...flow.accesses, ...flow.calls].sort((a, b) => a.pc - b.pc)) {
      if ('address' in use) {
        const sources = this.sourcesOf(use.address, use.pc, true);
        const [operation, bytes] = [operationOf(use.instruction), bytesOf(use)];
        const { operands, modifiers } = use.instruction;
        if (sources.length > 0 && operands.vaddr?.kind === 'vector' && !operands.sbase) {
          const address = { register: operands.vaddr.index, offset: modifiers.offset ?? 0 };
          accesses.set(use.pc + loadBias, { sources, operation, bytes, ...address });
        }
        if (use.stored) this.sourcesOf(use.stored, use.pc, false);
        continue;
      }
      for (const [register, value] of this.passedTo(use).entries()) {
        const sources = this.sourcesOf(value, use.pc, false);
        if (sources.length > 0) cached(passed, use.returnAddress + loadBias, () => new Map()).set(register, sources);
      }
    }
    const returned = flow.returns.flatMap(({ pc, value }) => this.sourcesOf(value, pc, false));
    return { checks, accesses, passed, returned };
  }

  private functionOf(callee: FlowCall['callee']): FunctionSymbol | undefined {
    return callee && this.code.functionAt(callee.start + this.code.loadBias);
  }

  /** Only unoptimised functions are followed. Most parameters take one register or two, and a result in memory one. */
  private passedTo({ callee, passed }: FlowCall): readonly Sum[] {
    const symbol = this.functionOf(callee);
    if (!symbol?.type || wasOptimized(symbol.die)) return [];
    const { parameters, returns } = symbol.type;
    return passed.slice(0, 2 * parameters.length + Number('members' in underlying(returns)));
  }

  private variableKey({ terms, constant }: Sum): string | undefined {
    if (terms.some(({ atom }) => atom.kind !== 'place')) return undefined;
    return `${terms.map(({ atom }) => cached(this.atomIds, atom, () => this.atomIds.size))} ${constant}`;
  }

  private sourcesOf(address: Sum, pc: number, isAccess: boolean): AddressSource[] {
    return cached(this.known, address, () => {
      // The compiler gives no position to what two expressions share, so either of these may be the one that has it.
      const own = this.checksAt(isAccess ? pc : undefined, address, pc) ?? this.checksAt(address.formedAt, address, pc);
      const indexed = (own ?? []).map((check): AddressSource => ({ kind: 'index', check, reach: 0 }));
      return [...indexed, ...this.inlinedSources(address, pc), ...this.inherited(address, pc)];
    });
  }

  /** In `row[i].a[j]`, an inlined `operator[]` adds the first term to the address, and its caller the second. */
  private inlinedSources(address: Sum, use: number): AddressSource[] {
    const { terms, formedAt } = address;
    if (formedAt === undefined || terms.length < 3) return [];
    const inner = terms.filter(({ seen }) => seen && this.inlinedType(seen.pc, formedAt));
    const pc = Math.max(...inner.map(({ seen }) => seen?.pc ?? 0));
    const part = { ...address, terms: inner };
    const reach = Math.max(...terms.filter((term) => !inner.includes(term)).map(({ scale }) => Math.abs(scale)));
    const checks = inner.length > 0 ? this.checksAt(pc, part, use, true) : [];
    return (checks ?? []).map((check) => ({ kind: 'index', check, reach }));
  }

  /** If `pc` lies in a call that is inlined at `caller`'s level, and gives an address, this returns the result's type. */
  private inlinedType(pc: number, caller: number): Type | undefined {
    const [levels, [own]] = [pc, caller].map((each) => this.code.levelsAt(each + this.code.loadBias));
    const type = levels[levels.findIndex((level) => level.function === own?.function) - 1]?.function.type?.returns;
    return type && 'target' in underlying(type) ? type : undefined;
  }

  /** An address that lies a little after another has that one's sources too. */
  private inherited({ terms, constant }: Sum, pc: number): AddressSource[] {
    if (constant < 0) return [];
    const { loadBias } = this.code;
    return terms.flatMap((term): AddressSource[] => {
      const { atom, scale } = term;
      const reach = Math.max(
        constant,
        ...terms.filter((other) => other !== term).map((other) => Math.abs(other.scale)),
      );
      if (scale !== 1) return [];
      if (atom.kind === 'parameter') return [{ kind: 'parameter', register: atom.register, reach }];
      if (atom.kind === 'result' && atom.callee)
        return [
          { kind: 'result', returnAddress: atom.returnAddress + loadBias, callee: atom.callee.start + loadBias, reach },
        ];
      const held = atom.kind === 'pointer' ? this.held.get(this.variableKey(atom.from) ?? '') : undefined;
      const earlier = held && held.pc < pc ? this.sourcesOf(held.value, held.pc, false) : [];
      return earlier.map((source) => ({ ...source, reach: source.reach + reach }));
    });
  }

  private statementAt(pc: number): [Statement, number] | undefined {
    return cached(this.statements, this.rowOf(pc), () => {
      const [frame] = deviceStack(this.symbols, [pc + this.code.loadBias]);
      const text = frame && textAt(frame);
      return text && statementAt(...text);
    });
  }

  private rowOf(pc: number): number {
    return this.code.image.linesAround(pc)?.rowAt(pc)?.address ?? pc;
  }

  /** Matches an address with the expression at `pc`. A constant index is checked at `use`. */
  private checksAt(pc: number | undefined, address: Sum, use: number, isPart = false): IndexCheck[] | undefined {
    // Most accesses are to a local variable as a whole.
    if (pc === undefined || (address.formedAt === undefined && address.constant === 0 && address.terms.length > 0))
      return undefined;
    const position = this.statementAt(pc);
    const lvalue = position && lvalueAt(...position);
    if (!lvalue?.steps.some(({ kind }) => kind === 'subscript')) return undefined;
    const { loadBias } = this.code;
    const matches = matchIndices(lvalue, address, {
      scope: scopeAt(this.symbols, pc + loadBias),
      activation: { wave: this.wave, lane: 0 },
      loadBias,
      isPart,
      inlinedType: (other) => this.inlinedType(other, pc),
      resultType: ({ callee }) => this.functionOf(callee)?.type?.returns,
      tokenAt: (other) => this.statementAt(other)?.[0].text(this.statementAt(other)?.[1] ?? -1),
    });
    if (!matches || !this.isFirstInRow(pc, address)) return undefined;
    const checks = matches.map((match) => ({
      ...match,
      array: { ...match.array, pc: pc + loadBias },
      pc: (match.pc ?? use) + loadBias,
    }));
    this.checks.push(...checks);
    return checks;
  }

  /** An instruction with no position seems to have that of the one before, so an expression's first address is its own. */
  private isFirstInRow(pc: number, address: Sum): boolean {
    const atoms = address.terms.map(({ atom }) => atom);
    const first = cached(this.matched, `${this.rowOf(pc)} ${loadsIn(address)}`, () => atoms);
    return first.length === atoms.length && atoms.every((atom) => first.includes(atom));
  }
}

function readTable({ image, loadBias }: CodeSymbols, wave: Wave, place: number): number | undefined {
  const table = image.codeObject.elf.sections.find(({ name }) => name === '.got');
  const isEntry = table && place >= table.address && place < table.address + table.size;
  const bytes = isEntry && wave.read('global', place + loadBias, 8, 0);
  return bytes ? Number(Buffer.from(bytes).readBigUInt64LE()) - loadBias : undefined;
}

/** The wave is about to run an instruction of the function. An optimised function has an empty plan. */
export function planIndices(symbols: ProgramSymbols, wave: Wave): IndexPlan {
  const { pc } = wave;
  const empty = { checks: [], accesses: new Map(), passed: new Map(), returned: [] };
  const code = symbols.codeAt(pc);
  const owner = code?.image.functionAt(pc - code.loadBias);
  if (!code || !owner) return { ...empty, range: code?.textRange ?? { start: pc, end: pc + 1 } };
  const range = { start: owner.start + code.loadBias, end: owner.end + code.loadBias };
  if (wasOptimized(code.functionAt(pc)?.die)) return { ...empty, range };
  const flow = addressFlowOf(analysisOf(code.image, wave.size), owner, (place) => readTable(code, wave, place));
  return { ...new Planner(symbols, code, wave, flow).plan(), range };
}
