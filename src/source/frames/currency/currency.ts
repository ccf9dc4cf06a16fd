/**
 * Decides whether the value that the debug info gives for a variable is the one that the source has at the line shown.
 * The optimiser reorders, merges and drops assignments, so a register may be ahead of the source or behind it.
 *
 * - An *assignment* is a statement of the source that may change the variable.
 * - A *note* is the start of an entry in the variable's location list, and a *description* is what the entry says.
 * - An *update* is a place in the machine code where the described value changes. Each stands for a *moment* in the
 *   source, at which the variable has that value.
 * - A value is *current* at a statement if the updates that reach the pc and the assignments that reach the statement are
 *   the same. Otherwise an earlier value is recovered if the registers still allow that, and else none is shown.
 *
 * Addresses are the file's own.
 */
import { cached, lazy } from '../../../common/collections.js';
import type { Die } from '../../../dwarf/die.js';
import { type Type, underlying } from '../../../dwarf/types.js';
import type { CodeAnalysis } from '../../machine-code/code-analysis.js';
import { type Block, indexIn } from '../../machine-code/flow-graph.js';
import { rootOf, sameRoot } from '../../machine-code/register-flow.js';
import { type Assignment, assignmentsTo, isConst, type Part } from './assignments.js';
import { type CodeMap, codeMapOf } from './code-map.js';
import { type Description, Descriptions } from './descriptions.js';
import type { Outline } from './outline.js';
import { type CurrentPart, RegisterCurrency, type Stop } from './register-currency.js';
import { Stores } from './stores.js';
import { VariablePart } from './variable-part.js';

const studied = new WeakMap<CodeMap, Map<Die, Currency>>();

/** `owner` is the function or the inlined copy that has the variable. */
export function currencyOf(analysis: CodeAnalysis, owner: Die, variable: Die, type: Type): Currency | undefined {
  const map = codeMapOf(analysis, owner);
  return (
    map &&
    cached(
      cached(studied, map, () => new Map()),
      variable,
      () => new Currency(map, variable, type),
    )
  );
}

interface Source {
  readonly outline: Outline;
  readonly uses: readonly Assignment[];
}

export class Currency {
  private readonly parts = new Map<string, RegisterCurrency>();
  private stores?: Stores;

  constructor(
    private readonly map: CodeMap,
    private readonly variable: Die,
    private readonly type: Type,
  ) {}

  private readonly descriptions = lazy(() => new Descriptions(this.variable, this.type, this.map.flow.range));

  private readonly source = lazy((): Source | undefined => {
    const [outline, info] = [this.map.outline(), this.map.image.debugInfo()];
    const uses = outline && info && assignmentsTo(this.variable, this.type, outline, info);
    return outline && uses && { outline, uses };
  });

  /** Whether a parameter is known to have the value that was passed. Undefined if the source does not tell. */
  isAsPassed(pc: number): boolean | undefined {
    const source = this.source();
    if (!source) return isConst(this.type) || undefined;
    const { entry } = source.outline;
    const whole = this.partOf({ offset: 0, size: Infinity }, source);
    const statement = this.map.shownAt(pc);
    if (!statement || statement === entry) return statement !== undefined || whole.assignments.size === 1;
    return whole.comesFrom(statement, [{ statement: entry, isAfter: true }]);
  }

  /** Whether the source is known not to change the variable: in the statement at `pc`, or else after its first value. */
  staysTheSame(pc?: number): boolean {
    const uses = this.source()?.uses;
    const statement = pc === undefined ? undefined : this.map.shownAt(pc);
    if (!uses || (uses[0]?.kind === 'unset' && !statement)) return false;
    return uses
      .slice(1)
      .every((use) => use.kind === 'reads' || (statement !== undefined && use.statement !== statement));
  }

  currentParts(stop: Stop): CurrentPart[] {
    const { map } = this;
    const { pc } = stop;
    const asDescribed = (parts: readonly Part[]): CurrentPart[] =>
      parts.map(({ offset, size }) => ({ offset, size, pc }));
    const [described, block, source] = [this.descriptions().partsAt(pc), map.flow.blockAt(pc), this.source()];
    if (!block || described.length === 0) return asDescribed(described);
    if (!source) return asDescribed(described.filter((part) => this.hasOneValue(part, block, pc)));
    if (this.descriptions().isStored) {
      const shown = map.shownAt(pc) ?? map.entryOf(block);
      this.stores ??= new Stores(map, source.outline, source.uses);
      return asDescribed(shown ? this.stores.currentParts(described[0], shown, { block, address: pc }) : described);
    }
    if (this.isJumbledRow(described)) return [];
    return described.flatMap((part) => {
      return (
        cached(this.parts, `${part.offset} ${part.size}`, () => this.inRegisters(part, source)).currentAt(
          stop,
          block,
        ) ?? []
      );
    });
  }

  /** A macro or a call that has left no code and no update, such as an assertion, has not changed the variable. */
  private inRegisters(part: Part, { outline, uses }: Source): RegisterCurrency {
    const all = new RegisterCurrency(this.map, this.partOf(part, { outline, uses }));
    const real = uses.filter(
      ({ kind, statement }) => kind !== 'may change' || this.map.hasCode(statement) || all.isUpdatedBy(statement),
    );
    return real.length === uses.length
      ? all
      : new RegisterCurrency(this.map, this.partOf(part, { outline, uses: real }));
  }

  private partOf({ offset, size }: Part, { outline, uses }: Source): VariablePart {
    return new VariablePart({ offset, size }, outline, this.descriptions, uses);
  }

  /**
   * A small array may be a row of registers. clang 15 names the whole row, even where it has put the
   * elements in another order, or has used the registers of those that nothing reads for something else.
   */
  private isJumbledRow(parts: readonly Description[]): boolean {
    const follows = ({ kind, registers }: Description, index: number): boolean =>
      kind === 'register' && registers[0] === parts[0].registers[0] + index;
    const isOld = (this.variable.unit.compiler().clangVersion ?? Infinity) <= 15;
    return isOld && underlying(this.type).kind === 'array' && parts.length > 2 && parts.every(follows);
  }

  /** Without the source, nothing tells which of a variable's values belongs to a line. */
  private hasOneValue(part: Description, block: Block, pc: number): boolean {
    if (part.kind === 'memory') return true;
    const now = part.registers.map((register) => rootOf(block, indexIn(block, pc), register));
    return this.descriptions().ranges.every(({ start, end }) =>
      [start, end - 1].every((address) => {
        const [other, there] = [this.descriptions().of(part, address), this.map.flow.blockAt(address)];
        if (!other || !there || other.kind === 'memory') return true;
        const isAlike = other.key === part.key || (other.kind === 'register' && part.kind === 'register');
        return (
          isAlike &&
          other.registers.every((register, at) => sameRoot(now[at], rootOf(there, indexIn(there, address), register)))
        );
      }),
    );
  }
}
