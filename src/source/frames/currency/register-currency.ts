/** Decides whether a part of a variable that lives in registers is current, and recovers it if it is ahead. */
import { lazy } from '../../../common/collections.js';
import { type Block, indexIn } from '../../machine-code/flow-graph.js';
import { type Recovery, Rewinder } from '../../machine-code/register-flow.js';
import { VECTOR } from '../../machine-code/tracker.js';
import type { Part } from './assignments.js';
import type { CodeMap } from './code-map.js';
import type { Description } from './descriptions.js';
import type { Statement } from './outline.js';
import { type Update, Updates } from './updates.js';
import type { VariablePart } from './variable-part.js';

/** Where a lane stands. */
export interface Stop {
  /** The instruction that the lane's registers are from. */
  readonly pc: number;
  /** For a lane that is switched off, where it will go on. */
  readonly resumesAt?: number;
}

/** Bytes of a variable that can be shown: as the debug info has them at `pc`, with these registers put back. */
export interface CurrentPart extends Part {
  readonly pc: number;
  readonly registers?: ReadonlyMap<number, Recovery>;
}

/** The value that is described before the instruction at `index` of a block. */
interface Candidate {
  readonly block: Block;
  readonly index: number;
  readonly description: Description;
}

/** Whether a lane that is switched off at one statement may pass by another, in the same loop or branch. */
function isSkipped({ loops, branches }: Statement, at: Statement): boolean {
  return (
    loops.some((loop) => loop === at.headerOf || at.loops.includes(loop)) ||
    branches.some((branch) => branch.condition === at || at.branches.includes(branch))
  );
}

/** Lanes leave such a loop in different rounds, and a scalar register keeps only the last round's value. */
function hasLeftDivergentLoop(from: Block, now: Block): boolean {
  for (let { loop } = from; loop && !loop.blocks.has(now); loop = loop.parent) {
    const { blocks } = loop;
    const exits = [...blocks].filter(({ successors }) => successors.some((next) => !blocks.has(next)));
    if (exits.some(({ code }) => code[code.length - 1].instruction.name.startsWith('s_cbranch_exec'))) return true;
  }
  return false;
}

export class RegisterCurrency {
  private readonly updates: Updates;

  constructor(
    private readonly map: CodeMap,
    private readonly part: VariablePart,
  ) {
    this.updates = new Updates(map, part);
  }

  private readonly updaters = lazy(
    () =>
      new Set(this.map.ownBlocks().flatMap((block) => this.updates.within(block).map(({ assignment }) => assignment))),
  );

  isUpdatedBy(statement: Statement): boolean {
    return this.updaters().has(statement);
  }

  currentAt(stop: Stop, block: Block): CurrentPart | undefined {
    const { offset, size } = this.part.bytes;
    const now = indexIn(block, stop.pc);
    const passed = this.updates.within(block).flatMap(({ index }) => (index >= 0 && index < now ? [index] : []));
    for (const index of [now, ...passed.reverse()]) {
      const pc = index === now ? stop.pc : block.code[index].address;
      const description = this.part.describedAt(pc);
      if (!description || !this.isCurrent({ block, index, description }, stop)) continue;
      if (index === now) return { offset, size, pc };
      const registers =
        description.kind === 'memory'
          ? undefined
          : new Rewinder(block.code.slice(0, now)).allBefore(index, description.registers);
      return registers && { offset, size, pc, registers };
    }
    return undefined;
  }

