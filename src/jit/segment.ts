import { cached } from '../common/collections.js';
import type { Phase, Write } from '../isa/ir/effects.js';
import { AFTER_BALLOT, constant, leaf, make, type Node, VARYING } from '../isa/ir/node.js';
import { FIRST_TEMPORARY_ROW, TEMPORARY_SCALAR, VECTOR_ROWS } from '../isa/ir/state.js';
import { SCALAR_REGISTER_COUNT, Scalar } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { CONDITION_ROWS } from './layout.js';
import { hasRow, hasScalar, type Registers } from './liveness.js';

export interface LaneWrite {
  readonly index: number;
  readonly lane: Node;
  readonly value: Node;
}

interface Resolution {
  readonly known: Map<Node, Node>;
  readonly readAcross: number[];
  ballots: number;
  conflict: boolean;
}

/**
 * A run of instructions whose effects are worked out in one pass over the lanes.
 *
 * It holds each written register's final value as an expression of the state before the run, so values go from one
 * instruction to the next without touching memory, and overwritten ones are never worked out.
 */
export class Segment {
  readonly scalars = new Map<number, Node>();
  readonly rows = new Map<number, Node>();
  readonly laneWrites: LaneWrite[] = [];
  /** The two words of the mask under which all of its vector work happens. */
  exec: readonly [Node, Node] | undefined;
  /** How many nodes it has built, as a measure of its size. */
  weight = 0;
  /** How many conditions it turns into masks. */
  ballots = 0;

  private readonly scalarLeaves = new Map<number, Node>();
  private readonly rowLeaves = new Map<number, Node>();
  /** Rows that one lane reads from another, which must stay as they are throughout the pass. */
  private readonly readAcross = new Set<number>();

  constructor(private readonly waveSize: WaveSize) {}

  /**
   * Takes in a phase's writes, and returns `inputs` as expressions of the state before the segment. Returns undefined,
   * with nothing changed, if the phase has to wait until the segment has been carried out.
   */
  add(writes: Phase['writes'], inputs: readonly Node[]): Node[] | undefined {
    const resolution: Resolution = { known: new Map(), readAcross: [], ballots: 0, conflict: false };
    const usesLanes = writes.some((write) => write.kind === 'vector' || write.value.node.traits !== 0);
    const exec = usesLanes ? this.currentExec() : this.exec;
    if (exec && (exec[0].traits | exec[1].traits) !== 0) return undefined;
    if (usesLanes && this.hasChangedExec) return undefined;

    const values = writes.map((write) => this.resolve(write.value.node, resolution));
    const lanes = writes.map((write) =>
      write.kind === 'lane' ? this.resolve(write.lane.node, resolution) : values[0],
    );
    const resolved = inputs.map((input) => this.resolve(input, resolution));
    if (this.ballots + resolution.ballots > CONDITION_ROWS) return undefined;
    if (resolution.conflict || writes.some((write, index) => this.clashes(write, values[index]))) return undefined;

    this.exec = exec;
    this.weight += resolution.known.size;
    this.ballots += resolution.ballots;
    for (const row of resolution.readAcross) this.readAcross.add(row);
    for (const [position, { kind, index }] of writes.entries()) {
      const value = values[position];
      if (kind === 'vector') this.rows.set(index, value);
      else if (kind === 'lane') this.laneWrites.push({ index, lane: lanes[position], value });
      else if (index !== Scalar.null) this.scalars.set(index, value);
    }
    return resolved;
  }

  /** Returns whether exec has changed since the segment's vector work. */
  get hasChangedExec(): boolean {
    return this.exec !== undefined && this.currentExec().some((word, position) => word !== this.exec?.[position]);
  }

  /** Call it between instructions. */
  dropTemporaries(): void {
    for (const row of this.rows.keys()) if (row >= FIRST_TEMPORARY_ROW && row < VECTOR_ROWS) this.rows.delete(row);
    for (const index of this.scalars.keys()) {
      if (index >= TEMPORARY_SCALAR && index < SCALAR_REGISTER_COUNT) this.scalars.delete(index);
    }
  }

  /** Plain scalars cost little, and a report of a fault may need them. */
  dropUnread(live: Registers): void {
    for (const row of this.rows.keys()) if (!hasRow(live, row)) this.rows.delete(row);
    for (const [index, { traits }] of this.scalars) {
      if (traits & AFTER_BALLOT && !hasScalar(live, index)) this.scalars.delete(index);
    }
  }

  private currentExec(): readonly [Node, Node] {
    const high = this.waveSize === 64 ? this.scalarValue(Scalar.execHi) : ZERO;
    return [this.scalarValue(Scalar.execLo), high];
  }

  private clashes(write: Write, value: Node): boolean {
    if (write.kind !== 'vector') return false;
    return (value.traits & AFTER_BALLOT) !== 0 || this.readAcross.has(write.index) || this.hasLaneWrite(write.index);
  }

  private hasLaneWrite(row: number): boolean {
    return this.laneWrites.some((write) => write.index === row);
  }

  private scalarValue(index: number): Node {
    return this.scalars.get(index) ?? cached(this.scalarLeaves, index, () => leaf('scalar', index));
  }

  private resolve(node: Node, resolution: Resolution): Node {
    const { operator, immediate } = node;
    if (operator === 'scalar') return this.scalarValue(immediate);
    if (operator === 'vector') {
      resolution.conflict ||= this.hasLaneWrite(immediate);
      return this.rows.get(immediate) ?? cached(this.rowLeaves, immediate, () => leaf('vector', immediate));
    }
    if (node.operands.length === 0) return node;
    const known = resolution.known.get(node);
    if (known) return known;

    if (operator === 'gather' || operator === 'gatherForQuad' || operator === 'readLane') {
      resolution.conflict ||= this.rows.has(immediate) || this.hasLaneWrite(immediate);
      resolution.readAcross.push(immediate);
    }
    if (operator === 'ballot' && immediate === 0) resolution.ballots++;
    const operands = node.operands.map((operand) => this.resolve(operand, resolution));
    const resolved = make(operator, operands, immediate, node.double);
    resolution.conflict ||= resolved.traits === (AFTER_BALLOT | VARYING);
    resolution.known.set(node, resolved);
    return resolved;
  }
}

const ZERO = constant(0);
