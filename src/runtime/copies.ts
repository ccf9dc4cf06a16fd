/** Copies and fills between the arena and the rest of a process's memory. */

import { writeSync } from 'node:fs';
import { isInArena } from '../common/addresses.js';
import { LONGEST_BUFFER, readProcess, writeProcess } from '../common/libc.js';
import type { AddressRange } from '../common/ranges.js';
import { copyInPieces } from '../common/whole-copy.js';
import { COPIES_UNOBSERVED, type Copying, type GlobalMemory } from '../gpu/contract.js';
import type { Callers, Copy } from './contract.js';
import { errors } from './errors.js';

/** Bounds the buffer of a copy that has neither end in the arena. */
const CHUNK_BYTES = 1 << 22;

const NOTHING: Copy = { written: [], read: [] };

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

/** Says whether the stand-in may make small copies itself, of which nothing here then knows. */
export function letHostCopy({ fd }: GlobalMemory, isAllowed: boolean): void {
  writeSync(fd, Uint8Array.of(Number(isAllowed)), 0, 1, COPIES_UNOBSERVED);
}

export class CopyEngine {
  constructor(
    private readonly memory: GlobalMemory,
    private readonly pid: number,
  ) {}

  async copy(to: Area, from: Area, extent: Extent, announce: Announce): Promise<Copy> {
    const copy = { written: this.rowsOf(to, extent), read: this.rowsOf(from, extent) };
    const callers = await announce(copy);
    if (!callers) return NOTHING;
    this.carryOut({ kind: 'copy', ...copy, callers }, () => {
      for (const [row, { start }] of copy.written.entries()) this.copyRow(start, copy.read[row].start, extent.rowBytes);
    });
    return copy;
  }

  async fill(address: number, value: number, words: number, announce: Announce): Promise<Copy> {
    const start = this.memory.hostAddressOf(address);
    const size = words * 4;
    const pattern = new Uint8Array(new Uint32Array(Math.min(words, CHUNK_BYTES / 4)).fill(value).buffer);
    const copy = { written: [{ start, end: start + size }], read: [] };
    const callers = await announce(copy);
    if (!callers) return NOTHING;
    const changed = this.memory.partsToFill(copy.written[0], pattern.subarray(0, 4));
    this.carryOut({ kind: 'copy', ...copy, changed, callers }, () => {
      this.checkRange('destination', start, size);
      for (const part of changed) {
        for (let at = part.start; at < part.end; at += CHUNK_BYTES) {
          if (!this.write(at, pattern.subarray(0, part.end - at))) throw errors.badCopy('destination', start, size);
        }
      }
    });
    return copy;
  }

  private carryOut(copy: Copying, move: () => void): void {
    if (this.memory.copying) this.memory.copying(copy, move);
    else move();
  }

  private rowsOf({ address, rowPitch, slicePitch }: Area, { rowBytes, rows, slices }: Extent): AddressRange[] {
    const corner = this.memory.hostAddressOf(address);
    return Array.from({ length: rowBytes > 0 ? rows * slices : 0 }, (_, index) => {
      const start = corner + (index % rows) * rowPitch + Math.floor(index / rows) * slicePitch;
      return { start, end: start + rowBytes };
    });
  }

  /** Inside the arena, the whole range must be allocated. */
  private checkRange(role: 'source' | 'destination', address: number, size: number): void {
    if ((isInArena(address) && !this.memory.holds(address, size)) || !Number.isSafeInteger(address + size))
      throw errors.badCopy(role, address, size);
  }

  private write(address: number, bytes: Uint8Array): boolean {
    const target = this.memory.view(address, bytes.length);
    if (target) copyInPieces(target, bytes);
    return target !== undefined || writeProcess(this.pid, address, bytes);
  }

  private copyRow(to: number, from: number, size: number): void {
    this.checkRange('destination', to, size);
    this.checkRange('source', from, size);
    const step = isInArena(to) && isInArena(from) ? LONGEST_BUFFER : CHUNK_BYTES;
    for (let done = 0; done < size; done += step) {
      const length = Math.min(step, size - done);
      const source = this.memory.view(from + done, length);
      const target = source ? undefined : this.memory.view(to + done, length);
      const bytes = source ?? target ?? new Uint8Array(length);
      if (!source && !readProcess(this.pid, from + done, bytes)) throw errors.badCopy('source', from, size);
      if (!target && !this.write(to + done, bytes)) throw errors.badCopy('destination', to, size);
    }
  }
}
