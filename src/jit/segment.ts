import { cached } from '../common/collections.js';
import type { Action, Phase, Write } from '../isa/ir/effects.js';
import { AFTER_BALLOT, BITWISE, isConstant, type Node, VARYING } from '../isa/ir/node.js';
import { FIRST_TEMPORARY_ROW, TEMPORARY_SCALAR, VECTOR_ROWS } from '../isa/ir/state.js';
import { SCALAR_REGISTER_COUNT, Scalar } from '../isa/registers.js';
import { hasExpansion } from './expansions.js';
import { hasRow, hasScalar, type Registers } from './liveness.js';
import type { Simplifier } from './simplifier.js';
import type { Term } from './term.js';

export interface LaneWrite {
  readonly index: number;
  readonly lane: Term;
  readonly value: Term;
}

/** The two words of a mask of lanes. */
type Mask = readonly [Term, Term];

interface Resolution {
  readonly known: Map<Node, Term>;
  readonly readAcross: number[];
  readonly exec: Mask | undefined;
  /** Which of the segment's lanes are on for the phase. */
  active: Term;
  ballots: number;
  conflict: boolean;
}

/** Each takes one of the CPU's registers. */
const MOST_BALLOTS = 16;

/** About how many instructions an operator with an expansion takes. */
const EXPANSION_WEIGHT = 10;

/**
 * A run of instructions whose effects are worked out in one pass over the lanes.
 *
 * It holds each written register's final value as an expression of the state before the run, so values go from one
 * instruction to the next without touching memory, and overwritten ones are never worked out. If exec narrows within
 * it, the later writes become selections.
 */
export class Segment {
  readonly scalars = new Map<number, Term>();
  readonly rows = new Map<number, Term>();
  readonly laneWrites: LaneWrite[] = [];
  /** All of its vector work happens in these lanes. */
  exec: Mask | undefined;
  /** About how many instructions it takes for four lanes. */
  weight = 0;
  /** How many conditions it turns into masks. */
  ballots = 0;

  /** What registers hold as it begins: a leaf, or a value that an earlier segment has left. */
  private readonly firstScalars = new Map<number, Term>();
  private readonly firstRows = new Map<number, Term>();
  /** Rows that one lane reads from another, which must stay as they are throughout the pass. */
  private readonly readAcross = new Set<number>();
  private readonly weighed = new Set<Term>();
  private hasTemporaries = false;

  constructor(readonly simplifier: Simplifier) {}

  /**
   * Takes in a phase's writes, and returns `inputs` as expressions of the state before the segment. Returns undefined,
   * with nothing changed, if the phase has to wait until the segment has been carried out.
   */
  add(writes: Phase['writes'], inputs: readonly Node[]): Term[] | undefined {
    if (writes.length + inputs.length === 0) return [];
    const { simplifier } = this;
    const usesLanes = writes.some((write) => write.kind === 'vector' || write.value.node.traits !== 0);
    const exec = this.exec ?? (usesLanes ? this.currentExec() : undefined);
    if (exec && (exec[0].traits | exec[1].traits) !== 0) return undefined;
    const active = simplifier.constant(-1);
    const resolution: Resolution = { known: new Map(), readAcross: [], exec, active, ballots: 0, conflict: false };
    if (usesLanes && exec && this.hasChangedExec) {
      const now = this.currentExec();
      if (!now.every((word, position) => isWithin(word, exec[position]))) return undefined;
      resolution.active = this.laneBit(now[0], now[simplifier.waveSize / 32 - 1], exec);
    }

    const values = writes.map((write) => this.valueOf(write, resolution));
    const lanes = writes.map((write) => (write.kind === 'lane' ? this.resolve(write.lane.node, resolution) : active));
    const resolved = inputs.map((input) => this.resolve(input, resolution));
    if (this.ballots + resolution.ballots > MOST_BALLOTS || resolution.active.traits & AFTER_BALLOT) return undefined;
    if (resolution.conflict || writes.some((write, index) => this.clashes(write, values[index]))) return undefined;

    this.exec = exec;
    this.ballots += resolution.ballots;
    for (const row of resolution.readAcross) this.readAcross.add(row);
    for (const [position, { kind, index }] of writes.entries()) {
      const value = values[position];
      this.weigh(value);
      this.hasTemporaries ||= kind === 'scalar' ? isTemporaryScalar(index) : isTemporaryRow(index);
      if (kind === 'vector') this.rows.set(index, value);
      else if (kind === 'lane') this.laneWrites.push({ index, lane: lanes[position], value });
      else if (index !== Scalar.null) this.scalars.set(index, value);
      if (kind === 'scalar' && isExec(index) && !exec) this.firstRows.clear();
    }
    return resolved;
  }

