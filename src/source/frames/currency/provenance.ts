/** Tests the compiler's word that a register holds a variable, against the instructions that made the register's value. */
import { type Block, forwardPredecessors } from '../../machine-code/flow-graph.js';
import { allRootsOf, type Root, rootOf, sameRoot } from '../../machine-code/register-flow.js';
import type { CodeMap } from './code-map.js';
import type { Description } from './descriptions.js';
import type { Statement } from './outline.js';
import type { VariablePart } from './variable-part.js';

const MAKES_FLOAT = /^v_(cvt_f|(add|sub|mul|fma|fmac|mac|mad)_f)/;

export class Provenance {
  constructor(
    private readonly map: CodeMap,
    private readonly part: VariablePart,
  ) {}

  /**
   * Whether an assignment can have made what the registers hold before the instruction at `index`. A scheduler may move
   * the compiler's note past an instruction that reuses the register, and a note may name registers that were never set.
   */
  isFromAssignment(block: Block, index: number, { kind, registers, isInteger }: Description): boolean {
    const isComputed = kind === 'computed';
    const isSound = (register: number): boolean => {
      const { maker, block: madeIn } = rootOf(block, index, register);
      if (isInteger && MAKES_FLOAT.test(maker?.instruction.name ?? '') && !maker?.instruction.partner) return false;
      // An expression for a loop's variable is in terms of the counter as it is when the round starts.
      if (isComputed && maker && madeIn.loop && this.map.statementAt(maker.address)?.headerOf) return false;
      return allRootsOf(block, index, register).every((root) => this.isExplained(root, isComputed));
    };
    return kind === 'memory' || registers.every(isSound);
  }

  /** Whether a register in a loop's first block is only a copy of what an assignment made in the round before. */
  isFromLastRound(block: Block, index: number, { kind, registers: [register] }: Description): boolean {
    if (kind !== 'register' || block.loop?.header !== block || rootOf(block, index, register).maker) return false;
    return allRootsOf(block, index, register).some((root) => {
      const made = block.loop?.blocks.has(root.block) ? this.map.makerOf(root) : undefined;
      return made !== undefined && this.part.isSetBy(made);
    });
  }

  private isExplained(root: Root, isOperand: boolean): boolean {
    const { maker, constant, register } = root;
    const { outline, assignments } = this.part;
    if ([...assignments.values()].some(({ kind }) => kind === 'unset')) return true;
    if (!maker) return this.map.mayBeInput(register);
    const made = this.map.makerOf(root);
    if (!made || constant !== undefined) return true;
    return [...assignments.values()].some(({ statement, mayCopy }) => {
      // A counter's code has the line of its loop, and the choice between two arms has that of their condition.
      const isItsOwn =
        made === statement ||
        (made.headerOf && (statement.headerOf === made.headerOf || statement.loops.includes(made.headerOf))) ||
        statement.branches.some(({ condition }) => condition === made);
      // Statements that are near each other share code.
      const isNear =
        statement.predecessors.includes(made) ||
        made.loops.some(
          (loop) => statement.loops.includes(loop) && (outline.leadsTo(made, statement) || isOperand || mayCopy),
        );
      return isItsOwn || isNear || (outline.leadsTo(made, statement) && (isOperand || mayCopy));
    });
  }

  /**
   * Whether each way into a block brings the described value. Where ways meet, the compiler may name a register that only
   * one arm has set, or into which it has folded other arithmetic. `entry` is the statement that the block starts at.
   */
  isBroughtTo(block: Block, description: Description, entry: Statement): boolean {
    const { kind, key, registers } = description;
    const isMerged = (register: number): boolean => allRootsOf(block, 0, register).length > 1;
    if (kind === 'computed' && block.predecessors.length > 1 && !registers.some(isMerged)) return false;
    const seen = new Set([block]);
    return block.predecessors.every((from) => {
      const previous = this.part.describedAtEnd(from);
      if (previous?.key === key) return true;
      if (kind === 'register')
        return this.brings(from, registers[0], from.order < block.order ? entry : undefined, seen);
      const addsToValue = previous?.kind === 'register' && registers.includes(previous.registers[0]);
      return kind !== 'constant' && !addsToValue;
    });
  }

  /** `next` is the statement that the way leads to, and is undefined for the way round a loop. */
  private brings(from: Block, register: number, next: Statement | undefined, seen: Set<Block>): boolean {
    const { part } = this;
    const { length } = from.code;
    const previous = part.describedAtEnd(from);
    const root = rootOf(from, length, register);
    const made = this.map.makerOf(root);
    if (made && part.isSetBy(made) && (!next || !part.outline.leadsTo(next, made))) return true;
    if (root.maker === from.code[length - 1] && root.constant === undefined && !made) return true;
    if (previous?.kind === 'register') return sameRoot(root, rootOf(from, length - 1, previous.registers[0]));
    if (previous?.constant !== undefined) return this.holdsConstant(root, previous);
    if (!next || root.constant !== undefined) return true;
    if (!root.maker) {
      if (seen.has(root.block)) return true;
      seen.add(root.block);
      return forwardPredecessors(root.block).every((each) => this.brings(each, root.register, next, seen));
    }
    // Code of no assignment that replaces the variable makes something else of it, such as a loop's counter.
    if (part.describedAt(root.maker.address)?.registers.includes(root.register)) return false;
    return !made || part.assignmentsFrom(made).some(({ statement }) => part.outline.leadsTo(statement, next));
  }

  private holdsConstant({ constant, maker }: Root, previous: Description): boolean {
    const { offset, size } = this.part.bytes;
    const bits = 8 * Math.min(size, 4);
    const wanted = BigInt.asUintN(bits, (previous.constant ?? 0n) >> BigInt(8 * (offset - previous.offset)));
    // Some constants are made from shorter ones, by reversing or inverting their bits.
    if (constant === undefined) return /^[sv]_(bfrev|brev|not|mov)/.test(maker?.instruction.name ?? '');
    return BigInt.asUintN(bits, BigInt(constant)) === wanted;
  }
}
