import { ARENA_BYTES, type ArenaOffset, isNear, type OffsetRange, offsetRange } from '../../common/addresses.js';
import { BLOCK_BYTES, BLOCK_SHIFT, STAMPS, TapeArea } from '../../jit/tape.js';
import { entriesOf, entryOf } from '../allocations.js';
import type { Arena } from '../arena.js';
import { HOST_VISIBLE } from '../host-interface.js';

/** These include the stamps of far memory's tables, which a change saves like any other memory. */
const FAR_STAMPS = offsetRange(STAMPS.far.start, STAMPS.far.start + ARENA_BYTES / 2 ** STAMPS.far.shift);

function bitOf(offset: ArenaOffset): number {
  return 1 << ((offset >>> BLOCK_SHIFT) & 7);
}

/** The blocks that the open epoch has saved. Generated code adds to them. */
export class Stamps {
  constructor(private readonly arena: Arena) {}

  has(offset: ArenaOffset): boolean {
    return (this.arena.byteAt(entryOf(STAMPS, offset)) & bitOf(offset)) !== 0;
  }

  remove(offset: ArenaOffset): void {
    const entry = entryOf(STAMPS, offset);
    if (isNear(entry)) this.arena.bytes[entry] &= ~bitOf(offset);
    else this.arena.bytesAt(entry, 1)[0] &= ~bitOf(offset);
  }

  clear(): void {
    this.arena.bytes.fill(0, TapeArea.stamps, TapeArea.blocks);
    this.arena.discard(FAR_STAMPS);
  }

  /** Calls `visit` for each run of stamped blocks outside the device's own state. */
  eachGlobalRun(visit: (run: OffsetRange) => void): void {
    let [start, end] = [0, 0];
    for (const part of [entriesOf(STAMPS, HOST_VISIBLE), ...this.arena.dataIn(FAR_STAMPS)]) {
      const { buffer, byteOffset, length } = this.arena.bytesIn(part);
      const words = new Int32Array(buffer, byteOffset, length / 4);
      const firstBlock = 8 * (part.start - STAMPS[isNear(part.start) ? 'near' : 'far'].start);
      for (let word = 0; word < words.length; word++) {
        for (let stamps = words[word]; stamps !== 0; stamps &= stamps - 1) {
          const block = (firstBlock + 32 * word + 31 - Math.clz32(stamps & -stamps)) * BLOCK_BYTES;
          if (block !== end) {
            if (end > start) visit(offsetRange(start, end));
            start = block;
          }
          end = block + BLOCK_BYTES;
        }
      }
    }
    if (end > start) visit(offsetRange(start, end));
  }
}
