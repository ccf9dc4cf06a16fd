/**
 * Works out where a kernel's shared variables are. We build each layout that LLVM could have chosen, and keep those
 * that best explain the constants in the kernel's code and its size. A variable has an address only if all of those
 * agree on it and the code does not speak against it.
 */

import { cached } from '../../../common/collections.js';
import { alignUp } from '../../../common/ranges.js';
import type { Die } from '../../../dwarf/die.js';
import type { CodeAnalysis } from '../../machine-code/code-analysis.js';
import type { NamedRange } from '../../symbols/image.js';
import { wasOptimized } from '../../symbols/image.js';
import { reasons } from '../errors.js';
import { OPTIMIZED_OUT, piece } from '../locations.js';
import type { Location } from '../model.js';
import type { Form } from './declarations.js';
import { Evidence, type Offsets } from './evidence.js';
import { pack } from './packing.js';
import { type SharedField, SharedUsage, type SharedVariable } from './usage.js';

/** How a layout's size compares with the kernel's. Dynamic memory pads it, and the optimiser may add private arrays. */
const Fit = { exact: 0, padded: 1, short: 2 } as const;

interface Candidate {
  readonly offsets: Offsets;
  readonly leavesGap: boolean;
  readonly score: number;
  readonly fit: number;
  /** In how many ways it differs from what this release of the compiler does. */
  readonly surprises: number;
}

/** The device libraries' own, for the work-group reductions behind `__syncthreads_count` and its kin. */
const LIBRARY_SCRATCH: SharedField = { symbol: '__scratch_lds', size: 256, alignment: 8, order: 2 ** 53 };
/** Past this many combinations of forms, further variables are taken to have their first. */
const MAX_COMBINATIONS = 1024;
const FIRST_SORTING_BY_NAME = 16;
const FIRST_HYBRID = 17;

const inferences = new WeakMap<CodeAnalysis, LayoutInference>();

function inferenceOf(analysis: CodeAnalysis): LayoutInference | undefined {
  const info = analysis.image.debugInfo();
  if (info && !inferences.has(analysis)) {
    inferences.set(analysis, new LayoutInference(analysis, new SharedUsage(analysis.image, info)));
  }
  return inferences.get(analysis);
}

/** Undefined if the kernel has nothing to do with the variable. */
export function sharedLocation(analysis: CodeAnalysis, kernel: NamedRange, variable: Die): Location | undefined {
  return inferenceOf(analysis)?.layoutOf(kernel).get(variable.declaration);
}

export function usesSharedVariables(analysis: CodeAnalysis, owner: NamedRange): boolean {
  return Boolean(inferenceOf(analysis)?.usage.usedBy(owner).size);
}

function byMerit(a: Candidate, b: Candidate): number {
  return Number(a.leavesGap) - Number(b.leavesGap) || b.score - a.score || a.fit - b.fit || a.surprises - b.surprises;
}

function bySymbol(a: SharedField, b: SharedField): number {
  return Number(a.symbol > b.symbol) - Number(a.symbol < b.symbol);
}

function byDefinition(a: SharedField, b: SharedField): number {
  return a.order - b.order;
}

/** Where each part of a variable is, or the variable itself if it has none. */
function addressesOf(variable: SharedVariable, offsets: Offsets): (number | undefined)[] {
  const whole = offsets.get(variable);
  if (variable.parts.length === 0) return [whole];
  return variable.parts.map((part) => (whole === undefined ? offsets.get(part) : whole + part.offset));
}

function local(address: number): Location {
  return { kind: 'memory', space: 'local', address };
}

function splitLocation({ parts, size }: SharedVariable, offsets: Offsets): Location {
  const pieces = parts.flatMap((part, index) => [
    piece(local(offsets.get(part) ?? 0), part.size),
    piece(OPTIMIZED_OUT, (parts[index + 1]?.offset ?? size) - part.offset - part.size),
  ]);
  return { kind: 'pieces', pieces };
}

class LayoutInference {
  private readonly layouts = new Map<NamedRange, Map<Die, Location>>();

  constructor(
    private readonly analysis: CodeAnalysis,
    readonly usage: SharedUsage,
  ) {}

  layoutOf(kernel: NamedRange): ReadonlyMap<Die, Location> {
    return cached(this.layouts, kernel, () => {
      const variables = this.usedIn([kernel, ...this.calleesOf(kernel)]);
      const evidence = new Evidence(this.analysis, this.usage, this.analysis.reachedFrom(kernel).functions);
      const candidates = this.candidates(kernel, variables, evidence).sort(byMerit);
      const best = candidates.filter((candidate) => byMerit(candidate, candidates[0]) === 0);
      const isSound =
        best.length > 0 && best[0].fit !== Fit.short && !evidence.refutes(best[0].offsets, this.sizeOf(kernel));

      const locationOf = (variable: SharedVariable): Location | undefined => {
        if (new Set(best.map(({ offsets }) => addressesOf(variable, offsets).join())).size !== 1) return undefined;
        const { offsets } = best.find((candidate) => candidate.offsets.has(variable)) ?? best[0];
        const address = offsets.get(variable);
        if (address !== undefined) return isSound || evidence.proves(variable, offsets) ? local(address) : undefined;
        if (!isSound) return undefined;
        if (!variable.parts.some((part) => offsets.has(part))) return OPTIMIZED_OUT;
        return variable.parts.every((part) => evidence.touches(offsets.get(part)))
          ? splitLocation(variable, offsets)
          : undefined;
      };
      const unknown = ({ die }: SharedVariable): Location => ({
        kind: 'unknown',
        reason: reasons.sharedLayout(die.name ?? ''),
      });
      return new Map(variables.map((variable) => [variable.die, locationOf(variable) ?? unknown(variable)]));
    });
  }

