/** Tells padding from data in a store to the host's memory, since a struct is copied with its padding. */
import type { ArgumentTypes } from '../../contract.js';
import type { AccessBatch } from '../access-batch.js';
import type { Diagnostics } from '../diagnostics.js';
import { shadowRow } from '../shadow-registers.js';
import { History } from './origins.js';

/** This is one word of what a lane stores, or all of a narrower store. */
interface StoredWord {
  readonly address: number;
  readonly undefinedBits: number;
  readonly history: number;
}

function wordsOf(batch: AccessBatch, lane: number): StoredWord[] {
  const { wave, transfer, words, bytes } = batch;
  return Array.from({ length: Math.ceil(bytes / 4) }, (_, word) => ({
    address: batch.start + batch.offsetOf(lane) + 4 * word,
    undefinedBits: words[wave.rowAt(shadowRow(transfer.row + word)) + lane] & (bytes < 4 ? 2 ** (8 * bytes) - 1 : -1),
    history: words[wave.at + wave.layout.rowOrigins + transfer.row + word],
  }));
}

function missesData({ address, undefinedBits }: StoredWord, start: number, dataBits: Uint8Array): boolean {
  return [0, 1, 2, 3].every(
    (byte) => ((undefinedBits >>> (8 * byte)) & dataBits[(address + byte - start) % dataBits.length]) === 0,
  );
}

function wasBesideData({ history }: StoredWord): boolean {
  return (history & (History.besideData | History.updated)) !== 0;
}

/** A whole word of padding mostly comes before a member of 8 bytes. */
function looksLikePadding(word: StoredWord): boolean {
  const isWhole = word.undefinedBits === -1;
  return !(word.history & History.computed) && (wasBesideData(word) || (isWhole && word.address % 8 === 4));
}

export class HostStores {
  /** The keys are dispatch ids. The arrays are sorted by start, and then by the size of an element. */
  private readonly types = new Map<number, ArgumentTypes | undefined>();

  constructor(private readonly diagnostics: Diagnostics) {}

  /** Asks the main thread for the arrays of the batch's dispatch, and returns false if that has been done already. */
  askForArrays({ wave }: AccessBatch): boolean {
    const { id } = wave.group.run.launch.dispatch;
    if (this.types.has(id) || this.diagnostics.muted) return false;
    this.types.set(id, undefined);
    this.diagnostics.ask({ kind: 'which-arrays' });
    return true;
  }

  /** `types` is undefined if the kernel has no debug info. */
  setArrays(dispatchId: number, types: ArgumentTypes | undefined): void {
    const arrays = types?.arrays.toSorted((a, b) => a.start - b.start || a.dataBits.length - b.dataBits.length) ?? [];
    this.types.set(dispatchId, types && { ...types, arrays });
  }

  dispatchEnded(dispatchId: number): void {
    this.types.delete(dispatchId);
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
    const all = wordsOf(batch, lane);
    const holes = all.filter(({ undefinedBits }) => undefinedBits !== 0);
    const types = this.types.get(batch.wave.group.run.launch.dispatch.id);
    if (!types) return holes.every(looksLikePadding);
    const blockStart = batch.start - 4 * batch.shadow.first;
    const array = types.arrays.findLast(({ start }) => start >= blockStart && start <= all[0].address);
    const fits = (dataBits: Uint8Array): boolean =>
      holes.every((word) => missesData(word, array?.start ?? blockStart, dataBits));
    if (holes.length === 0 || (array && fits(array.dataBits))) return true;
    // A struct may lie behind a pointer to void or to bytes, or be copied in words or vectors.
    const isCopied =
      array?.dataBits.every((bits) => bits === 0xff) === true &&
      holes.every(({ history }) => !(history & History.computed)) &&
      (holes.length < all.length || holes.some(wasBesideData));
    return (isCopied || (array?.dataBits.length ?? 1) === 1) && types.padded.some(fits);
  }
}