  /** Returns whether exec has changed since the segment's vector work began. */
  get hasChangedExec(): boolean {
    const { exec, scalars } = this;
    if (!exec || !(scalars.has(Scalar.execLo) || scalars.has(Scalar.execHi))) return false;
    return this.currentExec().some((word, position) => word !== exec[position]);
  }

  /** Call it between instructions. */
  dropTemporaries(): void {
    if (!this.hasTemporaries) return;
    for (const row of this.rows.keys()) if (isTemporaryRow(row)) this.rows.delete(row);
    for (const index of this.scalars.keys()) if (isTemporaryScalar(index)) this.scalars.delete(index);
    this.hasTemporaries = false;
  }

  /** Plain scalars cost little, and a report of a fault may need them. */
  dropUnread(live: Registers): void {
    for (const row of this.rows.keys()) if (!hasRow(live, row)) this.rows.delete(row);
    for (const [index, { traits }] of this.scalars) {
      if ((traits & AFTER_BALLOT || index === Scalar.scc) && !hasScalar(live, index)) this.scalars.delete(index);
    }
  }

  /**
   * Returns the segment that follows this one and its action within a block. That knows the constants which registers
   * still hold. A row holds its value only in the lanes that were on, so it is forgotten when exec changes.
   */
  next(action: Action | undefined): Segment {
    const next = new Segment(this.simplifier);
    const transfer = action?.kind === 'access' ? action.transfer : undefined;
    if (action && action.kind !== 'lanesDiverged' && transfer?.kind !== 'load' && transfer?.kind !== 'store') return next;
    for (const [index, value] of new Map([...this.firstScalars, ...this.scalars])) {
      if (isConstant(value) && index < Scalar.flatScratchLo) next.firstScalars.set(index, value);
    }
    if (this.hasChangedExec) return next;
    const isLoaded = (row: number): boolean =>
      transfer?.kind === 'load' && row >= transfer.row && row < transfer.row + transfer.bytes / 4;
    for (const [row, value] of new Map([...this.firstRows, ...this.rows])) {
      const stays = row < FIRST_TEMPORARY_ROW && !isLoaded(row) && !this.hasLaneWrite(row);
      if (stays && (isConstant(value) || value.lanes)) next.firstRows.set(row, value);
    }
    return next;
  }

  private currentExec(): Mask {
    const high = this.simplifier.waveSize === 64 ? this.scalarValue(Scalar.execHi) : this.simplifier.constant(0);
    return [this.scalarValue(Scalar.execLo), high];
  }

  private clashes(write: Write, value: Node): boolean {
    if (write.kind !== 'vector') return false;
    return (value.traits & AFTER_BALLOT) !== 0 || this.readAcross.has(write.index) || this.hasLaneWrite(write.index);
  }

  private hasLaneWrite(row: number): boolean {
    return this.laneWrites.some((write) => write.index === row);
  }

  private scalarValue(index: number): Term {
    return this.scalars.get(index) ?? cached(this.firstScalars, index, () => this.simplifier.leaf('scalar', index));
  }

  private rowValue(row: number): Term {
    return this.rows.get(row) ?? cached(this.firstRows, row, () => this.simplifier.leaf('vector', row));
  }