  private sizeOf(kernel: NamedRange): number {
    return this.analysis.image.kernelNamed(kernel.name)?.localBytes ?? 0;
  }

  private functions(kind: 'kernels' | 'others'): NamedRange[] {
    const { image } = this.analysis;
    return image.functions().filter(({ name }) => (image.kernelNamed(name) !== undefined) === (kind === 'kernels'));
  }

  private calleesOf(kernel: NamedRange): NamedRange[] {
    const { functions, isOpen } = this.analysis.reachedFrom(kernel);
    return isOpen ? this.functions('others') : [...functions].filter((each) => each !== kernel);
  }

  private usedIn(functions: readonly NamedRange[]): SharedVariable[] {
    return [...new Set(functions.flatMap((each) => [...this.usage.usedBy(each)]))];
  }

  /**
   * Before LLVM 17, a struct of all that device functions use starts a kernel's memory. Since, that holds only the
   * variable that most kernels reach through calls, and those that just some of these kernels reach. One that a single
   * kernel reaches goes with its own.
   */
  private hybridModule(inFunctions: readonly SharedVariable[]): SharedVariable[] {
    const kernels = this.functions('kernels');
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

  /** Each way to pick a form for every variable. */
  private formChoices(
    variables: readonly SharedVariable[],
    evidence: Evidence,
    isOptimized: boolean,
  ): Map<SharedVariable, Form>[] {
    let choices = [new Map<SharedVariable, Form>()];
    for (const variable of variables) {
      const maySplit = isOptimized && variable.parts.length > 0 && !evidence.showsIndexingOf(variable);
      const possible = variable.forms.filter((form) => form !== 'split' || maySplit);
      const forms =
        possible.length > 1 && evidence.showsUseOf(variable) ? possible.filter((form) => form !== 'gone') : possible;
      const tried = choices.length * forms.length > MAX_COMBINATIONS ? forms.slice(0, 1) : forms;
      if (tried.length > 0)
        choices = choices.flatMap((choice) => tried.map((form) => new Map(choice).set(variable, form)));
    }
    return choices;
  }

  private candidates(kernel: NamedRange, variables: readonly SharedVariable[], evidence: Evidence): Candidate[] {
    const localBytes = this.sizeOf(kernel);
    const [die] = this.analysis.image.scopesAt(kernel.start);
    const version = die?.unit.compiler().clangVersion ?? Infinity;
    const isOptimized = wasOptimized(die);
    const inFunctions = this.usedIn(this.functions('others'));
    const hybrid = variables.some((each) => inFunctions.includes(each)) ? this.hybridModule(inFunctions) : [];
    const expectedModule =
      version < FIRST_HYBRID ? inFunctions : hybrid.some((each) => variables.includes(each)) ? hybrid : [];
    const expectedOrder = version < FIRST_SORTING_BY_NAME ? byDefinition : bySymbol;

    const found: Candidate[] = [];
    for (const forms of this.formChoices(
      [...new Set([...variables, ...expectedModule, ...inFunctions])],
      evidence,
      isOptimized,
    )) {
      const fieldsOf = (list: readonly SharedVariable[]): SharedField[] =>
        list.flatMap((each): readonly SharedField[] =>
          forms.get(each) === 'whole' ? [each] : forms.get(each) === 'split' ? each.parts : [],
        );
      const vanished = isOptimized
        ? []
        : [...forms].filter(([each, form]) => form === 'gone' && this.usage.mentioned.has(each));
      for (const module of [expectedModule, version < FIRST_HYBRID ? [] : inFunctions]) {
        const [common, own] = [fieldsOf(module), fieldsOf(variables.filter((each) => !module.includes(each)))];
        const withScratch = [
          [common, own],
          [common, [...own, LIBRARY_SCRATCH]],
          [[...common, LIBRARY_SCRATCH], own],
        ];
        for (const structs of withScratch) {
          for (const order of [bySymbol, byDefinition]) {
            const { offsets, end, size } = pack(structs.map((fields) => fields.toSorted(order)));
            if (end > localBytes) continue;
            const fit = size === localBytes ? Fit.exact : localBytes <= alignUp(size, 16) ? Fit.padded : Fit.short;
            const surprises =
              vanished.length +
              Number(module !== expectedModule) +
              Number(order !== expectedOrder) +
              Number(structs !== withScratch[0]);
            const leavesGap = evidence.writesIntoGap(offsets, localBytes);
            found.push({ offsets, leavesGap, score: evidence.score(offsets), fit, surprises });
          }
        }
      }
    }
    return found;
  }
}
