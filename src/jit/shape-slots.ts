/**
 * Unrolled code makes many accesses through one register of offsets. The first leaves their shape, which is what its scan
 * found, in a slot. Those that follow in the block take it from there, until that register or exec is written.
 */
import type { LaneAccess, Phase } from '../isa/ir/effects.js';
import { FIRST_TEMPORARY_ROW } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { mustAlign, SHAPE_BYTES, SHAPE_SLOTS, SPARE_SLOT } from './offset-scan.js';

/** A routine gets its site's number above these bits, which hold the slot's offset and `REUSES`. */
export const SLOT_BITS = Math.log2(SHAPE_BYTES * SHAPE_SLOTS);
export const REUSES = 1;

interface Shape {
  readonly row: number;
  readonly words: number;
  /** Accesses with the same key scan in the same way. */
  readonly key: string;
}

export class ShapeSlots {
  /** The low bits for the access of the phase that was noted last. */
  bits = 0;
  private readonly shapes = new Map<number, Shape>();
  private next = 0;

  forget(): void {
    this.shapes.clear();
  }

  /** Takes each phase of a block in turn. */
  note({ writes, action }: Phase): void {
    for (const { kind, index } of writes) {
      if (kind === 'scalar') this.noteScalars(index, 1);
      else this.noteRows(index, 1);
    }
    if (action?.kind === 'access') {
      const { transfer } = action;
      this.bits = this.assign(action);
      if (transfer.kind === 'store') return;
      this.noteRows(transfer.kind === 'load' ? transfer.row : transfer.resultRow, Math.ceil(transfer.bytes / 4));
    } else if (action?.kind === 'scalarLoad') {
      this.noteScalars(action.register, Math.ceil(action.bytes / 4));
    } else if (action?.kind === 'subroutine') {
      this.noteRows(action.output.row, action.output.count);
      this.noteRows(FIRST_TEMPORARY_ROW, Number.POSITIVE_INFINITY);
    } else if (action && action.kind !== 'fence') {
      this.forget();
    }
  }

  private assign(access: LaneAccess): number {
    const { offset, lanes, buffer, space } = access;
    if (!offset || lanes !== undefined || buffer?.indexRow !== undefined) return SPARE_SLOT * SHAPE_BYTES;
    const key = `${offset.row} ${offset.words} ${space} ${buffer !== undefined} ${mustAlign(access)}`;
    for (const [slot, shape] of this.shapes) if (shape.key === key) return slot * SHAPE_BYTES + REUSES;
    this.next = (this.next + 1) % SPARE_SLOT;
    this.shapes.set(this.next, { row: offset.row, words: offset.words, key });
    return this.next * SHAPE_BYTES;
  }

  private noteScalars(first: number, count: number): void {
    if (first <= Scalar.execHi && Scalar.execLo < first + count) this.forget();
  }

  private noteRows(first: number, count: number): void {
    for (const [slot, { row, words }] of this.shapes) if (first < row + words && row < first + count) this.shapes.delete(slot);
  }
}
