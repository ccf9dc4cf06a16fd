/** Copies and fills between the arena and the rest of a process's memory. */

import { isInArena } from '../common/addresses.js';
import { readProcess, writeProcess } from '../common/libc.js';
import type { AddressRange } from '../common/ranges.js';
import { copyInPieces } from '../common/whole-copy.js';
import type { GlobalMemory } from '../gpu/contract.js';
import type { Callers, Copy } from './contract.js';
import { errors } from './errors.js';

/** Bounds the buffer of a copy that has neither end in the arena. */
const CHUNK_BYTES = 1 << 22;

export interface Extent {
  readonly rowBytes: number;
  readonly rows: number;
  readonly slices: number;
}

export interface Area {
  readonly address: number;
  readonly rowPitch: number;
  readonly slicePitch: number;
}

/** Called before any byte moves. Returns who asked, or undefined if the device has closed in the meantime. */
export type Announce = (copy: Copy) => Promise<Callers | undefined>;

export class CopyEngine {
  constructor(
    private readonly memory: GlobalMemory,
    private readonly pid: number,
  ) {}

  async copy(to: Area, from: Area, extent: Extent, announce: Announce): Promise<Copy> {
    const written = this.rowsOf(to, extent);
    const read = this.rowsOf(from, extent);
    return this.carryOut({ written, read }, announce, () => {
      for (const [row, { start }] of written.entries()) this.copyRow(start, read[row].start, extent.rowBytes);
    });
  }

  async fill(address: number, value: number, words: number, announce: Announce): Promise<Copy> {
    const start = this.memory.hostAddressOf(address);
    const size = words * 4;
    const pattern = new Uint8Array(new Uint32Array(Math.min(words, CHUNK_BYTES / 4)).fill(value).buffer);
    return this.carryOut({ written: [{ start, end: start + size }], read: [] }, announce, () => {
      const target = this.arenaBytes('destination', start, size);
      for (let done = 0; done < size; done += CHUNK_BYTES) {
        const bytes = pattern.subarray(0, size - done);
        if (target) copyInPieces(target.subarray(done), bytes);
        else if (!writeProcess(this.pid, start + done, bytes)) throw errors.badCopy('destination', start, size);
      }
    });
  }

  private async carryOut(copy: Copy, announce: Announce, move: () => void): Promise<Copy> {
    const callers = await announce(copy);
    if (!callers) return { written: [], read: [] };
    if (this.memory.copying) this.memory.copying({ kind: 'copy', ...copy, callers }, move);
    else move();
    return copy;
  }

  private rowsOf({ address, rowPitch, slicePitch }: Area, { rowBytes, rows, slices }: Extent): AddressRange[] {
    const corner = this.memory.hostAddressOf(address);
    return Array.from({ length: rowBytes > 0 ? rows * slices : 0 }, (_, index) => {
      const start = corner + (index % rows) * rowPitch + Math.floor(index / rows) * slicePitch;
      return { start, end: start + rowBytes };
    });
  }

  /** Returns undefined outside the arena. Inside it, one allocation must hold the whole range. */
  private arenaBytes(role: 'source' | 'destination', address: number, size: number): Uint8Array | undefined {
    const bytes = isInArena(address) ? this.memory.view(address, size) : undefined;
    if ((isInArena(address) && !bytes) || !Number.isSafeInteger(address + size))
      throw errors.badCopy(role, address, size);
    return bytes;
  }

  private copyRow(to: number, from: number, size: number): void {
    const target = this.arenaBytes('destination', to, size);
    const source = this.arenaBytes('source', from, size);
    if (target && source) {
      copyInPieces(target, source);
      return;
    }
    for (let done = 0; done < size; done += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, size - done);
      const bytes = (target ?? source)?.subarray(done, done + length) ?? new Uint8Array(length);
      if (!source && !readProcess(this.pid, from + done, bytes)) throw errors.badCopy('source', from, size);
      if (!target && !writeProcess(this.pid, to + done, bytes)) throw errors.badCopy('destination', to, size);
    }
  }
}
