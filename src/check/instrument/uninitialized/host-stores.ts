/** Tells padding from data in a store to the host's memory, since a struct is copied with its padding. */
import type { ArgumentArray } from '../../contract.js';
import type { AccessBatch } from '../access-batch.js';
import type { Diagnostics } from '../diagnostics.js';
import { shadowRow } from '../shadow-registers.js';

export class HostStores {
  /** The keys are dispatch ids. Each list is sorted by start, and then by the size of an element. */
  private readonly arrays = new Map<number, readonly ArgumentArray[]>();

  constructor(private readonly diagnostics: Diagnostics) {}

  /** Asks the main thread for the arrays of the batch's dispatch, and returns false if that has been done already. */
  askForArrays({ wave }: AccessBatch): boolean {
    const { id } = wave.group.run.launch.dispatch;
    if (this.arrays.has(id) || this.diagnostics.muted) return false;
    this.arrays.set(id, []);
    this.diagnostics.ask({ kind: 'which-arrays' });
    return true;
  }

  setArrays(dispatchId: number, arrays: readonly ArgumentArray[]): void {
    this.arrays.set(
      dispatchId,
      arrays.toSorted((a, b) => a.start - b.start || a.dataBits.length - b.dataBits.length),
    );
  }

  dispatchEnded(dispatchId: number): void {
    this.arrays.delete(dispatchId);
  }

  /** Returns `lanes` without those whose undefined bits are all padding. */
  withoutPadding(batch: AccessBatch, lanes: bigint): bigint {
    let left = lanes;
    for (const lane of batch.lanes.subarray(0, batch.count))
      if (this.isOnlyPadding(batch, lane)) left &= ~(1n << BigInt(lane));
    return left;
  }

  /** The store goes to the array that starts nearest below it in its block. */
  private isOnlyPadding(batch: AccessBatch, lane: number): boolean {
    const { wave, transfer, words } = batch;
    const address = batch.start + batch.offsetOf(lane);
    const array = this.arrays.get(wave.group.run.launch.dispatch.id)?.findLast(({ start }) => start <= address);
    if (!array || array.start < batch.start - 4 * batch.shadow.first) return false;
    const { start, dataBits } = array;
    for (let byte = 0; byte < batch.bytes; byte++) {
      const undefinedBits = words[wave.rowAt(shadowRow(transfer.row + (byte >> 2))) + lane] >>> (8 * (byte & 3));
      if (undefinedBits & dataBits[(address + byte - start) % dataBits.length]) return false;
    }
    return true;
  }
}
