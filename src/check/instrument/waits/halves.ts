/** Works out from an instruction's meaning which bits of a vector register it reads, and which halves it changes. */

import type { Action, Phase } from '../../../isa/ir/effects.js';
import type { Node } from '../../../isa/ir/node.js';
import { FIRST_TEMPORARY_ROW } from '../../../isa/ir/state.js';

export const LOW_HALF = 0xffff;
export const HIGH_HALF = ~LOW_HALF;
const ALL = -1;

const constantOf = (node: Node | undefined): number | undefined =>
  node?.operator === 'constant' ? node.immediate : undefined;

/** Returns the bits of one of a node's operands on which these bits of its value depend. */
function bitsBehind({ operator, operands }: Node, position: number, bits: number): number {
  const other = constantOf(operands[1 - position]);
  const shift = position === 0 ? other : undefined;
  if (operator === 'and') return bits & (other ?? ALL);
  if (operator === 'or' || operator === 'xor' || operator === 'not') return bits;
  if (operator === 'add' || operator === 'sub' || operator === 'mul') return ALL >>> Math.clz32(bits);
  if (operator === 'select' || operator === 'rarely') return position === 0 ? ALL : bits;
  if (operator === 'fromHalf') return LOW_HALF;
  if (shift === undefined) return ALL;
  if (operator === 'shl') return bits >>> shift;
  if (operator === 'shr') return bits << shift;
  return operator === 'sar' ? (bits << shift) | (Math.clz32(bits) < shift ? 1 << 31 : 0) : ALL;
}

function isZero(node: Node, bits: number): boolean {
  const { operator, operands } = node;
  if (bits === 0 || operator === 'constant') return (node.immediate & bits) === 0;
  if (operator === 'and') return operands.some((each) => isZero(each, bits));
  if (operator === 'toHalf') return (bits & LOW_HALF) === 0;
  const isShift = (operator === 'shl' || operator === 'shr') && constantOf(operands[1]) !== undefined;
  return isShift && isZero(operands[0], bitsBehind(node, 0, bits));
}

/** Tells whether these bits of a value are just those that the register holds already. */
function keeps(node: Node, row: number, bits: number): boolean {
  const { operator, operands } = node;
  if (operator === 'vector') return node.immediate === row;
  const isNeutral = (other: Node): boolean =>
    operator === 'or' ? isZero(other, bits) : (~(constantOf(other) ?? 0) & bits) === 0;
  const isMask = operator === 'and' || operator === 'or';
  return isMask && operands.some((each, position) => isNeutral(operands[1 - position]) && keeps(each, row, bits));
}

class BitsRead {
  /** The keys are rows. */
  readonly rows = new Map<number, number>();
  private readonly seen = new Map<Node, number>();

  ofRows(first: number, count: number, bits: number): void {
    for (let row = first; row < first + count; row++) this.rows.set(row, (this.rows.get(row) ?? 0) | bits);
  }

  ofNode(node: Node, wanted: number): void {
    const known = this.seen.get(node) ?? 0;
    const bits = wanted & ~known;
    if (bits === 0) return;
    this.seen.set(node, known | bits);
    if (/^(vector|gather|readLane)/.test(node.operator)) this.ofRows(node.immediate, 1, bits);
    for (const [position, operand] of node.operands.entries()) this.ofNode(operand, bitsBehind(node, position, bits));
  }

  /** Returns false for an action that is taken to use whole registers. */
  ofAction(action: Action | undefined): boolean {
    if (action?.kind !== 'access') return action === undefined || action.kind === 'exception';
    const { offset, transfer } = action;
    if (offset) this.ofRows(offset.row, offset.words, ALL);
    if (transfer.kind === 'store') this.ofRows(transfer.row, transfer.bytes / 4, transfer.bytes < 4 ? LOW_HALF : ALL);
    return transfer.kind === 'store' || (transfer.kind === 'load' && transfer.row >= FIRST_TEMPORARY_ROW);
  }
}

/** Returns undefined if the meaning does not tell. */
export function bitsUsed(phases: readonly Phase[], row: number): { read: number; written: number } | undefined {
  const read = new BitsRead();
  let written = 0;
  for (const { writes, action } of phases.toReversed()) {
    if (!read.ofAction(action)) return undefined;
    for (const { kind, index, value } of writes) {
      const kept = [LOW_HALF, HIGH_HALF].filter((half) => kind === 'vector' && keeps(value.node, index, half));
      const changed = kept.reduce((bits, half) => bits & ~half, ALL);
      const isTemporary = kind === 'vector' && index >= FIRST_TEMPORARY_ROW;
      read.ofNode(value.node, isTemporary ? (read.rows.get(index) ?? 0) : changed);
      if (kind !== 'scalar' && index === row) written |= changed;
    }
  }
  return { read: read.rows.get(row) ?? 0, written };
}
