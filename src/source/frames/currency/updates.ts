/** Finds where the machine code gives one part of a variable a new value, and which assignment of the source that is. */
import { cached } from '../../../common/collections.js';
import { type Block, type Placed, predecessorsOnWayTo } from '../../machine-code/flow-graph.js';
import { maskEffect } from '../../machine-code/lane-masks.js';
import { copiedFrom, rootOf } from '../../machine-code/register-flow.js';
import { writtenBy } from '../../machine-code/tracker.js';
import type { Assignment } from './assignments.js';
import type { CodeMap } from './code-map.js';
import type { Description } from './descriptions.js';
import type { Statement } from './outline.js';
import { Provenance } from './provenance.js';
import type { Moment, VariablePart } from './variable-part.js';

export interface Update {
  readonly block: Block;
  /** The index in the block's code of the instruction that it follows, or -1 at the block's start. */
  readonly index: number;
  readonly description: Description;
  /** When the variable has this value in the source. Undefined if we cannot tell, or if the debug info is wrong. */
  readonly moment?: Moment;
  /** The assignment that it is taken for. */
  readonly assignment?: Statement;
}

const IDLE = /^s_(waitcnt|wait_|nop|delay_alu|clause)/;
const SPILLS = /^((scratch|buffer)_(load|store)|v_(read|write)lane)/;

function isIdle({ instruction }: Placed): boolean {
  return IDLE.test(instruction.name) || maskEffect(instruction) !== 'none';
}

function isMove({ instruction }: Placed, before: Description | undefined, after: Description): boolean {
  if (before?.kind === 'register' && after.kind === 'register')
    return copiedFrom(instruction, after.registers[0]) === before.registers[0];
  return !!before && (before.kind === 'memory') !== (after.kind === 'memory') && SPILLS.test(instruction.name);
}

function writesTo({ instruction }: Placed, description: Description | undefined): boolean {
  return writtenBy(instruction).some((register) => description?.registers.includes(register));
}

export class Updates {
  private readonly provenance: Provenance;
  private readonly byBlock = new Map<Block, Update[]>();
  private readonly soundness = new Map<Update, boolean>();
  private readonly pendingAtStart = new Map<Block, Set<Statement>>();

  constructor(
    private readonly map: CodeMap,
    private readonly part: VariablePart,
  ) {
    this.provenance = new Provenance(map, part);
  }

  within(block: Block): readonly Update[] {
    return cached(this.byBlock, block, () => {
      const { part } = this;
      const { code, predecessors } = block;
      const updates: Update[] = [];
      const add = (index: number, description: Description, moment?: Moment): void => {
        updates.push({ block, index, description, moment, assignment: moment?.isAfter ? moment.statement : undefined });
      };
      // A note that precedes the block's first work is like one at its start.
      const first = Math.max(
        code.findIndex((each) => !isIdle(each)),
        0,
      );
      const opening = part.describedIn(block, first);
      const isInherited =
        predecessors.length > 0 && predecessors.every((each) => part.describedAtEnd(each)?.key === opening?.key);
      if (opening && !isInherited) add(-1, opening, this.momentAtStart(block, opening));
      for (let index = first; index < code.length; index++) {
        const [before, after] = [part.describedIn(block, index), part.describedIn(block, index + 1)];
        if (!after) continue;
        const isNew = before?.key === after.key ? writesTo(code[index], after) : index < code.length - 1;
        if (isNew && !isMove(code[index], before, after)) add(index, after, this.momentAfter(block, index, after));
      }
      return updates.map((update, index) => this.pastBranches(update, updates.slice(index + 1)));
    });
  }

  /** The updates that may be the last before the instruction at `index`. */
  reaching(block: Block, index: number): Update[] {
    const own = this.within(block).findLast((update) => update.index < index);
    if (own) return [own];
    const found = new Set<Update>();
    const ways = block.predecessors.map((from) => ({ from, to: block }));
    const seen = new Set<string>();
    for (const { from, to } of ways) {
      const update = this.within(from).at(-1);
      const way = `${from.start} ${to.start}`;
      if (update) found.add(update);
      else if (!seen.has(way)) ways.push(...predecessorsOnWayTo(from, to).map((each) => ({ from: each, to: from })));
      seen.add(way);
    }
    return [...found];
  }

  /** The assignments whose code is the next to change the value, from the instruction at `index` on. */
  pending(block: Block, index: number): Set<Statement> {
    const { part } = this;
    const description = part.describedIn(block, index);
    const find = (): Set<Statement> => {
      const update = this.within(block).find((each) => each.index >= index);
      for (const placed of block.code.slice(index, update && update.index + 1)) {
        if (part.describedAt(placed.address)?.key !== description?.key) return new Set();
        const statement = writesTo(placed, description) ? this.map.statementAt(placed.address) : undefined;
        if (statement && part.assignments.has(statement)) return new Set([statement]);
      }
      const isOwn = update?.assignment !== part.outline.entry;
      if (update) return new Set(update.assignment && isOwn && this.isSound(update) ? [update.assignment] : []);
      const ahead = block.successors.filter((next) => next.order > block.order && this.within(next)[0]?.index !== -1);
      return new Set(ahead.flatMap((next) => [...this.pending(next, 0)]));
    };
    if (!description) return new Set();
    return index === 0 ? cached(this.pendingAtStart, block, find) : find();
  }

  /** Whether the update's value is one that the variable ever has. */
  isSound(update: Update): boolean {
    const { block, index, description } = update;
    return cached(this.soundness, update, () => this.provenance.isFromAssignment(block, index + 1, description));
  }

