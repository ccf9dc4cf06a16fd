/** One part of a variable, as the source assigns it and as the debug info describes it. */
import { type Block, endOf } from '../../machine-code/flow-graph.js';
import { type Assignment, overlap, type Part } from './assignments.js';
import type { Description, Descriptions } from './descriptions.js';
import type { Outline, SourceLoop, Statement } from './outline.js';

/** A point in the source: just after an assignment, or just before a statement where several ways meet. */
export interface Moment {
  readonly statement: Statement;
  readonly isAfter: boolean;
}

export class VariablePart {
  /** The statements that may change the part, in the order of execution. */
  readonly assignments: ReadonlyMap<Statement, Assignment>;

  constructor(
    readonly bytes: Part,
    readonly outline: Outline,
    private readonly descriptions: () => Descriptions,
    uses: readonly Assignment[],
  ) {
    const own = uses.filter((use) => use.kind !== 'reads' && overlap(use, bytes));
    own.sort((a, b) => a.statement.order - b.statement.order);
    this.assignments = new Map(own.map((each) => [each.statement, each]));
  }

  describedAt(address: number): Description | undefined {
    return this.descriptions().of(this.bytes, address);
  }

  /** The description that holds before the instruction at `index`. */
  describedIn(block: Block, index: number): Description | undefined {
    return this.describedAt(block.code[index]?.address ?? endOf(block));
  }

  describedAtEnd(block: Block): Description | undefined {
    return this.describedIn(block, block.code.length - 1);
  }

  /** The instruction that chooses between the arms of an `if` has the line of its condition. */
  isSetBy(statement: Statement): boolean {
    const chooses = ({ branches }: Statement): boolean => branches.some(({ condition }) => condition === statement);
    return this.assignments.has(statement) || [...this.assignments.keys()].some(chooses);
  }

  isAssignedIn(loop: SourceLoop): boolean {
    return [...this.assignments.keys()].some(({ loops }) => loops.includes(loop));
  }

  /** The earliest moment at which the part has the value that it has just before a statement. */
  momentBefore(statement: Statement): Moment {
    let each = statement;
    while (each.predecessors.length === 1) {
      [each] = each.predecessors;
      if (this.assignments.has(each)) return { statement: each, isAfter: true };
    }
    return { statement: each, isAfter: each === this.outline.entry };
  }

  /** The assignments that can run from a statement on, itself included. */
  assignmentsFrom(start: Statement): Assignment[] {
    return [...this.assignments.values()].filter(
      ({ statement }) => statement === start || this.outline.leadsTo(start, statement),
    );
  }

  /** The moment after the first assignment, from a statement on, that can have given the described value. */
  momentFrom(start: Statement, { number }: Description): Moment | undefined {
    const later = this.assignmentsFrom(start);
    if (later.length === 0) return this.momentBefore(start);
    const spellsOut = ({ literal }: Assignment): boolean =>
      literal !== undefined && number !== undefined && Math.fround(literal) === Math.fround(number);
    const isSpelt = [...this.assignments.values()].some(spellsOut);
    const mayGive = ({ literal, kind }: Assignment): boolean =>
      kind !== 'unset' && (number === undefined || literal === undefined);
    const previous = this.momentBefore(start);
    const last = previous.isAfter ? this.assignments.get(previous.statement) : undefined;
    if (last && spellsOut(last) && !later.some(spellsOut)) return previous;
    const first = later.find(isSpelt ? spellsOut : mayGive);
    return first && { statement: first.statement, isAfter: true };
  }

  /**
   * Whether the part's value before a statement is from exactly these moments: a walk back from the statement must come
   * to each of them, and to no other assignment except those that `isSkipped`.
   */
  comesFrom(statement: Statement, moments: readonly Moment[], isSkipped?: (other: Statement) => boolean): boolean {
    const isHarmless = (other: Statement): boolean =>
      this.assignments.get(other)?.kind === 'unset' || (isSkipped?.(other) ?? false);
    return (
      this.walkBack(statement, moments, 'possible').met.size === moments.length &&
      this.walkBack(statement, moments, 'necessary').others.every(isHarmless)
    );
  }

  private walkBack(
    start: Statement,
    moments: readonly Moment[],
    ways: 'possible' | 'necessary',
  ): { met: Set<Moment>; others: Statement[] } {
    const [met, others] = [new Set<Moment>(), [] as Statement[]];
    const meets = (at: Statement, isAfter: boolean): boolean => {
      const found = moments.filter((moment) => moment.statement === at && moment.isAfter === isAfter);
      for (const moment of found) met.add(moment);
      return found.length > 0;
    };
    const passed = new Set([start]);
    for (const each of passed) {
      if (meets(each, false) && ways === 'necessary') continue;
      for (const before of each.predecessors) {
        // The compiler may know that a loop has a first round, and leave out the way past it.
        const skipsLoop = before.headerOf?.guard === before && before.headerOf.exit === each;
        if ((skipsLoop && ways === 'necessary') || meets(before, true)) continue;
        if (this.assignments.has(before)) others.push(before);
        else passed.add(before);
      }
    }
    return { met, others };
  }
}
