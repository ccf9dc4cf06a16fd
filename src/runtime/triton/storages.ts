/** The device's blocks for the storages of CPU tensors. Python copies their contents, as a host's own stores. */

import { GRANULE_BYTES } from '../../common/addresses.js';
import { alignUp } from '../../common/ranges.js';
import type { Allocation } from '../../gpu/contract.js';
import type { DeviceClient } from '../device-client.js';
import { errors } from '../errors.js';
import { STORAGE_GAP_BYTES } from './model.js';

export class Storages {
  constructor(private readonly client: DeviceClient) {}

  /** Allocates all of them, or none. */
  async allocate(sizes: readonly number[]): Promise<number[]> {
    const blocks: Allocation[] = [];
    for (const size of sizes) {
      const block = this.place(size);
      if (block) blocks.push(block);
      else {
        for (const each of blocks) this.release(each);
        throw errors.outOfMemory('a tensor', size);
      }
    }
    for (const block of blocks) {
      await this.client.notify((observer) => observer.allocated?.({ ...block, callers: [], isStorage: true }));
    }
    return blocks.map(({ address }) => address);
  }

  async free(address: number): Promise<void> {
    await this.client.notify((observer) => observer.willFree?.(address, []));
    const block = this.client.closed ? undefined : this.client.device.memory.allocationAt(address);
    if (block) this.release(block);
  }

  private place(size: number): Allocation | undefined {
    const { memory } = this.client.device;
    if (!memory.charge('device', size)) return undefined;
    const start = memory.reserve(alignUp(size, GRANULE_BYTES) + 2 * STORAGE_GAP_BYTES);
    if (start !== undefined) return memory.allocateAt(start + STORAGE_GAP_BYTES, size, 'device');
    memory.charge('device', -size);
    return undefined;
  }

  private release({ address, size }: Allocation): void {
    const { memory } = this.client.device;
    memory.free(address);
    memory.unreserve(address - STORAGE_GAP_BYTES);
    memory.charge('device', -size);
  }
}