  private valueOf({ kind, index, value }: Write, resolution: Resolution): Term {
    const term = this.resolve(value.node, resolution);
    if (kind !== 'vector' || resolution.active === this.simplifier.constant(-1)) return term;
    return this.simplifier.make('select', [resolution.active, term, this.rowValue(index)]);
  }

  /** A mask that was made from exec and comparisons has no need to be waited for. */
  private laneBit(low: Term, high: Term, exec: Mask | undefined): Term {
    const { simplifier } = this;
    if (low === exec?.[0] && high === exec[simplifier.waveSize / 32 - 1]) return simplifier.constant(-1);
    if (low.operator !== high.operator || !BITWISE.has(low.operator) || !(low.traits & AFTER_BALLOT))
      return simplifier.make('laneBit', [low, high], simplifier.waveSize);
    return simplifier.make(low.operator, low.operands.map((each, at) => this.laneBit(each, high.operands[at], exec)));
  }

  private weigh(term: Term): void {
    if (term.traits === 0 || this.weighed.has(term)) return;
    this.weighed.add(term);
    const { operator, operands, double, traits, lanes } = term;
    if (traits & VARYING) this.weight += !lanes && hasExpansion(operator, operands) ? EXPANSION_WEIGHT : double ? 2 : 1;
    if (lanes) return;
    for (const operand of operator === 'rarely' ? [operands[0], operands[2]] : operands) this.weigh(operand);
  }

  private resolve(node: Node, resolution: Resolution): Term {
    const { simplifier } = this;
    const { operator, immediate } = node;
    if (operator === 'constant') return simplifier.constant(immediate);
    if (operator === 'scalar') return this.scalarValue(immediate);
    if (operator === 'vector') {
      resolution.conflict ||= this.hasLaneWrite(immediate);
      return inLanes(this.rowValue(immediate), resolution.active);
    }
    const known = resolution.known.get(node);
    if (known) return known;

    if (operator === 'gather' || operator === 'gatherForQuad' || operator === 'readLane') {
      resolution.conflict ||= this.rows.has(immediate) || this.hasLaneWrite(immediate);
      resolution.readAcross.push(immediate);
    }
    const operands = node.operands.map((operand) => this.resolve(operand, resolution));
    if (operator === 'ballot') {
      if (immediate === 0) resolution.ballots++;
      operands[0] = simplifier.make('and', [operands[0], resolution.active]);
    }
    const resolved =
      operator === 'laneBit'
        ? this.laneBit(operands[0], operands[1], resolution.exec)
        : simplifier.make(operator, operands, immediate, node.double);
    resolution.conflict ||= resolved.traits === (AFTER_BALLOT | VARYING);
    resolution.known.set(node, resolved);
    return resolved;
  }
}

function isExec(index: number): boolean {
  return index === Scalar.execLo || index === Scalar.execHi;
}

function isTemporaryRow(row: number): boolean {
  return row >= FIRST_TEMPORARY_ROW && row < VECTOR_ROWS;
}

function isTemporaryScalar(index: number): boolean {
  return index >= TEMPORARY_SCALAR && index < SCALAR_REGISTER_COUNT;
}

/** Returns a value as the lanes see it in which `active` holds. */
function inLanes(value: Term, active: Term): Term {
  if (value.operator !== 'select') return value;
  if (value.operands[0] === active) return value.operands[1];
  return active.operator === 'not' && value.operands[0] === active.operands[0] ? value.operands[2] : value;
}

/** Returns whether a word surely has no bit that the word of exec lacks. */
function isWithin(word: Term, exec: Term, depth = 4): boolean {
  if (word === exec || word.operator === 'ballot' || (isConstant(exec) && (word.ones & ~exec.immediate) === 0)) return true;
  const within = (operand: Term): boolean => depth > 0 && isWithin(operand, exec, depth - 1);
  if (word.operator === 'and') return word.operands.some(within);
  return (word.operator === 'or' || word.operator === 'xor') && word.operands.every(within);
}
