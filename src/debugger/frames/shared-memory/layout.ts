/**
 * Works out where a kernel's shared variables are. We build each layout that LLVM could have chosen, and keep those
 * that fit the kernel's size and best explain the constants in its code. A variable has an address only if all of those
 * agree on it and the code does not speak against it.
 */
import { cached } from '../../../common/collections.js';
import { alignUp } from '../../../common/ranges.js';
import type { Die } from '../../../dwarf/die.js';
import type { NamedRange } from '../../symbols/image.js';
import type { CodeAnalysis, LocalAccess } from '../machine-code/code-analysis.js';
import { type Packing, pack } from './packing.js';
import { SharedUsage, type SharedVariable } from './usage.js';

/** An address, or why there is none. */
export type Placement = number | 'unused' | 'unknown';

/** The accesses of one source line, and a variable that the line names. */
interface Witness {
  readonly variable: SharedVariable;
  readonly accesses: readonly LocalAccess[];
  readonly namesNoOther: boolean;
}

interface Candidate extends Packing<SharedVariable> {
  /** Lower is better, and earlier numbers count more. */
  readonly rank: readonly number[];
}

/** The device libraries' own, for the work-group reductions behind `__syncthreads_count` and its kin. */
const LIBRARY_SCRATCH: SharedVariable = { symbol: '__scratch_lds', size: 256, alignment: 8 };
/** Variables that may have been optimized away. Each doubles the layouts to try. */
const MAX_DOUBTFUL = 10;
const FIRST_SORTING_BY_NAME = 16;
const FIRST_HYBRID = 17;

const inferences = new WeakMap<CodeAnalysis, LayoutInference>();

export function placementOf(analysis: CodeAnalysis, kernel: NamedRange, variable: Die): Placement {
  const info = analysis.image.debugInfo();
  if (!info) return 'unknown';
  const inference = inferences.get(analysis) ?? new LayoutInference(analysis, new SharedUsage(analysis.image, info));
  inferences.set(analysis, inference);
  return inference.layoutOf(kernel).get(variable.declaration) ?? 'unused';
}

function subsetsOf<T>(items: readonly T[]): T[][] {
  return items.reduce<T[][]>((subsets, item) => subsets.flatMap((subset) => [subset, [...subset, item]]), [[]]);
}

function compareRanks(a: Candidate, b: Candidate): number {
  return a.rank.map((value, index) => value - b.rank[index]).find((difference) => difference !== 0) ?? 0;
}

/** 2 if the line uses the variable's very address, 1 for one inside it, and otherwise 0. */
function support({ variable, accesses }: Witness, offsets: ReadonlyMap<SharedVariable, number>): number {
  const start = offsets.get(variable);
  if (start === undefined) return 0;
  if (accesses.some(({ offset }) => offset === start)) return 2;
  return accesses.some(({ offset }) => offset > start && offset < start + variable.size) ? 1 : 0;
}

/** An address of which we know no constant part says nothing. */
function isTelling({ accesses, namesNoOther }: Witness): boolean {
  return namesNoOther && accesses.some(({ offset, isExact }) => isExact || offset !== 0);
}

class LayoutInference {
  private readonly layouts = new Map<NamedRange, Map<Die, Placement>>();

  constructor(
    private readonly analysis: CodeAnalysis,
    private readonly usage: SharedUsage,
  ) {}

  layoutOf(kernel: NamedRange): ReadonlyMap<Die, Placement> {
    return cached(this.layouts, kernel, () => {
      const variables = this.variablesOf(kernel);
      const witnesses = [...this.analysis.reachedFrom(kernel).functions].flatMap((each) => this.witnessesIn(each));
      const candidates = this.candidates(kernel, variables, witnesses).sort(compareRanks);
      const best = candidates.filter((candidate) => compareRanks(candidate, candidates[0]) === 0);

      const about = (variable: SharedVariable): Witness[] => witnesses.filter((each) => each.variable === variable);
      const isSupported = (variable: SharedVariable): boolean =>
        about(variable).some((each) => support(each, best[0].offsets) > 0);
      const isRefuted = (variable: SharedVariable): boolean =>
        !isSupported(variable) && about(variable).some(isTelling);
      const isProven = (variable: SharedVariable): boolean =>
        about(variable).some((each) => each.namesNoOther && support(each, best[0].offsets) === 2);
      const isSound = best.length > 0 && best[0].rank[1] < 2 && !variables.some(isRefuted);

      const placement = (variable: SharedVariable): Placement => {
        const [offset, ...others] = new Set(best.map(({ offsets }) => offsets.get(variable)));
        if (best.length === 0 || others.length > 0) return 'unknown';
        return isSound || isProven(variable) ? (offset ?? 'unused') : 'unknown';
      };
      return new Map(variables.flatMap((variable) => (variable.die ? [[variable.die, placement(variable)]] : [])));
    });
  }

  private isKernel({ name }: NamedRange): boolean {
    return this.analysis.image.kernelNamed(name) !== undefined;
  }

  private deviceFunctions(): NamedRange[] {
    return this.analysis.image.functions().filter((each) => !this.isKernel(each));
  }