  /** Whether the update can be of no other assignment than the one that it is taken for. */
  isCertain(update: Update): boolean {
    const { block, index, assignment, description } = update;
    if (!assignment) return true;
    const { kind, registers, key } = description;
    const made = kind === 'register' ? this.map.makerOf(rootOf(block, index + 1, registers[0])) : undefined;
    if (made === assignment && !made.headerOf) return true;
    // A counter that starts a round with a false value ends it with one too.
    const [opening] = block.loop ? this.within(block.loop.header) : [];
    if (opening?.index === -1 && !opening.moment && opening.description.key === key) return false;
    if (made === assignment || assignment.branches.some(({ condition }) => condition === made)) return true;
    if (kind === 'constant') return this.isCertainConstant(update, assignment);
    if (kind !== 'register' && this.isInVanishedLoop(block, assignment)) return false;
    if (kind === 'computed' && this.mayIncludeNext(update, assignment)) return false;
    const previous = this.previousWithoutUpdate(update, assignment);
    return !previous || previous.literal !== undefined;
  }

  private isCertainConstant(update: Update, assignment: Statement): boolean {
    const { map, part } = this;
    const { block, index, description } = update;
    const [own, next] = part.assignmentsFrom(assignment);
    // A store at a varying index leaves no element a constant.
    if (own?.kind === 'changes' && own.size > part.bytes.size) return false;
    const isSpeltOut = own?.literal !== undefined;
    if (isSpeltOut && !next?.statement.loops.some((loop) => assignment.loops.includes(loop))) return true;
    const isRival = (other: Update): boolean =>
      other.assignment === assignment && other.description.key !== description.key;
    if (this.isInVanishedLoop(block, assignment) || (index >= 0 && this.reaching(block, index).some(isRival)))
      return false;
    const previous = isSpeltOut ? undefined : this.previousWithoutUpdate(update, assignment);
    return !previous || (own.kind === 'changes' && !map.hasCode(previous.statement) && !map.hasCode(assignment));
  }

  /** The notes of a loop that was unrolled or dropped are in no certain order. */
  private isInVanishedLoop(block: Block, { loops }: Statement): boolean {
    return loops.some((loop) => !this.map.machineLoop(block, loop));
  }

  /** An assignment without code leaves an expression, whose note may stand at the same address as the one before. */
  private mayIncludeNext({ block, index }: Update, assignment: Statement): boolean {
    const { map, part } = this;
    const [, next] = part.assignmentsFrom(assignment);
    if (index < 0 || next?.kind !== 'changes') return false;
    const follows = part.momentBefore(next.statement).statement === assignment;
    return !map.hasCode(next.statement) || (follows && !map.statementsIn(block).includes(next.statement));
  }

  /** A scheduler may have put off the note of the previous assignment, unless that has an update of its own. */
  private previousWithoutUpdate({ block, index }: Update, assignment: Statement): Assignment | undefined {
    const { statement, isAfter } = this.part.momentBefore(assignment);
    const previous = index >= 0 && isAfter ? this.part.assignments.get(statement) : undefined;
    if (!previous || previous.kind === 'unset') return undefined;
    return this.reaching(block, index).some(({ moment }) => moment?.statement === statement) ? undefined : previous;
  }

  private momentAtStart(block: Block, description: Description): Moment | undefined {
    const entry = this.map.entryOf(block);
    const moment = entry && this.momentOnEntry(entry, description);
    if (!entry || !moment || moment.isAfter) return moment;
    return this.provenance.isBroughtTo(block, description, entry) ? moment : undefined;
  }

  private momentOnEntry(entry: Statement, description: Description): Moment | undefined {
    const { part } = this;
    return entry === part.outline.entry ? this.momentFrom(entry, description) : part.momentBefore(entry);
  }

  /** Of the notes at one address only the last is kept, so changes that follow without any code are part of the value. */
  private momentFrom(start: Statement, description: Description): Moment | undefined {
    const { map, part } = this;
    const moment = part.momentFrom(start, description);
    if (!moment?.isAfter || description.kind === 'register') return moment;
    let last = moment.statement;
    if (
      description.kind === 'constant' &&
      part.assignments.get(last)?.literal === description.number &&
      description.number !== undefined
    )
      return moment;
    for (
      let [next, other] = last.successors;
      next && !other && next.predecessors.length === 1 && !map.hasCode(next);
      [next, other] = next.successors
    ) {
      const assignment = part.assignments.get(next);
      if (assignment && (assignment.kind !== 'changes' || assignment.size !== part.bytes.size)) break;
      if (assignment) last = next;
    }
    return { statement: last, isAfter: true };
  }

  /** The compiler's note of a new value follows the last instruction that came before the assignment. */
  private momentAfter(block: Block, index: number, description: Description): Moment | undefined {
    const { map } = this;
    const last = this.provenance.isFromLastRound(block, index + 1, description) ? -1 : index;
    for (let at = last; at >= 0; at--) {
      const { address } = block.code[at];
      const statement = map.statementAt(address);
      if (statement && !isIdle(block.code[at]) && !map.isBeforeLoop(statement, block))
        return this.momentFrom(statement, description);
      if (map.isCallers(address)) break;
    }
    const entry = map.entryOf(block);
    return entry && this.momentOnEntry(entry, description);
  }

  /** If a block computes both arms of an `if` and selects one, its last update is the value after the whole `if`. */
  private pastBranches(update: Update, later: readonly Update[]): Update {
    const { block, moment, index } = update;
    const branch = moment && this.map.flattenedBranch(block, moment.statement);
    if (!branch?.join || index < 0 || later.some((each) => each.moment?.statement.branches.includes(branch)))
      return update;
    return { ...update, moment: { statement: branch.join, isAfter: false } };
  }
}