  private isCurrent(candidate: Candidate, { pc, resumesAt }: Stop): boolean {
    const { map, part, updates } = this;
    const { block, index, description } = candidate;
    const statement = map.shownAt(pc) ?? (resumesAt === undefined ? undefined : map.entryOf(block));
    const next = resumesAt === undefined ? undefined : map.shownAt(resumesAt);
    const reaching = updates.reaching(block, index);

    const isScalar = description.registers.some((register) => register < VECTOR);
    if (isScalar && reaching.some((update) => hasLeftDivergentLoop(update.block, block))) return false;
    if (statement && this.mixesRounds(candidate, statement)) return false;
    if (next && resumesAt !== undefined && this.resumesOutOfLoop(next, resumesAt)) return false;
    if (!reaching.every((update) => updates.isSound(update))) return false;
    const shown = next ?? statement;
    const isDescribedAlready = (assignment: Statement): boolean =>
      description.kind !== 'register' && reaching.some((update) => update.assignment === assignment);
    const isOverdue = (assignment: Statement): boolean =>
      !!shown && part.outline.leadsTo(assignment, shown) && !isDescribedAlready(assignment);
    if ([...updates.pending(block, index)].some(isOverdue)) return false;
    if (part.assignments.size === 1) return true;

    const moments = reaching.flatMap((update) => (updates.isCertain(update) && update.moment) || []);
    if (!statement || moments.length === 0 || moments.length < reaching.length) return false;
    // The lane may not run this statement at all in this round.
    if (statement.loops.length > 0 && map.flattenedBranch(block, statement)) return false;
    // In a loop such as `while (count--)`, the notes do not tell the value before the test from the one after it.
    if (statement.loops.some(({ latch }) => latch && part.assignments.get(latch)?.kind === 'changes')) return false;
    const later = updates.within(block).filter((update) => update.index >= index);
    if (later.some(({ moment }) => moment && part.outline.leadsTo(moment.statement, statement))) return false;
    if (resumesAt !== undefined && !(next && part.comesFrom(next, moments, (other) => isSkipped(other, statement))))
      return false;
    if (reaching.length === 1 && this.isUnderWay(reaching[0], block, statement)) return true;
    // A loop's increment and its test share a line, so the user may take the lane to be at either.
    const ends = [statement.headerOf?.increment, statement.headerOf?.latch];
    return (ends.includes(statement) ? ends : [statement]).some((each) => each && part.comesFrom(each, moments));
  }

  /** Whether the statement that is shown has just made the update itself. */
  private isUnderWay({ block, index, moment }: Update, now: Block, shown: Statement): boolean {
    const isOwn = moment?.statement === shown && moment.isAfter;
    return isOwn && block === now && index >= 0 && this.map.statementAt(block.code[index].address) === shown;
  }

  /** Code that was moved below a loop is shown in its last round, while the variables have gone on to its end. */
  private resumesOutOfLoop({ loops }: Statement, resumesAt: number): boolean {
    const block = this.map.flow.blockAt(resumesAt);
    return !!block && loops.some((loop) => this.part.isAssignedIn(loop) && !this.map.machineLoop(block, loop));
  }

  /** In an unrolled loop nothing tells which round a statement belongs to, so only the first round's values are shown. */
  private mixesRounds({ block, index, description }: Candidate, statement: Statement): boolean {
    const { map } = this;
    const own = this.updates.within(block);
    // A value may first be described by an expression, and then be computed.
    const repeats = (update: Update, earlier: Update): boolean =>
      earlier.index >= 0 &&
      earlier.moment?.statement === update.moment?.statement &&
      (earlier.description.kind !== 'computed' || update.description.kind === 'constant');
    const isRepeated = own.some((update, at) => own.slice(0, at).some((earlier) => repeats(update, earlier)));
    const isUntouched = own.every((update) => update.index < 0 || update.index >= index);
    const mixed = statement.loops.filter(
      (loop) => this.part.isAssignedIn(loop) && (isRepeated || map.mixesRounds(block, loop)),
    );
    if (mixed.length > 0) return !isUntouched || !mixed.every((loop) => map.machineLoop(block, loop));
    const isDoubtful = description.kind !== 'register' || own.length > 1 || !isUntouched;
    return isDoubtful && map.isInMixedRoundsOfCaller(block, block.code[index].address);
  }
}