  private calleesOf(kernel: NamedRange): NamedRange[] {
    const { functions, isOpen } = this.analysis.reachedFrom(kernel);
    return isOpen ? this.deviceFunctions() : [...functions].filter((each) => each !== kernel);
  }

  private usedIn(functions: readonly NamedRange[]): SharedVariable[] {
    return [...new Set(functions.flatMap((each) => [...this.usage.usedBy(each)]))];
  }

  private variablesOf(kernel: NamedRange): SharedVariable[] {
    return this.usedIn([kernel, ...this.calleesOf(kernel)]);
  }

  private witnessesIn(symbol: NamedRange): Witness[] {
    const byLine = new Map<string, { named: SharedVariable[]; accesses: LocalAccess[] }>();
    const { image } = this.analysis;
    for (const access of this.analysis.factsOf(symbol).localAccesses) {
      const position = image.linesAround(access.address)?.exactlyAt(access.address);
      if (!position) continue;
      const named = this.usage.namedAt(access.address, position);
      const key = [position.file.path, position.line, ...named.map(({ die }) => die?.offset)].join();
      cached(byLine, key, () => ({ named, accesses: [] })).accesses.push(access);
    }
    return [...byLine.values()].flatMap(({ named, accesses }) =>
      named.map((variable) => ({ variable, accesses, namesNoOther: named.length === 1 })),
    );
  }

  /**
   * Since LLVM 17, the struct that starts every kernel's memory holds the variable that most kernels reach through
   * calls, and those that only some of these kernels reach. One that a single kernel reaches goes with its own.
   */
  private hybridModule(inFunctions: readonly SharedVariable[]): SharedVariable[] {
    const kernels = inFunctions.length > 0 ? this.analysis.image.functions().filter((each) => this.isKernel(each)) : [];
    const reached = kernels.map((kernel) => this.usedIn(this.calleesOf(kernel)));
    const common = inFunctions
      .map((variable) => ({ variable, users: kernels.filter((_, index) => reached[index].includes(variable)) }))
      .filter(({ users }) => users.length > 1)
      .sort(
        (a, b) =>
          b.users.length - a.users.length || a.variable.size - b.variable.size || bySymbol(b.variable, a.variable),
      );
    return common
      .filter(({ users }) => users.every((user) => common[0].users.includes(user)))
      .map(({ variable }) => variable);
  }

  private candidates(
    kernel: NamedRange,
    variables: readonly SharedVariable[],
    witnesses: readonly Witness[],
  ): Candidate[] {
    const { image } = this.analysis;
    const localBytes = image.kernelNamed(kernel.name)?.localBytes ?? 0;
    const version = image.scopesAt(kernel.start)[0]?.unit.compiler().clangVersion ?? Infinity;
    const inFunctions = this.usedIn(this.deviceFunctions());
    const hybrid = variables.some((each) => inFunctions.includes(each)) ? this.hybridModule(inFunctions) : [];
    const modules = [
      { module: inFunctions, isExpected: version < FIRST_HYBRID },
      { module: hybrid.some((each) => variables.includes(each)) ? hybrid : [], isExpected: version >= FIRST_HYBRID },
      { module: [], isExpected: false },
    ];
    const orders = [
      { order: bySymbol, isExpected: version >= FIRST_SORTING_BY_NAME },
      { order: byDefinition, isExpected: version < FIRST_SORTING_BY_NAME },
    ];
    const isCertain = (variable: SharedVariable): boolean =>
      witnesses.some((each) => each.variable === variable && each.namesNoOther);
    const doubtful = [...new Set([...variables, ...(version < FIRST_HYBRID ? inFunctions : hybrid)])].filter(
      (each) => !isCertain(each),
    );

    const found: Candidate[] = [];
    for (const absent of subsetsOf(doubtful.slice(0, MAX_DOUBTFUL))) {
      for (const { module, isExpected: expectsModule } of modules) {
        const own = variables.filter((each) => !module.includes(each));
        const withScratch = [
          [module, own],
          [module, [...own, LIBRARY_SCRATCH]],
          [[...module, LIBRARY_SCRATCH], own],
        ];
        withScratch.forEach((structs, scratchChoice) => {
          for (const { order, isExpected } of orders) {
            const packing = pack(structs.map((fields) => fields.filter((each) => !absent.includes(each)).sort(order)));
            if (packing.end > localBytes) continue;
            const score = witnesses.reduce((sum, witness) => sum + support(witness, packing.offsets), 0);
            // Dynamic shared memory pads the size, and the optimiser may add private arrays after it.
            const fit = packing.size === localBytes ? 0 : localBytes <= alignUp(packing.size, 16) ? 1 : 2;
            const surprises = [expectsModule, isExpected, scratchChoice === 0].filter((holds) => !holds).length;
            found.push({ ...packing, rank: [-score, fit, surprises] });
          }
        });
      }
    }
    return found;
  }
}

function bySymbol(a: SharedVariable, b: SharedVariable): number {
  return Number(a.symbol > b.symbol) - Number(a.symbol < b.symbol);
}

function byDefinition(a: SharedVariable, b: SharedVariable): number {
  return (a.die?.offset ?? Infinity) - (b.die?.offset ?? Infinity);
}
